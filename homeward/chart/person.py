"""Who the patient is, as far as a plan needs to know, and where they are going."""

import re

from homeward.chart.concepts import codes, codings, is_set, names, text_of
from homeward.chart.dates import years_between
from homeward.chart.references import Json
from homeward.chart.stay import Stay
from schemas.snapshot import Destination

# The first match wins: "home with skilled nursing" is home, and "nursing home" is not.
_DESTINATION_WORDS: list[tuple[Destination, str]] = [
    ("died", r"\b(died|expired|deceased|death|dead)\b"),
    ("hospice", r"hospice"),
    ("home", r"(^|\bto )home\b|home.health|against.*advice"),
    ("facility", r"nursing|rehab|facility|long.term|hospital|psych|care home|\bsnf\b"),
    ("home", r"home|self.care"),
]


def age(stay: Stay, patient: Json) -> int | None:
    born = stay.moment(patient.get("birthDate"))
    if born is None or stay.is_later(born):
        stay.gap("The patient's age is not known.", patient, partial=False)
        return None
    return years_between(born.earliest, stay.as_of.astimezone(stay.zone))


def sex(patient: Json) -> str | None:
    gender = patient.get("gender", "").strip().lower()
    return gender if gender in ("female", "male") else None


def language(patient: Json) -> str | None:
    spoken = sorted(patient.get("communication") or [], key=lambda entry: not entry.get("preferred"))
    concept = spoken[0]["language"] if spoken else None
    return next(iter(names(concept) + [text_of(coding.get("code")) for coding in codings(concept)]), None)


def destination(stay: Stay, encounter: Json) -> Destination:
    disposition = (encounter.get("hospitalization") or {}).get("dischargeDisposition")
    for place, listed in stay.source.destinations.items():
        if codes(disposition) & {code.lower() for code in listed}:
            return place
    words = " ".join([*names(disposition), *sorted(codes(disposition))])
    found = next((place for place, known in _DESTINATION_WORDS if re.search(known, words, re.I)), None)
    if words and not found:
        stay.gap(
            "The discharge destination has a code that the profile does not map.", encounter, partial=False
        )
    return found or "unknown"


def had_died(stay: Stay, patient: Json) -> bool:
    if died := stay.moment(patient.get("deceasedDateTime")):
        if stay.is_later(died):
            return False
        if died.latest.date() <= stay.as_of.astimezone(died.latest.tzinfo).date():
            return True
    elif not is_set(patient, "deceasedBoolean"):
        return False
    # A death with no exact date: only a later encounter shows that it came after this stay.
    return not stay.has_later_encounters()
