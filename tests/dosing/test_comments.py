"""A sentence after the dosing raises a question only if it could change the dose."""

import pytest

import homeward
from homeward.dosing.parser import parse
from homeward.dosing.writer import english
from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from tests.charts import DEFAULT, prescription, snapshot

STANDING = "20 mg by mouth twice daily"
IN_NEED = "1 spray as needed"


@pytest.mark.parametrize(
    ("dosing", "sentence"),
    [
        (IN_NEED, "Repeat after 3 minutes in the other nostril if there is no response"),
        (IN_NEED, "Repeat every 5 minutes, up to 3 doses"),
        (IN_NEED, "Give a second dose in 5 to 15 minutes if symptoms go on"),
        (f"{IN_NEED}. No more than 2 doses a day", "Repeat once in 2 hours if needed"),
        (f"{STANDING} for 5 days", "No taper is needed"),
        (f"{STANDING} for 5 days", "You do not need to taper"),
        (STANDING, "Remain at this dose for 4 weeks"),
        (STANDING, "You had the first 2 doses in the hospital"),
        (STANDING, "We gave you 40 mg for 3 days on the ward"),
        (STANDING, "Last dose was given today at 8 am"),
        (STANDING, "Next dose is due tonight at 9 pm"),
        (STANDING, "Next dose tomorrow morning"),
        (STANDING, "Take it 2 hours apart from other medicines"),
        (STANDING, "Use no other cream on that spot"),
        (STANDING, "Use a spacer each time"),
        (STANDING, "Drink extra fluids"),
        (STANDING, "Cardiology will titrate it"),
        (STANDING, "Our heart clinic may increase it at your next visit"),
        (STANDING, "No driving for 2 weeks"),
        (STANDING, "Rheumatology picks when to stop"),
    ],
)
def test_a_comment_reaches_the_patient_whole_and_changes_nothing(dosing, sentence):
    parsed = parse(f"{dosing}. {sentence}.")
    assert (parsed.dosing, parsed.notes, parsed.unread) == (parse(dosing).dosing, (sentence,), ())


@pytest.mark.parametrize(
    ("dosing", "sentence"),
    [
        (STANDING, "Repeat in 10 minutes if needed"),
        ("5 mg every 6 hours as needed", "Repeat in 10 minutes if needed"),
        ("150 mg once", "Repeat in 3 days"),
        (IN_NEED, "Repeat in 2 hours"),
        (IN_NEED, "Repeat with 2 sprays in 3 minutes"),
        (STANDING, "Remain on this dose for 3 weeks, then double it"),
        (STANDING, "Remain on this dose for 3 weeks. Then take 40 mg twice daily"),
        (STANDING, "Stay on 40 mg"),
        (STANDING, "Stay on this dose for 3 days"),
        (STANDING, "Stay on this dose for 4 weeks only"),
        (STANDING, "Stay on this dose until March 28"),
        ("15 mg once a week", "Next dose tomorrow morning"),
        ("20 mg daily", "Take twice daily"),
        (STANDING, "You had 40 mg here, now 10 mg"),
        (STANDING, "You finished the load so take 10 mg"),
        (STANDING, "Next dose in 5 days"),
        (STANDING, "Next dose tonight is 40 mg"),
        (STANDING, "That is 40 mg"),
        (STANDING, "That is 4 tablets a day"),
        (STANDING, "No taper until Monday, then halve it"),
        (STANDING, "Cardiology will increase it to 40 mg"),
        (STANDING, "Our clinic will call, and you should double it"),
        (STANDING, "Patient may titrate"),
        (STANDING, "No driving until you halve it"),
        ("70 mg once a week for 28 days", "28 doses in all"),
        ("2 tablets daily for 2 days, then 1 tablet daily", "6 doses in all"),
    ],
)
def test_words_that_could_change_the_dose_go_to_a_person(dosing, sentence):
    assert parse(f"{dosing}. {sentence}.").unread


@pytest.mark.parametrize("most", ["3 doses", "3 tablets", "1.2 mg"])
def test_a_limit_on_doses_is_not_worded_as_one_large_dose(most):
    dosing = parse(f"0.4 mg every 5 minutes as needed, up to {most}").dosing
    assert list(english().cautions(dosing)) == [f"Take no more than {most} in a row."]


@pytest.mark.parametrize(
    ("product", "directions", "is_asked"),
    [
        ("morphine", "15 mg by mouth as needed for 3 days. Repeat every 10 minutes.", True),
        ("zolpidem", "5 mg by mouth as needed. Repeat every 15 minutes, up to 3 doses.", True),
        ("clonidine", "0.1 mg as needed. Repeat every 15 minutes. Max 0.6 mg per day.", True),
        ("sumatriptan", "50 mg as needed. Repeat in 2 hours. Max 200 mg per day.", False),
        ("nitroglycerin", "0.4 mg under the tongue as needed. Repeat every 5 minutes, up to 3 doses.", False),
    ],
)
def test_only_a_rescue_drug_is_repeated_within_minutes(product, directions, is_asked):
    stay = snapshot(prescription(product, directions))
    asked = homeward.audit(protocol_plan(Brief(stay, DEFAULT)), stay).blocking("fail", "unknown")
    assert any("repeated within minutes" in each.message for each in asked) is is_asked


