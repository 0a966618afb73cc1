"""What a voided signature leaves for a person to do."""

from datetime import UTC, datetime

from homeward.follow_through.duties import for_a_person
from homeward.follow_through.executor import may_be_written
from homeward.follow_through.timing import Clock
from homeward.store import followings, notices, worklist
from homeward.store.record import Record
from schemas.steps import StayVersion


async def void_followings(record: Record, why: str) -> None:
    """Also for those that have closed: their notes are still in the record."""
    signed = await followings.of_stay(record.db, record.stay_id)
    await followings.tell(record.db, record.stay_id, "voided")
    if not signed or record.stay.course == "died":
        return
    last, now, to_do = signed[-1], datetime.now(UTC), []
    if any(may_be_written(step, each.ledger) for each in signed for step in each.plan.side_effects):
        to_do.append("The plan is void, and was filed in the record. Mark it there.")
    if record.stay.course == "outpatient" and any(item.state == "open" for item in last.items):
        to_do.append(
            "No other plan will follow. See to any call, visit or test that the patient still needs."
        )
    key, of = f"void version {last.version}", StayVersion(last.stay_id, last.version)
    if to_do and key not in await worklist.keys_of(record.db, record.stay_id):
        duty = for_a_person(key, "review", " ".join([why, *to_do]))
        item_id = await worklist.add(record.db, of, duty, now, Clock().due(duty, now))
        if last.plan.notifies:
            await notices.add(record.db, of, "item.added", item_id)
