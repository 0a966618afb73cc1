"""The forms in which a plan may arrive."""

import json

import pytest

from homeward import InputError, audit
from tests.charts import snapshot
from tests.plans import AMLODIPINE, METFORMIN_IN_KIDNEY_FAILURE, sound_plan

STAY = snapshot(AMLODIPINE)


@pytest.mark.parametrize(
    "plan",
    [
        sound_plan(),
        json.dumps(sound_plan()).replace('"type"', '"Type"').replace("follow_up", "Follow-Up"),
        json.dumps(sound_plan()["actions"]),
        f"```json\r\n{json.dumps(sound_plan())}\r\n```\r\n",
        {"stay_id": "x", "plan": sound_plan()},
        {"actions": [{"type": a["type"], "details": a["details"]} for a in sound_plan()["actions"]]},
        sound_plan() | {"vendor": {"id": "a7", "version": 3}},
    ],
)
def test_these_are_all_the_same_plan(plan):
    assert audit(plan, STAY).verdict == "pass"


def test_an_accent_asks_the_same_question_however_it_was_saved():
    assert audit("Take Gae\u0308l 5 mg daily.", STAY) == audit("Take Ga\u00ebl 5 mg daily.", STAY)


def test_a_drug_in_a_field_that_we_do_not_know_is_never_a_pass():
    assert (
        audit(sound_plan() | {"medications": [{"drug": "Warfarin", "dose": "5 mg"}]}, STAY).verdict
        == "flagged"
    )


@pytest.mark.parametrize(
    ("plan", "says"),
    [
        (" \n", "empty"),
        ('{"actions": [\n{"type": ', "line 2"),
        (json.dumps(sound_plan()).replace('"amlodipine"', '" "'), "name: It must not be empty"),
        ('{"steps": []}', "not a plan"),
        ('{"actions": [], "Actions": []}', "same key twice"),
        ('{"actions": [{"type": "prayer", "details": "secret"}]}', r"actions\[0\]\.type"),
        ('{"actions": ' + "[" * 100_000, "nested too deeply"),
        ("secret " * 10_000, "over 50,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unusable_plan_is_refused_with_the_place_and_without_its_text(plan, says):
    with pytest.raises(InputError, match=says) as raised:
        audit(plan, STAY)
    assert "secret" not in str(raised.value)


def test_free_text_with_no_model_still_meets_the_rules():
    text = (
        "CONTINUE these medicines:\n1. Glucophage 500 mg twice a day\n"
        "STOP these medicines:\n1. Amlodipine 5 mg"
    )
    result = audit(text, snapshot(AMLODIPINE, *METFORMIN_IN_KIDNEY_FAILURE))
    assert [finding.rule for finding in result.blocking("fail")] == ["metformin-egfr"]
    assert "departs-from-orders" in [finding.rule for finding in result.blocking("unknown")]
