"""When the end of a ward's opioid is a question, and when it is routine."""

import pytest

from homeward import audit
from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from tests.charts import (
    DEFAULT,
    PATIENT,
    diagnosis,
    prescription,
    procedure,
    snapshot,
    ward_order,
)

AS_NEEDED = "5 mg by mouth every 4 hours as needed"
OXYCODONE = ward_order("Oxycodone", AS_NEEDED)
LONG_ACTING = ("OxyContin", "20 mg by mouth every 12 hours")


def given(doses):
    dose = {"resourceType": "MedicationAdministration", "status": "completed", "subject": PATIENT}
    dose["medicationCodeableConcept"] = {"text": "Oxycodone"}
    return [dose | {"effectiveDateTime": f"2025-03-25T0{hour}:00:00-05:00"} for hour in range(doses)]


def raised(*records):
    stay = snapshot(*records)
    findings = audit(protocol_plan(Brief(stay, DEFAULT)), stay).findings
    return [each for each in findings if each.rule == "pain-relief-ends" and each.outcome != "pass"]


@pytest.mark.parametrize("records", [[], given(1)], ids=["not recorded", "one dose"])
def test_a_standby_tablet_with_no_cause_for_pain_is_advice(records):
    (finding,) = raised(OXYCODONE, *records)
    assert finding.severity == "advise"


@pytest.mark.parametrize(
    "records",
    [
        [OXYCODONE, *given(2)],
        [OXYCODONE, procedure("Open cholecystectomy")],
        [OXYCODONE, diagnosis("S22.41XA")],
        [ward_order("Hydromorphone", AS_NEEDED)],
    ],
    ids=["in use", "operation", "broken ribs", "strong"],
)
def test_any_sign_of_pain_makes_it_a_question(records):
    (finding,) = raised(*records)
    assert finding.severity == "block"


@pytest.mark.parametrize("kept", [[], [prescription(*LONG_ACTING)]], ids=["ward order", "prescribed"])
def test_breakthrough_doses_beside_a_long_acting_form_do_not_just_end(kept):
    orders = [ward_order(*LONG_ACTING), OXYCODONE, *kept]
    (finding,) = raised(*orders, *given(5))
    assert finding.severity == "block"
    assert "for breakthrough pain, the patient had 3 doses" in finding.message
    assert raised(*orders, *given(2)) == []
