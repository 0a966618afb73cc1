import pytest

from homeward import audit
from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from homeward.profile import build_profile
from tests.charts import (
    DEFAULT,
    LAST_MORNING,
    appointment,
    creatinine,
    diagnosis,
    encounter,
    final_report,
    home_medicine,
    note,
    patient,
    pending_report,
    prescription,
    snapshot,
    ward_fluid,
    ward_order,
)
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE


def drafted(*resources, profile=DEFAULT):
    stay = snapshot(*resources, profile=profile)
    plan = protocol_plan(Brief(stay, profile))
    return plan, audit(plan, stay, profile=profile)


def decisions(plan):
    return [
        (a.medication.name.lower(), a.medication.decision, a.medication.dose)
        for a in plan.actions
        if a.medication
    ]


def test_each_medicine_is_reconciled_against_home():
    plan, result = drafted(
        home_medicine("Amlodipine", "5 mg daily"),
        home_medicine("Atorvastatin", "20 mg daily"),
        prescription("Atorvastatin", "80 mg daily"),
        prescription("Cephalexin", "500 mg QID for 5 days"),
        home_medicine("Naproxen", "250 mg BID", status="stopped", effectivePeriod={"end": LAST_MORNING}),
        ward_order("Ondansetron", "4 mg by mouth every 8 hours as needed"),
        ward_order("Heparin", "5000 units subcutaneously every 8 hours"),
    )
    assert decisions(plan) == [
        ("amlodipine", "continue", "5 mg"),
        ("atorvastatin", "change", "80 mg"),
        ("cephalexin", "start", "500 mg"),
        ("naproxen", "stop", None),
        ("ondansetron", "stop", None),
    ]
    assert "500 mg by mouth 4 times a day for 5 days" in plan.actions[2].details
    assert (result.verdict, plan.confidence) == ("pass", 1)


@pytest.mark.parametrize(
    ("product", "directions"),
    [
        ("Clonidine Patch 0.3 mg/24 hr", "1 patch every Sunday"),
        ("Nicotine patch 21 mg/24 hr", "1 patch daily"),
        ("Alendronate 70 mg tablet", "1 tablet every Monday"),
    ],
)
def test_a_strength_in_the_products_name_is_not_a_second_dose(product, directions):
    _, result = drafted(prescription(product, directions))
    assert "dose-as-ordered" not in {finding.rule for finding in result.blocking("fail")}


def test_both_steps_of_a_prescription_are_written():
    steps = prescription("Apixaban", "10 mg twice a day for 7 days, then 5 mg twice a day")
    plan, result = drafted(diagnosis("I82.401"), steps)
    assert (decisions(plan), result.verdict) == (
        [("apixaban", "start", "10 mg"), ("apixaban", "start", "5 mg")],
        "pass",
    )


def test_an_unsafe_home_medicine_is_held_but_an_unsafe_prescription_is_left_to_the_prescriber():
    plan, result = drafted(home_medicine("Metformin", "500 mg twice a day"), creatinine(2.4), ward_fluid())
    assert (decisions(plan), result.verdict) == ([("metformin", "hold", None)], "pass")
    plan, result = drafted(*METFORMIN_IN_KIDNEY_FAILURE)
    assert decisions(plan) == [("metformin", "start", "500 mg")]
    assert [finding.fix_by for finding in result.blocking("fail")] == ["prescriber"]


def test_the_rules_that_apply_become_actions_with_owners_and_deadlines():
    plan, result = drafted(
        diagnosis("I50.23", "Heart failure"),
        prescription("Warfarin", "5 mg daily"),
        pending_report("Blood culture"),
    )
    due = [(action.owner, action.deadline_hours, action.tests) for action in plan.actions]
    assert ("cardiology", 168, None) in due
    assert ("discharging physician", 72, ["Blood culture"]) in due
    assert [hours for _, hours, tests in due if tests == ["INR"]] == [168]
    assert not result.blocking("fail", "unknown")


