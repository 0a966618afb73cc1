"""What a chart shows of a plan, and what the Observer makes of it."""

import pytest

from homeward.chart.chart import Chart
from homeward.chart.stay import StayChart
from homeward.follow_through.observer import Facts, observe
from homeward.follow_through.sightings import sight
from homeward.follow_through.timing import Deadlines
from tests.charts import DEFAULT, appointment, bundle, encounter, patient, pending_report, result, visit
from tests.follow_through.stays import on_day, signed
from tests.follow_through.test_steps import CULTURE, INR
from tests.plans import VISIT

PENDING = pending_report("Blood culture", id="culture")


def day(number):
    return on_day(number).isoformat()


def inr(value, number=2, **fields):
    return result("6301-6", value, "INR", day(number), **fields)


def observed(following, *since, on=5, raised=(), asked=None):
    now, chart = on_day(on), Chart("patient", bundle(encounter(), *since)["entry"], live=True)
    seen = sight(StayChart(chart, chart.get("Encounter/stay"), DEFAULT.source, now), following, now)
    following = following.model_copy(update={"looked_at": now})
    return observe(Facts(following, seen, [], raised, None, asked), Deadlines(), now)


def states(observation):
    return [item.state for item in observation.following.items]


def notices(observation):
    return [kind for kind, _ in observation.notices]


@pytest.mark.parametrize(
    ("owner", "record", "state"),
    [
        ("primary care", visit(day(3)), "done"),
        ("primary care", visit(day(3), "Family Medicine office visit"), "done"),
        ("primary care", appointment(day(3), "Primary care", "fulfilled"), "done"),
        ("cardiology", visit(day(3), "Heart failure clinic"), "done"),
        ("sleep clinic", visit(day(3), "Sleep medicine"), "done"),
        ("cardiology", visit(day(3)), "open"),
        ("cardiology", visit(day(3), "Cardiac rehab"), "open"),
        ("primary care", visit(day(3), "Dermatology"), "open"),
        ("primary care", visit(day(3), "Podiatry office visit"), "open"),
        ("primary care", visit(day(3), "Lab"), "open"),
        ("primary care", visit(day(3), "Telephone"), "open"),
        ("primary care", visit(day(-9)), "open"),
        ("primary care", visit(day(3), status="cancelled"), "open"),
        ("primary care", visit(day(3), **{"class": {"code": "EMER"}}), "open"),
        ("primary care", visit("soon"), "open"),
        ("primary care", appointment(day(3), "Primary care", "noshow"), "open"),
    ],
)
def test_which_visit_counts(owner, record, state):
    assert states(observed(signed(VISIT | {"owner": owner}), record)) == [state]


def test_a_call_is_no_visit_and_one_visit_is_not_two():
    plan = signed(VISIT | {"details": "A nurse will phone you."}, VISIT, VISIT | {"deadline_hours": 600})
    twice = visit(day(3)), appointment(day(3), "Primary care", "fulfilled")
    assert states(observed(plan, *twice)) == ["open", "done", "open"]
    assert states(observed(plan, visit(day(1), "Telephone encounter"))) == ["done", "open", "open"]
    assert states(observed(signed(VISIT | {"deadline_hours": 2_160}), visit(day(3)))) == ["open"]


@pytest.mark.parametrize(
    ("booked_for", "on", "told"),
    [
        (None, 5.9, []),
        (None, 6, ["item.due"]),
        (None, 7, ["item.escalated", "plan.behind"]),
        (6.5, 7.2, []),
        (6.5, 7.5, ["item.escalated", "plan.behind"]),
        (20, 6, ["item.due"]),
    ],
)
def test_a_visit_is_reminded_of_and_escalated_once_unless_it_is_booked_in_time(booked_for, on, told):
    booking = [appointment(day(booked_for), "Primary care")] if booked_for else []
    first = observed(signed(VISIT), *booking, on=on)
    assert notices(first) == told
    assert notices(observed(first.following, *booking, on=on)) == []


