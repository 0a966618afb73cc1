"""Test reports, and how much each should worry us. What is not plainly normal goes to a person."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from functools import partial

from homeward.chart.concepts import codes, names, text_of
from homeward.chart.references import Json, key_in, reference_to
from homeward.chart.results.measurements import lab_of, name_of_test, taken_at
from homeward.chart.results.values import Value, is_abnormal, value_of
from homeward.chart.stay import StayChart
from homeward.knowledge.terminology.labs import Lab


class Worry(IntEnum):
    NORMAL = 0
    UNCLEAR = 1
    ABNORMAL = 2
    CRITICAL = 3


@dataclass(frozen=True)
class Report:
    """An Observation or a DiagnosticReport. `answers` are the orders that it is based on."""

    reference: str
    name: str
    lab: str | None
    status: str
    taken: datetime | None
    changed: datetime | None
    worry: Worry
    says: str
    answers: tuple[str | None, ...]
    # A DiagnosticReport's Observations.
    parts: tuple[str, ...] = ()

    @property
    def is_final(self) -> bool:
        return self.status == "final" or self.is_revised

    @property
    def is_revised(self) -> bool:
        return self.status in ("amended", "corrected", "appended")

    @property
    def is_void(self) -> bool:
        return self.status in ("cancelled", "entered-in-error")

    @property
    def in_words(self) -> str:
        return f"{self.name}: {self.says}" if self.says else self.name


# Homeward policy, for a laboratory that flags nothing as critical: below the first, or from the second up.
# Warfarin is meant to raise the INR above its reference range, so that range says nothing.
_CRITICAL = {
    "inr": (0, 4.5),
    "potassium": (3, 6),
    "sodium": (125, 160),
    "hemoglobin": (7, 20),
    "platelets": (20, 1_000),
    "digoxin-level": (0, 2),
    "lithium-level": (0, 1.5),
}
_FLAGS = {
    Worry.CRITICAL: {"aa", "hh", "ll"},
    Worry.ABNORMAL: {"a", "h", "l", "hu", "lu", "pos", "det", "rr"},
    Worry.NORMAL: {"n", "neg", "nd", "nr"},
}
_A_GERMS_NAME = re.compile(r"(gram|coagulase|coag)[\s-]*negative", re.IGNORECASE)
# The whole clause must be one of these. "Normal flora with MRSA" begins like one.
_NOTHING_FOUND = re.compile(
    r"\W*((final|result|report|culture|is|was)\W+)*"
    r"(no (significant )?(growth|organisms?|pathogens?)( (seen|isolated|detected))?( (at|after|in) \d+ \w+)?"
    r"|negative( for [\w-]+)?|not detected|non.?reactive|(within )?normal( limits)?|benign"
    r"|no (evidence of )?malignancy)\W*",
    re.IGNORECASE,
)
_DENIED = re.compile(r"\b(no|not|without|negative)\b", re.IGNORECASE)
_FOUND = re.compile(
    r"\b(positive|growth|grew|growing|isolated|detected|abnormal|cocci|rods|bacilli|cfu|yeast|mrsa|mssa|vre"
    r"|malignan\w+|\w*carcinoma|lymphoma|melanoma|coli|aureus|candida|klebsiella|pseudomonas|proteus"
    r"|serratia|ha?emophilus|staph|\w+(coccus|bacter|bacterium))\b",
    re.IGNORECASE,
)


def reports_since(stay: StayChart, since: datetime) -> list[Report]:
    """Oldest first. One with no date is kept, since it may be a result that was pending."""
    records = stay.chart.all("DiagnosticReport") + stay.chart.all("Observation")
    found = filter(None, (stay.read_one(record, partial(_report, stay, since)) for record in records))
    return sorted(found, key=lambda report: report.taken or since)


def distinct(reports: Iterable[Report]) -> list[Report]:
    """A report speaks for its Observations, and for another record of the same test that says the same."""
    reports = list(reports)
    finals = [report for report in reports if report.is_final]
    found: dict[tuple[object, ...], Report] = {}
    for report in sorted(reports, key=lambda report: not report.reference.startswith("DiagnosticReport/")):
        wholes = finals if report.is_final else reports
        if not any(report.reference in whole.parts for whole in wholes):
            found.setdefault(
                (report.lab or report.name.lower(), report.says, report.taken, report.status), report
            )
    return list(found.values())


def _report(stay: StayChart, since: datetime, record: Json) -> Report | None:
    taken = taken_at(stay, record)
    if taken and taken.latest < since:
        return None
    changed = stay.moment(record.get("issued"), (record.get("meta") or {}).get("lastUpdated"))
    parts = [stay.chart.follow(each, "Observation", within=record) for each in record.get("result") or []]
    judged = [each for part in [record, *filter(None, parts)] if (each := _judge(stay, part))]
    worry, says = max(judged, default=(Worry.UNCLEAR, ""))
    if None in parts:
        worry = max(worry, Worry.UNCLEAR)
    lab = lab_of(stay, record)
    return Report(
        reference=reference_to(record),
        name=lab.label if lab else name_of_test(stay, record),
        lab=lab.id if lab else None,
        status=record.get("status", "").strip().lower(),
        taken=taken.earliest if taken else None,
        changed=changed.latest if changed else None,
        worry=worry,
        says=says,
        answers=tuple(key_in(each, "ServiceRequest") for each in record.get("basedOn") or []),
        parts=tuple(reference_to(part) for part in parts if part),
    )


def _judge(stay: StayChart, record: Json) -> tuple[Worry, str] | None:
    """None if it has neither a value nor a flag."""
    flags = codes(*record.get("interpretation") or [])
    flagged = next((worry for worry, known in _FLAGS.items() if flags & known), None)
    value, lab = value_of(record), lab_of(stay, record)
    # A culture's "100,000 E. coli" begins with a number too.
    if value and (lab or "valueQuantity" in record or " " not in value.unit):
        return _judge_number(record, value, lab, flagged), text_of(str(value)) or ""
    coded = [record.get("valueCodeableConcept"), *(record.get("conclusionCode") or [])]
    texts = [record.get("conclusion"), record.get("valueString"), *(n for c in coded for n in names(c)[:1])]
    words = ". ".join(filter(None, texts))
    if not words:
        return None if flagged is None else (flagged, "")
    clauses = [each for each in re.split(r"[.;,\n]|\b(?:and|with)\b", words) if re.search(r"\w", each)]
    read = max(map(_judge_clause, clauses), default=Worry.UNCLEAR)
    worry = read if flagged is None else flagged if read is Worry.UNCLEAR else max(read, flagged)
    return worry, text_of(words) or ""


def _judge_number(record: Json, value: Value, lab: Lab | None, flagged: Worry | None) -> Worry:
    if lab and lab.id in _CRITICAL:
        low, high = _CRITICAL[lab.id]
        number = value.in_unit_of(lab)
        if number is not None and not low <= number < high:
            return Worry.CRITICAL
    if flagged is not None:
        return flagged
    limits, *_ = record.get("referenceRange") or [{}]
    if "valueQuantity" not in record or not limits.keys() & {"low", "high"}:
        return Worry.UNCLEAR
    return Worry.ABNORMAL if is_abnormal(record | {"interpretation": None}) else Worry.NORMAL


def _judge_clause(clause: str) -> Worry:
    clause = _A_GERMS_NAME.sub("bacilli", clause)
    if _NOTHING_FOUND.fullmatch(clause):
        return Worry.NORMAL
    return Worry.ABNORMAL if _FOUND.search(clause) and not _DENIED.search(clause) else Worry.UNCLEAR
