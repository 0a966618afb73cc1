"""A FHIR Dosage as a dose, a route, a frequency and a length of course."""

import math
import re
from dataclasses import dataclass

from homeward.chart.concepts import UnreadableError, codes, codings, is_set, name_of, names, text_of
from homeward.chart.references import Json
from homeward.chart.stay import Stay
from homeward.terminology.doses import dose_in
from homeward.terminology.routes import read_route, route_in
from homeward.terminology.schedules import duration_days, read_schedule, schedule_in_words
from homeward.terminology.timetables import WEEKDAYS, uneven_parts
from schemas.snapshot import Route

_PERIODS = {"s": "second", "min": "minute", "h": "hour", "d": "day", "wk": "week", "mo": "month", "a": "year"}
_DAYS_IN = {"s": 1 / 86400, "mi": 1 / 1440, "h": 1 / 24, "d": 1, "w": 7, "mo": 30, "a": 365, "y": 365}
# Anywhere but at the end, "once" is as likely to mean "when": "resume once eating".
_ONE_DOSE = re.compile(r"\b(once|one time|x ?1|single dose)\W*$", re.IGNORECASE)
# FHIR's EventTiming. A code such as MORN.early is read by its first part.
_WHEN = {
    "hs": "at bedtime",
    "phs": "at bedtime",
    "wake": "in the morning",
    "morn": "in the morning",
    "noon": "at noon",
    "aft": "in the afternoon",
    "eve": "in the evening",
    "night": "at night",
} | {
    f"{code}{letter}": f"{relation} {meal}"
    for code, relation in (("c", "with"), ("ac", "before"), ("pc", "after"))
    for letter, meal in (("", "meals"), ("m", "breakfast"), ("d", "lunch"), ("v", "dinner"))
}


@dataclass(frozen=True)
class Dosage:
    dose: str | None
    route: Route | None
    frequency: str | None
    duration_days: float | None
    directions: str | None
    strength: str | None


def steps_of(dosages: list[Json]) -> list[Json]:
    """One text may hold two dosages: "10 mg for 7 days, then 5 mg", "40 mg at noon and 20 mg at night"."""
    dosages = sorted(dosages, key=lambda dosage: dosage.get("sequence", 0))
    text = dosages[0].get("text") or ""
    steps = re.split(r"\b(?:then|followed by)\b", text, flags=re.IGNORECASE)
    steps = steps if steps[1:] else [part.words for part in uneven_parts(text)]
    if len(dosages) > 1 or len(steps) < 2 or not all(map(dose_in, steps)):
        return dosages
    return [{"text": step.strip(" ,;"), "route": dosages[0].get("route")} for step in steps]


def read_dosage(stay: Stay, dosage: Json, dispensed: Json) -> Dosage:
    """The order's own fields come first, then what pharmacy `dispensed` it as, then the order's words."""
    text = text_of(dosage.get("text") or dosage.get("patientInstruction"))
    directions = text if stay.source.dosage_text == "directions" else None
    repeat = (dosage.get("timing") or {}).get("repeat") or {}
    return Dosage(
        dose=_dose(dosage) or _dose(dispensed) or dose_in(directions or ""),
        route=_route(dosage) or _route(dispensed) or route_in(directions or ""),
        frequency=_frequency(dosage, directions) or _frequency(dispensed, None),
        duration_days=days_in(repeat.get("boundsDuration")) or duration_days(directions or ""),
        directions=directions,
        strength=None if directions else text,
    )


def days_in(duration: Json | None) -> float | None:
    if not duration or duration.get("value") is None:
        return None
    unit = (duration.get("code") or duration.get("unit") or "d").lower()
    days = float(duration["value"]) * (_DAYS_IN.get(unit[:2]) or _DAYS_IN[unit[0]])
    if not 0 <= days < math.inf:
        raise UnreadableError("its duration is not a length of time")
    return days


def _dose(dosage: Json) -> str | None:
    # Epic lists a calculated dose and the amount to give beside the ordered one.
    entries = sorted(
        dosage.get("doseAndRate") or [], key=lambda entry: "ordered" not in codes(entry.get("type"))
    )
    for entry in entries:
        span = entry.get("doseRange") or {}
        bounds = [
            q for q in (entry.get("doseQuantity"), span.get("low"), span.get("high")) if q and q.get("value")
        ]
        if bounds:
            unit = text_of(bounds[-1].get("unit") or bounds[-1].get("code")) or "dose"
            values = (f"{float(bound['value']):f}".rstrip("0").rstrip(".") for bound in bounds)
            return f"{' to '.join(values)} {unit.strip('{}[]')}"
    return None


def _route(dosage: Json) -> Route | None:
    concept = dosage.get("route")
    return next(filter(None, map(read_route, [*names(concept), *sorted(codes(concept))])), None)


def _frequency(dosage: Json, directions: str | None) -> str | None:
    timing = dosage.get("timing") or {}
    coded = names(timing.get("code")) + [
        text_of(coding.get("code")) for coding in codings(timing.get("code"))
    ]
    written = read_schedule(directions or "")
    frequency = _repeat(timing.get("repeat") or {}) or next(iter(coded), None)
    if (
        directions
        and written.per_day
        and (not frequency or read_schedule(frequency).per_day == written.per_day)
    ):
        # The words say the same as the numbers, and may say when: "at bedtime".
        in_words = schedule_in_words(directions)
        frequency = in_words if in_words != directions else frequency or directions
    if not frequency and written.one_time and _ONE_DOSE.search(directions or ""):
        frequency = "once"
    as_needed = is_set(dosage, "asNeededBoolean") or "asNeededCodeableConcept" in dosage or written.as_needed
    if as_needed and not read_schedule(frequency or "").as_needed:
        return f"{frequency or ''} as needed".strip()
    return frequency


def as_needed_for(dosage: Json) -> str | None:
    return name_of(dosage.get("asNeededCodeableConcept"))


def _repeat(repeat: Json) -> str | None:
    days = " and ".join(WEEKDAYS[day.lower()] for day in repeat.get("dayOfWeek") or [])
    events = [code.lower().partition(".")[0] for code in repeat.get("when") or []]
    when = " and ".join(_WHEN[event] for event in events if event in _WHEN)
    if not repeat.get("period") or (days and repeat.get("frequency", 1) == 1):
        return (days and f"on {days}") or when or ("once" if repeat.get("count") == 1 else None)
    times, unit = repeat.get("frequency", 1), _PERIODS[repeat["periodUnit"]]
    if repeat["period"] == 1 and unit not in ("minute", "hour") and "periodMax" not in repeat:
        most = f" to {repeat['frequencyMax']:g}" if "frequencyMax" in repeat else ""
        rate = {"1": "once", "2": "twice"}.get(f"{times:g}{most}", f"{times:g}{most} times")
        return " ".join(filter(None, [f"{rate} a {unit}", when, days and f"on {days}"]))
    longest = f" to {repeat['periodMax'] / times:g}" if "periodMax" in repeat else ""
    return f"every {repeat['period'] / times:g}{longest} {unit}s"
