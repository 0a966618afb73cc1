"""A plan's actions in a clinician's words, for the handoff and a facility's orders.

A plan speaks to the patient. staff_words.toml rewords its usual sentences, and the others stay as signed.
"""

from collections.abc import Iterable
from datetime import datetime
from functools import cache
from importlib.resources import files
from itertools import groupby

import rtoml

from homeward.auditor.pending import chasing
from homeward.auditor.unmet_needs import due_hours
from homeward.chart.text import ALLERGY_STATES, DESTINATIONS
from homeward.documents.medicine_table import MedicineRow, Step
from homeward.documents.reason import acute_diagnoses, principal_diagnoses
from homeward.documents.translation import Catalogue, Line
from homeward.documents.wording import due_at, unsaid, within
from homeward.dosing.writer import english
from homeward.knowledge.entries.specialties import SPECIALTIES
from homeward.needs.arrangements import when_and_where
from schemas.plan import Action, Plan
from schemas.snapshot import Snapshot


@cache
def staff_words() -> Catalogue:
    written = rtoml.loads(files(__package__).joinpath("staff_words.toml").read_text(encoding="utf-8"))
    terms = {specialty.who: specialty.owner for specialty in SPECIALTIES.values()} | written["terms"]
    return Catalogue("en", "English", english(), sentences=written["sentences"], terms=terms)


def reworded(lines: Iterable[Line]) -> str:
    runs = []
    for is_as_signed, run in groupby(
        lines, key=lambda line: line.has_english and line.translated == line.english
    ):
        text = " ".join(_capitalized(line.translated) for line in run)
        runs.append(f"In lay words: {text}" if is_as_signed else text)
    return " ".join(runs)


def duty(action: Action, left: datetime | None) -> str:
    """With its owner and date. `left` is what its deadline counts from, if that is known."""
    tests = ", ".join(action.tests or []) if unsaid(action) else ""
    words = reworded(staff_words().lines(action.details))
    return " ".join(filter(None, [words, tests and f"Tests: {tests}.", owner_and_date(action, left)]))


def owner_and_date(action: Action, left: datetime | None) -> str:
    hours = due_hours(action) if action.type in ("follow_up", "monitoring") else action.deadline_hours
    said = [f"Owner: {action.owner}."] if action.owner else []
    if hours is not None:
        due = due_at(action, left)
        said.append(f"Due by {due:%b %-d, %Y}." if due else f"Due {within(hours)}.")
    return " ".join(said)


def regimen(row: MedicineRow) -> str:
    return "; ".join(map(_step, row.steps))


def why(row: MedicineRow) -> str:
    if row.reasons:
        return f"Reason: {'; '.join(reason.translated for reason in row.reasons)}."
    return f"Usual use: {row.usual_use.english}." if row.usual_use else ""


def home_dose(row: MedicineRow) -> str:
    return f"At home: {'; '.join(each.english for each in row.before)}." if row.before else ""


def reason_for_the_stay(snapshot: Snapshot) -> list[str]:
    principal = [each.name for each in principal_diagnoses(snapshot)]
    acute = "; ".join(each.name for each in acute_diagnoses(snapshot))
    operations = "; ".join(dict.fromkeys(each.name for each in snapshot.procedures if each.operations))
    return [
        *(principal or ["The record marks no principal diagnosis."]),
        *([f"Acute in this stay: {acute}."] if acute else []),
        *([f"Procedures: {operations}."] if operations else []),
    ]


def person(snapshot: Snapshot) -> str:
    language = f" Needs an interpreter: {snapshot.language}." if snapshot.needs_interpreter else ""
    age = "unknown" if snapshot.age is None else snapshot.age
    place = DESTINATIONS[snapshot.destination]
    return f"Age {age}, {snapshot.sex or 'sex unknown'}. Going to: {place}.{language}"


def allergies(snapshot: Snapshot) -> list[str]:
    known = [f"{each.name} ({each.reaction})" if each.reaction else each.name for each in snapshot.allergies]
    return [*known, *filter(None, [ALLERGY_STATES.get(snapshot.allergy_state)])]


def devices(snapshot: Snapshot) -> list[str]:
    lines = []
    for device in snapshot.devices:
        placed = f", placed on hospital day {device.placed_day}" if device.placed_day else ""
        doubt = "" if device.certain else " The record does not say whether it is still in."
        lines.append(f"{_capitalized(device.name)}{placed}.{doubt}")
    return lines


def pending_results(plan: Plan, snapshot: Snapshot, left: datetime | None) -> list[str]:
    lines = []
    for result in snapshot.pending:
        actions = chasing(result, plan.actions, snapshot.pending)
        owned = " ".join(dict.fromkeys(owner_and_date(action, left) for action in actions)).strip()
        unowned = "" if any(action.owner for action in actions) else " NO OWNER is named."
        lines.append(f"{result.name}.{unowned} {owned}".strip())
    return list(dict.fromkeys(lines))


def only_awaits_a_result(action: Action, snapshot: Snapshot) -> bool:
    """If so, the list of pending results says all that it does."""
    sentence = "This result is not back yet: {}. Your hospital team will review it and tell you."
    return any(action.details == sentence.format(result.name) for result in snapshot.pending)


def unnamed_bookings(plan: Plan, snapshot: Snapshot) -> list[str]:
    booked = map(when_and_where, snapshot.arrangements.bookings)
    unnamed = [each for each in booked if not any(each in action.details for action in plan.actions)]
    return [reworded(staff_words().lines(each)) for each in unnamed]


def _step(step: Step) -> str:
    how = step.how.english.replace("your ", "the ")
    return f"{how} ({step.days.english})" if step.days else how


def _capitalized(words: str) -> str:
    return words[:1].upper() + words[1:]
