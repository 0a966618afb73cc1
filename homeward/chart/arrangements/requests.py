"""What a ServiceRequest is: a test of the stay, an order for after it, a directive, a diet or ward care."""

import re
from datetime import timedelta
from typing import Literal

from homeward.chart.arrangements.deadlines import due_by_remark
from homeward.chart.concepts import (
    UnreadableError,
    codes_or_words,
    is_set,
    name_of,
    names,
    standard_codes,
    status_of,
    text_of,
)
from homeward.chart.dates import Moment
from homeward.chart.ledger import Aside
from homeward.chart.references import Json, reference_to
from homeward.chart.results.measurements import lab_of
from homeward.chart.stay import StayChart
from homeward.dosing.mentions import deadline_hours
from homeward.knowledge.terminology.devices import device_named
from homeward.knowledge.terminology.labs import labs_in
from schemas.arrangements import Order

Purpose = Literal["test of the stay", "after discharge", "code status", "diet", "ward care"]

_STATUSES = ("draft", "active", "on-hold", "revoked", "completed")
# SNOMED CT: laboratory procedure, imaging.
_TEST_CATEGORIES = {"108252007", "363679005", "laboratory", "lab", "imaging", "radiology", "pathology"}
# SNOMED CT: counselling, education, surgical procedure, nursing procedure.
_CARE_CATEGORIES = {"409063005", "409073007", "387713003", "9632001", "nursing", "education", "activity"}
_TEST = re.compile(
    r"culture|biopsy|patholog|cytolog|panel|level|test|assay|x-?ray|ultrasound|echocardiogra|\b(ct|mri|pcr)\b",
    re.I,
)
_CODE_STATUS = re.compile(
    r"resuscitat|intubate|code status|full code|comfort (care|measures)|\b(dnr|dnar|dni|cpr|[pm]olst)\b", re.I
)
_DIET = re.compile(r"\bdiet\b|\bnpo\b|nothing by mouth|fluid restriction|tube feed", re.IGNORECASE)
_VISIT = re.compile(
    r"\brefer|follow.?up (with|visit|appointment|in)|\bclinic\b|\b3457005\b|\b306206005\b", re.I
)
_FOR_LATER = re.compile(
    r"outpatient|ambulatory|community|(after|post).discharge|^discharge$"
    r"|home (health|care|nursing|infusion|oxygen)",
    re.IGNORECASE,
)
_EQUIPMENT = re.compile(r"\b(dme|equipment|walker|wheelchair|commode|hospital bed|nebulizer|oxygen)\b", re.I)
# While the patient is still in, what is due by tomorrow's round is the ward's.
_NEXT_ROUND = timedelta(hours=36)


def purpose_of(stay: StayChart, request: Json) -> Purpose | Aside:
    status = status_of(request, *_STATUSES)
    written = stay.moment(request.get("authoredOn"))
    if status == "entered-in-error":
        return Aside.ENTERED_IN_ERROR
    if stay.is_later(written) and not stay.is_linked(request):
        return Aside.AFTER_DISCHARGE
    untied = written is None and not stay.is_elsewhere(request)
    if not (untied or stay.holds(request, written)):
        return Aside.ANOTHER_VISIT
    if status != "active":
        return Aside.ENDED if status == "completed" else Aside.CANCELLED
    if (
        name := name_of(request.get("code")) or name_of(next(iter(request.get("category") or []), None))
    ) is None:
        raise UnreadableError("it does not say what is ordered")
    words = _words(request)
    if _CODE_STATUS.search(" ".join(words)):
        return "code status"
    if is_set(request, "doNotPerform") or request.get("intent") in ("proposal", "option", "directive"):
        return Aside.NO_BEARING
    if _DIET.search(name) and not _VISIT.search(name):
        return "diet"
    if re.search(r"\b(isolation|precautions?)\b", name, re.IGNORECASE):
        return "ward care"
    if _is_for_later(stay, request):
        return "after discharge"
    if stay.is_later(written):
        return Aside.AFTER_DISCHARGE
    is_optional = is_set(request, "asNeededBoolean") or "asNeededCodeableConcept" in request
    is_awaited = not (is_optional or request.get("intent") == "plan" or stay.is_later(due_at(stay, request)))
    return "test of the stay" if is_awaited and _is_a_test(stay, request) else "ward care"


def as_order(stay: StayChart, request: Json) -> Order:
    name = name_of(request.get("code")) or name_of(request["category"][0]) or ""
    lab, due = lab_of(stay, request), due_at(stay, request)
    kind: Literal["test", "visit", "service", "equipment"] = "service"
    if _is_a_test(stay, request) and not _VISIT.search(name):
        kind = "test"
    elif _EQUIPMENT.search(name):
        kind = "equipment"
    elif any(map(_VISIT.search, _words(request))) and not re.search("home|therap", name, re.IGNORECASE):
        kind = "visit"
    day = due.latest.astimezone(stay.zone).date() if due else None
    if day is None and stay.end and (hours := deadline_hours(name)):
        day = (stay.end + timedelta(hours=hours)).astimezone(stay.zone).date()
    return Order(
        reference=reference_to(request),
        name=name,
        kind=kind,
        tests=sorted(labs_in(name) or {lab.id} if lab else labs_in(name)) if kind == "test" else [],
        due=min(filter(None, [day, due_by_remark(stay, request, name)]), default=None),
        performer=next((text_of(each.get("display")) for each in request.get("performer") or []), None),
    )


def due_at(stay: StayChart, request: Json) -> Moment | None:
    """Of a period that lies ahead, its end. Of a repeating order, its first time."""
    timing, period = request.get("occurrenceTiming") or {}, request.get("occurrencePeriod") or {}
    first = ((timing.get("repeat") or {}).get("boundsPeriod") or {}).get("start")
    if stay.is_later(stay.moment(period.get("start"))) or "start" not in period:
        first = period.get("end") or first
    return stay.moment(
        request.get("occurrenceDateTime"), *timing.get("event") or [], first, period.get("start")
    )


def _is_for_later(stay: StayChart, request: Json) -> bool:
    words = [*_words(request), *codes_or_words(*request.get("locationCode") or [])]
    if any(_FOR_LATER.search(each) or _VISIT.search(each) for each in words):
        return not _has_fallen_due(stay, request)
    if (due := due_at(stay, request)) is None:
        return (deadline_hours(words[0]) or 0) > 48
    return due.earliest > stay.as_of + (timedelta() if stay.end else _NEXT_ROUND)


def _has_fallen_due(stay: StayChart, request: Json) -> bool:
    """A test that was due during the stay is awaited, whatever its category."""
    due = stay.moment(request.get("occurrenceDateTime"))
    return stay.is_over(due) and _is_a_test(stay, request)


def _is_a_test(stay: StayChart, request: Json) -> bool:
    """LOINC also codes documents, directives and the care of a catheter."""
    categories, name = codes_or_words(*request.get("category") or []), name_of(request.get("code")) or ""
    if categories & _TEST_CATEGORIES:
        return True
    if categories & _CARE_CATEGORIES and not re.search("culture|biopsy", name, re.IGNORECASE):
        return False
    if lab := lab_of(stay, request):
        return not lab.vital and lab.id != "weight"
    if _TEST.search(name) or labs_in(name):
        return True
    coded = dict(standard_codes(request.get("code"), stay.source.code_systems))
    return coded.get("loinc", "L")[0].isdigit() and not device_named(name)


def _words(request: Json) -> list[str]:
    return [*names(request.get("code")), *sorted(codes_or_words(*request.get("category") or [])), ""]
