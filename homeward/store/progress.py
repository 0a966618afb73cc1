"""A stay's follow-through as people meet it: reading it, ticking an item, starting it, asking to replan."""

from datetime import UTC, datetime

from homeward.errors import ConflictError, InputError, NotFoundError
from homeward.follow_through.compiler import compile_plan
from homeward.follow_through.validator import validate
from homeward.store import followings, worklist
from homeward.store.charts import Summary, load_summary
from homeward.store.database import Db, Pool
from homeward.store.record import Record, open_record
from schemas.base import one_line
from schemas.execution import Reach
from schemas.following import Following, Item
from schemas.stay import FullReport
from schemas.steps import StayVersion


async def of_stay(db: Db, stay: FullReport, loaded: Summary | None = None) -> list[Following]:
    """Each signed version, oldest first. Last is what a signature would set going, if one is awaited.

    `loaded` is the summary of `stay.snapshot_id`, if the caller already has it.
    """
    signed = await followings.of_stay(db, stay.stay_id)
    version = next((each for each in stay.versions if each.version == stay.version), None)
    if not (version and stay.status in ("ready", "in_review")):
        return signed
    reach = Reach.model_validate(
        await db.fetchval("SELECT reach FROM stays WHERE stay_id = $1", stay.stay_id)
    )
    summary = loaded or await load_summary(db, version.snapshot_id)
    plan = compile_plan(version, summary.snapshot, reach, signed)
    preview = Following(
        stay_id=stay.stay_id,
        version=stay.version,
        state="unsigned",
        plan=plan,
        effects=plan.digest,
        obstacles=validate(plan, reach, approved=plan.digest),
    )
    return [*signed, preview]


async def tick(pool: Pool, item_id: int, who: str, *, done: bool, note: str) -> Item:
    said = _said(note, None if done else "Say why it will not be done.")
    if (item := await worklist.get(pool, item_id)) is None:
        raise NotFoundError("No item has this number. `homeward worklist` shows each item's number.")
    async with open_record(pool, item.stay_id) as record:
        item = await worklist.get(record.db, item_id) or item
        if item.state != "open":
            raise ConflictError(f"This item was already closed, by {item.closed_by or 'Homeward'}.")
        closed = {
            "state": "done" if done else "not_done",
            "closed_at": _now(),
            "closed_by": who,
            "note": said,
        }
        item = item.model_copy(update=closed)
        await worklist.save(record.db, [item])
        await followings.update(record.db, StayVersion(item.stay_id, item.version), wake_at=_now())
        await record.log("done" if done else "not done", who, item.version, what=item.what, note=said)
    return item


async def start(pool: Pool, stay_id: str, who: str, *, from_now: bool) -> StayVersion:
    """For a past stay from a file, which a signature alone does not set going."""
    async with open_record(pool, stay_id) as record:
        of, following = await _signed(record)
        if following.state != "not_followed":
            raise ConflictError("This plan is already being followed, or has been.")
        await followings.begin(record.db, of, None)
        if from_now:
            await followings.update(record.db, of, left_at=_now(), left_is_pretended=True)
        await record.log("follow-through started", who)
    return of


async def ask_to_replan(pool: Pool, stay_id: str, who: str, note: str) -> StayVersion:
    why = _said(note, "Say why the plan no longer fits.")
    async with open_record(pool, stay_id) as record:
        of, following = await _signed(record)
        if following.state != "following" or (await followings.news(record.db, of)).asked:
            raise ConflictError(_NO_REPLAN.get(following.state, "A new plan has already been asked for."))
        await followings.update(record.db, of, asked=f"{who} asked for a new plan: {why}", wake_at=_now())
        await record.log("new plan asked for", who, note=why)
    return of


_NO_REPLAN = {
    "not_followed": "This plan is not being followed.",
    "closed": "This plan's follow-through is closed.",
    "handed_over": "A clinician has taken this plan over, and Homeward drafts no other.",
}


async def _signed(record: Record) -> tuple[StayVersion, Following]:
    signed = await followings.of_stay(record.db, record.stay_id)
    if record.stay.status != "signed" or not signed:
        raise ConflictError(f"There is no signed plan: the stay's status is {record.stay.status}.")
    return StayVersion(record.stay_id, record.stay.version), signed[-1]


def _said(note: str, if_blank: str | None) -> str | None:
    if len(note) > 2_000:
        raise InputError("A note has at most 2,000 characters.")
    if if_blank and not one_line(note):
        raise InputError(if_blank)
    return one_line(note) or None


def _now() -> datetime:
    return datetime.now(UTC)
