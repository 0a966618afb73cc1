"""Names that are almost the same, and must or must not be taken for each other."""

from homeward import audit
from tests.charts import allergy, pending_report, prescription, snapshot
from tests.plans import AMLODIPINE, sound_plan, take


def failed(plan, *chart):
    return [finding.rule for finding in audit(plan, snapshot(AMLODIPINE, *chart)).blocking("fail")]


def test_an_allergy_to_insulin_is_to_any_insulin():
    plan, order = (
        sound_plan(take("Lantus", "10 units", "at bedtime")),
        prescription("Lantus", "10 units at bedtime"),
    )
    assert "allergy" in failed(plan, order, allergy("Insulin"))
    assert "allergy" not in failed(plan, order, allergy("Insulin lispro"))


def test_chasing_one_pending_result_does_not_chase_its_sibling():
    chase = {
        "type": "monitoring",
        "details": "We will look.",
        "tests": ["Immunoglobulin A"],
        "owner": "hematology",
    }
    reports = map(pending_report, ["Immunoglobulin A", "Immunoglobulin G"])
    assert failed(sound_plan(chase), *reports) == ["pending-results"]
