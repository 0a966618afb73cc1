"""What a person can do to an item of the worklist. `services/worklist.py` loads the item, and stores it.

To add an action, give it a type in `schemas/item_actions.py` and a case in `_changes` here.
"""

import hashlib
from datetime import datetime, time, timedelta, tzinfo

from homeward.business_days import in_zone
from homeward.errors import ConflictError, InputError
from schemas import item_actions as actions
from schemas.base import one_line
from schemas.calls import Call
from schemas.following import Item, ItemEntry
from schemas.item_actions import ItemAction

MOST_ENTRIES = 200
# Homeward policy. AHRQ's form for the Re-Engineered Discharge call has room for four attempts.
ATTEMPTS_BEFORE_A_CONCERN = 4
_BETWEEN_ATTEMPTS = timedelta(hours=3)
_FIRST_CALL, _LAST_CALL = time(9), time(18)
_FURTHEST = timedelta(days=3_660)
_LONGEST_NOTE = 2_000

_Changes = dict[str, object]


def after(
    item: Item,
    action: ItemAction,
    by: str,
    now: datetime,
    form_id: str | None = None,
    *,
    zone: tzinfo | None = None,
) -> Item:
    """The item, changed and with one more entry in its log. Raises InputError if that cannot be done."""
    sending = _digest_of_sending(form_id, action, by) if form_id else None
    if sending and any(entry.form_id == sending for entry in item.log):
        return item
    if item.state != "open" and not isinstance(action, actions.AddNote | actions.Reopen):
        raise ConflictError(f"This item was already closed, by {item.closed_by or 'Homeward'}.")
    if len(item.log) >= MOST_ENTRIES and not isinstance(action, actions.Close):
        raise ConflictError(f"An item has at most {MOST_ENTRIES} entries. It can still be closed.")
    words, changes = _changes(item, action, by, now, zone)
    note = one_line(getattr(action, "note", ""))
    entry = ItemEntry(
        action="assign" if action.action == "take" else action.action,
        by=by,
        at=now,
        words=" ".join(filter(None, [words, note])),
        form_id=sending,
    )
    return item.model_copy(update=changes | {"log": [*item.log, entry]})


def closing(words: str) -> actions.Close:
    """For words that Homeward has added to, which may then be longer than a note can be."""
    return actions.Close(note=words[:_LONGEST_NOTE])


def after_call(item: Item, call: Call, concerns: int, by: str, now: datetime, form_id: str | None) -> Item:
    """The item is done, and its entry keeps the typed answers."""
    skipped = sum(answer == "not_asked" for answer in call.answers.values())
    words = f"Spoke with the {call.spoke_with}. Concerns: {concerns}. Questions not asked: {skipped}."
    # The words only count the answers, and other answers are no repeat.
    with_answers = form_id and f"{form_id} {sorted(call.answers.items())}"
    closed = after(item, closing(f"{words} {call.note}"), by, now, with_answers)
    if closed == item:
        return item
    entry = closed.log[-1].model_copy(
        update={"action": "call", "words": closed.note, "answers": call.answers}
    )
    return closed.model_copy(update={"log": [*item.log, entry]})


def _digest_of_sending(form_id: str, action: ItemAction, by: str) -> str:
    """Another action under the same id is no repeat, and must not be dropped as one."""
    return hashlib.sha256(f"{form_id} {by} {action.model_dump_json()}".encode()).hexdigest()[:16]


def _changes(
    item: Item, action: ItemAction, by: str, now: datetime, zone: tzinfo | None
) -> tuple[str, _Changes]:
    match action:
        case actions.LogAttempt():
            again = next_attempt(now, zone)
            return f"No answer. Try again {_when(again, zone)}.", {"deferred_until": again}
        case actions.AddNote():
            return "", {}
        case actions.Defer(until=until):
            _check_ahead(until, now)
            return f"Deferred until {_when(until, zone)}.", {"deferred_until": until}
        case actions.TakeOver():
            return f"Taken over by {by}.", {"assignee": by}
        case actions.Assign():
            return _assigned(action)
        case actions.Redate(due_at=due_at):
            _check_ahead(due_at, now)
            # It is reminded of, and escalated, afresh.
            moved = {"moved_to": due_at, "due_at": due_at, "reminded_at": None, "escalated_at": None}
            return f"Now due {_when(due_at, zone)}.", {**moved}
        case actions.Close():
            return _closed(item, action, by, now)
        case actions.Reopen():
            if item.state not in ("done", "not_done"):
                raise ConflictError("Only an item that was closed as done or not done can be opened again.")
            return "Opened again.", {
                "state": "open",
                "closed_at": None,
                "closed_by": None,
                "note": None,
                "kept_open": True,
            }


def next_attempt(now: datetime, zone: tzinfo | None = None) -> datetime:
    """In calling hours, by the site's zone."""
    again = (now + _BETWEEN_ATTEMPTS).astimezone(zone)
    if _FIRST_CALL <= again.time() <= _LAST_CALL:
        return again
    day = again.date() + timedelta(days=1) if again.time() > _LAST_CALL else again.date()
    return in_zone(datetime.combine(day, _FIRST_CALL), zone)


def answered(target: Item, action: ItemAction, by: str, now: datetime, zone: tzinfo | None = None) -> Item:
    """What is said to the question "Who does it, and by when?" is said of the item that it is about."""
    if target.state != "open":
        return target
    if isinstance(action, actions.Close) and action.done and action.note and target.owner is None:
        return after(target, actions.Assign(owner=one_line(action.note)[:200]), by, now)
    if isinstance(action, actions.Assign) and target.owner is None:
        named = actions.Assign(assignee=action.assignee, owner=action.owner or action.assignee)
        return after(target, named, by, now)
    if isinstance(action, actions.Redate) and target.due_at is None:
        return after(target, action, by, now, zone=zone)
    return target


def _assigned(action: actions.Assign) -> tuple[str, _Changes]:
    named = {"assignee": action.assignee, "owner": action.owner}
    changes: _Changes = {field: one_line(name) for field, name in named.items() if name}
    if not changes:
        raise InputError("Name a person, or a role.")
    return f"Assigned to {', '.join(map(str, changes.values()))}.", changes


def _closed(item: Item, action: actions.Close, by: str, now: datetime) -> tuple[str, _Changes]:
    if_blank = None if action.done else "Say why it will not be done."
    if item.kind == "concern":
        if_blank = if_blank or "Say what was done about it."
    note = checked_note(action.note, if_blank)
    state = "done" if action.done else "not_done"
    closed: _Changes = {
        "state": state,
        "closed_at": now,
        "closed_by": by,
        "note": note,
        "deferred_until": None,
    }
    return "Done." if action.done else "Not done.", closed


def _check_ahead(at: datetime, now: datetime) -> None:
    if not now < at < now + _FURTHEST:
        raise InputError("Give a time that is still to come, and within ten years.")


def _when(at: datetime, zone: tzinfo | None) -> str:
    local = at.astimezone(zone)
    return f"{local:%b} {local.day}, {local:%H:%M}"


def checked_note(note: str, if_blank: str | None) -> str | None:
    """`if_blank` is the error for a note that is needed."""
    if len(note) > _LONGEST_NOTE:
        raise InputError(f"A note has at most {_LONGEST_NOTE:,} characters.")
    if if_blank and not one_line(note):
        raise InputError(if_blank)
    return one_line(note) or None
