"""Reading stays."""

from collections.abc import AsyncIterator, Collection

from homeward.chart.concepts import UnreadableError
from homeward.chart.notes.record_text import text_in
from homeward.errors import NotFoundError
from homeward.quality.transitional_care import care_record
from homeward.services.amendments import can_be_amended
from homeward.services.connections import Homeward
from homeward.services.follow_through import with_preview
from homeward.services.permissions import READERS, no_such_stay, permitted_stay, require
from homeward.services.stay_view import StayView
from homeward.store import access, charts, discharges, holds, registry, reports, worklist
from homeward.store.queue import queue
from schemas.access import Caller
from schemas.audit import Lane
from schemas.base import one_line
from schemas.lists import Queue, QueueView, StayFilter
from schemas.stay import FullReport, StayReport, Version

_READS_AT_ONCE = 200


async def show(homeward: Homeward, caller: Caller, stay_id: str) -> FullReport:
    stay = await _load(homeward, caller, stay_id)
    await access.note_read(homeward.db, caller, "stay", [stay.stay_id])
    return stay


async def show_version(homeward: Homeward, caller: Caller, stay_id: str, number: int) -> Version:
    stay = await show(homeward, caller, stay_id)
    for version in stay.versions:
        if version.version == number:
            return version
    raise NotFoundError("The stay has no such version.")


async def view(homeward: Homeward, caller: Caller, stay_id: str, purpose: str = "stay") -> StayView:
    """The stay with its chart and its follow-through. The record of reads keeps the `purpose`."""
    stay = await _load(homeward, caller, stay_id)
    await access.note_glance(homeward.db, caller, purpose, [stay.stay_id])
    chart = await charts.load_snapshot(homeward.db, stay.snapshot_id) if stay.snapshot_id else None
    followed = await with_preview(homeward.db, stay, chart)
    held = await holds.still_open(homeward.db, stay_id=stay.stay_id)
    contact = await worklist.contact(homeward.db, stay.stay_id)
    if purpose != "stay":
        return StayView(stay, chart, followed, held, contact)
    amendable = any(map(can_be_amended, await registry.load(homeward.db, [stay.stay_id])))
    left = await discharges.of_stay(homeward.db, stay.stay_id)
    earlier = await discharges.before_return(homeward.db, stay.stay_id, caller.units)
    if earlier:
        await access.note_glance(homeward.db, caller, "earlier stay", [earlier.stay_id])
    record = care_record(left, homeward.clock.now()) if left else None
    return StayView(stay, chart, followed, held, contact, record, earlier, amendable)


async def note_text(homeward: Homeward, caller: Caller, stay_id: str, reference: str) -> str | None:
    """None once the chart is past its retention, or the hospital has withdrawn the note."""
    stay_id = await permitted_stay(homeward, caller, stay_id, "reviewer")
    await access.note_glance(homeward.db, caller, "note", [stay_id])
    chart = await charts.current_chart(homeward.db, stay_id)
    record = chart.get(reference) if chart else None
    try:
        return text_in(record) if record else None
    except UnreadableError:
        return None


async def every(
    homeward: Homeward, caller: Caller, *, lane: Lane | None = None, only: Collection[str] | None = None
) -> AsyncIterator[StayReport]:
    """Oldest first, and never all in memory."""
    require(caller, *READERS)
    batch: list[StayReport] = []
    async for stay in reports.stays(homeward.db, lane=lane, only=only, units=caller.units):
        batch.append(stay)
        if len(batch) == _READS_AT_ONCE:
            for each in await _noted(homeward, caller, batch):
                yield each
            batch = []
    for each in await _noted(homeward, caller, batch):
        yield each


async def page(
    homeward: Homeward, caller: Caller, wanted: StayFilter, after: int, most: int
) -> dict[int, StayReport]:
    """Each under its number, with one more than `most` if there is another page."""
    require(caller, *READERS)
    found = await reports.page(homeward.db, wanted, after, most + 1, caller.units)
    await access.note_read(homeward.db, caller, "list", [stay.stay_id for stay in found.values()][:most])
    return found


async def review_queue(homeward: Homeward, caller: Caller, shown: QueueView, search: str, page: int) -> Queue:
    require(caller, "reviewer")
    found = await queue(homeward.db, shown, one_line(search), page, caller.units)
    await access.note_glance(homeward.db, caller, "queue", [each.stay_id for each in found.entries])
    return found


async def _load(homeward: Homeward, caller: Caller, stay_id: str) -> FullReport:
    stay = await reports.stay(homeward.db, await permitted_stay(homeward, caller, stay_id, *READERS))
    if stay is None:  # It was erased just now.
        raise no_such_stay()
    return stay


async def _noted(homeward: Homeward, caller: Caller, stays: list[StayReport]) -> list[StayReport]:
    if stays:
        await access.note_read(homeward.db, caller, "list", [stay.stay_id for stay in stays])
    return stays
