"""The prompt and the reply for a small model. Each choice answers a way in which SmolLM2 failed."""

from typing import Annotated, Literal

from pydantic import Field

from homeward.chart.outline import medicine_line, outline
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.regimen import as_charted
from homeward.planner.brief import Brief
from homeward.planner.guidance import hazard_lines, need_lines, needs_of
from homeward.planner.model import Question
from homeward.planner.prompt import as_data, feedback, listed, prompt, sections
from homeward.planner.protocol.care import actions_for
from homeward.reliability import missing
from schemas.base import Contract
from schemas.plan import Action, Category, Decision, Phrase, Plan

CHECKLIST_PLAN = "plan-checklist-v1"

# Given room for more, a small model starts the list again.
_SPARE_ACTIONS = 1
_ANY = {
    "medication": "what to do about medicines",
    "follow_up": "a visit that fits the diagnoses",
    "monitoring": "a test or a check that fits the diagnoses",
    "education": "warning signs, and whom to call",
}


# Where typed fields are optional, a small model leaves them out. No category is required here.
class _Decided(Contract):
    name: Annotated[Phrase, Field(min_length=1)]
    decision: Decision
    dose: Phrase | None
    frequency: Phrase | None


class _Medicine(Contract):
    type: Literal["medication"]
    medication: _Decided
    details: Phrase


class _Visit(Contract):
    type: Literal["follow_up"]
    details: Phrase
    deadline_hours: Annotated[int, Field(ge=0, le=9_999)]
    owner: Phrase


class _Test(Contract):
    type: Literal["monitoring"]
    details: Phrase
    tests: Annotated[list[Phrase], Field(max_length=200)]
    deadline_hours: Annotated[int, Field(ge=0, le=9_999)]
    owner: Phrase


class _Teaching(Contract):
    type: Literal["education"]
    details: Phrase


class TypedPlan(Contract):
    actions: Annotated[list[_Medicine | _Visit | _Test | _Teaching], Field(max_length=500)]
    confidence: Annotated[float, Field(ge=0, le=1)]

    def as_plan(self) -> Plan:
        return Plan.model_validate(self.model_dump())


def checklist_question(brief: Brief) -> Question:
    """A small model copies an earlier draft word for word, so it is shown one only with a reviewer's note."""
    snapshot = brief.snapshot
    case = Case(snapshot, as_charted(snapshot))
    musts = needs_of(case, brief, only_musts=True)
    duties = actions_for(need for need in musts if need.say or need.tests)
    unlisted = [need for need in musts if brief.guidelines == "full" or not (need.say or need.tests)]
    guidelines = [*hazard_lines(case, brief, only_musts=True), *need_lines(unlisted, brief)]
    stay = sections(
        chart=as_data(outline(snapshot), snapshot),
        guidelines=as_data(listed(guidelines), snapshot),
    )
    lines = _checklist(brief, duties)
    checklist = "\n".join(f"{number}. {kind}: {words}" for number, (kind, words) in enumerate(lines, 1))
    parts = [
        stay,
        feedback(brief, case, with_draft=bool(brief.note)),
        sections(checklist=as_data(checklist, snapshot)),
    ]
    return Question(
        prompt(CHECKLIST_PLAN).text, list(filter(None, parts)), most_actions=len(lines) + _SPARE_ACTIONS
    )


def _checklist(brief: Brief, duties: list[Action]) -> list[tuple[Category, str]]:
    """Without it, a small model writes one action of each type. It stops at the last medicine."""
    pending = dict.fromkeys(result.name for result in brief.snapshot.pending)
    lines: list[tuple[Category, str]] = [
        *dict.fromkeys((action.type, action.details) for action in duties),
        *(("monitoring", f"Your hospital team will review your {name} result.") for name in pending),
        *(("medication", medicine_line(medicine)) for medicine in brief.snapshot.take_home),
    ]
    unlisted = missing(brief.profile.required_categories, (kind for kind, _ in lines))
    return [*((kind, _ANY[kind]) for kind in unlisted), *lines]
