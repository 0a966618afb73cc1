"""Looks at the charts of admitted patients, and the board that they feed."""

import threading
from datetime import timedelta

from temporalio.worker import Replayer

from homeward.services import board
from homeward.services.amendments import amend
from schemas.amendments import BarrierAmendment
from tests.adt import adt, sending
from tests.fhir_server import outcome
from tests.harness import PATIENCE_SECONDS, REVIEWER, MovableClock, eventually, soon
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE
from tests.wards import earlier_stay, in_bed, unsafe_at_home
from workflows.discharge_plan import DischargePlanWorkflow


async def on_the_board(service, **asked):
    answer = await service.http.get("/api/v1/board", params=asked, headers=await service.key("integration"))
    return answer.json()["items"]


def looks_asked(service):
    return service.db.fetchval("SELECT count(*) FROM inbox WHERE kind = 'look'")


async def test_a_patient_is_on_the_board_from_admission_until_they_leave_with_no_model_call(
    hospital, claude, open_service
):
    hospital.admit(unsafe_at_home(), earlier_stay(12), **in_bed("4 West", leaves_in_days=3))
    async with open_service(planner="claude", note_reader="claude", debounce_seconds=2) as service:
        await service.tell(adt("A01"))
        (entry,) = await on_the_board(service)
        banner = entry["banner"]
        assert (banner["unit"], banner["team"], banner["is_return"]) == ("4 West", "Medicine", True)
        assert [(each["called"], each["owner"]) for each in entry["barriers"]["found"]] == [
            ("Safety at home", "case manager")
        ]
        assert any("Is home safe" in question for question in entry["questions"])
        assert (entry["status"], entry["is_stale"]) == ("admitted", False)

        hospital.change("Encounter", "e1", **in_bed("ICU"))
        await service.tell(adt("A02"), adt("A08"), adt("A08"))
        assert await looks_asked(service) == 2
        assert await on_the_board(service, unit="4 West") == []
        assert len(await on_the_board(service, unit="icu")) == 1

        asked_before = len(hospital.asked)
        lift = BarrierAmendment(barrier="The lift is broken", owner="her son")
        await amend(service.homeward, REVIEWER, entry["stay_id"], lift, 0)
        row = await board.ask_for_look(service.homeward, REVIEWER, entry["stay_id"])
        assert (await service.outcome(row)).accepted
        assert len(hospital.asked) == asked_before
        (entry,) = await on_the_board(service)
        assert {each["owner"] for each in entry["barriers"]["found"]} == {"case manager", "her son"}

        assert ((await service.stay_of()).versions, claude.requests) == ([], [])
        await service.tell(adt("A11"))
        assert await on_the_board(service) == []


async def test_a_plan_brings_its_own_questions_and_a_cancelled_discharge_keeps_the_patient(service, hospital):
    hospital.admit(*METFORMIN_IN_KIDNEY_FAILURE, **in_bed("4 West"))
    await service.tell(adt("A16"))
    stay = await service.stay_of()
    (entry,) = await on_the_board(service)
    assert entry["questions"] == [each.message for each in stay.audit.blocking("fail", "unknown")] != []
    assert await board.ask_for_look(service.homeward, REVIEWER, stay.stay_id) is None

    await service.tell(adt("A25"))
    (entry,) = await on_the_board(service)
    assert (entry["status"], bool(entry["questions"])) == ("cancelled", True)
    barrier = BarrierAmendment(barrier="No ramp", owner="case manager")
    await amend(service.homeward, REVIEWER, stay.stay_id, barrier, PATIENCE_SECONDS)
    assert "No ramp" in str(await on_the_board(service))
    await service.http.get(await service.link())
    assert "Amend the chart" in (await service.http.get(f"/stays/{stay.stay_id}")).text
    hospital.change("Encounter", "e1", **in_bed("4 West", leaves_in_days=-0.1) | {"status": "finished"})
    await service.tell(adt("A03"))
    assert await on_the_board(service) == []
    await service.tell(adt("A13"))  # The server still shows the discharge.
    assert len(await on_the_board(service)) == 1


async def test_a_failed_look_shows_as_stale_and_unknown_until_the_sweeper_mends_it(hospital, open_service):
    hospital.admit(**in_bed("4 West"))
    hospital.habits["Observation"] = lambda _: (503, outcome("error"))
    clock = MovableClock()
    async with open_service(clock=clock, retry_seconds=0.01) as service:
        await service.tell(adt("A01"))
        (entry,) = await on_the_board(service)
        assert (entry["status"], entry["is_stale"]) == ("admitted", True)
        assert (entry["questions"], entry["barriers"], entry["risk"]) == (None, None, None)
        assert entry["banner"]["name"] == "1 Testpatient"

        async def after(wait):
            before = await looks_asked(service)
            clock.time += wait
            await soon(lambda: service.db.fetchval("SELECT looked_at = $1 FROM stays", clock.time))
            assert await looks_asked(service) == before + 1
            return (await on_the_board(service))[0]

        hospital.habits.clear()
        entry = await after(timedelta(minutes=31))
        assert (entry["is_stale"], entry["barriers"]["found"]) == (False, [])
        hospital.add(unsafe_at_home())
        assert len((await after(timedelta(hours=7)))["barriers"]["found"]) == 1


async def test_a_look_that_hangs_gives_way_to_a_discharge(service, hospital):
    hospital.admit(**in_bed("4 West"))
    hanging, released = threading.Event(), threading.Event()

    def hang_once(_):
        if not hanging.is_set():
            hanging.set()
            released.wait()

    hospital.habits["Observation"] = hang_once
    try:
        async with sending(service.mllp_port) as sender:
            await sender.send(adt("A01"))
        await eventually(hanging.is_set)
        await service.tell(adt("A16"))
    finally:
        released.set()
    stay = await service.stay_of()
    assert stay.version == 1
    assert "other work was waiting" in await service.db.fetchval("SELECT look_failure FROM stays")
    assert (await on_the_board(service))[0]["is_stale"] is False
    await Replayer(workflows=[DischargePlanWorkflow]).replay_workflow(
        await service.workflow(stay).fetch_history()
    )
