"""Where a stay and its follow-through meet: a signature begins one, and one can reopen the stay."""

from datetime import UTC, datetime, timedelta

from activities.routing import copy_forward, route
from homeward.follow_through.compiler import goes_on
from homeward.follow_through.summary import at_the_end, summary
from homeward.store import followings, worklist
from homeward.store.charts import Summary
from homeward.store.record import Record
from schemas.execution import ExecutionPlan
from schemas.following import Following, Item
from schemas.snapshot import Banner
from schemas.stay import Version
from schemas.steps import StayVersion

# A file's stay that ended longer ago is a past one.
_JUST_LEFT = timedelta(days=7)


async def set_going(record: Record, plan: ExecutionPlan, earlier: list[Following], banner: Banner) -> None:
    """In the signature's transaction. A past stay from a file is followed only if someone asks."""
    stay, now = record.stay, datetime.now(UTC)
    of = StayVersion(stay.stay_id, stay.version)
    last = earlier[-1] if stay.reopening else None
    left_at = (last.left_at if last else None) or _left_at(record, banner, now)
    await followings.add(record.db, of, plan, left_at, last)
    if earlier:
        await _take_over_from(record, earlier[-1], plan, now)
    is_past = banner.discharged_at and abs(now - banner.discharged_at) > _JUST_LEFT
    if stay.live or last or not is_past:
        # What a later version adds cannot have been due before it was signed.
        await followings.begin(record.db, of, now if last and last.start and last.start < now else None)


def _left_at(record: Record, banner: Banner, now: datetime) -> datetime | None:
    """Until the chart has the time. No event will come for a stay from a file."""
    if banner.discharged_at or record.stay.course == "left":
        return banner.discharged_at or now
    return None if record.stay.live else max(banner.expected_discharge or now, now)


async def _take_over_from(record: Record, last: Following, plan: ExecutionPlan, now: datetime) -> None:
    """After a cancellation, only the results go on. What was done before it was for another discharge."""
    asked_again = {duty.key for duty in plan.duties} if record.stay.reopening else set()
    carried = [item for item in last.items if _is_unread(item) or (goes_on(item) and item.key in asked_again)]
    await worklist.carry(record.db, carried, record.stay.version)
    left = [at_the_end(item, "replaced", now) for item in last.items if item not in carried]
    await worklist.save(record.db, left)
    if last.is_open:
        closed = {"state": "closed", "ending": "replaced", "summary": summary(last.items, "replaced")}
        await followings.update(record.db, StayVersion(last.stay_id, last.version), wake_at=now, **closed)


def _is_unread(item: Item) -> bool:
    """A result that the new version does not name has still to be read."""
    is_drawn = item.kind == "test" and item.under_way_at is not None and not item.repeat
    return item.state == "open" and (item.kind in ("result", "review") or is_drawn)


async def reopen(record: Record) -> bool:
    """Takes the signature off a stay whose Observer has answered `replan`."""
    *_, last = [None, *await followings.of_stay(record.db, record.stay_id)]
    if not (last and last.state == "replanning" and last.reopening):
        return False
    unsigned = {"signed_by": None, "signed_at": None, "revisions": 0}
    await record.update(reopening=last.reopening, **unsigned)
    await record.log("reopened", why=last.reopening.words)
    return True


async def carry_for_signing(record: Record, signed: Version, chart: Summary) -> bool:
    """Offers the same plan again, unless a Planner has something to add. An edit is never redrafted."""
    reopening, author = record.stay.reopening, record.stay.author
    assert reopening and author
    needs_a_draft = reopening.cause == "result" or (reopening.cause == "request" and author.model)
    if signed.editor or not needs_a_draft:
        await route(record, await copy_forward(record, signed, "carried", chart), chart)
        return True
    return False
