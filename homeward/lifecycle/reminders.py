"""When a stay that waits for a review is due a reminder."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The settings import this module, so every command would build this type.
    from schemas.stay import Stay


@dataclass(frozen=True)
class ReminderPolicy:
    """Reminders repeat until the escalation, which happens once. Nothing ever approves a plan by waiting."""

    remind_every: timedelta
    escalate_after: timedelta

    def next_due(self, stay: Stay) -> datetime | None:
        if stay.waiting_since is None or stay.escalated_at:
            return None
        return stay.waiting_since + min(self.remind_every * (stay.reminders + 1), self.escalate_after)

    def reminded(self, stay: Stay, now: datetime) -> Stay | None:
        """The stay with its reminder counted, or escalated. None if neither is due."""
        due = self.next_due(stay)
        if due is None or stay.waiting_since is None or now < due:
            return None
        waited = now - stay.waiting_since
        if waited >= self.escalate_after:
            return stay.model_copy(update={"escalated_at": now})
        return stay.model_copy(update={"reminders": waited // self.remind_every})
