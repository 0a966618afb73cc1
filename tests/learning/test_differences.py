"""A person's edit, as typed differences."""

from itertools import pairwise

import pytest

from homeward.auditor.parsed_plan import read
from homeward.auditor.submission import Submission
from homeward.knowledge.entries.specialties import SPECIALTIES
from homeward.knowledge.rules import language
from homeward.needs.traits import traits
from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from homeward.quality.reviews.differences import contents, differences, specialty_in
from schemas.plan import Plan
from tests.charts import DEFAULT, snapshot
from tests.learning.desk import blood_test, teaching, visit
from tests.plans import AMLODIPINE, VISIT, take

CHART = snapshot(AMLODIPINE)
TAKE = take("amlodipine", "5 mg", "once a day")
STOP = {"type": "medication", "details": "Stop it.", "medication": {"name": "Norvasc", "decision": "stop"}}
CASES = [
    ([TAKE, VISIT], [VISIT, TAKE], []),
    ([TAKE], [take("Norvasc", "10 mg", "once a day", "change")], ["changed medicine amlodipine dose"]),
    ([TAKE], [STOP], ["changed medicine amlodipine stop"]),
    ([TAKE], [], ["removed medicine amlodipine"]),
    ([], [take("Zzyzx's tonic", "5 mg", "once a day", "start")], ["added medicine start"]),
    ([VISIT], [VISIT | {"deadline_hours": 72}], ["changed visit primary-care sooner"]),
    ([VISIT], [VISIT | {"details": "See your doctor, Mrs Zzyzx."}], ["changed visit primary-care wording"]),
    ([VISIT], [VISIT, visit("See a dietitian.") | {"owner": "primary care"}], ["added visit nutrition"]),
    ([], [visit("A nurse will phone you.")], ["added call"]),
    ([blood_test("INR")], [blood_test("potassium")], ["removed test inr", "added test potassium"]),
    ([], [teaching("Weigh yourself daily, Mrs Zzyzx.")], ["added teaching daily-weights"]),
    ([teaching("Rest.")], [teaching("Rest, Mrs Zzyzx.")], ["changed other education wording"]),
]


def typed(*plans):
    read_plans = [contents(read(Submission(Plan(actions=a, confidence=1)), CHART, DEFAULT)) for a in plans]
    found = differences(pairwise(read_plans))
    return [" ".join(filter(None, [each.change, *each.item, each.aspect])) for each in found]


@pytest.mark.parametrize(("before", "after", "expected"), CASES)
def test_an_edit_is_typed(before, after, expected):
    assert typed(before, after) == expected


def test_what_one_edit_adds_and_the_next_removes_is_no_difference():
    assert typed([TAKE], [TAKE, VISIT], [STOP]) == ["changed medicine amlodipine stop"]


def test_each_specialty_is_known_by_its_own_names():
    for key, specialty in SPECIALTIES.items():
        assert specialty_in(f"See {specialty.who}.") == key
    named = ["Surgeon, in a week", "Ortho surgeon", "Gastroenterologist", "Dr Zzyzx"]
    assert list(map(specialty_in, named)) == ["surgery", "orthopedics", "gastroenterology", None]


def test_every_trait_of_a_real_stay_is_a_condition_that_holds_of_it(mimic):
    for chart in mimic[::8]:
        case = read(Submission(protocol_plan(Brief(chart, DEFAULT))), chart, DEFAULT).case
        assert [each for each in traits(case) if not language.parse(each)(case, None).value] == []
