"""The audit stops what a careful team would stop, and asks nothing senseless."""

import pytest

import homeward
from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from tests.charts import DEFAULT, ICD10, concept, diagnosis, encounter, prescription, request, snapshot
from tests.rules.shorthand import audit, blocking


def asked(line):
    return " ".join(finding.message for finding in audit(line).blocking("fail", "unknown"))


@pytest.mark.parametrize("drug", ["lisinopril 2.5 mg daily", "naproxen 125 mg twice daily for 3 days"])
def test_a_child_gets_no_question_from_an_adult_rule_that_finds_nothing(drug):
    line = f"age 7 | potassium 4.0 | creatinine 0.4 | takes {drug} | visit 7 | call 2"
    assert blocking(line) == {"child-doses"}
    assert not any("over 5.5" in finding.message for finding in audit(line).findings)


def test_a_child_is_still_asked_about_a_hazard_that_is_there():
    assert "potassium 6.1" in asked("age 7 | potassium 6.1 | takes lisinopril 2.5 mg daily").lower()


@pytest.mark.parametrize(
    ("directions", "is_open"),
    [
        ("500 mg four times a day for 2 days, then 250 mg twice a day", True),
        ("500 mg four times a day for 2 days. Then take 250 mg twice a day", True),
        ("500 mg four times a day for 2 days, then 250 mg twice a day for 5 days", False),
        ("500 mg four times a day for 2 days, then stop", False),
    ],
)
def test_a_course_in_steps_ends_only_if_its_last_step_does(directions, is_open):
    chart = snapshot(prescription("cephalexin", directions))
    action = {"type": "medication", "details": f"Take cephalexin {directions}."}
    action["medication"] = {"name": "cephalexin", "decision": "start", "dose": "500 mg"}
    action["medication"] |= {"frequency": "four times a day", "duration_days": 2}
    for plan in (protocol_plan(Brief(chart, DEFAULT)), {"actions": [action], "confidence": 0.9}):
        found = [each for each in homeward.audit(plan, chart).findings if "has no end date" in each.message]
        assert [each.fix_by for each in found] == ["prescriber"] * is_open


def test_a_taper_may_end_on_a_dose_that_can_last():
    chart = snapshot(prescription("prednisone", "20 mg daily for 5 days, then 5 mg daily"))
    findings = homeward.audit(protocol_plan(Brief(chart, DEFAULT)), chart).findings
    assert not any("has no end date" in each.message for each in findings)


@pytest.mark.parametrize(
    ("more", "is_stopped"),
    [
        ("rx buprenorphine-naloxone 1 tablet daily", True),
        ("say Keep your buprenorphine and naloxone film dry.", True),
        ("say Carry your naloxone spray.", False),
    ],
)
def test_the_naloxone_in_a_combination_is_no_rescue_after_an_overdose(more, is_stopped):
    assert ("naloxone to take home" in asked(f"admitted T40.2X1A | {more}")) is is_stopped


@pytest.mark.parametrize(
    ("line", "is_stopped"),
    [
        ("dx R33.9 | had Foley catheter placement 1", True),
        ("dx R33.9 | had Foley catheter placement 1 | follow_up Urology will do a voiding trial.", False),
        ("dx R33.9 | had Foley catheter placement 2 | had Foley catheter removal 1", False),
        ("had Foley catheter placement 1", False),
    ],
)
def test_a_catheter_for_retention_is_in_until_its_removal_is_recorded(line, is_stopped):
    assert ("remove or change the catheter" in asked(line)) is is_stopped


@pytest.mark.parametrize(
    ("line", "is_stopped"),
    [
        ("dx J96.21", True),
        ("dx J96.21 | say Wear your oxygen at 2 liters a minute.", False),
        ("dx J96.21 | say You walked on room air at 94%.", False),
        ("dx J96.01", False),
    ],
)
def test_lasting_hypoxemia_needs_a_word_on_oxygen(line, is_stopped):
    assert ("oxygen at home" in asked(line)) is is_stopped


@pytest.mark.parametrize(("why", "is_asked"), [("", True), (". This is a restart after a week off.", False)])
def test_a_fall_in_dose_that_the_entry_demands_is_no_leap(why, is_asked):
    line = f"home clozapine 300 mg daily | rx clozapine 12.5 mg daily | change clozapine 12.5 mg daily{why}"
    assert any("1/24 of the dose before" in each.message for each in audit(line).findings) is is_asked


def test_a_fall_far_below_what_the_kidney_allows_is_still_a_leap():
    doses = "home levetiracetam 1000 mg twice a day | rx levetiracetam 50 mg twice a day"
    line = f"creatinine 3.0 | dx G40.909 | {doses} | change levetiracetam 50 mg twice a day"
    assert any("1/20 of the dose before" in each.message for each in audit(line).findings)


def planned(*resources):
    stay = snapshot(*resources)
    plan = protocol_plan(Brief(stay, DEFAULT))
    return plan, homeward.audit(plan, stay)


def test_oxygen_that_is_already_ordered_comes_with_the_warning_about_fire_and_no_doubt():
    order = request("") | {
        "resourceType": "DeviceRequest",
        "codeCodeableConcept": {"text": "Home oxygen 2 L"},
    }
    del order["code"]
    plan, _ = planned(diagnosis("J96.11", "Chronic respiratory failure with hypoxia"), order)
    (said,) = [action.details for action in plan.actions if "oxygen" in action.details]
    assert ("Never smoke" in said, "If you need" in said) == (True, False)


def test_a_burst_with_both_a_length_and_a_last_day_is_brief():
    flare = encounter(reasonCode=[concept(ICD10, "J44.1", "COPD with acute exacerbation")])
    _, audited = planned(flare, prescription("prednisone", "40 mg every morning for 2 days. Last dose 3/26."))
    assert [each.outcome for each in audited.findings if each.rule == "drug-dose"] == ["pass"]