def test_half_overdue_is_not_behind():
    assert notices(observed(signed(VISIT, INR), visit(day(3)), on=8)) == ["item.escalated"]


@pytest.mark.parametrize(
    ("drawn", "state", "answer", "to_review"),
    [
        (inr(2.5, interpretation=[{"coding": [{"code": "N"}]}]), "done", "loop", 0),
        (inr(2.5, referenceRange=[{"high": {"value": 1.2}}]), "done", "loop", 1),
        (inr(2.5), "done", "loop", 1),
        (inr(5.1), "done", "replan", 1),
        (inr(2.5, status="preliminary"), "open", "loop", 0),
        (inr(5.1, status="entered-in-error"), "open", "loop", 0),
        (inr(5.1, -1), "open", "loop", 0),
        (result("2823-3", 4, "mmol/L", day(2)), "open", "loop", 0),
    ],
)
def test_what_a_drawn_test_leads_to(drawn, state, answer, to_review):
    seen = observed(signed(INR), drawn)
    assert (states(seen), seen.answer, len(seen.new_items)) == ([state], answer, to_review)
    assert seen.following.items[0].repeat == (answer == "replan")


@pytest.mark.parametrize(
    ("conclusion", "answer"),
    [
        ("No growth at 5 days.", "respond"),
        ("FINAL: NO GROWTH", "respond"),
        ("Negative for malignancy", "respond"),
        ("Escherichia coli", "replan"),
        ("Gram-negative rods in 2 of 2 bottles", "replan"),
        ("Coagulase negative staphylococci", "replan"),
        ("Aerobic bottle: no growth. Anaerobic bottle: positive.", "replan"),
        ("Invasive adenocarcinoma, margins negative", "replan"),
        ("Normal flora with heavy growth of MRSA", "replan"),
        ("No growth in aerobic bottle and Staphylococcus aureus in anaerobic bottle", "replan"),
        ("No growth.\n- Anaerobic bottle: MRSA", "replan"),
        ("Benign mucosa with high-grade dysplasia", "loop"),
        ("Negative for flu but RSV detected", "loop"),
        ("No MRSA isolated", "loop"),
        ("See the attached report", "loop"),
        (None, "loop"),
    ],
)
def test_a_final_result_closes_quietly_only_if_it_is_plainly_normal(conclusion, answer):
    final = PENDING | {"status": "final", "conclusion": conclusion}
    seen = observed(signed(CULTURE, chart=[PENDING]), final, on=30)
    assert (states(seen), seen.answer, bool(seen.new_items)) == (["done"], answer, answer != "respond")


def test_a_pending_result_is_read_in_its_parts_its_twin_and_before_it_is_final():
    following, grown = signed(CULTURE, chart=[PENDING]), {"conclusion": "Yeast", "issued": day(1)}
    part = result("600-7", None, "", id="part", valueCodeableConcept={"text": "Staphylococcus aureus"})
    in_parts = PENDING | {"status": "final", "result": [{"reference": "Observation/part"}]}
    assert observed(following, in_parts, part).answer == "replan"
    assert observed(following, PENDING | grown).answer == "replan"
    assert (
        observed(following, PENDING, PENDING | grown | {"id": "twin", "status": "final"}).answer == "replan"
    )
    known_before = PENDING | grown | {"id": "old", "status": "final", "issued": day(-2)}
    assert observed(following, PENDING, known_before).answer == "loop"
    assert states(observed(following, PENDING | {"status": "final"}, PENDING | {"id": "twin"})) == ["open"]
    cancelled = observed(following, PENDING | {"status": "cancelled"})
    assert (states(cancelled), len(cancelled.new_items)) == (["not_done"], 1)


def test_a_second_culture_that_turned_before_the_signature_and_an_amended_report_are_news():
    twin, final = PENDING | {"id": "twin"}, {"status": "final", "issued": day(-0.1)}
    following = signed(CULTURE, chart=[PENDING, twin])
    assert observed(following, PENDING, twin | final | {"conclusion": "S. aureus"}).answer == "replan"
    read = observed(following, PENDING | final | {"conclusion": "See attached"}).new_items
    assert read
    assert observed(following, PENDING | final | {"conclusion": "MRSA"}, raised=read).answer == "replan"


