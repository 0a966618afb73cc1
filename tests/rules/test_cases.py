"""Every built-in rule against the cases in `cases/`, which are model-labelled: no clinician has seen them.

A rule's table has `fails`, `unknown` and `quiet` cases, each added to its `given`. See shorthand.py.
"""

import tomllib
from pathlib import Path

import pytest

from tests.charts import DEFAULT
from tests.rules.shorthand import outcomes

TABLES = {
    rule: table
    for file in sorted(Path(__file__).with_name("cases").glob("*.toml"))
    for rule, table in tomllib.loads(file.read_text("utf-8")).items()
}
# These checks only ever ask a person.
CANNOT_FAIL = {
    "allergies-known",
    "chart-complete",
    "child",
    "course-unfinished",
    "dose-unsourced",
    "departure",
    "destination-known",
    "drugs-known",
    "hold-without-restart",
    "no-entry",
    "no-orders",
    "not-prescribed",
    "not-reordered",
    "orders-unclear",
    "pain-relief-ends",
    "plan-readable",
    "planners-questions",
    "records-unread",
    "resumed-unordered",
    "whole-by-tube",
}
# A total that is known to be too high fails acetaminophen-total instead.
ONLY_UNKNOWN = {"acetaminophen-products"}


def lines(rule, kind):
    written = TABLES[rule].get(kind, [])
    cases = [written] if isinstance(written, str) else written
    return [" | ".join(filter(None, [TABLES[rule].get("given"), case])) for case in cases]


def every(kind):
    return [(rule, line) for rule in TABLES for line in lines(rule, kind)]


def firing(rule):
    return (lines(rule, "fails") or lines(rule, "unknown"))[0]


@pytest.mark.parametrize("rule", DEFAULT.rules.values(), ids=lambda rule: rule.id)
def test_every_rule_has_a_case_that_fires_and_a_near_miss(rule):
    assert rule.id in TABLES
    assert lines(rule.id, "unknown" if rule.check in CANNOT_FAIL or rule.id in ONLY_UNKNOWN else "fails")
    assert lines(rule.id, "quiet")


def test_no_case_is_lost_to_a_misspelt_rule_or_key():
    assert TABLES.keys() <= DEFAULT.rules.keys()
    assert {key for table in TABLES.values() for key in table} == {"given", "fails", "unknown", "quiet"}


@pytest.mark.parametrize(("rule", "line"), every("fails"))
def test_a_hazard_fails_its_rule(rule, line):
    assert "fail" in outcomes(line, rule)


@pytest.mark.parametrize(("rule", "line"), every("unknown"))
def test_what_the_chart_cannot_settle_is_unknown(rule, line):
    assert outcomes(line, rule) - {"pass"} == {"unknown"}


@pytest.mark.parametrize(("rule", "line"), every("quiet"))
def test_a_near_miss_raises_nothing(rule, line):
    assert outcomes(line, rule) <= {"pass"}


@pytest.mark.parametrize("rule", [rule.id for rule in DEFAULT.rules.values() if not rule.all_ages])
def test_a_rule_for_adults_neither_passes_nor_fails_a_child(rule):
    found = outcomes(f"{firing(rule)} | age 12", rule)
    conditions = " ".join([*DEFAULT.rules[rule].when, *DEFAULT.rules[rule].fails_if])
    # A child is not 65, and has no computed kidney function to bring a rule into play.
    may_not_apply = any(words in conditions for words in ("age >=", "recorded egfr", "recorded clearance"))
    assert found <= {"unknown"} if may_not_apply else found == {"unknown"}


@pytest.mark.parametrize("rule", DEFAULT.rules.values(), ids=lambda rule: rule.id)
def test_hospice_switches_off_the_rules_marked_so_and_no_other(rule):
    found = outcomes(f"{firing(rule.id)} | to hospice", rule.id)
    # Under a general check, each fact says whether it holds in hospice, and few needs do.
    is_of_an_entry = rule.check.endswith(("-care", "-treatment")) and not rule.id.endswith("-in-plan")
    holds = rule.in_hospice and not is_of_an_entry
    assert found - {"pass"} if holds else not found


# Only a prescriber can say when an antiplatelet stops, so no words of a rule's own can meet it.
FOR_THE_PRESCRIBER = DEFAULT.rules["stroke-dual-antiplatelet-end"]


def test_telling_the_patient_to_ask_does_not_end_the_advice_to_the_prescriber():
    rule = FOR_THE_PRESCRIBER
    assert outcomes(f"{firing(rule.id)} | say {rule.write}", rule.id) == {"fail"}


@pytest.mark.parametrize(
    "rule",
    [rule for rule in DEFAULT.rules.values() if rule.write and rule is not FOR_THE_PRESCRIBER],
    ids=lambda rule: rule.id,
)
def test_what_a_rule_writes_meets_that_rule(rule):
    kind = {"visit": "follow_up", "call": "follow_up", "test": "monitoring"}.get(rule.check, "say")
    text = rule.write.replace("{days}", f"{rule.within_days or 0:g} days")
    assert all(pattern.search(text) for pattern in rule.patterns)
    assert outcomes(f"{firing(rule.id)} | {kind} {text}", rule.id) == {"pass"}
