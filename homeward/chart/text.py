"""The snapshot in words, for a model or a person. Items get short labels, which a plan may cite."""

import re
from collections.abc import Iterable, Sized

from homeward.chart.privacy import redact
from homeward.terminology.sigs import beyond_dosing
from schemas.snapshot import Allergy, Diagnosis, Listing, Medicine, Reading, Result, Snapshot

MOST_PROCEDURES = 25
MOST_GAPS = 20

ALLERGY_STATES = {
    "none_known": "No known allergies.",
    "not_recorded": "NOT RECORDED. This does not mean that there are none.",
    "withheld": "WITHHELD by the source, in whole or in part.",
}
SOURCES = {
    "discharge": "discharge prescription",
    "inpatient": "ward order",
    "order": "order",
    "home": "home",
}
STATES = {"in_force": "", "held": " ON HOLD", "stopped": " STOPPED", "lapsed": " ended before discharge"}
_SCORES = {"egfr": "eGFR {:g} mL/min/1.73m2", "crcl": "creatinine clearance {:g} mL/min"}
_NO_PLAN = {
    "died": "The patient had died by discharge.",
    "cancelled": "The stay was cancelled.",
    "not_begun": "The stay has not begun.",
}


def why_no_plan(snapshot: Snapshot) -> str | None:
    return _NO_PLAN[snapshot.no_plan] if snapshot.no_plan else None


def render(snapshot: Snapshot) -> tuple[str, dict[str, list[str]]]:
    """The text, and the references behind each label in it."""
    page = _Page(snapshot.identifiers)
    page.section("Patient", [_person(snapshot), why_no_plan(snapshot) or ""])
    page.labelled(
        "Diagnoses",
        "D",
        [(describe_diagnosis(d), [d.reference]) for d in snapshot.diagnoses],
        "None recorded.",
    )
    procedures = [(p.name, [p.reference]) for p in snapshot.procedures]
    page.labelled("Procedures", "P", procedures[:MOST_PROCEDURES], note=_cut(procedures, MOST_PROCEDURES))
    allergies = [(_allergy(allergy), [allergy.reference]) for allergy in snapshot.allergies]
    page.labelled("Allergies", "A", allergies, note=ALLERGY_STATES.get(snapshot.allergy_state))
    results = [(_result(result), [r.reference for r in result.readings]) for result in snapshot.results]
    page.labelled("Latest results (admission is day 1)", "L", results, "None recorded.")
    page.section(
        "Computed",
        [form.format(snapshot.scores[key].value) for key, form in _SCORES.items() if key in snapshot.scores],
    )
    page.labelled("Results pending at discharge", "R", [(p.name, [p.reference]) for p in snapshot.pending])
    medicines = [
        (describe_medicine(m), [entry.reference for entry in m.listings]) for m in snapshot.take_home
    ]
    lacks_list = (
        "The home medicine list is NOT RECORDED." if "home_medicines" in snapshot.source_lacks else None
    )
    page.labelled("Medicines that each need a decision", "M", medicines, "None recorded.", lacks_list)
    page.section("Hospital only, no decision needed", _hospital_only(snapshot))
    page.section("Supplies", ["; ".join(snapshot.supplies)])
    gaps = list(dict.fromkeys(gap.message for gap in snapshot.gaps))
    page.section("Gaps in the record", [_cut(gaps, MOST_GAPS) or "", *gaps[:MOST_GAPS]])
    return "\n\n".join(page.sections), page.labels


def _cut(items: Sized, most: int) -> str | None:
    return f"Only {most} of {len(items)} are shown." if len(items) > most else None


