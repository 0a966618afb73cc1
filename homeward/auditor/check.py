"""What one check finds, before it is given its rule's name, severity and source."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from homeward.auditor.parsed_plan import ParsedPlan
from homeward.knowledge.rules.catalogue import Rule
from schemas.audit import Answer, FixBy, Outcome


@dataclass(frozen=True)
class CheckResult:
    outcome: Outcome
    message: str
    evidence: Sequence[str] = ()
    fix_by: FixBy = "planner"
    # The plan fails by lacking something. If part of the plan could not be read, it may be in that part.
    omission: bool = False
    # A general check blocks or advises as the fact behind it does, and cites that fact's source.
    advice: bool = False
    source: str | None = None
    # What a question is about, in the chart's words, and the answers that a person may pick.
    subject: str | None = None
    answers: Sequence[Answer] = ()
    # Findings with one cause, such as one pair of drugs, are one question.
    cause: Hashable = None
    # What it adds to another question with that cause, where the whole message would make that too long.
    in_brief: str | None = None
    entry: str | None = None


Check = Callable[[Rule, ParsedPlan], Iterable[CheckResult]]


def or_passed(faults: Iterable[CheckResult], checked: str | None) -> list[CheckResult]:
    """The faults or, if there are none and something was `checked`, a pass that says what."""
    return list(faults) or ([CheckResult("pass", checked)] if checked else [])


def count(number: int, noun: str) -> str | None:
    return f"{number} {noun}{'s' * (number != 1)}" if number else None
