"""What one check finds, before it is given its rule's name, severity and source."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from homeward.auditor.reading import Reading
from homeward.guidelines.catalogue import Rule
from schemas.audit import FixBy, Outcome


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    message: str
    evidence: Sequence[str] = ()
    fix_by: FixBy = "planner"
    # The plan fails by lacking something. If part of the plan could not be read, it may be in that part.
    omission: bool = False


Check = Callable[[Rule, Reading], Iterable[Result]]


def or_passed(faults: Iterable[Result], checked: str | None) -> list[Result]:
    """The faults or, if there are none and something was `checked`, a pass that says what."""
    return list(faults) or ([Result("pass", checked)] if checked else [])


def count(number: int, noun: str) -> str | None:
    return f"{number} {noun}{'s' * (number != 1)}" if number else None
