"""Amending a stay's chart. The plan is audited again at once."""

from homeward.chart.amendments import in_words
from homeward.edits.medicines import fields_of
from homeward.errors import ConflictError, InputError, NotFoundError
from homeward.follow_through import item_actions
from homeward.follow_through.corrections import for_amendment
from homeward.follow_through.timing import Deadlines
from homeward.lifecycle.looks import takes_looks
from homeward.lifecycle.transitions import NEEDING_A_PLAN, VOID
from homeward.services import board
from homeward.services.connections import Homeward
from homeward.services.permissions import permitted_stay
from homeward.services.planning import all_done
from homeward.store import amendments, charts, followings, inbox, worklist
from homeward.store.locked_stay import LockedStay, lock_stay
from schemas.access import Caller
from schemas.amendments import Amendment, ExpectedDischargeAmendment, HomeMedicineAmendment, StoredAmendment
from schemas.inbox import Pending, Request
from schemas.item_actions import Close
from schemas.stay import EventKind, StoredStay
from schemas.workflow import StayVersion

MOST_AMENDMENTS = 200


def can_be_amended(stay: StoredStay) -> bool:
    """A patient whose discharge was cancelled is still in a bed, and will need a plan."""
    return stay.status not in VOID or takes_looks(stay)


async def amend(
    homeward: Homeward, caller: Caller, stay_id: str, amendment: Amendment, wait_seconds: float
) -> StoredAmendment:
    """It is stored first. The same amendment twice in a row, as from a double click, is stored once."""
    stay_id = await permitted_stay(homeward, caller, stay_id, "reviewer")
    async with lock_stay(homeward.db, stay_id) as locked:
        earlier = await amendments.of_stay(locked.db, stay_id)
        if earlier and earlier[-1].amendment == amendment:
            return earlier[-1]
        await _check(locked, amendment, len(earlier))
        stored = await amendments.add(locked.db, stay_id, amendment, in_words(amendment), caller.name)
        await locked.log(EventKind.AMENDED, caller.name, what=stored.words)
        if locked.stay.status == "signed":
            await _list_for_correction(locked, stored)
        rows = await _audit_again(locked)
    await _see_it_audited(homeward, caller, stay_id, rows, wait_seconds)
    return stored


async def withdraw(
    homeward: Homeward, caller: Caller, stay_id: str, number: int, wait_seconds: float
) -> None:
    """For a mistake, or a barrier that is out of the way."""
    stay_id = await permitted_stay(homeward, caller, stay_id, "reviewer")
    async with lock_stay(homeward.db, stay_id) as locked:
        withdrawn = await amendments.withdraw(locked.db, stay_id, number)
        if withdrawn is None:
            raise NotFoundError("The stay has no such amendment, or it was already withdrawn.")
        await locked.log(EventKind.AMENDMENT_WITHDRAWN, caller.name, what=withdrawn.words)
        await _take_off_the_worklist(locked, withdrawn, caller)
        rows = await _audit_again(locked)
    await _see_it_audited(homeward, caller, stay_id, rows, wait_seconds)


async def _see_it_audited(
    homeward: Homeward, caller: Caller, stay_id: str, rows: list[Pending], wait_seconds: float
) -> None:
    """A stay with no plan yet has its line on the board worked out again."""
    await homeward.workflows.announce(rows)
    look = await board.ask_for_look(homeward, caller, stay_id)
    await all_done(homeward, [*rows, look] if look else rows, wait_seconds)


async def _check(locked: LockedStay, amendment: Amendment, count: int) -> None:
    if not can_be_amended(locked.stay):
        raise ConflictError(f"This stay needs no plan. {locked.stay.reason}")
    if count >= MOST_AMENDMENTS:
        raise ConflictError(f"A stay has at most {MOST_AMENDMENTS} amendments.")
    if isinstance(amendment, HomeMedicineAmendment):
        fields_of(amendment.medicine, amendment.dose, None, None)  # Refuses a dose that cannot be read.
    if isinstance(amendment, ExpectedDischargeAmendment):
        chart = await charts.latest_snapshot(locked.db, locked.stay_id)
        banner = chart.snapshot.banner if chart else None
        if banner and banner.discharged_at:
            raise ConflictError("The patient has already left.")
        if banner and banner.admitted_at and amendment.at <= banner.admitted_at:
            raise InputError("The discharge must come after the admission.")


async def _audit_again(locked: LockedStay) -> list[Pending]:
    stay = locked.stay
    if stay.status not in NEEDING_A_PLAN or stay.author is None or stay.profile_id is None:
        return []
    request = Request(author=stay.author, profile_id=stay.profile_id, is_update=True, follows_amendment=True)
    return [await inbox.add_request(locked.db, stay.stay_id, request)]


async def _list_for_correction(locked: LockedStay, stored: StoredAmendment) -> None:
    """Before the signature, the signature lists it."""
    if await followings.of_stay(locked.db, locked.stay_id):
        duty = for_amendment(stored)
        signed = StayVersion(locked.stay_id, locked.stay.version)
        await worklist.add(locked.db, signed, duty, stored.at, Deadlines().due(duty, stored.at))


async def _take_off_the_worklist(locked: LockedStay, withdrawn: StoredAmendment, caller: Caller) -> None:
    key, now = for_amendment(withdrawn).key, locked.db.clock.now()
    closing = Close(done=False, note="The amendment was withdrawn.")
    for following in await followings.of_stay(locked.db, locked.stay_id):
        listed = [item for item in following.items if item.key == key and item.state == "open"]
        await worklist.save(
            locked.db, [item_actions.after(item, closing, caller.name, now) for item in listed]
        )
