"""What a person can do to an item, and which item a new version's duty is."""

from datetime import timedelta

import pytest

from homeward.errors import ConflictError, InputError
from homeward.follow_through.beginning import items_to_carry
from homeward.follow_through.item_actions import MOST_ENTRIES, after
from homeward.follow_through.observer import Facts, observe
from homeward.follow_through.timing import Deadlines
from schemas import item_actions as actions
from schemas.following import Sighting, Sightings
from tests.charts import observation, pending_report
from tests.follow_through.stays import on_day, signed
from tests.follow_through.test_observer import PENDING, observed
from tests.follow_through.test_steps import CULTURE, INR
from tests.plans import VISIT

NURSE = "Nurse A"


def visit():
    return signed(VISIT).items[0]


def with_all(following, action, on=1):
    items = [after(item, action, NURSE, on_day(on)) for item in following.items]
    return following.model_copy(update={"items": items})


def test_a_new_date_keeps_the_first_deadline_through_every_reading():
    moved = with_all(signed(VISIT), actions.Redate(due_at=on_day(12), note="The clinic is full."))
    (item,) = observed(moved, on=9).following.items
    assert (item.due_at, item.first_due_at, item.escalated_at) == (on_day(12), on_day(7), None)
    assert item.log[-1].words.endswith("The clinic is full.")


def test_deferring_leaves_the_deadline_and_taking_over_leaves_the_role():
    item = after(visit(), actions.Defer(until=on_day(9)), NURSE, on_day(1))
    item = after(item, actions.TakeOver(), "Nurse B", on_day(8))
    assert (item.is_overdue(on_day(8)), item.owner, item.assignee) == (True, "primary care", "Nurse B")
    assert [entry.by for entry in item.log] == [NURSE, "Nurse B"]


def test_an_undone_close_is_open_again_and_says_who_closed_it():
    closed = after(visit(), actions.Close(), NURSE, on_day(1))
    item = after(closed, actions.Reopen(), "Nurse B", on_day(2))
    assert (item.state, item.closed_at, item.closed_by) == ("open", None, None)
    assert [(entry.action, entry.by) for entry in item.log] == [("close", NURSE), ("reopen", "Nurse B")]


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (actions.Defer(until=on_day(0)), InputError, "still to come"),
        (actions.Redate(due_at=on_day(4_000), note="Later."), InputError, "within ten years"),
        (actions.Assign(), InputError, "Name a person"),
        (actions.Close(done=False, note=" "), InputError, "Say why"),
        (actions.Reopen(), ConflictError, "closed as done"),
    ],
)
def test_what_cannot_be_done_says_why(action, error, words):
    with pytest.raises(error, match=words):
        after(visit(), action, NURSE, on_day(1))


def test_a_repeat_is_known_after_another_persons_entry_and_another_action_is_no_repeat():
    tried = after(visit(), actions.LogAttempt(), NURSE, on_day(1), "key")
    noted = after(tried, actions.AddNote(note="Try her son."), "Nurse B", on_day(1))
    assert after(noted, actions.LogAttempt(), NURSE, on_day(1), "key") == noted
    assert after(tried, actions.Close(), NURSE, on_day(1), "key").state == "done"


def test_a_form_sent_twice_is_one_attempt():
    once = after(visit(), actions.LogAttempt(), NURSE, on_day(1), "form")
    assert after(once, actions.LogAttempt(), NURSE, on_day(1) + timedelta(seconds=1), "form") == once
    assert len(after(once, actions.LogAttempt(), NURSE, on_day(2), "another").attempts) == 2


def test_an_item_with_a_full_log_can_still_be_closed():
    noted = after(visit(), actions.AddNote(note="Rang."), NURSE, on_day(1))
    full = noted.model_copy(update={"log": noted.log * MOST_ENTRIES})
    with pytest.raises(ConflictError):
        after(full, actions.AddNote(note="Rang."), NURSE, on_day(1))
    assert after(full, actions.Close(), NURSE, on_day(1)).state == "done"


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        (VISIT, VISIT | {"details": "Go to your own doctor's office within a week."}, True),
        (VISIT, VISIT | {"owner": "PCP"}, True),
        (INR, INR | {"details": "Have your blood thinner level measured.", "tests": ["PT/INR"]}, True),
        (INR, INR | {"deadline_hours": 240}, False),
        (INR, INR | {"tests": ["potassium"]}, False),
        (VISIT, VISIT | {"details": "See the heart doctor.", "owner": "cardiology"}, False),
    ],
)
def test_a_finished_item_stays_finished_if_the_need_is_the_same(first, second, is_same):
    finished = with_all(signed(first), actions.Close())
    again = signed(second, earlier=[finished], number=2)
    assert (again.items[0].key == finished.items[0].key) == is_same
    assert bool(items_to_carry([finished], again.plan, on_day(2))) == is_same


@pytest.mark.parametrize(("on", "carried"), [(3, 0), (8, 1)])
def test_a_new_version_is_no_way_to_be_rid_of_an_overdue_item(on, carried):
    first = signed(VISIT)
    assert len(items_to_carry([first], signed(INR, earlier=[first]).plan, on_day(on))) == carried


@pytest.mark.parametrize(
    ("name", "links"),
    [("Bacteria identified in Blood", [{"reference": "Observation/part"}]), ("BLOOD CULTURE", [])],
)
def test_a_report_and_its_observation_are_one_item(name, links):
    part = observation("600-7", id="part", name=name, status="preliminary")
    report = pending_report("Blood culture", result=links)
    assert [item.kind for item in signed(CULTURE, chart=[report, part]).items] == ["result"]


def test_a_ticked_result_is_watched_past_the_thirty_days_and_returns_if_it_never_comes():
    ticked = with_all(signed(CULTURE, chart=[PENDING]), actions.Close())
    assert observed(ticked, PENDING, on=29).answer == "loop"

    late = observed(ticked, PENDING | {"status": "final", "conclusion": "MRSA"}, on=20)
    assert (late.answer, [duty.topic for duty in late.new_items.values()]) == ("replan", ["abnormal_result"])

    ended = observed(ticked, PENDING, on=31).following
    assert (ended.ending, ended.items[0].state) == ("time_up", "open")


def test_a_result_whose_task_was_completed_at_the_hospital_is_still_awaited():
    following = signed(CULTURE, chart=[PENDING])
    ticked = Sighting(state="done", at=on_day(1), note="", evidence=["Task/1"], ticked_by="staff")
    facts = Facts(following, Sightings(items={following.items[0].key: ticked}), [], (), None, None)
    assert observe(facts, Deadlines(), on_day(1)).following.items[0].is_still_awaited
