"""What reaches the hospital's record, and when."""

import asyncio
import threading
from datetime import timedelta

import pytest

from homeward.services.follow_through import ask_to_replan
from homeward.store import followings
from tests.adt import adt
from tests.charts import pending_report
from tests.follow_through.stays import ago, discharge
from tests.harness import REVIEWER, MovableClock, Ward, eventually, soon
from tests.plans import sound_plan
from workers.client import connected
from workers.settings import Settings

NOTE = "DocumentReference"


@pytest.fixture
async def service(hospital, open_service):
    hospital.takes(NOTE)
    async with open_service(write_back=True) as opened:
        yield opened


@pytest.fixture
async def service_with_a_clock(hospital, open_service):
    hospital.takes(NOTE)
    async with open_service(write_back=True, clock=MovableClock()) as opened:
        yield opened


async def a_month_on(service, stay):
    return await service.at(service.homeward.clock.time + timedelta(days=30), stay)


def first_answer(hospital, kind, answer, *, after_storing):
    def habit(asked):
        del hospital.habits[f"POST {kind}"]
        if after_storing:
            hospital.create(asked)
        if answer is None:
            raise ConnectionAbortedError
        return answer, ""

    hospital.habits[f"POST {kind}"] = habit


def to_review(following):
    return [item.what for item in following.items if item.kind == "review"]


async def test_a_server_like_epic_gets_one_note_after_the_signature_and_the_tasks_go_to_the_worklist(
    service_with_a_clock, hospital
):
    service = service_with_a_clock
    stay, key = await discharge(service, hospital), await service.key("reviewer")
    (shown,) = (await service.http.get(f"/api/v1/stays/{stay.stay_id}/follow-through", headers=key)).json()
    assert (shown["state"], hospital.writes) == ("unsigned", [])
    assert "has changed" in (await service.review(stay, "approve", effects="another")).message
    assert (await service.review(stay, "approve", effects=shown["effects"])).accepted

    following = await service.following(stay)
    assert following.plan.model_dump(mode="json") == shown["plan"]
    assert hospital.writes == [NOTE]
    assert following.results["note"].reference == f"{NOTE}/{hospital.all(NOTE)[0]['id']}"
    as_typed = {"stay_id": stay.stay_id.upper()}
    listed = (await service.http.get("/api/v1/worklist", params=as_typed, headers=key)).json()["items"]
    assert [(each["kind"], each["owner"]) for each in listed] == [
        ("call", "transitions nurse"),
        ("visit", "primary care"),
    ]
    for each in listed:
        closed = await service.http.post(f"/api/v1/worklist/{each['item_id']}/close", json={}, headers=key)
        assert closed.json()["closed_by"] == "Reviewer A"
    assert (await a_month_on(service, stay)).summary.endswith("Done: 2 of 2.")
    assert (await service.http.get("/api/v1/worklist/figures", headers=key)).json()["on_time_rate"] == 1


async def test_nothing_is_written_unless_the_site_says_so(hospital, open_service):
    hospital.takes(NOTE, "CarePlan", "Task")
    async with open_service() as service:
        await service.review(stay := await discharge(service, hospital), "approve")
        assert (await service.following(stay)).items
    assert hospital.writes == []


@pytest.mark.parametrize("answer", [None, 500, 504])
async def test_a_note_whose_reply_is_lost_goes_to_a_person_and_never_to_a_retry(service, hospital, answer):
    first_answer(hospital, NOTE, answer, after_storing=True)
    await service.review(stay := await discharge(service, hospital), "approve")
    following = await service.following(stay, to_review)
    assert (following.results["note"].state, hospital.writes) == ("unknown", [NOTE])
    assert "may or may not be in the record" in to_review(following)[0]


@pytest.mark.parametrize(("conditional", "answer"), [(True, None), (False, 429)])
async def test_a_write_is_tried_again_where_that_cannot_double_it(service, hospital, conditional, answer):
    hospital.takes(NOTE, conditionally=conditional)
    first_answer(hospital, NOTE, answer, after_storing=conditional)
    await service.review(stay := await discharge(service, hospital), "approve")
    following = await service.following(stay, lambda now: "note" in now.results)
    assert (following.results["note"].state, hospital.writes, len(hospital.all(NOTE))) == (
        "done",
        [NOTE] * 2,
        1,
    )


