"""A signed plan's follow-through: reading it, starting it, and asking for a new plan."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from homeward.errors import ConflictError
from homeward.follow_through.compiler import compile_plan
from homeward.follow_through.executor import runnable
from homeward.follow_through.item_actions import checked_note
from homeward.follow_through.validator import validate
from homeward.lifecycle.transitions import AWAITING_SIGNATURE
from homeward.services.connections import Homeward
from homeward.services.permissions import READERS, no_such_stay, permitted_stay
from homeward.store import access, followings, reports
from homeward.store.charts import StoredSnapshot, load_snapshot
from homeward.store.database import Db
from homeward.store.locked_stay import LockedStay, lock_stay
from schemas.access import Caller
from schemas.following import Following, FollowingState
from schemas.stay import EventKind, FullReport
from schemas.workflow import StayVersion

_POLL_SECONDS = 0.1
_WHY_NO_REPLAN: dict[FollowingState, str] = {
    "not_followed": "This plan is not being followed.",
    "closed": "This plan's follow-through is closed.",
    "handed_over": "A clinician has taken this plan over, and Homeward drafts no other.",
    "readmitted": "The patient was readmitted, so this plan is over.",
}


async def show(homeward: Homeward, caller: Caller, stay_id: str) -> list[Following]:
    stay = await reports.stay(homeward.db, await permitted_stay(homeward, caller, stay_id, *READERS))
    if stay is None:
        raise no_such_stay()
    await access.note_read(homeward.db, caller, "follow-through", [stay.stay_id])
    chart = await load_snapshot(homeward.db, stay.snapshot_id) if stay.snapshot_id else None
    return await with_preview(homeward.db, stay, chart)


async def start(homeward: Homeward, caller: Caller, stay_id: str, *, from_now: bool) -> StayVersion:
    """For a past stay from a file, which a signature alone does not set going."""
    stay_id = await permitted_stay(homeward, caller, stay_id, "reviewer")
    async with lock_stay(homeward.db, stay_id) as locked:
        following = await _signed(locked)
        if following.state != "not_followed":
            raise ConflictError("This plan is already being followed, or has been.")
        signed = StayVersion(stay_id, following.version)
        await followings.begin(locked.db, signed, counts_from=None)
        if from_now:
            await followings.update(locked.db, signed, left_at=homeward.clock.now(), left_is_pretended=True)
        await locked.log(EventKind.FOLLOW_THROUGH_STARTED, caller.name)
    await homeward.workflows.wake(signed)
    return signed


async def ask_to_replan(homeward: Homeward, caller: Caller, stay_id: str, note: str) -> None:
    stay_id = await permitted_stay(homeward, caller, stay_id, "reviewer")
    why = checked_note(note, if_blank="Say why the plan no longer fits.")
    async with lock_stay(homeward.db, stay_id) as locked:
        following = await _signed(locked)
        signed = StayVersion(stay_id, following.version)
        news = await followings.news(locked.db, signed)
        if following.state != "following" or news.asked:
            raise ConflictError(_WHY_NO_REPLAN.get(following.state, "A new plan has already been asked for."))
        asked = f"{caller.name} asked for a new plan: {why}"
        await followings.update(locked.db, signed, asked=asked, wake_at=homeward.clock.now())
        await locked.log(EventKind.REPLAN_ASKED, caller.name, note=why)
    await homeward.workflows.wake(signed)


async def read_now(homeward: Homeward, caller: Caller, stay_id: str, wait_seconds: float) -> None:
    """Has the chart read for the plan that is being followed, and waits for that."""
    stay_id = await permitted_stay(homeward, caller, stay_id, "reviewer")
    async with lock_stay(homeward.db, stay_id) as locked:
        followed = [each for each in await followings.of_stay(locked.db, stay_id) if each.is_open]
        if not followed:
            raise ConflictError("No plan of this stay is being followed.")
        await followings.look_again(locked.db, stay_id, None)
    await homeward.workflows.wake(StayVersion(stay_id, followed[-1].version))
    await until_read(homeward, [stay_id], wait_seconds)


async def until_read(homeward: Homeward, stay_ids: Collection[str], seconds: float) -> None:
    """Until each reading that was asked for is done, with any new plan that it calls for."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while await followings.are_busy(homeward.db, stay_ids):  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)


async def once_begun(homeward: Homeward, caller: Caller, signed: StayVersion, seconds: float) -> Following:
    """When no step is ready to run. A command's worker may be the only one, and must not leave mid-write."""
    stay_id = await permitted_stay(homeward, caller, signed.stay_id, "reviewer")
    signed = StayVersion(stay_id, signed.version)
    await access.note_glance(homeward.db, caller, "follow-through", [stay_id])
    following = await followings.load(homeward.db, signed)
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while following.is_open and any(wait is None for _, wait in runnable(following)):
                await asyncio.sleep(_POLL_SECONDS)
                following = await followings.load(homeward.db, signed)
    return following


async def with_preview(db: Db, stay: FullReport, chart: StoredSnapshot | None) -> list[Following]:
    """Each signed version, oldest first. Last is what a signature would set going, if one is awaited."""
    signed = await followings.of_stay(db, stay.stay_id)
    version = next((each for each in stay.versions if each.version == stay.version), None)
    if version is None or chart is None or stay.status not in AWAITING_SIGNATURE:
        return signed
    permissions = await reports.write_permissions(db, stay.stay_id)
    plan = compile_plan(version, chart.snapshot, permissions, signed, stay.amendments, stay.answers)
    preview = Following(
        stay_id=stay.stay_id,
        version=stay.version,
        state="unsigned",
        plan=plan,
        effects=plan.digest,
        replans=sum(each.reopening is not None for each in signed),
        obstacles=validate(plan, permissions, approved=plan.digest),
    )
    return [*signed, preview]


async def _signed(locked: LockedStay) -> Following:
    signed = await followings.of_stay(locked.db, locked.stay_id)
    if locked.stay.status != "signed" or not signed:
        raise ConflictError(f"There is no signed plan: the stay's status is {locked.stay.status}.")
    return signed[-1]
