"""One stay's review, in brief. It is worked out from the stay's history, and holds nobody's own words."""

from typing import NamedTuple

from homeward.quality.reviews.differences import Difference, Item
from schemas.audit import Lane, Outcome
from schemas.base import Contract
from schemas.learning import Response

# Raise it when a history would give another record. Stored records are then worked out again.
FORMAT = 1


class Firing(NamedTuple):
    """A question. `fact` is the entry's own name for the fact behind it, and `by` the reviewer."""

    rule: str
    entry: str | None
    fact: str | None
    outcome: Outcome
    response: Response
    by: str | None
    # No draft raised it, but only a person's change.
    of_an_edit: bool = False


class Signature(Contract):
    """`traits` and `drafted` are of the Planner's draft, before anyone changed it."""

    by: str
    minutes: float
    traits: list[str]
    drafted: list[Item]
    differences: list[Difference]


class Record(Contract):
    """`lane` is the first that the stay had, and `causes` the findings that then kept it from green."""

    stay_id: str
    patient_id: str
    planner: str
    model: str | None
    lane: Lane
    causes: list[tuple[str, Outcome]]
    questions: list[Firing]
    # Each a rule and an entry.
    advice: list[tuple[str, str | None]]
    signature: Signature | None
