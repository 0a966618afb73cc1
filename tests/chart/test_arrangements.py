"""Orders for after discharge, bookings, people, payers and devices, read from a file as a user brings it."""

import pytest

import homeward
from homeward.planner.brief import Brief
from homeward.planner.prompt import plan_question
from homeward.planner.protocol import protocol_plan
from tests import charts
from tests.charts import DEFAULT, LOINC, PATIENT, SNOMED, concept, request

NEXT_WEEK = "2025-04-01T09:30:00-05:00"


@pytest.fixture
def read(tmp_path):
    def read(*resources):
        path = charts.save(tmp_path / "chart.json", charts.bundle(charts.ward_fluid(), *resources))
        return next(each for each in homeward.read_snapshots(path) if each.encounter_id == "stay")

    return read


@pytest.mark.parametrize(
    ("order", "pending", "later"),
    [
        (request("Blood culture"), True, None),
        (request("Ferritin", category=[concept(SNOMED, "108252007")]), True, None),
        (request("Basic metabolic panel", occurrenceDateTime=NEXT_WEEK), False, "test"),
        (request("Basic metabolic panel in 1 week"), False, "test"),
        (request("CT chest", category=[{"text": "Outpatient"}]), False, "test"),
        (request("INR", occurrenceTiming={"repeat": {"boundsPeriod": {"start": NEXT_WEEK}}}), False, "test"),
        (request("Ambulatory referral to Nephrology"), False, "visit"),
        (request("Home health nursing"), False, "service"),
        (request("Home oxygen"), False, "equipment"),
        (request("", code=concept(LOINC, "78945-3", "Foley catheter care")), False, None),
        (request("Contact isolation, norovirus PCR positive"), False, None),
        (request("Glucose", asNeededBoolean=True), False, None),
        (request("Activity level: up with help", category=[{"text": "Nursing"}]), False, None),
        (request("", code=concept(LOINC, "LA33471-6", "Do not resuscitate")), False, None),
        (request("Lipid panel", occurrenceDateTime=NEXT_WEEK, status="revoked"), False, None),
    ],
)
def test_only_a_test_of_the_stay_is_pending(read, order, pending, later):
    snapshot = read(order)
    kinds = [each.kind for each in snapshot.arrangements.orders]
    assert (bool(snapshot.pending), kinds) == (pending, [later] if later else [])


def test_the_latest_code_status_stands(read):
    full = request("Full code", authoredOn=charts.ADMITTED)
    assert read(request("DNR/DNI"), full).arrangements.code_status == "DNR/DNI"


def booked():
    doctor = {"actor": {"reference": "Practitioner/1", "display": "Dr. Okonkwo"}}
    return charts.appointment(NEXT_WEEK, "Cardiology") | {"participant": [doctor, {"actor": PATIENT}]}


def test_a_booking_is_the_visit_that_the_condition_needs(read):
    snapshot = read(booked(), charts.diagnosis("I50.23", "Heart failure"))
    plan = protocol_plan(Brief(snapshot, DEFAULT))
    (visit,) = [action for action in plan.actions if action.owner == "cardiology"]
    assert "Tuesday, April 1, 9:30 am, with Dr. Okonkwo." in visit.details


def test_orders_enter_the_plan_with_their_dates_and_the_plan_passes(read):
    names = ["Basic metabolic panel", "CT chest", "Referral to nephrology", "Home health nursing", "Walker"]
    snapshot = read(*(request(name, occurrenceDateTime=NEXT_WEEK) for name in names))
    plan = protocol_plan(Brief(snapshot, DEFAULT))
    assert sum("due by Tuesday, April 1" in action.details for action in plan.actions) == 5
    assert "not back yet" not in plan.model_dump_json()
    assert homeward.audit(plan, snapshot).verdict == "pass"


def test_people_are_read_and_no_model_is_told_their_names(read):
    daughter = {"name": {"text": "Ines Varga"}, "relationship": [{"text": "Daughter, caregiver"}]}
    phones = [
        {"system": "phone", "value": "555-0100"},
        {"system": "phone", "value": "555-0199", "use": "mobile"},
    ]
    member = {"member": {"display": "Dr. Lindqvist"}, "role": [concept(SNOMED, "446050000")]}
    team = {"resourceType": "CareTeam", "status": "active", "subject": PATIENT, "participant": [member]}
    snapshot = read(charts.patient(contact=[daughter], telecom=phones), team, booked())
    found = snapshot.arrangements
    assert (found.primary_care.name, found.caregiver.name) == ("Dr. Lindqvist", "Ines Varga")
    assert found.phone == "555-0199"
    prompt = str(plan_question(Brief(snapshot, DEFAULT)))
    assert "Cardiology" in prompt
    assert not [word for word in ("Lindqvist", "Varga", "Okonkwo", "555-", "April") if word in prompt]


def test_coverage_authorizations_and_a_return_within_30_days(read):
    plan = {
        "resourceType": "Coverage",
        "status": "active",
        "beneficiary": PATIENT,
        "payor": [{"display": "Medicare"}],
    }
    answer = {
        "resourceType": "ClaimResponse",
        "status": "active",
        "use": "preauthorization",
        "patient": PATIENT,
    }
    period = {"start": "2025-03-01T08:00:00-05:00", "end": "2025-03-09T12:00:00-05:00"}
    earlier = charts.encounter(id="earlier", period=period, reason=("I50.23", "Heart failure"))
    denied = answer | {"outcome": "complete", "disposition": "Denied: not medically necessary"}
    found = read(charts.encounter(), earlier, plan, denied).arrangements
    assert (found.coverage, [each.state for each in found.authorizations]) == (["Medicare"], ["denied"])
    assert [(each.days_before, each.reason) for each in found.earlier_stays] == [(12, "Heart failure")]
    assert found.is_readmission


@pytest.mark.parametrize(("status", "kinds"), [("active", ["picc"]), ("completed", [])])
def test_a_device_is_in_for_as_long_as_its_statement_says(read, status, kinds):
    line = {"resourceType": "Device", "id": "line", "type": {"text": "PICC line"}}
    use = {"resourceType": "DeviceUseStatement", "status": status, "subject": PATIENT}
    snapshot = read(line, use | {"device": {"reference": "Device/line"}})
    assert ([each.kind for each in snapshot.devices], snapshot.gaps) == (kinds, [])
