"""What code finds in a note. Every sentence here was written for these tests."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from homeward.chart.notes.deadlines import times_in
from homeward.chart.notes.gathering import MOST_OF_A_KIND
from homeward.chart.notes.lexicon import table
from tests.charts import ADMITTED, SECOND_DAY, note, snapshot

YESTERDAY = "2025-03-24T12:00:00-05:00"


def found(*notes):
    resources = [note(each) if isinstance(each, str) else each for each in notes]
    return {(said.kind, said.subject.lower()) for said in snapshot(*resources).from_notes}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "She will see cardiology in 2 weeks and her family doctor in 5 days.",
            {("visit", "cardiology"), ("visit", "primary-care")},
        ),
        ("He could not lie still for the MRI, so this will be done as an outpatient.", {("test", "mri")}),
        ("The staples are to come out in 10 days.", {("test", "staples")}),
        (
            "The wound culture and the biopsy are not back.",
            {("pending", "wound culture"), ("pending", "biopsy")},
        ),
        (
            "DISCHARGE MEDICATIONS:,1. Aspirin 81 mg p.o. daily.,2. Zorbex 20 mg b.i.d.,DIET: , Low salt.",
            {("medicine", "aspirin"), ("medicine", "zorbex"), ("instruction", "diet")},
        ),
        (
            "He was told to continue his medicines, which include Lasix, potassium and digoxin.",
            {("medicine", "lasix"), ("medicine", "potassium"), ("medicine", "digoxin")},
        ),
        ("Lisinopril and metformin have been stopped.", {("stop", "lisinopril"), ("stop", "metformin")}),
        ("Effexor seemed to be the cause, and it was tapered off.", {("stop", "effexor")}),
        ("Metformin is to be held for 2 days and then resumed.", {("stop", "metformin")}),
        ("ALLERGIES: CODEINE, AND LATEX.", {("allergy", "codeine"), ("allergy", "latex")}),
        ("Keflex gave him hives.", {("allergy", "keflex")}),
        ("A visiting nurse has been arranged.", {("service", "home health care")}),
        ("She knows to call for fever, chills or vomiting.", {("instruction", "warning signs")}),
        ("The scan also showed an incidental 8 mm nodule.", {("finding", "nodule")}),
        ("If the EF is still low, repeat the echo in 3 months.", {("conditional", "echocardiogram")}),
        (
            "STOP taking these medications\n  naproxen 500 mg\n"
            "START taking these medications\n  famotidine 20 mg",
            {("stop", "naproxen"), ("medicine", "famotidine")},
        ),
        (
            "MEDICATIONS: Atenolol.\n\nHOSPITAL COURSE: She did well.\n\nMEDICATIONS: Carvedilol.",
            {("medicine", "carvedilol")},
        ),
    ],
)
def test_a_statement_is_found_however_it_is_dictated(text, expected):
    assert found(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Cardiology was consulted and recommended an echocardiogram, which was normal.",
        "He was given Zosyn pending cultures, and it was stopped on day 3.",
        "She does not need a walker, home health or oxygen.",
        "If the pain recurs, she will need a CT.",
        "We may consider a colonoscopy.",
        "He was discharged 2 weeks ago on Levaquin 500 mg daily.",
        "FAMILY HISTORY: Her father is allergic to penicillin, and needs a colonoscopy in a year.",
        "He has no known drug allergies. No results are pending. There was no nodule.",
        "ADMISSION MEDICATIONS: Lasix 40 mg daily, warfarin 5 mg daily.",
        "TO DO:\n[x] Repeat CBC in 2 days",
    ],
)
def test_what_is_past_denied_supposed_or_for_the_ward_is_no_statement(text):
    assert found(text) == set()


@pytest.mark.parametrize(
    ("words", "due", "lasts"),
    [
        ("in 4 to 6 weeks", 42, None),
        ("within a couple of weeks", 14, None),
        ("in 48-72 hours", 3, None),
        ("Lipids 6 wks", 42, None),
        ("on Monday, April 7", 13, None),
        ("this Friday", 3, None),
        ("4/1/2025", 7, None),
        ("for five more days", None, 5),
        ("through 3/30", None, 5),
        ("three times a week", None, None),
        ("2 weeks ago", None, None),
        ("1/2 tablet of Sinemet 25/100", None, None),
        ("a 24-hour urine", None, None),
    ],
)
def test_a_deadline_is_the_end_of_its_range(words, due, lasts):
    times = times_in(words, date(2025, 3, 25))
    assert (times.due, times.lasts) == (due, lasts)


def test_a_date_counts_from_the_discharge_and_keeps_its_source():
    (said,) = snapshot(note("Urology clinic on 4/4.", "Consult note", id="n", date=SECOND_DAY)).from_notes
    assert (said.quote, said.within_days) == ("Urology clinic on 4/4", 10)
    assert (said.reference, said.origin) == ("DocumentReference/n", "Consult note, March 22 at 06:00")


def test_an_admissions_plan_is_not_for_home():
    admission = note(
        "Hold lisinopril. Blood cultures pending. CBC in AM.", "History and physical", date=ADMITTED
    )
    assert found(admission) == set()


def test_a_later_note_overrules_one_that_was_copied_forward():
    held = [note("Hold lisinopril.", "Progress note", date=when) for when in (SECOND_DAY, YESTERDAY)]
    assert found(*held) == {("stop", "lisinopril")}
    assert found(*held, note("Lisinopril was resumed today.", "Progress note")) == set()


def test_a_summarys_list_does_not_undo_a_consultants_stop_or_biopsy():
    consult = note("Stop ciprofloxacin. Margin pathology is pending.", "Consult note", date=YESTERDAY)
    summary = "DISCHARGE MEDICATIONS: Ciprofloxacin 500 mg BID.\n\nPENDING RESULTS: None."
    assert found(consult, summary) >= {("stop", "ciprofloxacin"), ("pending", "pathology")}


def test_a_barrier_is_over_when_a_later_note_says_so_of_the_same_thing():
    late = note("Oxygen not yet delivered.", "Case management note", date=YESTERDAY)
    assert found(late, note("Walker delivered.", "Nurse note")) == {("barrier", "no-equipment")}
    assert found(late, note("Oxygen delivered to the home.", "Nurse note")) == set()


def test_past_the_limit_a_person_is_told_that_statements_were_left_out():
    stay = snapshot(note("".join(f"See Dr. X in {days} days. " for days in range(1, 100))))
    assert len(stay.from_notes) == MOST_OF_A_KIND
    assert [gap.partial for gap in stay.gaps] == [True]


PHRASES = [phrase.strip() for listed in table("cues").values() for phrase in listed.split(",")]
PIECES = ["warfarin 5 mg", "Keflex", "CT", "oxygen", "Dr. X", "in 2 weeks", "3/30", "nodule", "diet", "PLAN:"]
MARKS = [",", ".", ";", ":", "(", ")", "\n", "\n\n", "and", "which", "1.", "|", "ALLERGIES:", "\u0130"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PHRASES) | st.sampled_from(PIECES) | st.sampled_from(MARKS), max_size=60))
def test_every_quotation_is_the_notes_own_words(pieces):
    text = " ".join(pieces) + " ."
    for said in snapshot(note(text)).from_notes:
        assert 0 < len(said.quote) <= 300
        assert said.quote in " ".join(text.split())


@pytest.mark.parametrize(
    ("kind", "text", "barrier"),
    [
        ("Nurse note", "Large BM, black and sticky.", "last-signs"),
        ("Nurse note", "Found sitting on the floor by the sink.", "new-trouble"),
        ("Nurse note", "New rash on both arms. Paged the intern, no call back.", "unanswered"),
        ("Nurse note", "He put his hands around her throat two weeks ago.", "danger-at-home"),
        ("Nurse note", "She could not draw up the insulin.", "cannot-manage"),
        ("Pharmacy note", "Rifaximin | $2,900 | not dispensed", "no-medicine"),
        ("Case management note", "The vendor kicked back the order for the wound VAC.", "no-equipment"),
        ("Social work note", "His dialysis chair has gone to another patient.", "not-accepted"),
        ("Social work note", "He has been sleeping in his car.", "no-home"),
        ("Consult note", "Do not discharge until the TEE is read.", "not-ready"),
    ],
)
def test_a_barrier_is_found_in_the_words_of_staff(kind, text, barrier):
    assert ("barrier", barrier) in found(note(text, kind))


@pytest.mark.parametrize(
    "text",
    [
        "Lives alone? | No\nUnable to afford medications: No",
        "Denies chest pain, black stools or falls. Nobody smokes at home.",
        "Unsteady yesterday, and may need SNF.",
        "Eliquis needs a PA. The PA was approved today.",
        "Seen by PA Example, labs pending. BP 182/95 on admission, now 128/76.",
        "Eliquis list price $560, copay $10 with the card. Lab called with a normal potassium.",
        "Told to call for new chest pain or black stools.",
    ],
)
def test_what_is_denied_supposed_or_settled_is_no_barrier(text):
    assert not snapshot(note(text, "Nurse note")).barriers


@pytest.mark.parametrize(
    ("text", "kind", "count"),
    [
        ("Repeat urine culture of 3/22: no growth at 2 days.", "test", 0),
        ("Repeat urine culture in 2 weeks to confirm no growth.", "test", 1),
        ("Your drug allergies\nCodeine - rash", "allergy", 1),
        ("Compazine made her jaw lock, and it was added to her allergies.", "allergy", 1),
        ("Do not take these anymore\nNaproxen 500 mg\nGlipizide 5 mg", "stop", 2),
        ("DC'd: glyburide, naproxen 500", "stop", 2),
        ("Your biopsy is not ready yet.", "pending", 1),
        ("He is not ready yet.", "pending", 0),
        ("MEDICATIONS (BY TUBE)\n1) DIGOXIN 0.125 MG DAILY     LAST GIVEN 0800", "medicine", 1),
        ("ANTIBIOTICS AT DISCHARGE      REASON\nCefdinir 300 mg twice daily    pneumonia", "medicine", 1),
    ],
)
def test_results_and_the_headings_of_lists(text, kind, count):
    assert sum(each == kind for each, _ in found(text)) == count