@pytest.mark.parametrize("more", [", every day", ". Take it every day", ". Approved through 12/31/2025"])
def test_words_that_agree_with_the_rate_raise_nothing(more):
    assert parse(f"{STANDING}{more}.").unread == ()


def test_a_liquids_strength_is_no_step_of_its_own():
    (step,) = parse("Give propranolol 4 mg/mL liquid 8 mg twice a day").dosing.steps
    assert (step.dose.amount.values, step.dose.strength.per) == ((8,), "mL")


def test_a_count_of_doses_that_fits_the_course_is_read():
    parsed = parse("70 mg once a week for 28 days. Mondays only, 4 doses in total.")
    (step,) = parsed.dosing.steps
    assert (step.weekdays, step.days, step.doses, parsed.unread) == ((0,), 28, 4, ())


@pytest.mark.parametrize(
    ("product", "directions", "doubt"),
    [
        ("famotidine 40 mg/5 mL suspension", "20 mg twice daily. This is 2.5 mL in the syringe.", None),
        ("famotidine 40 mg/5 mL suspension", "15 mg twice daily. This is 2 mL.", None),
        ("famotidine 40 mg/5 mL suspension", "20 mg twice daily. This is 25 mL.", "give a volume"),
        ("famotidine 40 mg/5 mL suspension", "20 mg twice daily. That is 1 teaspoon.", "give a volume"),
        ("famotidine 40 mg/5 mL suspension", "Take 5 mL (20 mg) twice daily.", "give a volume"),
        ("Bactrim 200-40 mg/5 mL suspension", "160 mg twice daily for 3 days. That is 20 mL.", None),
        ("Bactrim 200-40 mg/5 mL suspension", "160 mg twice daily for 3 days. That is 4 mL.", "a volume"),
        ("famotidine 40 mg tablet", "20 mg twice daily. That is half a tablet.", None),
        ("famotidine 40 mg tablet", "20 mg twice daily. That is 2 tablets.", "count tablets"),
    ],
)
def test_a_dose_said_again_is_checked_against_the_strength(product, directions, doubt):
    chart = snapshot(prescription(product, directions))
    plan = protocol_plan(Brief(chart, DEFAULT))
    asked = [each.message for each in homeward.audit(plan, chart).blocking("fail", "unknown")]
    if doubt:
        assert any(doubt in each for each in asked)
    else:
        assert asked == []
        assert any(directions.split(". ")[1] in action.details for action in plan.actions)


@pytest.mark.parametrize(("volume", "is_asked"), [("2.5 mL", False), ("25 mL", True)])
def test_a_plans_own_volume_is_checked_against_the_strength(volume, is_asked):
    chart = snapshot(prescription("famotidine 40 mg/5 mL suspension", "20 mg twice daily"))
    action = {
        "type": "medication",
        "details": f"Take famotidine 20 mg twice daily. That is {volume}.",
        "medication": {
            "name": "famotidine",
            "decision": "start",
            "dose": "20 mg",
            "frequency": "twice daily",
        },
    }
    failed = homeward.audit({"actions": [action], "confidence": 0.9}, chart).blocking("fail")
    assert any("that volume holds another dose" in each.message for each in failed) is is_asked


@pytest.mark.parametrize(
    ("dosing", "sentence", "asks"),
    [
        ("2 mg every 2 hours as needed", "Use no more than 10 a day", False),
        ("5 mg every 4 hours as needed", "Take no more than 30 a day", True),
        ("0.3 mg every 5 minutes as needed", "Use no more than 3", False),
        ("5 mg every 4 hours as needed", "Take no more than 20", True),
        ("10 mg daily as needed", "Take it no more than 8 days per month", False),
        ("10 mg daily as needed", "Limit to 2 days a week", False),
        (STANDING, "Take it no more than 8 days per month", True),
        (STANDING, "Stop it and call us if you get a rash", False),
        (STANDING, "Stop and call for yellow eyes", False),
        (STANDING, "Stop and call us in 5 days", True),
    ],
)
def test_a_cap_or_a_warning_reaches_the_patient_unless_it_could_mislead(dosing, sentence, asks):
    parsed = parse(f"{dosing}. {sentence}.")
    assert bool(parsed.unread) == asks
    assert asks or (parsed.dosing, parsed.notes) == (parse(dosing).dosing, (sentence,))


@pytest.mark.parametrize(
    ("product", "said"),
    [
        ("oxycodone solution 20 mg/mL", "600 morphine milligram"),
        ("oxycodone solution", "the dose is a volume"),
    ],
)
def test_a_volume_is_weighed_or_asked_about(product, said):
    stay = snapshot(prescription(product, "5 mL by mouth every 6 hours as needed for 3 days"))
    audit = homeward.audit(protocol_plan(Brief(stay, DEFAULT)), stay)
    assert any(said in each.message for each in audit.blocking("fail", "unknown"))
