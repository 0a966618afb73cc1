"""The script of the call, and how urgent a concern is."""

import pytest

from homeward.auditor.parsed_plan import read
from homeward.auditor.submission import Submission
from homeward.errors import InputError
from homeward.follow_through.call_script import call_script, worries
from homeward.follow_through.concerns import urgency_of
from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from schemas.calls import Call, Concern
from schemas.plan import Plan
from tests.charts import DEFAULT, diagnosis, home_medicine, pending_report, prescription, snapshot
from tests.follow_through.test_steps import CULTURE, INR
from tests.plans import VISIT

CHART = (
    diagnosis("I48.91", "Atrial fibrillation"),
    prescription("Apixaban", "5 mg by mouth twice a day"),
    prescription("Cholecalciferol", "1000 units by mouth once a day"),
    prescription("Atorvastatin", "40 mg by mouth once a day"),
    home_medicine("Atorvastatin", "40 mg by mouth once a day"),
    home_medicine("Ibuprofen", "400 mg by mouth twice a day", status="stopped"),
)


@pytest.fixture(scope="module")
def plan():
    chart = snapshot(*CHART)
    return read(Submission(protocol_plan(Brief(chart, DEFAULT))), chart, DEFAULT)


def test_the_script_asks_about_what_is_new_or_risky_and_not_the_rest(plan):
    script = call_script(plan)
    urgencies = {each.ask: each.urgency for each in script}
    assert urgencies["Do you have your Apixaban?"] == "urgent"
    assert urgencies["Do you have your Cholecalciferol?"] == "routine"
    assert not any("Atorvastatin" in ask for ask in urgencies)
    assert {each.topic for each in script} == {"health", "medicines", "visits", "warning_signs"}
    assert "emergency" in {each.urgency for each in script if each.topic == "warning_signs"}


def test_only_a_worrying_answer_raises_a_concern_and_none_may_be_left_out(plan):
    script = call_script(plan)
    answers = {each.id: "not_asked" for each in script}
    missing = next(each for each in script if each.ask == "Do you have your Apixaban?")
    assert worries(script, Call(answers=answers | {missing.id: "yes"})) == []
    assert worries(script, Call(answers=answers | {missing.id: "No"})) == [missing]
    with pytest.raises(InputError, match="Answer each question"):
        worries(script, Call(answers={missing.id: "no"}))
    with pytest.raises(InputError, match="may have changed"):
        worries(script, Call(answers=answers | {"other": "no"}))


@pytest.mark.parametrize(
    ("words", "kind", "urgency"),
    [
        ("She has not got her apixaban", "other", "urgent"),
        ("pharmacy had no ELIQUIS", "medicine_missing", "urgent"),
        ("She has not got her cholecalciferol", "medicine_missing", "routine"),
        ("Needs a ride on Tuesday", "visit", "routine"),
        ("More tired each day", "feeling_worse", "urgent"),
        ("Has chest pain since this morning", "other", "emergency"),
        ("No chest pain, but needs a ride", "visit", "routine"),
    ],
)
def test_code_sets_the_urgency(plan, words, kind, urgency):
    assert urgency_of(Concern(words=words, kind=kind), plan) == urgency


def about_visits(*actions):
    chart = snapshot(pending_report("Blood culture"))
    plan = Plan.model_validate({"actions": actions, "confidence": 1})
    return [
        each.ask for each in call_script(read(Submission(plan), chart, DEFAULT)) if each.topic == "visits"
    ]


def test_the_script_asks_about_every_visit_and_only_the_tests_that_are_soon_to_be_drawn():
    assert about_visits(INR) == ["Is this booked, or done? Test.", "Do you have a way to get there?"]
    assert about_visits(INR | {"deadline_hours": 90 * 24}) == []
    assert about_visits(CULTURE) == []
    assert about_visits(VISIT | {"deadline_hours": 90 * 24}) != []
