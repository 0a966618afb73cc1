"""A follow-through in words, the same at a terminal and in the console."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo

from homeward.documents.wording import within
from schemas.execution import ConcernKind, Duty, Step
from schemas.following import Following, Item
from schemas.plan import RESULT_IS_BACK

STATES = {
    "unsigned": "A signature sets this going.",
    "not_followed": "This is a past stay from a file, so it is followed only if someone asks.",
    "following": "The plan is being followed.",
    "replanning": "A new plan is to be signed. Until then, this one is followed.",
    "handed_over": "A clinician must take over: Homeward drafts no other plan. It still reminds.",
    "readmitted": "The patient was readmitted. Only the results that are still pending are watched.",
}
EMERGENCY_ADVICE = (
    "This may be an emergency. Have them call 911 now, or follow their hospice or facility plan."
)
CONCERN_KINDS: dict[ConcernKind, str] = {
    "other": "Something else",
    "medicine_missing": "A medicine is missing",
    "medicine_not_taken": "A medicine is not taken",
    "stopped_medicine_taken": "A stopped medicine is taken",
    "warning_sign": "A warning sign",
    "feeling_worse": "Feeling worse",
    "visit": "A visit, or transport",
    "service": "A service, or equipment",
    "not_reached": "Cannot be reached",
}
_EFFECTS = {
    "file_note": "File the handoff in the record, as a note",
    "create_care_plan": "Create a CarePlan in the record",
    "create_task": "Create a Task in the record",
    "notify_team": "Notify the care team, now and at each reminder, with no patient data",
}
_FOR_STAFF = {
    "call": "Phone the patient.",
    "visit": "See that this visit is booked and kept.",
    "test": "See that this test is done.",
}
_RESULTS = {"done": "Done", "failed": "Failed", "unknown": "Outcome unknown"}


@dataclass(frozen=True)
class SideEffect:
    """`text` is what is written."""

    words: str
    text: str | None
    outcome: str | None


def side_effects(following: Following) -> Iterator[SideEffect]:
    for step in following.plan.side_effects:
        words = _EFFECTS.get(step.tool, step.tool) + (f": {step.duty.what}" if step.duty else ".")
        yield SideEffect(words, step.text, _outcome(step, following))


def _outcome(step: Step, following: Following) -> str | None:
    if result := following.results.get(step.id):
        return " ".join(filter(None, [f"{_RESULTS[result.state]}.", result.why or result.reference]))
    if barred := [each.message for each in following.obstacles if each.step in (step.id, None)]:
        return f"It cannot be done. {' '.join(barred)}"
    if following.state in ("unsigned", "not_followed"):
        return None
    failed = {step_id for step_id, result in following.results.items() if result.state != "done"}
    if following.state in ("replanning", "readmitted", "closed") or failed.intersection(step.needs):
        return "Not done."
    tries = [entry.why for entry in following.ledger if entry.step == step.id and entry.why]
    return f"It will be tried again. {tries[-1]}" if tries else "Not done yet."


def deadline(duty: Duty, zone: tzinfo | None, *, is_replanned: bool = False) -> str:
    """In a new plan, an item that goes on counts from the discharge, and a new one from the signature."""
    if isinstance(duty, Item) and duty.due_at:
        return f"{duty.due_at.astimezone(zone):%b %-d, %Y, %H:%M}"
    if duty.due_hours is None:
        return "no deadline"
    if is_replanned:
        return within(duty.due_hours)
    since = " of the signature" if duty.kind == "question" else " of discharge" if duty.due_hours else ""
    return within(duty.due_hours) + since


def standing_of(item: Item, now: datetime) -> str:
    if item.is_still_awaited:
        return "still awaited"
    if item.kind == "result" and item.state == "done" and not item.closed_by:
        return "back"
    if item.state != "open":
        return item.state.replace("_", " ")
    if item.is_overdue(now):
        return "overdue"
    if item.deferred_until and item.deferred_until > now:
        return "deferred"
    return "under way" if item.under_way_at else "open"


def flag_of(item: Item) -> str | None:
    """What sets an item apart from routine work."""
    if item.topic == "abnormal_result":
        return "Abnormal result"
    if item.kind == "concern":
        return {"emergency": "Emergency", "urgent": "Urgent concern", "routine": "Concern"}[item.urgency]
    return None


def for_staff(duty: Duty) -> str:
    """A plan speaks to the patient, and a worklist to staff."""
    if duty.kind == "result" and isinstance(duty, Item) and duty.state == "done":
        read = "Ticked off before it was back" if duty.is_still_awaited else "Ticked off"
        return (
            f"Pending at discharge: {duty.tests[0]}. {read if duty.closed_by else 'The chart has it, final'}."
        )
    if duty.kind == "call" and RESULT_IS_BACK in duty.what:
        result = duty.what.partition(RESULT_IS_BACK)[2].rpartition(". Your")[0]
        return f"Phone the patient about this result: {result.strip()}."
    return (
        f"{_FOR_STAFF[duty.kind]} The plan says: \u201c{duty.what}\u201d"
        if duty.kind in _FOR_STAFF
        else duty.what
    )
