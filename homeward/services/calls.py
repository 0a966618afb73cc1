"""The call after a discharge, and the concerns that a nurse raises."""

from functools import partial

from homeward.auditor.parsed_plan import ParsedPlan, read
from homeward.auditor.submission import Submission
from homeward.documents.held import DO_NOT_PHONE
from homeward.errors import ConflictError
from homeward.follow_through import item_actions
from homeward.follow_through.call_script import call_script, worries
from homeward.follow_through.concerns import HOURS, urgency_of
from homeward.services.connections import Homeward
from homeward.services.follow_through import ask_to_replan
from homeward.services.permissions import permitted_stay
from homeward.services.worklist import act, add_concern, locked_item, store_change
from homeward.store import access, followings, worklist
from homeward.store.charts import load_snapshot
from homeward.store.locked_stay import LockedStay, lock_stay
from schemas.access import Caller
from schemas.base import one_line
from schemas.calls import Call, CallQuestion, Concern
from schemas.following import Item


async def script(homeward: Homeward, caller: Caller, item_id: int) -> list[CallQuestion]:
    """It is withheld while the patient may have died. A call that was already made can still be recorded."""
    async with locked_item(homeward, caller, item_id) as (locked, item):
        if (await worklist.contact(locked.db, item.stay_id)).death_is_reported:
            raise ConflictError(DO_NOT_PHONE)
        return await _script_for(locked, item)


async def record_call(
    homeward: Homeward, caller: Caller, item_id: int, call: Call, form_id: str | None = None
) -> list[Item]:
    """Closes the call's item, and gives the concerns that its answers raise, the most urgent first."""
    async with locked_item(homeward, caller, item_id) as (locked, item):
        asked = await _script_for(locked, item)
        worrying = worries(asked, call)
        called = item_actions.after_call(
            item, call, len(worrying), caller.name, homeward.clock.now(), form_id
        )
        if called != item:
            await store_change(locked, called, caller)
        add = partial(add_concern, locked, item.version, caller, is_sent_again=called == item)
        raised = [await add(each.concern, each.says, each.urgency) for each in worrying]
        # What the nurse wrote may be graver than any answer.
        noted = Concern(words=call.note) if call.note else None
        if noted and urgency_of(noted, await _signed_plan(locked, item.version)) == "emergency":
            raised.append(await add("warning_sign", one_line(call.note), "emergency"))
        concerns = [each for item_id in raised if (each := await worklist.get(locked.db, item_id))]
    return sorted(concerns, key=lambda each: HOURS[each.urgency])


async def raise_concern(homeward: Homeward, caller: Caller, stay_id: str, concern: Concern) -> Item:
    stay_id = await permitted_stay(homeward, caller, stay_id, "reviewer")
    async with lock_stay(homeward.db, stay_id) as locked:
        signed = await followings.of_stay(locked.db, stay_id)
        if not signed:
            raise ConflictError("A concern is about a signed plan, and this stay has had none.")
        version = signed[-1].version
        urgency = urgency_of(concern, await _signed_plan(locked, version))
        item_id = await add_concern(locked, version, caller, concern.kind, one_line(concern.words), urgency)
        await access.note_read(locked.db, caller, "item", [stay_id])
        item = await worklist.get(locked.db, item_id)
    assert item
    return item


async def reopen_plan_for(homeward: Homeward, caller: Caller, item_id: int, note: str) -> Item:
    """A clinician's other way to settle a concern."""
    async with locked_item(homeward, caller, item_id) as (_, item):
        if item.kind != "concern" or item.state != "open":
            raise ConflictError("Only an open concern can reopen the plan.")
    await ask_to_replan(homeward, caller, item.stay_id, f"{item.what} {note}"[:2_000])
    return await act(homeward, caller, item_id, item_actions.closing(f"The plan was reopened. {note}"))


async def _script_for(locked: LockedStay, item: Item) -> list[CallQuestion]:
    if item.kind != "call":
        raise ConflictError("This item is no call.")
    return call_script(await _signed_plan(locked, item.version))


async def _signed_plan(locked: LockedStay, number: int) -> ParsedPlan:
    version = await locked.version(number)
    chart = await load_snapshot(locked.db, version.snapshot_id)
    return read(Submission(version.plan), chart.snapshot, chart.profile)
