"""The snapshot of one stay."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Literal

from homeward.chart import person
from homeward.chart.accounting import close_ledger
from homeward.chart.allergies import allergies
from homeward.chart.amendments import amended, is_amendment, recorded_barriers
from homeward.chart.arrangements.gathering import arrangements
from homeward.chart.banner import banner
from homeward.chart.chart import CLINICAL_TYPES, Chart
from homeward.chart.devices import devices
from homeward.chart.diagnoses import diagnoses
from homeward.chart.medicines.merging import medicines
from homeward.chart.notes.gathering import Pointers, from_notes
from homeward.chart.privacy import identifiers, names_in
from homeward.chart.procedures import procedures, procedures_done
from homeward.chart.references import Json, encounter_key, reference_to
from homeward.chart.results.observed import observed
from homeward.chart.scores import scores
from homeward.chart.server_warnings import judged
from homeward.chart.source import Source
from homeward.chart.stay import StayChart
from homeward.chart.text import render
from homeward.chart.validation import invalid
from schemas.amendments import StoredAmendment
from schemas.snapshot import Destination, Section, Snapshot

# These change with the clock, say nothing clinical, or follow from the rest.
_NOT_IN_DIGEST = {
    "as_of": True,
    "banner": True,
    "days_in_hospital": True,
    "digest": True,
    "from_notes": {"__all__": {"within_days", "lasts_days"}},
    "identifiers": True,
    "labels": True,
    "records": True,
    "references": True,
    "scores": {"lace"},
    "text": True,
    "unread_by_model": True,
}
_NOBODY: dict[str, object] = {"care_team": [], "caregiver": None, "phone": None, "primary_care": None}


def summarize(
    chart: Chart,
    encounter_id: str,
    source: Source,
    now: datetime,
    pointers: Pointers | None = None,
    amendments: Sequence[StoredAmendment] = (),
) -> Snapshot:
    stay = stay_in(chart, encounter_id, source, now)
    if amendments:
        has_died = stay.read_one(stay.encounter, partial(person.destination, stay)) == "died"
        stay = stay_in(amended(stay, amendments, has_died=has_died), encounter_id, source, now)
    snapshot = _facts(stay, pointers)
    snapshot = snapshot.model_copy(
        update={"scores": scores(stay, snapshot), "source_lacks": _lacks(stay, snapshot)}
    )
    for reference in chart.unplaced:
        stay.gap(f"A {reference.partition('/')[0]} in the same file names no patient, and was not used.")
    for shortfall in chart.shortfalls:
        if lack := judged(shortfall, source):
            stay.gap(lack.message, partial=lack.partial)
    for resource in filter(None, map(chart.get, _references(snapshot))):
        if not any(gap.partial and chart.get(gap.reference) is resource for gap in stay.gaps):
            _validate(stay, resource)
    records = close_ledger(stay)
    gaps = sorted(stay.gaps, key=lambda gap: (not gap.partial, gap.message, gap.reference or ""))
    snapshot = snapshot.model_copy(update={"gaps": gaps, "records": records})
    text, labels = render(snapshot)
    return snapshot.model_copy(
        update={
            "text": text,
            "labels": labels,
            "digest": digest_of(snapshot),
            "references": _citable(stay, snapshot),
        }
    )


def stay_in(chart: Chart, encounter_id: str, source: Source, now: datetime) -> StayChart:
    encounter = {each["id"]: each for each in reversed(chart.all("Encounter"))}[encounter_id]
    return StayChart(chart, encounter, source, now)


def digest_of(snapshot: Snapshot) -> str:
    """Of what is said, in no particular order, so that a new field that says nothing does not change it."""
    unnamed = snapshot.arrangements.model_copy(update=_NOBODY)
    snapshot = snapshot.model_copy(update={"arrangements": unnamed})
    facts = snapshot.model_dump(mode="json", exclude=_NOT_IN_DIGEST, exclude_defaults=True)  # type: ignore[arg-type]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _facts(stay: StayChart, pointers: Pointers | None) -> Snapshot:
    if stay.patient is None:
        stay.gap("The Patient record is missing, so age, sex and whether the patient is alive are not known.")
    patient = stay.patient or {"resourceType": "Patient", "id": stay.chart.patient_id}
    destination = stay.read_one(stay.encounter, partial(person.destination, stay)) or "unknown"
    allergy_state, allergy_list = allergies(stay)
    listed = medicines(stay)
    seen = observed(stay)
    arranged = arrangements(stay, patient)
    diagnosed, done = diagnoses(stay, seen.diagnoses), procedures_done(stay)
    noted = from_notes(stay, arranged, pointers)
    return Snapshot(
        patient_id=stay.chart.patient_id,
        encounter_id=stay.encounter["id"],
        as_of=stay.as_of,
        banner=banner(stay, patient),
        no_plan=_no_plan(stay, patient, destination),
        age=stay.read_one(patient, partial(person.age, stay)),
        sex=stay.read_one(patient, person.sex),
        language=stay.read_one(patient, person.language),
        destination=destination,
        days_in_hospital=(
            stay.as_of.astimezone(stay.zone).date() - stay.start.astimezone(stay.zone).date()
        ).days
        if stay.start
        else None,
        diagnoses=diagnosed,
        procedures=procedures(done),
        devices=devices(stay, done, diagnosed, arranged.orders, noted.statements),
        allergy_state=allergy_state,
        allergies=allergy_list,
        results=seen.results,
        unread_results=seen.unread_results,
        vitals=seen.vitals,
        cultures=seen.cultures,
        reports=seen.reports,
        pending=seen.pending,
        medications=listed.current,
        finished=listed.finished,
        supplies=listed.supplies,
        arrangements=arranged,
        from_notes=noted.statements,
        unread_by_model=noted.unread_by_model,
        barriers=[*noted.barriers, *recorded_barriers(stay)],
        identifiers=sorted({*identifiers(patient, stay.encounter), *names_in(arranged)}),
    )


def _validate(stay: StayChart, record: Json) -> None:
    """The readers have taken what they could, and have said so if a field that they need is missing."""
    if found := invalid(record):
        message = f"One {record['resourceType']} is not valid FHIR R4 at: {', '.join(found.fields)}."
        stay.gap(message, record, partial=found.misshapen)


def _no_plan(
    stay: StayChart, patient: Json, destination: Destination
) -> Literal["died", "cancelled", "not_begun"] | None:
    if stay.status == "cancelled":
        return "cancelled"
    if destination == "died" or stay.read_one(patient, partial(person.had_died, stay)):
        return "died"
    return "not_begun" if stay.status == "planned" else None


def _lacks(stay: StayChart, snapshot: Snapshot) -> list[Section]:
    """The sections that the profile says may be absent, and that are absent for this stay."""
    # One medicine that a clinician has added is no list of all that the patient takes.
    home = [listing for medicine in snapshot.medications for listing in medicine.in_force("home")]
    absent: dict[Section, bool] = {
        "allergies": snapshot.allergy_state == "not_recorded",
        "home_medicines": all(is_amendment(listing.reference) for listing in home),
    }
    return [section for section in stay.source.lacks if absent[section]]


def _references(snapshot: Snapshot) -> list[str]:
    facts = [
        *(d.reference for d in snapshot.diagnoses),
        *(p.reference for p in snapshot.procedures),
        *(d.reference for d in snapshot.devices),
        *(a.reference for a in snapshot.allergies),
        *(r.readings[0].reference for r in snapshot.results),
        *(p.reference for p in snapshot.pending),
        *(listing.reference for medicine in snapshot.take_home for listing in medicine.listings),
    ]
    return list(
        dict.fromkeys([f"Patient/{snapshot.patient_id}", f"Encounter/{snapshot.encounter_id}", *facts])
    )


def _citable(stay: StayChart, snapshot: Snapshot) -> list[str]:
    """Results are too many to list, so of those only the ones that the snapshot shows."""
    kinds = CLINICAL_TYPES - {"Observation", "MedicationDispense"}
    others = [
        reference_to(r)
        for kind in sorted(kinds)
        for r in stay.chart.all(kind)
        if stay.is_linked(r) or not encounter_key(r)
    ]
    measured = [*snapshot.results, *snapshot.vitals]
    readings = [each.reference for r in measured for each in (*r.readings, r.highest, r.lowest) if each]
    readings += [each.reference for each in snapshot.unread_results]
    readings += [each.reference for each in snapshot.cultures] + [each.reference for each in snapshot.reports]
    readings += [each.reference for each in snapshot.arrangements.orders]
    readings += [each.reference for each in snapshot.arrangements.bookings]
    readings += [each.reference for each in (*snapshot.from_notes, *snapshot.barriers)]
    return list(dict.fromkeys([*_references(snapshot), *readings, *sorted(others)]))
