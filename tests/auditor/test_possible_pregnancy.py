"""A raised hCG is a question, and leaves the pregnancy rules unknown."""

import pytest

from tests import charts
from tests.rules.shorthand import audit

YOUNG = "age 27"


def outcomes(line, rule):
    return [each.outcome for each in audit(line).findings if each.rule == rule and each.outcome != "pass"]


@pytest.mark.parametrize(
    ("line", "asks"),
    [
        (f"{YOUNG} | hcg 900", True),
        (f"{YOUNG} | hcg 9", True),
        (f"{YOUNG} | hcg 900 | dx C56.9", True),
        (f"{YOUNG} | hcg 2", False),
        ("age 43 | hcg 13", True),
        ("age 74 | hcg 900", False),
        ("age 27 | male | hcg 900", False),
        (f"{YOUNG} | hcg 900 | dx Z33.1", False),
        (f"{YOUNG} | hcg 900 | dx O03.9", False),
    ],
)
def test_a_level_is_asked_about_unless_the_chart_explains_it(line, asks):
    assert bool(outcomes(line, "unsafe-result")) == asks


def test_a_teratogen_is_neither_passed_nor_failed():
    assert outcomes(f"{YOUNG} | hcg 900 | takes lisinopril 10 mg daily", "pregnancy-barred") == ["unknown"]


@pytest.mark.parametrize(
    "name", ["Beta-hCG, Quant", "HCG QUANTITATIVE, SERUM", "Human Chorionic Gonadotropin"]
)
def test_a_level_is_known_by_its_name_and_is_no_diagnosis(name):
    snapshot = charts.snapshot(charts.result("", 640, "IU/L", code={"text": name}))
    assert [(each.test, each.readings[0].value) for each in snapshot.results] == [("hcg", 640)]
    assert not any("pregnancy" in each.conditions for each in snapshot.diagnoses)


@pytest.mark.parametrize(
    ("name", "value", "is_pregnant"),
    [
        ("POC urine pregnancy", "Positive", True),
        ("hCG, qualitative", "POS", True),
        ("Pregnancy test", "Negative", False),
        ("Urine hCG internal control", "Positive", False),
    ],
)
def test_a_yes_or_no_test_is_known_by_its_name(name, value, is_pregnant):
    snapshot = charts.snapshot(charts.observation("", code={"text": name}, valueString=value))
    assert any("pregnancy" in each.conditions for each in snapshot.diagnoses) == is_pregnant


def test_a_later_negative_test_does_not_undo_a_positive_one():
    serum = charts.observation("2118-8", charts.SECOND_DAY, valueString="Positive")
    snapshot = charts.snapshot(serum, charts.observation("2106-3", valueString="Negative"))
    assert any("pregnancy" in each.conditions for each in snapshot.diagnoses)
