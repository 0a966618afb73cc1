"""What a model is sent. Everything that came from a chart or a person passes through `as_data`."""

import hashlib
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from homeward.chart.privacy import redact
from homeward.guidelines.case import Case
from homeward.guidelines.recall import Guidance, recall
from homeward.guidelines.regimen import as_charted
from homeward.planner.brief import Brief
from homeward.planner.model import Question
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
    recalled = recall(Case(snapshot, as_charted(snapshot)), brief.profile.active_rules)
    stay = [
        _tagged("chart", as_data(snapshot.text, snapshot)),
        _tagged("guidelines", "\n".join(dict.fromkeys(_guideline(each, snapshot) for each in recalled))),
        f"Required action types: {', '.join(brief.profile.required_categories)}.",
    ]
    again = [
        _tagged(tag, as_data(text, snapshot))
        for tag, text in (
            ("earlier_draft", brief.earlier and brief.earlier.model_dump_json(exclude_none=True)),
            ("audit_findings", "\n".join(f"- {fault.rule}: {fault.message}" for fault in brief.faults)),
            ("reviewer_note", brief.note),
        )
        if text
    ]
    task = (
        "Write the whole plan again. Mend these points and keep what was right."
        if again
        else "Write the plan."
    )
    return Question(prompt(PLAN).text, ["\n\n".join(stay), "\n\n".join([*again, task])])


def extract_question(text: str, snapshot: Snapshot) -> Question:
    return Question(prompt(EXTRACT).text, [_tagged("instructions", as_data(text, snapshot))])


def _guideline(guidance: Guidance, snapshot: Snapshot) -> str:
    rule = guidance.rule
    because = as_data("; ".join(dict.fromkeys(fact.words for fact in guidance.because)), snapshot)
    force = "MUST" if rule.severity == "block" else "should"
    return f"- [{force}] {rule.says}{f' Here: {because}.' if because else ''} (Source: {rule.source})"


def as_data(text: str, snapshot: Snapshot) -> str:
    """With no identifier in it, and no way to close the tag that holds it."""
    return re.sub(r"<(?=\s*/|[a-zA-Z])", "\u2039", redact(text, snapshot.identifiers))


def _tagged(tag: str, text: str) -> str:
    return f"<{tag}>\n{text}\n</{tag}>"
