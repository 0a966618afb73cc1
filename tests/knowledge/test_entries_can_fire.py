"""No fact in an entry is dead: each need can be missed and met, and each bound can be passed."""

import re

import pytest

from homeward.auditor.bounds import breach
from homeward.auditor.drug_limits import FIELDS
from homeward.auditor.parsed_plan import read
from homeward.auditor.submission import Submission
from homeward.auditor.unmet_needs import answer_to
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.language import Subject
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import Drug
from homeward.needs.need import from_care
from homeward.planner.protocol.care import action_for
from schemas.plan import Plan
from tests.charts import DEFAULT, result, snapshot

KNOWLEDGE = DEFAULT.knowledge
SUBJECTS = ("drugs", "conditions", "operations", "devices")


@pytest.mark.parametrize("subject", SUBJECTS)
def test_each_need_fails_without_its_action_and_passes_with_it(subject):
    chart, rule, entries = snapshot(), DEFAULT.rules["drug-care"], getattr(KNOWLEDGE, subject)
    facts = {care.model_dump_json(): (key, care) for key in entries.ids() for care in entries[key].care}
    nothing = read(Submission(Plan(actions=[], confidence=1)), chart, DEFAULT)
    wrong = []
    for key, care in facts.values():
        need = from_care(rule, key, key, (), care)
        answered = read(Submission(Plan(actions=[action_for(need)], confidence=1)), chart, DEFAULT)
        if answer_to(need, nothing).met or not answer_to(need, answered).met:
            wrong.append(need.id)
    assert (len(facts) > 20, wrong) == (True, [])


def far_past(bound, limit, ingredient):
    """A regimen that is a long way beyond one bound."""
    is_least = bound.startswith("least")
    amount = 0.001 if is_least else 1_000 * max(limit.bounds.values())
    frequency = "once a month" if is_least else "every hour"
    days = 1 if bound == "least_days" else 999
    drug = Drug((ingredient,), next(iter(limit.route), "oral"))
    return Instruction(ingredient, drug, "start", f"{amount:.3f} {limit.unit}", frequency, days)


@pytest.mark.parametrize("field", FIELDS.values())
def test_each_bound_can_be_passed(field):
    chart = snapshot(result("29463-7", 70, "kg"))
    dead = []
    for ingredient in KNOWLEDGE.drugs.ids():
        for limit in getattr(KNOWLEDGE.drugs[ingredient], field):
            for bound in limit.bounds:
                drug = far_past(bound, limit, ingredient)
                if not breach(limit, Subject(drug, ingredient), Case(chart, [drug])).value:
                    dead.append((ingredient, bound))
    assert dead == []


def test_no_finding_is_sought_afresh_from_each_letter_of_a_word():
    """That takes the square of the word's length, and a report may hold a picture as one long word."""
    patterns = [KNOWLEDGE.findings[kind].words or "" for kind in KNOWLEDGE.findings.ids()]
    assert [each for each in patterns if re.search(r"(^|\|)\\w[*+]", each)] == []
