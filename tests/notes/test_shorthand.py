"""Forms, letters and shorthand. Every sentence here was written for these tests."""

import pytest

from tests.notes.test_statements import found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Allergies ........ latex (welts) / codeine (vomiting / itch) / tape",
            {("allergy", "latex"), ("allergy", "codeine"), ("allergy", "tape")},
        ),
        ("| Allergies | Bactrim |", {("allergy", "bactrim")}),
        ("ALLERGIES: latex morphine", {("allergy", "latex"), ("allergy", "morphine")}),
        ("Which medicines do I stop?\nNaproxen.\n\nWhat comes next?\nNothing.", {("stop", "naproxen")}),
        ("Keflex gave you hives.", {("allergy", "keflex")}),
        ("DISCHARGE MEDICATIONS:\nAuvi-Q 0.3 mg as needed for anaphylaxis", {("medicine", "auvi-q")}),
        ("The aldolase has not resulted.", {("pending", "")}),
        ("We are sending him home on Norvasc 5 at breakfast.", {("medicine", "norvasc")}),
        ("- rosuva 10, ASA 325", {("medicine", "rosuva"), ("medicine", "asa")}),
        ("He no longer needs evening glipizide.", {("stop", "glipizide")}),
        ("We would be grateful if you could check his FBC in a fortnight.", {("test", "blood tests")}),
        ("INR every Thursday.", {("test", "blood tests")}),
        (
            "[x] CBC in 5 days\n[ ] Dialysis\n[x] Walker",
            {("test", "blood tests"), ("service", "a walking aid")},
        ),
        ("For the parents\n- No smoking near the baby", {("instruction", "smoking")}),
    ],
)
def test_it_is_read(text, expected):
    assert found(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Digoxin 0.9, vancomycin 14, tacrolimus 7.",
        "Her old meds included Zocor 40.",
        "A decision by the family is awaited.",
        "ASA 3 for anesthesia.",
        "| Allergies | Reaction | Date |",
        "Allergies - none known",
        "[x] Echo in 2 weeks scheduled",
        "The prior authorization is still awaited.",
    ],
)
def test_its_near_miss_is_not(text):
    assert found(text) == set()
