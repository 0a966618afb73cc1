import re
import tomllib
from importlib.resources import files

import pytest

from homeward import InputError, load_profile
from homeward.knowledge.entries.barriers import Barrier, barriers
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.regimen import as_charted
from homeward.needs.broken_rules import recall
from homeward.needs.recall import needs
from homeward.profile import SHIPPED, build_profile
from tests.charts import DEFAULT
from tests.rules.shorthand import audit, build, outcomes

NEW_RULE = '[rules.ours]\nsays = "Ask pharmacy."\nsource = "Pharmacy committee"\nseverity = "block"\n'


@pytest.fixture
def site(tmp_path):
    def load(text):
        path = tmp_path / "site.toml"
        path.write_text(text)
        return load_profile(path)

    return load


def recalled(line):
    snapshot, _, _ = build(line)
    case = Case(snapshot, as_charted(snapshot))
    found = [*recall(case, DEFAULT.active_rules), *needs(case, DEFAULT.active_rules, DEFAULT.knowledge)]
    return {each.rule.id for each in found}


def test_no_rule_is_hidden_by_another_of_the_same_id():
    written = [
        tomllib.loads(f.read_text("utf-8"))
        for f in (files("homeward.knowledge.rules") / "built_in").iterdir()
    ]
    assert sum(map(len, written)) == len(DEFAULT.rules)


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_pattern_compiles(name):
    """A profile with any line of its own is checked in full."""
    assert build_profile({"extends": name, "demand_answers": False}).rules == load_profile(name).rules
    with pytest.raises(InputError, match="not a regular expression"):
        build_profile({"extends": name, "source": {"leave_out": "("}})


def test_every_pattern_of_a_barrier_compiles():
    """They are loaded unchecked."""
    for barrier in barriers().values():
        assert Barrier(**barrier.model_dump()).model_dump() == barrier.model_dump()


def test_a_rule_that_teaches_has_words_for_the_patient():
    """Without them, the protocol planner would give the patient what the rule says to a clinician."""
    assert [rule.id for rule in DEFAULT.active_rules if rule.check == "teach" and not rule.write] == []


def test_the_beers_criteria_only_advise_and_leave_hospice_alone():
    beers = [rule for rule in DEFAULT.rules.values() if rule.id.startswith("beers-")]
    assert {(rule.severity, rule.in_hospice) for rule in beers} == {("advise", False)}


def test_hospice_lifts_the_cautions_on_comfort_drugs_but_not_an_allergy():
    comfort = "age 85 | rx morphine 15 mg every 4 hours | rx lorazepam 1 mg daily | allergy morphine: hives"
    cautions = {"opioid-sedative", "naloxone", "older-new-sedative", "transition-visit"}
    assert cautions <= {finding.rule for finding in audit(comfort).findings}
    in_hospice = {finding.rule for finding in audit(f"{comfort} | to hospice").findings}
    assert cautions.isdisjoint(in_hospice)
    assert "allergy" in in_hospice


def test_a_site_adds_a_rule(site):
    profile = site(
        f'{NEW_RULE}check = "drug"\ndrugs = "colchicine"\nfails_if = "egfr < 30 or takes macrolide"'
    )
    assert audit("rx colchicine 0.6 mg daily | egfr 29", profile).verdict == "rejected"
    assert outcomes("rx colchicine 0.6 mg daily | egfr 30", "ours", profile) == {"pass"}
    assert outcomes("rx colchicine 0.6 mg daily", "ours", profile) == {"unknown"}


def test_a_site_changes_a_threshold_and_a_severity(site):
    profile = site('[rules.heart-failure-visit]\nwithin_days = 3\nseverity = "block"')
    line = "admitted I50.23 Heart failure | visit 5 | say Weigh yourself each morning."
    assert (audit(line).verdict, audit(line, profile).verdict) == ("pass", "rejected")
    assert profile.rule_set != DEFAULT.rule_set


@pytest.mark.parametrize("space", [" ", "\u00a0"])
def test_a_site_switches_a_rule_off(site, space):
    profile = site(f"[rules.metformin-egfr]\nenabled{space}={space}false")
    assert outcomes("takes metformin | egfr 20", "metformin-egfr", profile) == set()


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("[rules.metformin-egfr\n", "line 1", "not valid TOML"),
        pytest.param("a = " + "[" * 5_000, "site.toml", "nested too deeply", id="deep"),
        pytest.param("a." * 100 + "a = 1", "site.toml", "nested too deeply", id="dotted"),
        pytest.param("a = " + "9" * 5_000, "site.toml", "number is too long", id="long"),
        ("[rules.metformin-gfr]\nenabled = false", "rules.metformin-gfr", "no built-in rule"),
        ("[rules.metformin-egfr]\nenable = false", "rules.metformin-egfr.enable", "not permitted"),
        ('[rules.metformin-egfr]\nseverity = "stop"', "rules.metformin-egfr.severity", "'block' or 'advise'"),
        ('[rules.metformin-egfr]\ndrugs = ["metfornin"]', "rules.metformin-egfr.drugs[0]", "metfornin"),
        ('[rules.metformin-egfr]\nfails_if = "gfr < 30"', "rules.metformin-egfr.fails_if[0]", "'gfr'"),
        ('[rules.metformin-egfr]\nwhen = "egfr is low"', "rules.metformin-egfr.when[0]", "not a condition"),
        (
            '[rules.metformin-egfr]\nwhen = "has the vapours"',
            "rules.metformin-egfr.when[0]",
            "no known condition",
        ),
        ("[rules.teach-back]\nwords = '(own'", "rules.teach-back.words[0]", "not a regular expression"),
        ('[rules.teach-back]\nwhere = "teaching"', "rules.teach-back.where[0]", "'education'"),
        ("[rules.acs-visit]\nwithin_days = 0", "rules.acs-visit.within_days", "greater than 0"),
        ('[rules.acs-visit]\nwhen = "dose > 5"', "rules.acs-visit", "only a 'drug' rule"),
        (f'{NEW_RULE}check = "visit"', "rules.ours", "needs `within_days`"),
        (f'{NEW_RULE}check = "drug"', "rules.ours", "needs `drugs` or `fails_if`"),
        (f'{NEW_RULE}check = "test"\ntests = "humours"', "rules.ours.tests[0]", "no known test"),
    ],
)
def test_a_faulty_rule_is_refused_with_its_place_and_cause(site, text, place, cause):
    with pytest.raises(InputError, match=re.escape(place)) as refusal:
        site(text)
    assert "site.toml" in str(refusal.value)
    assert cause in str(refusal.value)


def test_recall_gives_the_duties_and_hazards_of_this_stay_only():
    rules = recalled("takes warfarin 5 mg daily | takes metformin 500 mg daily | egfr 25")
    assert {"warfarin-inr", "bleeding-advice", "metformin-egfr"} <= rules
    assert rules.isdisjoint({"heart-failure-visit", "two-oral-anticoagulants"})


def test_recall_leaves_out_rules_for_adults_for_a_child():
    rules = recalled("age 12 | takes warfarin 5 mg daily")
    assert "warfarin-inr" in rules
    assert "warfarin-goal" not in rules