async def test_a_worker_that_is_killed_in_mid_write_files_no_second_note(site, hospital, start, monkeypatch):
    monkeypatch.setenv("HOMEWARD_WRITE_BACK", "true")
    monkeypatch.setenv("HOMEWARD_HEARTBEAT_SECONDS", "5")
    hospital.takes(NOTE)
    hospital.admit()
    released = threading.Event()
    hospital.habits[f"POST {NOTE}"] = lambda asked: (hospital.create(asked), released.wait(120))[0]
    first, settings = start("worker"), Settings()
    async with connected(settings, site) as homeward:
        ward = Ward(homeward)
        await ward.review(stay := await ward.plan_live("e1"), "approve")
        await eventually(lambda: hospital.all(NOTE))
        first.process.kill()
        await asyncio.to_thread(first.process.wait)
        released.set()
        start("worker")
        following = await ward.following(stay, to_review)
    assert (following.results["note"].state, hospital.writes) == ("unknown", [NOTE])


async def test_a_cancellation_stops_the_writes_and_drops_the_items(service, hospital):
    hospital.takes("CarePlan", "Task")
    released = threading.Event()
    hospital.habits[f"POST {NOTE}"] = lambda _: released.wait(120) and None
    await service.review(stay := await discharge(service, hospital), "approve")
    await eventually(lambda: hospital.writes)
    await service.tell(adt("A13"))
    released.set()
    following = await service.following(stay, lambda now: now.ending)
    assert (following.ending, hospital.writes) == ("voided", [NOTE])
    assert [item.kind for item in following.items if item.state != "dropped"] == ["review"]
    assert "is void, and was filed" in to_review(following)[0]


async def test_a_pending_result_outlives_a_new_version_that_does_not_name_it_and_a_change_of_class(
    service, hospital
):
    stay = await discharge(
        service, hospital, pending_report("Blood culture", id="c", effectiveDateTime=ago(9))
    )
    await service.review(stay, "approve")
    await service.following(stay)
    hospital.change("DiagnosticReport", "c", status="final", conclusion="MRSA")
    await ask_to_replan(service.homeward, REVIEWER, stay.stay_id, "The visit must move.")
    again = await service.until(stay, lambda now: now.status == "in_review")
    await service.review(again, "edit", plan=sound_plan())
    again = await service.stay(stay.stay_id)
    assert (await service.review(again, "approve", overrides={"culture-treated": "Seen."})).accepted
    assert "MRSA" in to_review(await service.following(again, to_review))[0]
    await service.tell(adt("A07", pv1={2: "O"}))
    assert (
        "No other plan will follow" in to_review(await service.following(again, lambda now: now.ending))[-1]
    )


async def test_a_death_in_another_visit_ends_the_calls(service, hospital):
    await service.review(stay := await discharge(service, hospital), "approve")
    await service.following(stay)
    await service.tell(adt("A08", pid={30: "Y"}, pv1={2: "E", 19: "V-other"}))
    following = await service.following(stay, lambda now: now.ending)
    assert (following.ending, {item.state for item in following.items}) == ("died", {"dropped"})


async def test_a_death_ends_a_call_that_outlasted_its_follow_through(service_with_a_clock, hospital):
    service = service_with_a_clock
    await service.review(stay := await discharge(service, hospital), "approve")
    await service.following(stay)
    assert (await a_month_on(service, stay)).ending == "time_up"
    await service.tell(adt("A08", pid={30: "Y"}, pv1={2: "E", 19: "V-other"}))
    assert {item.state for item in (await service.following(stay)).items} == {"dropped"}


async def test_a_notification_that_names_only_the_patient_has_the_chart_read_again(service, hospital):
    await service.review(stay := await discharge(service, hospital), "approve")
    await service.following(stay)
    hospital.change("Patient", "p1", deceasedBoolean=True)
    result = {"resourceType": "Observation", "id": "late", "subject": {"reference": "Patient/p1"}}
    await service.http.post("/fhir/notifications", json=result, headers=await service.key("integration"))
    assert (await service.following(stay, lambda now: now.ending)).ending == "died"