def test_an_abnormal_result_that_is_corrected_to_another_is_news_once():
    final = observed(signed(CULTURE, chart=[PENDING]), PENDING | {"status": "final", "conclusion": "E. coli"})
    following, first = final.following, final.new_items
    corrected = PENDING | {"status": "corrected", "conclusion": "MRSA"}
    again = observed(following, corrected, raised=first)
    (to_read,) = again.new_items.values()
    assert to_read.urgency == "urgent"
    assert "was corrected" in to_read.what
    assert "MRSA" in to_read.what
    assert observed(following, corrected, raised=first | again.new_items).new_items == {}


def test_a_test_that_was_normal_and_then_critical_must_be_repeated():
    assert observed(signed(INR), inr(2.5, 1), inr(6, 4)).following.items[0].repeat


def test_a_readmission_before_a_later_signature_ends_it():
    later = signed(VISIT).model_copy(update={"counts_from": on_day(4.5), "replans": 1})
    assert observed(later, encounter(id="again", period={"start": day(4)})).following.ending == "readmitted"


def test_after_a_readmission_a_pending_result_is_still_watched_and_nothing_else_is():
    again = encounter(id="again", period={"start": day(4)})
    back = observed(signed(CULTURE, INR, VISIT, chart=[PENDING]), PENDING, again, inr(2.5))
    assert (back.answer, back.following.ending) == ("loop", "readmitted")
    assert states(back) == ["open", "done", "dropped"]
    on_the_ward = observed(back.following, PENDING, again, inr(2.5), inr(6, 6), on=7)
    assert (on_the_ward.answer, on_the_ward.new_items) == ("loop", {})

    grown = observed(back.following, PENDING | {"status": "final", "conclusion": "MRSA"}, again, on=7)
    (to_read,) = grown.new_items.values()
    assert (to_read.topic, to_read.urgency) == ("abnormal_result", "urgent")
    assert (grown.answer, grown.following.ending) == ("respond", "readmitted")


def test_a_result_reopens_a_plan_once_and_never_past_the_limits():
    following, high = signed(INR, VISIT), inr(5.1, id="high")
    assert observed(following, high, raised=observed(following, high).new_items).answer == "loop"
    for limited in (
        observed(following.model_copy(update={"replans": 2}), high),
        observed(following.model_copy(update={"counts_from": on_day(20)}), high, on=36),
    ):
        assert (limited.answer, limited.following.state) == ("loop", "handed_over")
        assert any("must take over" in duty.what for duty in limited.new_items.values())


@pytest.mark.parametrize(
    ("record", "ending", "left"),
    [
        (encounter(id="again", period={"start": day(4)}), "readmitted", ["open", "dropped"]),
        (patient(deceasedDateTime=day(4)), "died", ["dropped", "dropped"]),
        (patient(), "time_up", ["open", "open"]),
    ],
)
def test_how_it_ends_and_what_stays_on_the_worklist(record, ending, left):
    seen = observed(signed(CULTURE, VISIT, chart=[PENDING]), PENDING, record, on=30)
    assert (seen.answer, seen.following.ending, states(seen)) == ("respond", ending, left)
    assert "Done: 0 of 2.\nNot done: Review" in seen.following.summary


def test_nothing_is_due_before_the_patient_leaves():
    waiting = signed(INR).model_copy(update={"left_at": None})
    now, chart = on_day(9), Chart("patient", bundle(encounter(status="in-progress"))["entry"], live=True)
    seen = sight(StayChart(chart, chart.get("Encounter/stay"), DEFAULT.source, now), waiting, now)
    now_seen = observe(
        Facts(waiting.model_copy(update={"looked_at": now}), seen, [], (), None, None), Deadlines(), now
    )
    assert (now_seen.answer, now_seen.notices, now_seen.following.items[0].due_at) == ("loop", [], None)
