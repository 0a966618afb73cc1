"""What a model is sent. Everything that came from a chart or a person passes through `as_data`."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from homeward.chart.privacy import redact
from homeward.documents import learning_words
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.regimen import as_charted
from homeward.knowledge.terminology.drugs import plain
from homeward.needs.traits import traits
from homeward.planner.brief import Brief
from homeward.planner.guidance import hazard_lines, need_lines, needs_of, open_questions
from homeward.planner.model import Question
from homeward.planner.noted import without_noted_actions
from homeward.planner.reply import DraftedPlan
from schemas.audit import Finding
from schemas.notes import QUOTATION
from schemas.snapshot import Snapshot


@dataclass(frozen=True)
class Prompt:
    text: str
    version: str


@cache
def prompt(name: str) -> Prompt:
    """The version has a digest in it, so that an edited file is never mistaken for the old one."""
    text = (files(__package__) / "prompts" / f"{name}.md").read_text("utf-8")
    return Prompt(text, f"{name}+{hashlib.sha256(text.encode()).hexdigest()[:8]}")


PLAN, EXTRACT = "plan-v1", "extract-v1"


def plan_question(brief: Brief) -> Question:
    snapshot = brief.snapshot
    case = Case(snapshot, as_charted(snapshot))
    needed = need_lines(needs_of(case, brief, only_musts=False), brief)
    asked = open_questions(brief)
    hazards = [line for line in hazard_lines(case, brief, only_musts=False) if not _is_among(line, asked)]
    stay = sections(
        chart=as_data(snapshot.text, snapshot),
        guidelines=as_data(listed([*hazards, *needed]), snapshot),
        open_questions=as_data(listed(asked), snapshot),
        required_action_types=", ".join(brief.profile.required_categories),
    )
    again = "Write the whole plan again. Mend these points and keep what was right."
    task = again if brief.earlier or brief.note else "Write the plan."
    this_time = f"{feedback(brief, case, with_draft=True)}\n\n{task}".lstrip()
    return Question(prompt(PLAN).text, [stay, this_time])


def _is_among(line: str, questions: list[str]) -> bool:
    hazard = line.removeprefix("[MUST] ").lower()
    return any(hazard in question.lower() for question in questions)


def feedback(brief: Brief, case: Case, *, with_draft: bool) -> str:
    """All that differs between calls about one stay."""
    shown = DraftedPlan.of(without_noted_actions(brief.earlier)) if brief.earlier and with_draft else None
    earlier = shown.model_dump_json(exclude_none=True) if shown else ""
    broken = [f"{rule.id}: {rule.says}" for rule in _lessons(brief, case)]
    return sections(
        lessons=listed([*broken, *_edit_lessons(brief, case)]),
        earlier_draft=as_data(earlier, brief.snapshot),
        audit_findings=as_data(_faults(brief.faults, brief), brief.snapshot),
        earlier_failures=as_data(_faults(brief.earlier_faults, brief), brief.snapshot),
        reviewer_note=as_data(brief.note or "", brief.snapshot),
    )


def extract_question(text: str, snapshot: Snapshot) -> Question:
    return Question(prompt(EXTRACT).text, [sections(instructions=as_data(text, snapshot))])


def _lessons(brief: Brief, case: Case) -> list[Rule]:
    """Only those that bear on this stay: a lesson about warfarin could put warfarin in the wrong plan."""
    return [
        rule
        for rule in brief.profile.active_rules
        if rule.id in brief.lessons
        and (rule.subjects(case) if rule.check == "drug" else rule.applies(case).value is not False)
    ]


def _edit_lessons(brief: Brief, case: Case) -> list[str]:
    """Likewise: only for the patients that each was learned from, and only of a medicine in this chart."""
    own = {None, *traits(case)}
    charted = {"+".join(sorted(medicine.ingredients)) for medicine in brief.snapshot.medications}
    return [
        learning_words.lesson(edit)
        for edit in brief.edit_lessons
        if edit.when in own and (edit.kind != "medicine" or edit.about in charted)
    ]


def _faults(findings: Iterable[Finding], brief: Brief) -> str:
    """One line for each rule. A finding ends with what its rule says, which is said once."""
    by_rule: dict[str, dict[str, None]] = {}
    says = {rule.id: rule.says for rule in brief.profile.active_rules}
    for fault in findings:
        by_rule.setdefault(fault.rule, {})[fault.message.removesuffix(says.get(fault.rule, ""))] = None
    return listed(f"{rule}: {''.join(found)}{says.get(rule, '')}" for rule, found in by_rule.items())


def listed(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in dict.fromkeys(lines))


def as_data(text: str, snapshot: Snapshot) -> str:
    """With no identifier in it, no word of a note, and no way to close the tag that holds it."""
    return without_tags(redact(_without_notes(text, snapshot), snapshot.identifiers))


def without_tags(text: str) -> str:
    return re.sub(r"<(?=\s*/|[a-zA-Z])", "\u2039", text)


def _without_notes(text: str, snapshot: Snapshot) -> str:
    """Choosing a Planner sends no note anywhere. A person may quote other things, which stay."""
    quotes = [plain(each.quote) for each in (*snapshot.from_notes, *snapshot.barriers)]

    def withheld(found: re.Match[str]) -> str:
        words = plain(found.group())
        return "[a note's words]" if any(quote.startswith(words) for quote in quotes) else found.group()

    return QUOTATION.sub(withheld, text) if quotes else text


def sections(**texts: str) -> str:
    return "\n\n".join(f"<{tag}>\n{text}\n</{tag}>" for tag, text in texts.items() if text)