class _Page:
    def __init__(self, identifiers: list[str]) -> None:
        self.identifiers = identifiers
        self.sections: list[str] = []
        self.labels: dict[str, list[str]] = {}

    def section(self, title: str, lines: Iterable[str]) -> None:
        if body := "\n".join(filter(None, lines)):
            self.sections.append(f"## {title}\n{redact(body, self.identifiers)}")

    def labelled(
        self,
        title: str,
        letter: str,
        items: list[tuple[str, list[str]]],
        empty: str = "",
        note: str | None = None,
    ) -> None:
        lines = []
        for number, (line, references) in enumerate(items, 1):
            self.labels[f"{letter}{number}"] = references
            lines.append(f"[{letter}{number}] {line}")
        self.section(title, [note or "", *(lines or [empty])])


def _person(snapshot: Snapshot) -> str:
    days = snapshot.days_in_hospital
    return (
        f"Age {'unknown' if snapshot.age is None else snapshot.age}, {snapshot.sex or 'sex unknown'}. "
        f"Language: {snapshot.language or 'not recorded'}. Going to: {snapshot.destination}."
        + ("" if days is None else f" Nights in hospital: {days}.")
    )


def describe_diagnosis(diagnosis: Diagnosis) -> str:
    if diagnosis.principal:
        return f"{diagnosis.name} (reason for the stay)"
    return diagnosis.name + (" (past)" if diagnosis.past else "" if diagnosis.this_stay else " (ongoing)")


def _allergy(allergy: Allergy) -> str:
    return f"{allergy.name}: {allergy.reaction}" if allergy.reaction else allergy.name


def _result(result: Result) -> str:
    latest, *earlier = result.readings
    trend = f"; before that {', '.join(f'{r.comparator}{r.value:g}' for r in earlier)}" if earlier else ""
    return f"{result.name} {describe_reading(latest, result.unit)}{trend}"


def describe_reading(reading: Reading, unit: str) -> str:
    value = f"{reading.comparator}{reading.value:g} {unit}".strip()
    if reading.day is None:
        return value
    return (
        f"{value} (day {reading.day})"
        if reading.day > 0
        else f"{value} ({1 - reading.day} d before admission)"
    )


def describe_medicine(medicine: Medicine) -> str:
    generic = " + ".join(medicine.ingredients) or "not in the formulary"
    named = all(ingredient in medicine.name.lower() for ingredient in generic.split(" + "))
    head = medicine.name if named else f"{medicine.name} ({generic})"
    listings = "; ".join(_listing(listing, medicine) for listing in medicine.listings)
    return f"{head}, {medicine.route or 'route unknown'} | {listings}"


def _listing(listing: Listing, medicine: Medicine) -> str:
    differs = listing.name.lower() != medicine.name.lower()
    # Where the dose is a count, a volume or missing, the strength is all that says how much is taken.
    counted = re.search(r"(?i)tab|cap|ml|dose|^$", listing.dose or "") and listing.product != listing.name
    words = [
        listing.product if counted else listing.name if differs else None,
        describe_dosing(listing),
        quoted_directions(listing),
        re.sub(r"(?i)^for (?=to |for )", "", f"for {listing.reason}") if listing.reason else None,
    ]
    return f"{SOURCES[listing.source]}{STATES[listing.state]}: {', '.join(filter(None, words))}"


def quoted_directions(listing: Listing) -> str | None:
    """Only where they say more than the dosing does."""
    says_more = listing.directions and (beyond_dosing(listing.directions) or not listing.dose)
    return f'"{listing.directions}"' if says_more else None


def describe_dosing(listing: Listing) -> str:
    course = f"for {listing.duration_days:g} days" if listing.duration_days else None
    return " ".join(filter(None, [listing.dose or "dose not recorded", listing.frequency, course]))


def _hospital_only(snapshot: Snapshot) -> list[str]:
    by_reason: dict[str, dict[str, None]] = {}
    for medicine in snapshot.medications:
        if medicine.set_apart_as:
            by_reason.setdefault(medicine.set_apart_as, {})[medicine.name] = None
    return [f"{reason}: {'; '.join(names)}" for reason, names in by_reason.items()]
