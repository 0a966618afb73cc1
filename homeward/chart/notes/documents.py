"""The notes of one stay, from every kind of record that holds one."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import Literal

from homeward.chart.concepts import UnreadableError, codes, name_of, names, text_of
from homeward.chart.dates import Moment
from homeward.chart.ledger import USED, Aside
from homeward.chart.notes.attachments import CoverNoteError
from homeward.chart.notes.record_text import text_in
from homeward.chart.references import OWN_IDENTIFIERS, Json, attachments_of, key_in, objects_in, reference_to
from homeward.chart.results.report_text import is_a_note
from homeward.chart.stay import StayChart
from homeward.chart.validation import MALFORMED
from schemas.base import one_line
from schemas.notes import LONGEST_QUOTE

# A "summary" speaks of the discharge, an "admission" note of the arrival, and a "ward" note of its own day.
# A "remark" is on an order. A "record" is a few words in a coded record, which can only name a barrier.
Role = Literal["summary", "consult", "ward", "admission", "report", "remark", "record"]

# The first that matches the note's codes (LOINC) or its names.
_ROLES: list[tuple[Role, str]] = [
    ("ward", r"discharge (planning|readiness|screen|assessment)"),
    ("summary", r"18842-5|74213-0|8653-8|18761-7|11490-0|after.visit|\bavs\b|transfer summ|summary of"),
    ("summary", r"(discharge|\bd/?c) (summ|note|instruc|diagnos|order|med)"),
    ("admission", r"34117-2|34111-5|47039-3|history (and|&) physical|\bh ?& ?p\b|admission|emergency|\bed\b"),
    (
        "consult",
        r"11488-4|11504-8|28570-0|consult|sign.?off|operative|procedure|therap|speech|pharmac|nutrition|dieti",
    ),
]
_PAPERWORK = re.compile(
    r"consent|insurance card|photo|driver|privacy|hipaa|face ?sheet|medicare (notice|letter)"
    r"|important message|rhythm strip|tracing|\b(ecg|ekg)\b|belongings",
    re.IGNORECASE,
)
# These outweigh a word for paperwork, as in "Cardiology consult with ECG".
_CLINICAL = re.compile(
    r"consult|summary|progress|operative (note|report)|stress|holter|against medical advice|refusal",
    re.IGNORECASE,
)
# The numbers are LOINC's codes for an advance directive and for a portable medical order.
_DIRECTIVE = re.compile(
    r"advance\w* (\w+ ){0,2}(directive|plan)|living will|life.sustaining|scope of treatment|resuscitat"
    r"|code status|\b([pm]olst|dnr|dnar|42348-3|75320-2|93037-0)\b",
    re.IGNORECASE,
)
# It says who may decide, and not what is to be done.
_PROXY = re.compile(r"power of attorney|proxy|guardianship", re.IGNORECASE)
_WITH_REMARKS = (
    "ServiceRequest",
    "DeviceRequest",
    "MedicationRequest",
    "MedicationStatement",
    "NutritionOrder",
)
_OWN_HEADING = re.compile(r"\s*DISCHARGE PLAN, version \d+\.[^\n]*\s*Signed in Homeward by ")
_OPENS_AS_A_CONSULT = re.compile(r"\s*(?:(?:PT|OT|SLP)\b|[^.\n]{0,40}(?i:consult|therapy|sign.?off))")
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Note:
    """`about` names the order that a remark is on. A report is dated by its test, and issued later."""

    reference: str
    name: str
    role: Role
    written_at: datetime | None
    text: str
    about: str = ""
    issued_at: datetime | None = None
    is_amended: bool = False

    def stretch(self, first: str, last: str) -> str | None:
        """Its words from one sentence to a later one, if a quotation has room for them."""
        first, last = one_line(first), one_line(last)
        end = self._flowed.find(last)
        start = self._flowed.rfind(first, 0, max(end, 0))
        words = self._flowed[start : end + len(last)].strip(" ,;.")
        return words if start >= 0 and len(words) <= LONGEST_QUOTE else None

    @cached_property
    def _flowed(self) -> str:
        return one_line(self.text)

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()


def written_notes(stay: StayChart) -> list[Note]:
    """What people wrote as notes. The ledger gets the state of each."""
    replaced = _replaced(stay)
    kinds = ("DocumentReference", "Composition", "Communication", "DiagnosticReport")
    notes = [note for kind in kinds for note in stay.read(kind, partial(_written, stay, replaced))]
    # A server may offer one note both as a document and as a report.
    return list({(note.text, note.written_at): note for note in reversed(notes)}.values())


def other_texts(stay: StayChart) -> list[Note]:
    """Reports, remarks on orders, and tasks. Call it after the readers that say which of these stand."""
    reports = [each for each in _used(stay, "DiagnosticReport") if not is_a_note(each)]
    orders = [order for kind in _WITH_REMARKS for order in _used(stay, kind) if order.get("note")]
    found = [
        *(stay.read_one(report, partial(_report, stay)) for report in reports),
        *(stay.read_one(order, partial(_remark, stay)) for order in orders),
        *stay.read("Task", partial(_task, stay)),
    ]
    return [note for note in found if note]


def is_worth_reading(stay: StayChart, record: Json) -> bool:
    """Whether a record has attachments, and may be of this stay."""
    if not attachments_of(record) or _why_it_does_not_stand(record, set()):
        return False
    with suppress(UnreadableError, *MALFORMED):
        return not _why_it_is_of_another_time(stay, record, _written_at(stay, record), "summary")
    return True


def _used(stay: StayChart, kind: str) -> list[Json]:
    return [record for record in stay.chart.all(kind) if stay.ledger.state_of(record) is USED]


def _written(stay: StayChart, replaced: set[str], record: Json) -> Note | Aside | None:
    if record["resourceType"] == "DiagnosticReport" and not is_a_note(record):
        return None
    if aside := _why_it_does_not_stand(record, replaced):
        return aside
    concepts = [record.get("type") or record.get("code"), *(record.get("category") or [])]
    attachments = [each.get("attachment") or {} for each in record.get("content") or []]
    titles = [record.get("title"), record.get("description"), *(each.get("title") for each in attachments)]
    called = [*(name for each in concepts for name in names(each)), *filter(None, map(text_of, titles))]
    described = " ".join([*codes(*concepts), *called])
    role = _role(described)
    when = _written_at(stay, record)
    name = next(iter(called), "Note")[:_LONGEST_NAME]
    if aside := _why_it_is_of_another_time(stay, record, when, role):
        if _DIRECTIVE.search(described) and not stay.is_later(when):
            why = f"An advance directive from before this stay ({name}) was not read, and may still stand."
            stay.unread(record, why, matters=False)
        return aside
    try:
        text = text_in(record)
    except CoverNoteError as cover:
        _account_for_unread(stay, record, described, f"({name}) was not read in full, because {cover}")
        text = cover.words
    except UnreadableError as error:
        return _account_for_unread(stay, record, described, f"({name}) was not read, because {error}")
    if _OWN_HEADING.match(text):  # A server need not keep the identifier that it was sent.
        return Aside.OUR_OWN
    if role == "ward" and _OPENS_AS_A_CONSULT.match(text):
        role = "consult"
    return Note(
        reference_to(record), name, role, local_time(stay, when), text, is_amended=_is_amended(record)
    )


def _account_for_unread(stay: StayChart, record: Json, described: str, not_read: str) -> Aside | None:
    """Only paperwork is set aside. `not_read` has the record's name and the cause."""
    is_clinical = bool(_CLINICAL.search(described))
    if _DIRECTIVE.search(described):
        stay.unread(record, f"An advance directive {not_read}. Check that the plan keeps to it.")
    elif _PROXY.search(described) and not is_clinical:
        stay.unread(record, f"A form that names who decides for the patient {not_read}.", matters=False)
    elif _PAPERWORK.search(described) and not is_clinical:
        return Aside.NO_BEARING
    else:
        stay.unread(record, f"A note {not_read}. Read it yourself.")
    return None