async def test_steps_that_are_not_the_signed_ones_are_stopped(service, hospital):
    hospital.habits[f"POST {NOTE}"] = lambda _: (429, "", {"retry-after": "600"})
    await service.review(stay := await discharge(service, hospital), "approve")
    await service.following(stay)
    await service.db.execute("UPDATE followings SET plan = replace(plan::text, '5 mg', '50 mg')::json")
    await service.db.execute("UPDATE ledger SET retry_at = now()")
    await followings.look_again(service.db, stay.stay_id, None)
    following = await service.following(stay, lambda now: now.ending)
    assert (following.ending, hospital.writes) == ("stopped", [NOTE])


async def test_a_failed_dependency_is_signed_anew_without_it_and_with_no_second_note(service, hospital):
    hospital.takes("CarePlan", "Task")
    hospital.habits["CarePlan"] = lambda _: (403, "")
    await service.review(stay := await discharge(service, hospital), "approve")
    again = await service.until(stay, lambda now: now.status == "in_review")
    assert (again.plan, again.lane, "HTTP 403" in again.reason) == (stay.plan, "yellow", True)
    await service.review(again, "approve")
    following = await service.following(again)
    assert hospital.writes == [NOTE, "CarePlan"]
    assert sorted(item.kind for item in following.items) == ["call", "review", "visit"]


async def test_a_task_that_is_completed_in_the_record_closes_its_item_after_its_workflow_is_lost(
    service, hospital
):
    hospital.takes("CarePlan", "Task")
    await service.review(stay := await discharge(service, hospital), "approve")
    # A step that is still running outlives its workflow, and gives it two more minutes.
    await soon(lambda: service.db.fetchval("SELECT wake_at > now() + interval '1 hour' FROM followings"))
    await service.homeward.workflows.temporal.get_workflow_handle(f"{stay.stay_id}-follow-1").terminate()
    hospital.change("Task", hospital.all("Task")[0]["id"], status="completed")
    await followings.look_again(service.db, stay.stay_id, None)
    following = await service.following(stay, lambda now: now.items[0].state != "open")
    assert [item.state for item in following.items] == ["done", "open"]


async def test_a_write_with_no_answer_goes_to_a_person_when_a_replan_withdraws_it(service, hospital):
    hospital.takes(NOTE, conditionally=True)
    hospital.habits[f"POST {NOTE}"] = lambda _: (500, "")
    await service.review(stay := await discharge(service, hospital), "approve")
    # No other step is left, whose turn would bring the Observer back.
    await service.following(stay, lambda now: "read-chart" in now.results and now.ledger[0].retry_at)
    await ask_to_replan(service.homeward, REVIEWER, stay.stay_id, "The visit must move.")
    following = await service.following(stay, to_review)
    assert following.results["note"].state == "unknown"
    assert "may or may not be in the record" in to_review(following)[0]


async def test_a_cancellation_after_the_follow_through_has_closed_asks_to_mark_the_note(
    service_with_a_clock, hospital
):
    service = service_with_a_clock
    await service.review(stay := await discharge(service, hospital), "approve")
    key = await service.key("reviewer")
    for item in (await service.following(stay)).items:
        await service.http.post(f"/api/v1/worklist/{item.item_id}/close", json={}, headers=key)
    assert (await a_month_on(service, stay)).ending == "finished"
    await service.tell(adt("A13"))
    assert "is void, and was filed" in to_review(await service.following(stay, to_review))[0]


async def test_an_event_that_comes_while_the_chart_is_read_has_it_read_again(service, hospital):
    looks, released = [], threading.Event()
    stay, signing = await discharge(service, hospital), ["the reading before the signature"]

    def hold_each_look(asked):
        if signing:
            signing.clear()
        else:
            looks.append(asked)
            released.wait(120)

    hospital.habits["Appointment"] = hold_each_look
    await service.review(stay, "approve")
    await eventually(lambda: looks)
    await followings.look_again(service.db, stay.stay_id, None)
    released.set()
    await service.following(stay, lambda now: now.looked_at)
    assert len(looks) == 2
