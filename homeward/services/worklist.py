"""The worklist: reading it, and acting on an item. The rules are in `follow_through/item_actions.py`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from homeward.errors import NotFoundError
from homeward.follow_through import concerns, item_actions
from homeward.follow_through.duties import ABOUT
from homeward.follow_through.item_actions import ATTEMPTS_BEFORE_A_CONCERN
from homeward.follow_through.timing import Deadlines
from homeward.services.connections import Homeward
from homeward.services.permissions import READERS, may_see, permitted_stay, require
from homeward.store import access, followings, inbox, notices, worklist
from homeward.store.locked_stay import LockedStay, lock_stay
from schemas.access import Caller
from schemas.base import one_line
from schemas.execution import ConcernKind, Urgency
from schemas.following import Item, Punctuality
from schemas.item_actions import Close, ItemAction, LogAttempt
from schemas.lists import PAGE_SIZE, ItemFilter, ListedItem
from schemas.stay import EventKind
from schemas.workflow import StayVersion


async def every_item(homeward: Homeward, caller: Caller, wanted: ItemFilter) -> list[ListedItem]:
    """Open ones first, soonest due first."""
    require(caller, *READERS)
    if wanted.stay_id:
        wanted = replace(wanted, stay_id=await permitted_stay(homeward, caller, wanted.stay_id, *READERS))
    items = await worklist.find(homeward.db, _cleaned(wanted, caller), caller.units)
    await access.note_glance(homeward.db, caller, "worklist", {item.stay_id for item in items})
    return items


async def page_by_urgency(
    homeward: Homeward, caller: Caller, wanted: ItemFilter, page: int
) -> list[ListedItem]:
    """With one more than a page holds, if there is another page."""
    require(caller, *READERS)
    items = await worklist.find(
        homeward.db, _cleaned(wanted, caller), caller.units, most=PAGE_SIZE + 1, skip=page * PAGE_SIZE
    )
    await access.note_glance(homeward.db, caller, "worklist", {item.stay_id for item in items[:PAGE_SIZE]})
    return items


async def page_by_number(
    homeward: Homeward, caller: Caller, wanted: ItemFilter, after: int, most: int
) -> dict[int, ListedItem]:
    """With one more than `most`, if there is another page."""
    require(caller, *READERS)
    items = await worklist.find(
        homeward.db, _cleaned(wanted, caller), caller.units, most=most + 1, after=after
    )
    await access.note_read(homeward.db, caller, "worklist", {item.stay_id for item in items[:most]})
    return {item.item_id: item for item in items}


async def figures(homeward: Homeward, caller: Caller) -> Punctuality:
    require(caller, "reviewer", "operator")
    return await worklist.punctuality(homeward.db, caller.units)


async def close_item(homeward: Homeward, caller: Caller, item_id: int, *, done: bool, note: str) -> Item:
    said = item_actions.checked_note(note, if_blank=None) or ""
    return await act(homeward, caller, item_id, Close(done=done, note=said))


async def act(
    homeward: Homeward, caller: Caller, item_id: int, action: ItemAction, form_id: str | None = None
) -> Item:
    async with locked_item(homeward, caller, item_id) as (locked, before):
        zone = (await locked.profile()).time_zone
        item = item_actions.after(before, action, caller.name, homeward.clock.now(), form_id, zone=zone)
        if item == before:  # The second half of a double click.
            return item
        item = await _pass_on_answer(locked, item, action, caller)
        await store_change(locked, item, caller)
        if isinstance(action, LogAttempt) and len(item.attempts) == ATTEMPTS_BEFORE_A_CONCERN:
            words = f"Could not be reached in {len(item.attempts)} attempts."
            await add_concern(locked, item.version, caller, "not_reached", words, "routine")
    return item


@asynccontextmanager
async def locked_item(
    homeward: Homeward, caller: Caller, item_id: int
) -> AsyncIterator[tuple[LockedStay, Item]]:
    """The item as it stands under its stay's lock. The read is recorded."""
    require(caller, "reviewer")
    found = await worklist.get(homeward.db, item_id)
    if found is None or not await may_see(homeward, caller, found.stay_id):
        raise NotFoundError("No item has this number. `homeward worklist` shows each item's number.")
    async with lock_stay(homeward.db, found.stay_id) as locked:
        await access.note_read(locked.db, caller, "item", [found.stay_id])
        yield locked, await worklist.get(locked.db, item_id) or found


async def store_change(locked: LockedStay, item: Item, caller: Caller) -> None:
    """Saves the item, puts its last entry in the stay's history, and has the Observer look at it."""
    await worklist.save(locked.db, [item])
    await followings.update(locked.db, StayVersion(item.stay_id, item.version), wake_at=locked.db.clock.now())
    entry = item.log[-1]
    if entry.action == "close":
        kind = EventKind.ITEM_DONE if item.state == "done" else EventKind.ITEM_NOT_DONE
        await locked.log(kind, caller.name, item.version, what=item.what, note=item.note)
    else:
        kind = EventKind.CALL if entry.action == "call" else EventKind.ITEM_WORKED
        await locked.log(kind, caller.name, item.version, what=item.what, note=entry.words)


async def add_concern(
    locked: LockedStay,
    version: int,
    caller: Caller,
    kind: ConcernKind,
    words: str,
    urgency: Urgency,
    *,
    is_sent_again: bool = False,
) -> int:
    """The plan stays signed. While one with the same words is open, only a more urgent one is raised.

    One that `is_sent_again` is not raised anew even if the first has been closed.
    """
    signed, now = StayVersion(locked.stay_id, version), locked.db.clock.now()
    following = await followings.load(locked.db, signed)
    for item in following.items:
        is_the_same = (item.kind, item.what) == ("concern", words) and (is_sent_again or item.state == "open")
        if is_the_same and concerns.HOURS[item.urgency] <= concerns.HOURS[urgency]:
            return item.item_id
    duty = concerns.as_duty(f"concern {inbox.new_id()}", kind, words, urgency)
    item_id = await worklist.add(locked.db, signed, duty, now, Deadlines().due(duty, now))
    await locked.log(EventKind.CONCERN, caller.name, version, what=words, urgency=urgency)
    await followings.update(locked.db, signed, wake_at=now)
    if following.plan.notifies:
        await notices.add(locked.db, signed, "concern.raised", item_id)
    return item_id


async def _pass_on_answer(locked: LockedStay, item: Item, action: ItemAction, caller: Caller) -> Item:
    """An answer to "Who does it, and by when?" goes to its item, and an item that has both answers it."""
    siblings = await worklist.of_version(locked.db, StayVersion(item.stay_id, item.version))
    now = locked.db.clock.now()
    needs_no_answer = item.state != "open" or ((item.owner or item.assignee) and item.due_at)
    closing = item_actions.closing(item.log[-1].words)
    for other in siblings:
        if item.key == f"{ABOUT}{other.key}":
            target = item_actions.answered(
                other, action, caller.name, now, (await locked.profile()).time_zone
            )
            await worklist.save(locked.db, [target])
            if item.state == "open" and target != other and target.owner and target.due_at:
                return item_actions.after(item, closing, caller.name, now)
        elif other.key == f"{ABOUT}{item.key}" and other.state == "open" and needs_no_answer:
            await worklist.save(locked.db, [item_actions.after(other, closing, caller.name, now)])
    return item


def _cleaned(wanted: ItemFilter, caller: Caller) -> ItemFilter:
    assignee = one_line(wanted.assignee) or caller.name
    return replace(wanted, owner=one_line(wanted.owner), search=one_line(wanted.search), assignee=assignee)