def _why_it_does_not_stand(record: Json, replaced: set[str]) -> Aside | None:
    statuses = _statuses(record)
    if _is_void(record):
        return Aside.ENTERED_IN_ERROR
    if "superseded" in statuses or reference_to(record) in replaced:
        return Aside.REPLACED
    if statuses & {"cancelled", "not-done"}:
        return Aside.CANCELLED
    return Aside.OUR_OWN if _is_our_own(record) else None


def _statuses(record: Json) -> set[str]:
    return {str(record.get(field)).strip().lower() for field in ("status", "docStatus")}


def _is_amended(record: Json) -> bool:
    return not _statuses(record).isdisjoint({"amended", "corrected", "appended"})


def _is_void(record: Json) -> bool:
    return "entered-in-error" in _statuses(record)


def _is_our_own(record: Json) -> bool:
    return any(each.get("system") == OWN_IDENTIFIERS for each in objects_in(record.get("identifier")))


def _why_it_is_of_another_time(
    stay: StayChart, record: Json, when: Moment | None, role: Role
) -> Aside | None:
    """A summary is often signed after the patient has left. A note with no date or visit may be of any."""
    if stay.is_elsewhere(record):
        return Aside.ANOTHER_VISIT
    if stay.is_later(when):
        return None if role == "summary" and stay.is_linked(record) else Aside.AFTER_DISCHARGE
    return None if when is None or stay.holds(record, when) else Aside.TOO_OLD


