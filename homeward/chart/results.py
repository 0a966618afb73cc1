"""The latest results with their trend, and the tests that are not back yet."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from homeward.chart.concepts import (
    UnreadableError,
    codes,
    codes_or_words,
    codings,
    name_of,
    names,
    standard_codes,
    status_of,
    text_of,
)
from homeward.chart.dates import Moment
from homeward.chart.references import Json, encounter_key, reference_to
from homeward.chart.stay import Stay
from homeward.terminology.labs import BY_LOINC, LABS, Lab, lab_named
from schemas.snapshot import PendingResult, Reading, Result

TREND = 3
MOST_OTHER_RESULTS = 12

_NOT_FINAL = ("registered", "partial", "preliminary")
_STATUSES = (*_NOT_FINAL, "final", "amended", "corrected", "appended", "cancelled")
_VOID = ("cancelled", "entered-in-error")
_NUMBER_AS_TEXT = re.compile(r"\s*([<>]=?)?\s*(\d+(?:\.\d+)?)\s*(\D\S*)?\s*")
# SNOMED CT: laboratory procedure, imaging.
_TEST_CATEGORIES = {"108252007", "363679005", "laboratory", "lab", "imaging", "radiology", "pathology"}
_TEST_WORDS = re.compile(
    r"culture|biopsy|patholog|cytolog|panel|level|test|assay|x-?ray|\b(ct|mri|pcr)\b", re.I
)


@dataclass(frozen=True)
class _Measured:
    observation: Json
    lab: Lab | None
    when: Moment | None


def results(stay: Stay) -> list[Result]:
    """Every test that rules can use, then other tests of this stay whose latest value is abnormal."""
    by_test: dict[str, list[_Measured]] = defaultdict(list)
    for measured in stay.read("Observation", partial(_measured, stay)):
        code = measured.observation["code"]
        by_test[measured.lab.id if measured.lab else f"{sorted(codes(code)) or name_of(code)}"].append(
            measured
        )
    for series in by_test.values():
        series.sort(
            key=lambda m: (
                m.when.earliest.timestamp() if m.when else -math.inf,
                m.observation.get("issued", ""),
            ),
            reverse=True,
        )
    known = [_result(stay, by_test.pop(test)) for test in LABS if test in by_test]
    abnormal = [series for series in by_test.values() if stay.read_one(series[0].observation, _is_abnormal)]
    abnormal = [series for series in abnormal if not stay.leaves_out(name_of(series[0].observation["code"]))]
    abnormal.sort(
        key=lambda series: (-(stay.day(series[0].when) or 0), name_of(series[0].observation["code"]))
    )
    others = [_result(stay, series[:1]) for series in abnormal[:MOST_OTHER_RESULTS]]
    return [result for result in known + others if result]


def pending(stay: Stay) -> list[PendingResult]:
    reports = stay.read("DiagnosticReport", partial(_unfinished, stay))
    parts = {
        part["id"]
        for report in reports
        for reference in report.get("result") or []
        if (part := stay.chart.follow(reference, "Observation"))
    }
    observations = [o for o in stay.read("Observation", partial(_unfinished, stay)) if o["id"] not in parts]
    orders = stay.read("ServiceRequest", partial(_unanswered, stay))
    by_name: dict[str, PendingResult] = {}
    for record in reports + observations + orders:
        if item := stay.read_one(record, partial(_pending_result, stay)):
            by_name.setdefault(item.name.lower(), item)
    return sorted(by_name.values(), key=lambda item: item.name)


def _taken(stay: Stay, record: Json) -> Moment | None:
    period = record.get("effectivePeriod") or {}
    return stay.moment(record.get("effectiveDateTime"), record.get("effectiveInstant"), period.get("start"))


def _lab(stay: Stay, concept: Json | None) -> Lab | None:
    for coding in codings(concept):
        if (local := stay.source.lab_codes.get(coding.get("system", ""))) is not None:
            return LABS.get(local.get(coding.get("code", ""), ""))
    if loinc := [
        code for system, code in standard_codes(concept, stay.source.code_systems) if system == "loinc"
    ]:
        return next((BY_LOINC[code] for code in loinc if code in BY_LOINC), None)
    return next(filter(None, map(lab_named, names(concept))), None)


def _measured(stay: Stay, observation: Json) -> _Measured | None:
    lab = _lab(stay, observation["code"])
    if lab is None and not _is_other_lab(stay, observation):
        return None
    issued = stay.moment(observation.get("issued"))
    when = _taken(stay, observation) or issued
    if stay.is_later(when) or stay.is_later(issued):
        return None
    if lab is None and not stay.holds(observation, when):
        return None
    if lab and when and ((stay.start or stay.as_of) - when.latest).days > lab.good_for_days:
        return None
    return None if status_of(observation, *_STATUSES) in _VOID else _Measured(observation, lab, when)


def _is_other_lab(stay: Stay, observation: Json) -> bool:
    if "valueQuantity" not in observation or (encounter_key(observation) and not stay.is_linked(observation)):
        return False
    return "laboratory" in codes(*observation.get("category") or [])


def _result(stay: Stay, series: list[_Measured]) -> Result | None:
    readings: list[Reading] = []
    for measured in series:
        gaps_before = len(stay.gaps)
        reading = stay.read_one(measured.observation, partial(_reading, stay, measured))
        # An older value must not stand in for a newer one that could not be read.
        if (
            len(stay.gaps) > gaps_before
            or len(readings := readings + ([reading] if reading else [])) == TREND
        ):
            break
    if not readings:
        return None
    lab, latest = series[0].lab, series[0].observation
    if lab:
        return Result(test=lab.id, name=lab.label, unit=lab.unit, readings=readings)
    unit = text_of(latest["valueQuantity"].get("unit")) or ""
    return Result(test=None, name=name_of(latest["code"]) or "Unnamed test", unit=unit, readings=readings)


def _reading(stay: Stay, measured: _Measured, observation: Json) -> Reading | None:
    quantity = observation.get("valueQuantity") or {}
    if written := _NUMBER_AS_TEXT.fullmatch(observation.get("valueString") or ""):
        quantity = {"comparator": written[1], "value": written[2], "unit": written[3]}
    if quantity.get("value") is None:
        return None
    value: float | None = float(quantity["value"])
    if value is None or not math.isfinite(value):
        raise UnreadableError("its value is not a number")
    if lab := measured.lab:
        units = [unit for unit in (quantity.get("code"), quantity.get("unit")) if unit] or [""]
        value = next((v for unit in units if (v := lab.convert(value, unit)) is not None), None)
        if value is None or value < 0:
            stay.gap(
                f"A {lab.label} result has no unit that we can convert, and was not used.",
                observation,
                partial=False,
            )
            return None
    comparator = text_of(quantity.get("comparator")) or ""
    return Reading(
        reference=reference_to(observation), value=value, comparator=comparator, day=stay.day(measured.when)
    )


def _is_abnormal(observation: Json) -> bool:
    if flags := codes(*observation.get("interpretation") or []):
        return bool(flags & {"a", "aa", "h", "hh", "l", "ll"})
    value, (limits, *_) = observation["valueQuantity"].get("value"), observation.get("referenceRange") or [{}]
    low, high = (limits.get(side, {}).get("value") for side in ("low", "high"))
    return value is not None and ((low is not None and value < low) or (high is not None and value > high))


def _unfinished(stay: Stay, record: Json) -> Json | None:
    """A test of this stay that is not final or, in a past stay, was not reported until after discharge."""
    if encounter_key(record) and not stay.is_linked(record):
        return None
    reported_later = stay.is_later(stay.moment(record.get("issued")))
    if record.get("status") == "final" and not reported_later:
        return None
    taken = _taken(stay, record)
    untied = taken is None and encounter_key(record) is None and not reported_later
    if not (untied or stay.holds(record, taken)) or stay.is_later(taken):
        return None
    categories = codes(*record.get("category") or [])
    if categories & {"vital-signs", "survey", "social-history", "exam", "34117-2", "51847-2", "18842-5"}:
        return None
    status = status_of(record, *_STATUSES)
    return record if status in _NOT_FINAL or (reported_later and status not in _VOID) else None


def _unanswered(stay: Stay, order: Json) -> Json | None:
    """An order for a test that has no report at all."""
    written = stay.moment(order.get("authoredOn"))
    if order.get("status") != "active" or not stay.holds(order, written) or stay.is_later(written):
        return None
    if order.get("doNotPerform") or order.get("intent") in ("proposal", "plan", "option"):
        return None
    coded = dict(standard_codes(order.get("code"), stay.source.code_systems))
    named = _TEST_WORDS.search(name_of(order.get("code")) or "")
    if not (codes_or_words(*order.get("category") or []) & _TEST_CATEGORIES or "loinc" in coded or named):
        return None
    answers = stay.chart.all("DiagnosticReport") + stay.chart.all("Observation")
    answered = any(
        stay.chart.follow(reference, "ServiceRequest") is order and not stay.is_later(_taken(stay, answer))
        for answer in answers
        for reference in answer.get("basedOn") or []
    )
    return None if answered else order


def _pending_result(stay: Stay, record: Json) -> PendingResult:
    lab = _lab(stay, record.get("code"))
    name = name_of(record.get("code")) or "Unnamed test"
    return PendingResult(reference=reference_to(record), name=name, test=lab.id if lab else None)
