"""When an item is due, and when the Observer must next look. All of it is Homeward policy."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The settings import this module, so every command would build these types.
    from homeward.business_days import BusinessDays
    from schemas.execution import Duty
    from schemas.following import Following, Item

_REMIND_HOURS = 24
_GRACE_HOURS = 24
_FIRST_CALL_HOURS = 72
_WEEK_HOURS = 7 * 24
_SHORTEST_HOURS, _LONGEST_HOURS = 30 * 24, 120 * 24


@dataclass(frozen=True)
class Deadlines:
    """Only a drill makes an `hour` shorter."""

    hour: timedelta = timedelta(hours=1)
    look_every_hours: float = 12
    business_days: BusinessDays | None = None

    def due(self, duty: Duty, start: datetime | None) -> datetime | None:
        """A call of the first three days is due in two business days, unless the plan says sooner."""
        if start is None or duty.due_hours is None:
            return None
        planned = start + duty.due_hours * self.hour
        if self.business_days and duty.kind == "call" and duty.due_hours <= _FIRST_CALL_HOURS:
            return min(planned, self.business_days.contact_due(start))
        return planned

    def reminder(self, item: Item) -> datetime | None:
        """A day ahead, or halfway if the time is shorter than two."""
        if not item.due_at or item.reminded_at or item.escalated_at or _is_arranged(item):
            return None
        return item.due_at - min(_REMIND_HOURS, (item.due_hours or 0) / 2) * self.hour

    def escalation(self, item: Item) -> datetime | None:
        """What was booked or drawn in time has a day more to show in the chart."""
        if not item.due_at or item.escalated_at:
            return None
        if item.under_way_at and _is_arranged(item):
            return max(item.due_at, item.under_way_at + _GRACE_HOURS * self.hour)
        return item.due_at

    def end(self, following: Following) -> datetime:
        """A week after the last item is due, but 30 days at least and 120 at most."""
        assert following.began_at
        last = max((item.due_hours or 0 for item in following.items), default=0)
        hours = min(max(last + _WEEK_HOURS, _SHORTEST_HOURS), _LONGEST_HOURS)
        in_any_case = following.began_at + (_LONGEST_HOURS + _SHORTEST_HOURS) * self.hour
        return min(following.start + hours * self.hour, in_any_case) if following.start else in_any_case

    def earliest_end(self, start: datetime) -> datetime:
        """Until then it stays open to late results and to concerns, though every item is closed."""
        return start + _SHORTEST_HOURS * self.hour

    def next_look(self, following: Following) -> datetime:
        """The chart is read before anyone is reminded of anything."""
        assert following.began_at
        if following.looked_at is None:
            return following.began_at
        still_open = [item for item in following.items if item.state == "open"]
        times = [at for item in still_open for at in (self.reminder(item), self.escalation(item)) if at]
        regular = following.looked_at + self.look_every_hours * self.hour
        ends = [self.end(following), *([self.earliest_end(following.start)] if following.start else [])]
        return min(at for at in (regular, *ends, *times) if at > following.looked_at)


def _is_arranged(item: Item) -> bool:
    return bool(item.under_way_at and item.due_at and item.under_way_at <= item.due_at)
