"""What the activities are given to work with."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from homeward.planner.brief import Planner
from homeward.review import Patience
from homeward.store.database import Pool
from schemas.draft import Author
from schemas.stay import Stay
from schemas.steps import Standing


@dataclass(frozen=True)
class Context:
    pool: Pool
    planner_for: Callable[[Author], Planner]
    queue_for: Callable[[str], str]
    draft_attempts: int
    patience: Patience

    def standing(self, stay: Stay) -> Standing:
        due = self.patience.next_due(stay)
        return Standing(
            status=stay.status,
            lane=stay.lane,
            version=stay.version,
            drafts=stay.drafts,
            escalated=stay.escalated_at is not None,
            next_reminder_seconds=None
            if due is None
            else max((due - datetime.now(UTC)).total_seconds(), 0.1),
        )
