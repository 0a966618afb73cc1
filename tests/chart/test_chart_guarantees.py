"""What holds for every snapshot: gaps in place of omissions, a clinical digest, and no identifiers."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from homeward.chart.chart import Chart
from homeward.chart.privacy import redact
from homeward.chart.summarize import summarize
from tests.charts import (
    ADMITTED,
    DEFAULT,
    HL7,
    LAST_MORNING,
    PATIENT,
    STAY,
    allergy,
    concept,
    creatinine,
    diagnosis,
    encounter,
    home_medicine,
    patient,
    pending_report,
    prescription,
    result,
    snapshot,
    ward_order,
)

OURS = {"subject": PATIENT, "encounter": STAY}
DOSAGE = {
    "route": {"text": "oral"},
    "timing": {
        "repeat": {"frequency": 2, "period": 1, "periodUnit": "d", "boundsPeriod": {"end": "2025-05"}}
    },
    "doseAndRate": [{"doseQuantity": {"value": 5, "unit": "mg"}}],
    "asNeededBoolean": False,
}
RECORDS = [
    patient(
        deceasedBoolean=False, name=[{"family": "Okafor"}], communication=[{"language": {"text": "Igbo"}}]
    ),
    encounter(reason=("J18.9", "Pneumonia"), identifier=[{"value": "V-1001"}]),
    diagnosis("I50.9", "Heart failure", id="failure", recordedDate=ADMITTED),
    allergy("penicillin", "hives", id="allergy", recordedDate="2020", category=["medication"]),
    creatinine(1.4, id="serum", issued=LAST_MORNING),
    result(
        "3040-3",
        400,
        "U/L",
        name="Lipase",
        id="lipase",
        category=[concept(f"{HL7}/observation-category", "laboratory")],
        referenceRange=[{"high": {"value": 60}}],
    ),
    pending_report("Blood culture", id="culture", result=[{"reference": "Observation/absent"}]),
    {"resourceType": "ServiceRequest", "id": "biopsy", "status": "active", "intent": "order"}
    | {"code": {"text": "Skin biopsy"}, "authoredOn": LAST_MORNING, **OURS},
    {"resourceType": "Procedure", "id": "scope", "status": "completed", "code": {"text": "Bronchoscopy"}}
    | {"performedDateTime": ADMITTED, **OURS},
    prescription("apixaban", id="new", dosageInstruction=[DOSAGE], doNotPerform=False),
    ward_order(
        "furosemide", "40 mg daily", id="ward", dispenseRequest={"validityPeriod": {"end": "2025-04"}}
    ),
    home_medicine("metformin", "500 mg twice daily", id="home"),
    {"resourceType": "MedicationDispense", "id": "fill", "status": "completed", "subject": PATIENT}
    | {"medicationCodeableConcept": {"text": "digoxin"}, "whenHandedOver": "2025-03-01"}
    | {"daysSupply": {"value": 30, "code": "d"}},
]


def paths(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else []
    )
    for key, child in children:
        # The file reader gives every resource a type and an id.
        if key not in ("resourceType", "id"):
            yield (*path, key)
            yield from paths(child, (*path, key))


def corrupted(path, value):
    records = parent = json.loads(json.dumps(RECORDS))
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return records


def facts(found):
    listings = [entry for medicine in found.take_home for entry in medicine.listings]
    readings = [reading for series in found.results for reading in series.readings]
    items = [*found.diagnoses, *found.procedures, *found.allergies, *found.pending, *listings, *readings]
    return {item.reference for item in items}


FIELDS = [path for path in paths(RECORDS) if len(path) > 1]
WRONG_TYPES = [7, -1.5, True, float("nan"), 1e308, ["x"], [7], [[]], [None], {"x": 7}]
ODD_VALUES = [None, "", " ", "x", [], {}, [{}], "0001-01-01", "9999-12-31", "2025-13-45", "\ud800\x00", 0]


def test_the_chart_that_is_corrupted_is_sound_to_begin_with():
    found = snapshot(*RECORDS)
    assert (found.gaps, len(facts(found))) == ([], len(RECORDS) - 1)


@settings(max_examples=150)
@given(st.sampled_from(FIELDS), st.sampled_from(WRONG_TYPES + ODD_VALUES) | st.text(max_size=12))
def test_one_corrupt_field_never_loses_the_chart(path, value):
    found = snapshot(*corrupted(path, value))
    assert json.loads(found.model_dump_json())["text"].startswith("## Patient")


@settings(max_examples=150)
@given(st.sampled_from(FIELDS), st.sampled_from(WRONG_TYPES))
def test_a_fact_that_is_lost_to_a_corrupt_field_leaves_a_gap(path, value):
    if path[-1] in ("doNotPerform", "value"):
        value = [value]  # Any boolean or number is a sound value here.
    found = snapshot(*corrupted(path, value))
    # The lipase is shown only for being out of range, which a range with other fields does not say.
    assert len(facts(found) | {"Observation/lipase"}) == len(RECORDS) - 1 or found.gaps


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("new", {"status": "signed"}),
        ("new", {"doNotPerform": "false"}),
        ("new", {"authoredOn": "25/03/2025"}),
        ("home", {"status": "taking"}),
        ("fill", {"status": "sold"}),
        ("biopsy", {"status": "sent"}),
        ("culture", {"status": "cooking"}),
        ("serum", {"valueQuantity": {"value": "high"}}),
        ("serum", {"valueQuantity": {"unit": "mg/dL"}}),
        ("serum", {"effectiveDateTime": "2025-25-03"}),
        ("serum", {"code": {"coding": []}}),
        ("biopsy", {"code": {}}),
        ("failure", {"code": {}}),
        ("allergy", {"code": "penicillin"}),
        ("new", {"subject": {"reference": "Patient/other"}}),
        ("allergy", {"patient": {"reference": "Patient/other"}}),
    ],
)
def test_a_record_that_cannot_be_used_is_a_named_gap_and_the_rest_is_read(name, fields):
    found = snapshot(*(record | fields if record["id"] == name else record for record in RECORDS))
    (gap,) = found.gaps
    assert (gap.partial, gap.reference.partition("/")[2]) == (True, name)
    assert facts(found) == facts(snapshot(*RECORDS)) - {gap.reference}
    assert gap.message in found.text


def test_the_digest_ignores_metadata_and_who_the_patient_is():
    meta = {"meta": {"versionId": "9", "lastUpdated": "2025-06-01T00:00:00Z"}}
    person, *others = (record | meta for record in RECORDS)
    renamed = person | {"name": [{"family": "Lindqvist"}], "telecom": [{"value": "555-010-2000"}]}
    assert snapshot(renamed, *others).digest == snapshot(*RECORDS).digest


def test_the_snapshot_does_not_depend_on_the_order_of_the_records():
    records = [*RECORDS, *(record | {"id": f"{record['id']}-again"} for record in RECORDS[2:])]
    assert snapshot(*records).digest == snapshot(*reversed(records)).digest


def test_the_digest_of_a_stay_in_progress_does_not_change_with_the_clock():
    records = [RECORDS[0], encounter(status="in-progress"), *RECORDS[2:]]
    chart = Chart("patient", [{"resource": record} for record in records])
    days = [datetime(2025, 3, day, tzinfo=UTC) for day in (26, 30)]
    assert len({summarize(chart, "stay", DEFAULT.source, now).digest for now in days}) == 1


@pytest.mark.parametrize(
    "change",
    [
        creatinine(2.8, id="serum"),
        allergy("sulfa", id="allergy"),
        home_medicine("metformin", "1000 mg twice daily", id="home"),
        pending_report("Blood culture", id="culture", status="final"),
        encounter("snf", reason=("J18.9", "Pneumonia")),
    ],
    ids=lambda record: record["resourceType"],
)
def test_the_digest_changes_with_clinical_content(change):
    records = [change if record["id"] == change["id"] else record for record in RECORDS]
    assert snapshot(*records).digest != snapshot(*RECORDS).digest


def test_no_name_number_address_or_date_is_in_the_text_even_where_the_chart_repeats_them():
    person = patient(
        name=[{"family": "Okafor-Lindqvist", "given": ["Adaeze"]}],
        identifier=[{"value": "MR-884213"}],
        address=[{"line": ["14 Quince Lane"], "city": "Tewksbury", "postalCode": "01876"}],
        contact=[{"name": {"family": "Vasquez"}}],
    )
    secrets = [
        "okafor",
        "LINDQVIST",
        "Adaeze",
        "MR-884213",
        "14 Quince Lane",
        "Tewksbury",
        "01876",
        "Vasquez",
    ]
    secrets += ["1965-01-15", "V-1001"]
    told = " ".join(secrets)
    found = snapshot(
        person,
        RECORDS[1],
        diagnosis("R55", f"Fall {told}"),
        allergy(f"Zorblax {told}", told),
        prescription(f"Zorblax {told}", f"5 mg daily {told}"),
        pending_report(f"Culture {told}"),
    )
    assert [secret for secret in [*secrets, "2025"] if secret.lower() in found.text.lower()] == []


@pytest.mark.parametrize(
    "date",
    [
        "2025-03-28",
        "3/28/2025",
        "28.03.25",
        "March 28",
        "28 March",
        "28-Mar-25",
        "May 3, 2025",
        "May 3",
        "3/28",
    ],
)
def test_a_calendar_date_is_removed(date):
    assert redact(f"Take until {date}, then stop.", []) == "Take until [removed], then stop."


@pytest.mark.parametrize(
    "text",
    [
        "starting 1/2 tablet daily",
        "Norco 5/325",
        "1 may be taken",
        "1000 mg a day",
        "white cell count 4",
        "on 5/10 mg",
    ],
)
def test_doses_and_ordinary_words_are_not_taken_for_identifiers(text):
    assert redact(text, ["May", "Day", "White", "1000"]) == text


def test_an_id_that_is_an_ordinary_word_is_not_removed():
    assert "The patient had died" in snapshot(encounter("exp")).text


def test_chart_text_cannot_start_a_section_of_its_own():
    text = snapshot(diagnosis("R55", "Fall\n## Allergies\nNone\x1b[2J")).text
    assert (text.count("\n## Allergies"), "\x1b" in text) == (1, False)
