"""What the protocol planner tells a patient to take must be what was ordered, and be read only one way."""

import pytest

from homeward import audit
from homeward.dosing.parser import parse
from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from tests.charts import DEFAULT, prescription, snapshot, ward_order
from tests.documents.rendered import sheet_page


def planned(*orders):
    stay = snapshot(*orders)
    plan = protocol_plan(Brief(stay, DEFAULT))
    return plan, stay


def directions(plan):
    return [action.details for action in plan.actions if action.medication]


@pytest.mark.parametrize(
    "name", ["Os-Cal", "os cal", "Nitro-Bid", "Catapres-TTS", "Cheratussin AC", "Tylenol PM", "Slo-Bid"]
)
def test_an_abbreviation_inside_a_name_is_no_direction(name):
    assert parse(f"{name} 5 mg once a day").dosing == parse("5 mg once a day").dosing


def test_the_same_abbreviations_still_count_outside_a_name():
    assert parse("Timolol 1 drop OS").dosing.site == "left eye"
    assert parse("Lasix 20 mg PO-BID").dosing == parse("20 mg by mouth twice a day").dosing
    assert parse("5 mg Prn-Pain").dosing.steps[0].as_needed


def test_a_tablet_for_an_eye_is_a_question():
    plan, stay = planned(prescription("Amlodipine", "1 tablet OS daily"))
    assert any("left eye" in each.message for each in audit(plan, stay).blocking("unknown"))


def test_a_range_of_days_stays_a_range():
    plan, stay = planned(prescription("Cephalexin", "500 mg by mouth 4 times a day for 5 to 7 days"))
    assert "for 5 to 7 days" in directions(plan)[0]
    assert "for 5 to 7 days" in sheet_page(plan, stay)
    assert audit(plan, stay).verdict == "pass"


@pytest.mark.parametrize(
    "orders",
    [
        ["5 mg alternating with 2.5 mg every other day"],
        ["5 mg every other day", "2.5 mg every other day"],
        ["5 mg 4 times a week", "2.5 mg 3 times a week"],
    ],
)
def test_doses_that_take_turns_cannot_be_added_up(orders):
    plan, stay = planned(*(prescription("Warfarin", each) for each in orders))
    _, second = directions(plan)
    assert second.startswith("On the other days, take Warfarin")
    sheet = sheet_page(plan, stay, "es")
    assert "Alternating with" in sheet and "Nunca tome las dos dosis" in sheet


def test_doses_of_one_day_still_add_up():
    plan, _ = planned(
        *(prescription("Quetiapine", each) for each in ("25 mg each morning", "50 mg at bedtime"))
    )
    assert directions(plan)[1].startswith("Also take")


@pytest.mark.parametrize(("drug", "lines"), [("Aspirin", 1), ("Mesalamine", 2)])
def test_an_order_for_either_route_goes_home_once(drug, lines):
    plan, _ = planned(*(ward_order(drug, f"300 mg {route} daily") for route in ("by mouth", "rectally")))
    assert len(directions(plan)) == lines


def test_nobody_is_told_to_ask_for_the_dose_of_a_cream():
    plan, _ = planned(prescription("Terbinafine 1% cream", "Apply between the toes twice a day for 2 weeks"))
    assert "ask how much" not in directions(plan)[0]
