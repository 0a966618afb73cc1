"""Doses that differ by the meal or the weekday, however the chart and the plan divide them."""

import pytest

import homeward
from tests.charts import prescription, snapshot
from tests.plans import sound_plan

BY_MEAL = "4 units before breakfast, 6 units before lunch and 10 units before dinner"
BY_DAY = "5 mg on Monday, Wednesday and Friday and 2.5 mg on all other days"


def dosage(value, unit, **repeat):
    return {"doseAndRate": [{"doseQuantity": {"value": value, "unit": unit}}], "timing": {"repeat": repeat}}


MEALS = [dosage(units, "units", when=[meal]) for units, meal in ((4, "ACM"), (6, "ACD"), (10, "ACV"))]
DAYS = [
    dosage(5, "mg", dayOfWeek=["mon", "wed", "fri"]),
    dosage(2.5, "mg", dayOfWeek=["tue", "thu", "sat", "sun"]),
]
ORDERS = {"Humalog": [MEALS, [{"text": BY_MEAL}]], "warfarin": [DAYS, [{"text": BY_DAY}]]}


def action(drug, words, **typed):
    medication = {"name": drug, "decision": "continue", **typed} if typed else None
    return {"type": "medication", "details": f"Take {drug} {words}.", "medication": medication}


def is_faulted(drug, dosages, *actions):
    chart = snapshot(prescription(drug, dosageInstruction=dosages))
    rules = {finding.rule for finding in homeward.audit(sound_plan(*actions), chart).blocking("fail")}
    return bool(rules & {"dose-as-ordered", "text-matches-fields", "medicine-decided-twice"})


@pytest.mark.parametrize(
    ("drug", "words", "expected"),
    [
        ("Humalog", BY_MEAL, False),
        ("Humalog", "4 units in the morning, 6 units at noon, and 10 units with supper", False),
        ("Humalog", "10 units before breakfast, 6 units before lunch and 4 units before dinner", True),
        ("Humalog", "4 units before breakfast and 6 units before lunch", True),
        ("warfarin", BY_DAY, False),
        ("warfarin", "2.5 mg every day, except 5 mg on Mondays, Wednesdays and Fridays", False),
        ("warfarin", "2.5 mg on Monday, Wednesday and Friday and 5 mg on the other days", True),
        ("warfarin", "5 mg once a day", True),
    ],
)
def test_one_action_may_give_them_all(drug, words, expected):
    for dosages in ORDERS[drug]:
        for typed in ({}, {"dose": words}):
            assert is_faulted(drug, dosages, action(drug, words, **typed)) == expected, (dosages, typed)


@pytest.mark.parametrize(("units", "expected"), [((4, 6, 10), False), ((10, 6, 4), True)])
def test_each_action_must_have_the_dose_of_its_meal(units, expected):
    actions = [
        action("Humalog", f"{n} units before {meal}", dose=f"{n} units", frequency=f"before {meal}")
        for n, meal in zip(units, ("breakfast", "lunch", "dinner"), strict=True)
    ]
    assert is_faulted("Humalog", MEALS, *actions) == expected


def test_the_words_cannot_swap_the_typed_doses():
    swapped = "2.5 mg on Monday, Wednesday and Friday and 5 mg on the other days"
    assert is_faulted("warfarin", DAYS, action("warfarin", swapped, dose=BY_DAY))


def test_the_frequency_must_fit_the_doses():
    assert is_faulted("Humalog", MEALS, action("Humalog", BY_MEAL, dose=BY_MEAL, frequency="every 4 hours"))


def test_the_snapshot_keeps_each_meal():
    assert "6 units before lunch" in snapshot(prescription("Humalog", dosageInstruction=MEALS)).text