def _replaced(stay: StayChart) -> set[str]:
    """Not every server marks the older version as superseded."""
    current = [each for each in stay.chart.all("DocumentReference") if not _is_void(each)]
    relations = [relation for each in current for relation in objects_in(each.get("relatesTo"))]
    targets = [each.get("target") for each in relations if each.get("code") == "replaces"]
    return {key for target in targets if (key := key_in(target, "DocumentReference"))}


def _role(words: str) -> Role:
    return next((role for role, pattern in _ROLES if re.search(pattern, words, re.IGNORECASE)), "ward")


def _written_at(stay: StayChart, record: Json) -> Moment | None:
    context = record.get("context") or {}
    created = [(each.get("attachment") or {}).get("creation") for each in record.get("content") or []]
    return stay.date_of(record) or stay.moment(*created, (context.get("period") or {}).get("start"))


def local_time(stay: StayChart, when: Moment | None) -> datetime | None:
    return when.earliest.astimezone(stay.zone) if when else None


def _report(stay: StayChart, report: Json) -> Note:
    name = f"Report: {name_of(report.get('code')) or 'unnamed'}"[:_LONGEST_NAME]
    when = local_time(stay, stay.date_of(report))
    issued = local_time(stay, stay.moment(report.get("issued")))
    text = text_in(report)
    return Note(
        reference_to(report), name, "report", when, text, issued_at=issued, is_amended=_is_amended(report)
    )


def _remark(stay: StayChart, order: Json) -> Note | None:
    if order.get("status") != "active" or stay.is_elsewhere(order):
        return None
    drugs = [each.get("code") for each in stay.chart.pointed_to(order)]
    concepts = [*map(order.get, ("code", "codeCodeableConcept", "medicationCodeableConcept")), *drugs]
    about = next(filter(None, map(name_of, concepts)), "")[:_LONGEST_NAME]
    when = local_time(stay, stay.date_of(order))
    return Note(reference_to(order), f"Note on {about or 'an order'}", "remark", when, text_in(order), about)


def _task(stay: StayChart, task: Json) -> Note | Aside:
    when = stay.date_of(task)
    if aside := _why_it_does_not_stand(task, set()) or _why_it_is_of_another_time(stay, task, when, "record"):
        return aside
    if task.get("status") == "completed":
        return Aside.ENDED
    return Note(reference_to(task), "Task", "record", local_time(stay, when), text_in(task))
