"""A signed plan on its way to being carried out."""

from datetime import datetime
from typing import Literal

from schemas.base import Contract
from schemas.execution import Duty, ExecutionPlan, LedgerEntry, Obstacle, StepResult

ItemState = Literal["open", "done", "not_done", "dropped"]
FollowingState = Literal[
    "unsigned", "not_followed", "following", "replanning", "handed_over", "readmitted", "closed"
]
OPEN_STATES: tuple[FollowingState, ...] = ("following", "replanning", "handed_over", "readmitted")
Ending = Literal["finished", "time_up", "readmitted", "died", "voided", "replaced", "stopped"]


class ItemEntry(Contract):
    """One thing that a person did to an item. "attempt" reached nobody, and "call" did.

    `form_id` stands for the form or the idempotency key that sent it, so that a repeat is one entry.
    """

    action: Literal["attempt", "call", "note", "defer", "assign", "redate", "close", "reopen"]
    by: str
    at: datetime
    words: str
    form_id: str | None = None
    # Of a call, by the id of each question in its script.
    answers: dict[str, str] = {}


class Item(Duty):
    """A duty on the worklist. It is due `due_hours` after `counts_from`, or else after the discharge.

    One that is `under_way_at` a time has been booked or drawn. `repeat` is for a test that must not count
    as done in a later version, because its result reopened the plan.

    `first_due_at` is the plan's own deadline, which the figures go by, and `moved_to` a later one that a
    person gave. `assignee` is a person, and `owner` a role. A pending result is `final` once the chart has
    it so. The chart does not close an item that a person has `kept_open`.
    """

    item_id: int
    stay_id: str
    version: int
    created_at: datetime
    counts_from: datetime | None = None
    due_at: datetime | None = None
    state: ItemState = "open"
    under_way_at: datetime | None = None
    reminded_at: datetime | None = None
    escalated_at: datetime | None = None
    closed_at: datetime | None = None
    closed_by: str | None = None
    note: str | None = None
    evidence: list[str] = []
    repeat: bool = False
    first_due_at: datetime | None = None
    moved_to: datetime | None = None
    deferred_until: datetime | None = None
    assignee: str | None = None
    final: bool = False
    kept_open: bool = False
    log: list[ItemEntry] = []

    @property
    def attempts(self) -> list[ItemEntry]:
        return [entry for entry in self.log if entry.action == "attempt"]

    @property
    def is_still_awaited(self) -> bool:
        """A pending result that a person has ticked off, and that the chart does not yet have."""
        return (
            self.kind == "result" and self.state == "done" and self.closed_by is not None and not self.final
        )

    @property
    def awaits_its_result(self) -> bool:
        """Whether it was ticked off or not."""
        return self.is_still_awaited or (self.kind == "result" and self.state == "open" and not self.final)

    def is_overdue(self, now: datetime) -> bool:
        return self.state == "open" and self.due_at is not None and self.due_at < now


class Sighting(Contract):
    """What the chart shows of one item. If it is only `ticked_by` someone there, it shows no result."""

    state: Literal["under_way", "done", "not_done"]
    at: datetime
    note: str
    evidence: list[str]
    ticked_by: str | None = None


class Alarm(Contract):
    """A result that a person must read. If it `reopens` the plan, a new one must be signed."""

    key: str
    test: str
    words: str
    reopens: bool
    evidence: str
    item: str | None = None
    owner: str | None = None
    abnormal: bool = False
    # The result alone, as in "Blood culture: MRSA".
    result: str | None = None


class Sightings(Contract):
    """`items` is by key. `stays_read_at` is None if some of the patient's encounters were not given."""

    left_at: datetime | None = None
    ending: Ending | None = None
    returned_at: datetime | None = None
    died_at: datetime | None = None
    stays_read_at: datetime | None = None
    items: dict[str, Sighting] = {}
    alarms: list[Alarm] = []


class Reopening(Contract):
    """Why a signed plan must be signed anew."""

    cause: Literal["result", "dependency", "request"]
    words: str
    test: str | None = None
    results: list[str] = []


class Following(Contract):
    """One version's follow-through. While it is `unsigned`, it shows what a signature would set going.

    `left_is_pretended` for a past stay whose deadlines someone asked to count from that moment.
    While it is `readmitted` it has its `ending`, and only watches for results that are still pending.
    """

    stay_id: str
    version: int
    state: FollowingState
    plan: ExecutionPlan
    effects: str
    obstacles: list[Obstacle] = []
    results: dict[str, StepResult] = {}
    ledger: list[LedgerEntry] = []
    items: list[Item] = []
    began_at: datetime | None = None
    left_at: datetime | None = None
    left_is_pretended: bool = False
    counts_from: datetime | None = None
    looked_at: datetime | None = None
    unread: str | None = None
    behind: bool = False
    replans: int = 0
    reopening: Reopening | None = None
    ending: Ending | None = None
    summary: str | None = None

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_STATES

    @property
    def start(self) -> datetime | None:
        return self.counts_from or self.left_at


class Punctuality(Contract):
    """`on_time_rate` is of the plans' items that are closed or overdue, leaving out those dropped in time."""

    open: int
    overdue: int
    counted: int
    on_time: int
    on_time_rate: float | None
