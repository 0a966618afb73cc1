"""What the activities are given to work with."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Protocol, TypeVar

from activities.threads import in_thread
from homeward.follow_through.timing import Deadlines
from homeward.lifecycle.reminders import ReminderPolicy
from homeward.lifecycle.replay_limits import ReplayLimits
from homeward.planner.brief import Planner
from homeward.planner.model import Model
from homeward.quality.ablation.aids import PlanningAids
from homeward.store.database import Db
from homeward.store.locked_stay import LockedStay
from schemas.draft import Author
from schemas.execution import WritePermissions
from schemas.inbox import Pending
from schemas.stay import Stay
from schemas.workflow import NoteReader, StayOverview

T = TypeVar("T")


class OtherWorkflows(Protocol):
    """`workers/workflow_client.py` explains each."""

    async def announce(self, rows: Collection[Pending]) -> None: ...
    async def signal(self, row: Pending) -> None: ...
    async def has_ended(self, workflow_id: str, run_id: str) -> bool: ...


class Runner(Protocol):
    """Does work that only computes, away from the event loop."""

    async def __call__(self, work: Callable[[], T], /) -> T: ...


@dataclass(frozen=True)
class Context:
    """`site_permissions` are what the settings allow. The FHIR server may allow less.

    Every wait before a retry is a multiple of `retry_wait`. `site_profile_id` is of the profile that this
    process's HOMEWARD_PROFILE names.
    """

    db: Db
    workflows: OtherWorkflows
    planner_for: Callable[[Author], Planner]
    model_for: Callable[[str, str], Model]
    queue_for: Callable[[str], str]
    draft_attempts: int
    reminders: ReminderPolicy
    replay_limits: ReplayLimits
    aids: PlanningAids
    chart_queue: str
    signing_queue: str
    takes_typed_names: bool
    site_permissions: WritePermissions
    deadlines: Deadlines
    retry_wait: timedelta
    note_reader: NoteReader | None
    site_profile_id: int | None
    on_second_core: Runner = in_thread


class Activities:
    """The base of each group of activities."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.db = context.db
        self.clock = context.db.clock

    async def deadlines_of(self, locked: LockedStay) -> Deadlines:
        return replace(self.context.deadlines, business_days=(await locked.profile()).business_days)

    def overview(self, stay: Stay) -> StayOverview:
        due = self.context.reminders.next_due(stay)
        seconds = None if due is None else max((due - self.clock.now()).total_seconds(), 0.1)
        return StayOverview(
            status=stay.status,
            lane=stay.lane,
            version=stay.version,
            drafts=stay.drafts,
            escalated=stay.escalated_at is not None,
            next_reminder_seconds=seconds,
        )