@pytest.mark.parametrize("stay", [encounter("home"), encounter("snf"), encounter("hosp"), patient(age=6)])
def test_a_stay_with_no_medicines_still_gets_a_whole_plan(stay):
    assert drafted(stay, ward_fluid())[1].verdict == "pass"


def test_a_sites_own_rule_is_met_with_no_wording_given():
    rule = {"says": "Check magnesium.", "source": "Site", "severity": "block", "check": "test"}
    profile = build_profile({"rules": {"magnesium": rule | {"tests": "magnesium", "within_days": 5}}})
    _, result = drafted(profile=profile)
    assert [finding.outcome for finding in result.findings if finding.rule == "magnesium"] == ["pass"]


def test_confidence_is_the_share_of_items_resolved():
    plan, _ = drafted(prescription("Amlodipine", "5 mg daily"), prescription("Zorblatex", "5 mg daily"))
    assert plan.confidence == 0.5


@pytest.mark.parametrize(("when", "is_a_step"), [("each morning", True), ("each evening", False)])
def test_a_dose_for_the_same_days_is_not_written_as_a_later_step(when, is_a_step):
    plan, _ = drafted(
        prescription("Furosemide", "40 mg each morning for 7 days"),
        prescription("Furosemide", f"20 mg {when} for 7 days"),
    )
    assert any("After that" in action.details for action in plan.actions) == is_a_step


def test_steps_that_end_and_begin_on_dates_are_not_added_up():
    steps = [
        {"sequence": 1, "text": "Take 10 mg by mouth twice daily through March 29"},
        {"sequence": 2, "text": "From March 30 take 5 mg by mouth twice daily"},
    ]
    _, result = drafted(diagnosis("I26.99"), prescription("Apixaban", dosageInstruction=steps))
    assert "drug-dose" not in {finding.rule for finding in result.blocking("fail")}


@pytest.mark.parametrize(
    ("booked", "owner"),
    [("Orthopedic surgery", "orthopedics"), ("Radiology, chest X-ray", "radiology, chest x-ray")],
)
def test_a_booking_goes_to_the_specialty_that_it_names(booked, owner):
    plan, _ = drafted(ward_fluid(), appointment("2025-04-01T10:00:00-05:00", booked))
    assert [action.owner for action in plan.actions if "is booked" in action.details] == [owner]


@pytest.mark.parametrize(
    ("product", "directions", "kept"),
    [
        ("Terbinafine 1% cream", "Apply between the toes twice daily for 14 days", "between the toes"),
        ("Sertraline 100 mg tablet", "Take 1 tablet by mouth daily. 14-day supply", "once a day."),
        (
            "Lactulose",
            "Take 30 mL by mouth three times daily, aiming for 2-3 soft stools a day",
            "2-3 soft stools",
        ),
    ],
)
def test_everyday_directions_raise_no_question(product, directions, kept):
    plan, result = drafted(prescription(product, directions))
    assert kept in plan.actions[0].details
    assert "chart-complete" not in {finding.rule for finding in result.blocking("unknown")}


@pytest.mark.parametrize(
    "report",
    [
        final_report("Surgical pathology", "Invasive adenocarcinoma."),
        final_report("ECG", "Sinus rhythm with second-degree AV block."),
    ],
)
def test_a_promise_of_a_result_does_not_answer_a_final_report(report):
    _, result = drafted(ward_fluid(), report, note("The pathology is pending. Repeat ECG in 2 weeks."))
    assert "report-finding" in {finding.rule for finding in result.blocking("fail")}


def test_a_culture_that_reopened_the_plan_is_told_once():
    stay = snapshot(ward_fluid(), final_report("Wound culture", "Heavy growth of MRSA."))
    first = protocol_plan(Brief(stay, DEFAULT))
    reopened = protocol_plan(Brief(stay, DEFAULT, late_results=["Wound culture: Heavy growth of MRSA"]))
    (review,) = [each for each in first.actions if "culture" in each.details]
    (call,) = [each for each in reopened.actions if "culture" in each.details]
    assert "may not" not in review.details
    assert "MRSA" in call.details
