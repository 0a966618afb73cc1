"""Addenda, reactions on the ward and grave words reach a person. The sentences are made up."""

import pytest

from tests.charts import SECOND_DAY, final_report, note, prescription
from tests.notes.test_plans import planned

AFTER_THE_SUMMARY, THIRD_DAY = "2025-03-25T11:00:00-05:00", "2025-03-23T09:00:00-05:00"
SUMMARY = note("She did well.")
FIRST_READ = "Mild colitis. No perforation."


def questions(*resources):
    return [each.message for each in planned(*resources)[1].blocking("fail", "unknown")]


def scan(text, issued=AFTER_THE_SUMMARY, name="CT abdomen", **fields):
    return final_report(name, text, issued=issued, **fields)


@pytest.mark.parametrize(
    "report",
    [
        scan(f"{FIRST_READ}\nAddendum 3/25 10:40: The left ovary is twisted on its pedicle."),
        scan(f"{FIRST_READ} On over-read the left ovary is twisted.", THIRD_DAY),
        scan(f"ADDENDUM: I agree, but the left ovary is twisted.\nORIGINAL REPORT:\n{FIRST_READ}"),
        scan(f"{FIRST_READ} Addendum: Discussed with Dr. Example that the left ovary is twisted."),
        scan(f"Preliminary read, no discrepancy. {FIRST_READ}\nADDENDUM: The left ovary is twisted."),
        scan(f"{FIRST_READ}\nADDENDUM: No abscess, the left ovary is twisted."),
        scan(f"{FIRST_READ} On over-read the left ovary is twisted, discussed with: the resident."),
        scan("The left ovary is twisted.", status="corrected"),
        note("The left ovary is twisted.", "Radiology addendum", date=AFTER_THE_SUMMARY),
        note("Signing off.\nAddendum: the left ovary is twisted.", "Consult", date=AFTER_THE_SUMMARY),
    ],
)
def test_an_addendum_is_a_question_though_its_words_are_on_no_list(report):
    (question,) = questions(SUMMARY, report)
    assert "ovary is twisted" in question and "colitis" not in question


@pytest.mark.parametrize(
    "added",
    [
        "I have reviewed the images and agree with the resident.",
        "These findings were discussed with Dr. Example at 10:15. Electronically signed by A. Reader.",
        "Issued to correct a typographical error. The impression is unchanged.",
        "No hydronephrosis.",
    ],
)
def test_an_addendum_with_nothing_new_is_no_question(added):
    assert questions(SUMMARY, scan(f"{FIRST_READ}\nADDENDUM: {added}", status="amended")) == []


def test_an_addendum_that_takes_a_finding_back_is_a_question():
    (question,) = questions(SUMMARY, scan(f"{FIRST_READ}\nADDENDUM: There is no colitis."))
    assert "no colitis" in question


def test_only_a_note_written_after_the_addendum_can_take_it_up():
    text = f"{FIRST_READ}\nAddendum: There is a sliding hiatal hernia."
    summary = note("The scan also showed a hiatal hernia.")
    assert questions(summary, scan(text, THIRD_DAY)) == []
    assert len(questions(summary, scan(text))) == 1


@pytest.mark.parametrize("summary", ["The scan showed no ovarian torsion.", "She had an ovarian cyst."])
def test_a_note_that_denies_it_or_shares_one_word_has_not_taken_it_up(summary):
    (question,) = questions(note(summary), scan(f"{FIRST_READ}\nADDENDUM: Left ovarian torsion.", THIRD_DAY))
    assert "torsion" in question


@pytest.mark.parametrize(
    "text",
    ["Leg length discrepancy of 1 cm. Mild wear.", "Stains will be reported in an addendum. Benign mucosa."],
)
def test_the_word_alone_opens_no_addendum(text):
    assert questions(SUMMARY, scan(text)) == []


def test_each_amended_report_is_one_question_even_if_its_finding_is_a_known_one():
    chest = scan("Clear lungs. Addendum: Saddle embolus.", name="CT chest", id="chest")
    belly = scan(f"{FIRST_READ} Addendum: The ovary is twisted.", id="belly")
    asked = questions(SUMMARY, chest, belly)
    assert sorted(("embolus" in each, "ovary" in each) for each in asked) == [(False, True), (True, False)]


CEFADROXIL = prescription("Cefadroxil", "500 mg by mouth twice a day for 5 days")


@pytest.mark.parametrize(
    "words",
    [
        "Broke out in welts soon after the first dose of amoxicillin.",
        "Ampicillin was hung at 0210. By 0220 she was flushed and stridulous. Fluids run. Anaphylaxis.",
        "Started amoxicillin last night. This morning she is covered in hives.",
        "Anaphylaxis at noon. The culprit is thought to be ampicillin.",
        "Her tongue swelled during the Unasyn infusion, and she got epinephrine.",
    ],
)
def test_a_reaction_on_the_ward_is_asked_about_with_the_related_drug_that_goes_home(words):
    asked = questions(CEFADROXIL, note(words, "Progress note", date=SECOND_DAY), SUMMARY)
    assert any("allergy record lacks this, and the plan gives cefadroxil" in each for each in asked)


@pytest.mark.parametrize(
    "words",
    [
        "No hives or wheeze after the first dose of amoxicillin.",
        "Ampicillin was hung at 0210. Watch for hives or lip swelling.",
        "Hives from a wasp sting settled after cetirizine.",
        "Amoxicillin given and tolerated. Hives as a child.",
        "Ampicillin given. PMH: hereditary angioedema.",
        "Ampicillin infusing. Her son has hives.",
    ],
)
def test_a_drug_that_is_only_named_near_a_reaction_is_not_blamed(words):
    stay = planned(note(words, "Progress note", date=SECOND_DAY))[2]
    assert [each for each in stay.from_notes if each.kind == "allergy"] == []


@pytest.mark.parametrize(
    "words",
    [
        "She says she has nothing left to live for",
        "He plans to get his brother's rifle and end it",
        "He talks of hanging himself in the barn",
        "She has been stockpiling her sleeping pills",
    ],
)
def test_a_risk_of_suicide_is_named_without_the_word(words):
    (question,) = questions(note(f"{words}.", "Chaplain note"))
    assert question.startswith("Risk of suicide") and words in question


@pytest.mark.parametrize(
    "words", ["He denies any wish to kill himself.", "His niece will take the rifle out of the house."]
)
def test_its_near_misses_raise_nothing(words):
    assert questions(note(words, "Social work note")) == []


def test_a_late_note_is_quoted_from_its_gravest_sentence():
    chatter = "The van was delayed by roadworks on the bridge, as it was on the last two occasions. "
    more = "The forms have not been signed by the daughter, who is expected at some time this evening. "
    text = f"{chatter}{more}Left a message for the resident. He keeps a handgun under the pillow."
    (question,) = questions(SUMMARY, note(text, "Social work note", date=AFTER_THE_SUMMARY))
    assert "handgun" in question


def test_a_late_note_that_compares_with_before_is_a_question():
    text = "She never felt the bedpan. Two of us stood her up, and she was steady yesterday."
    (question,) = questions(SUMMARY, note(text, "Nurse note", date=AFTER_THE_SUMMARY))
    assert "steady yesterday" in question
