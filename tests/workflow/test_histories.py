"""A running workflow must outlive an upgrade, so every recorded history must replay on today's code.

After changing a workflow, add histories beside the old ones:

    pytest tests/workflow/test_histories.py --record NAME
"""

import asyncio
import json
import re
from pathlib import Path

import pytest
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer

from homeward.services.calls import raise_concern
from homeward.services.worklist import close_item
from schemas.calls import Concern
from tests.adt import adt
from tests.anthropic_server import error
from tests.care.story import SECRET
from tests.charts import note
from tests.follow_through.stays import ago, discharge
from tests.harness import CLAUDE, PATIENCE_SECONDS, REVIEWER, soon
from tests.plans import sound_chart, sound_plan
from tests.wards import in_bed
from tests.wire import Wire
from workers.worker import WORKFLOWS

FOLDER = Path(__file__).parents[1] / "histories"
REPLAYER = Replayer(workflows=WORKFLOWS)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)
async def test_a_recorded_history_replays(path):
    replayed = await REPLAYER.replay_workflow(WorkflowHistory.from_json(path.stem, path.read_text()))
    assert replayed.replay_failure is None


async def test_a_long_story_replays(open_ward, claude, request):
    async with open_ward(remind_seconds=0.5, escalate_seconds=1, model_attempts=1) as ward:
        claude.replies(error(529), sound_plan(without=["education"]))
        stay = await ward.until(await ward.plan(sound_chart(), CLAUDE), lambda now: now.escalated_at)
        await ward.review(stay, "edit", plan=sound_plan(without=["monitoring"]))
        await ward.workflow(stay).signal("review", {"decision": "approve", "version": 9, "reviewer": "A"})
        await ward.review(stay, "revise", version=1, note="Add the teaching.")
        await ward.replay()
        await ward.review(
            await ward.stay(stay.stay_id), "approve", overrides={"required-categories": "Taught"}
        )
        assert (await ward.workflow(stay).result())["status"] == "signed"
        drain = ward.homeward.workflows.temporal.get_workflow_handle(
            f"{ward.homeward.workflows.task_queue}-replay"
        )
        histories = {"stay": await ward.workflow(stay).fetch_history(), "replay": await drain.fetch_history()}
    await replay_and_record(histories, request)


async def test_a_story_after_the_signature_replays(hospital, claude, open_service, request):
    hospital.takes("DocumentReference")
    claude.replies({"findings": [], "recommendation": "accept"})
    async with open_service(write_back=True, critic="claude", follow_hour_seconds=0.2) as service:
        stay = await service.until(await discharge(service, hospital, left=ago(0)), lambda now: now.critique)
        await service.review(stay, "approve")
        first_look = (await service.following(stay)).looked_at
        await service.following(stay, lambda now: now.looked_at > first_look)
        await service.tell(adt("A13"))
        runs = {"critic": f"{stay.stay_id}-critic-1", "follow": f"{stay.stay_id}-follow-1"}
        handles = {
            name: service.homeward.workflows.temporal.get_workflow_handle(run) for name, run in runs.items()
        }
        await handles["follow"].result()
        histories = {name: await handle.fetch_history() for name, handle in handles.items()}
        parent = (
            histories["follow"]
            .events[0]
            .workflow_execution_started_event_attributes.parent_workflow_execution
        )
        signing = service.homeward.workflows.temporal.get_workflow_handle(stay.stay_id, run_id=parent.run_id)
        histories["signing"] = await signing.fetch_history()
    await replay_and_record(histories, request)


async def test_a_story_before_the_signature_replays(hospital, claude, open_service, request):
    claude.replies({"statements": []})
    async with open_service(note_reader="claude") as service:
        hospital.admit(name="2", **in_bed("4 West"))
        await service.tell(adt("A01", "2"))
        histories = {"look": await once_ended(service, (await service.stay_of("2")).stay_id)}

        await service.tell(adt("A16"))  # The server does not have this stay yet.
        (early,) = await service.events("waiting")
        hospital.admit(note("She slept well.", "Nurse note"))
        stay = await service.until(await service.stay_of(), lambda now: now.status == "ready")
        histories["notes"] = await once_ended(service, stay.stay_id)
        histories["event"] = await once_ended(
            service, service.homeward.workflows.event_workflow_id(early.event_id)
        )

        await service.tell(adt("A08"))
        row_id = await service.db.fetchval("SELECT row_id FROM inbox ORDER BY number DESC LIMIT 1")
        histories["delayed"] = await once_ended(service, f"{stay.stay_id}-later-{row_id}")
    assert "finish_look" in activities_in(histories["look"])
    assert "read_notes" in activities_in(histories["notes"])
    await replay_and_record(histories, request)


async def test_a_story_of_telling_the_team_and_the_record_replays(hospital, open_service, request):
    hospital.takes("DocumentReference", "CarePlan", "Task")
    hospital.lets_update("Task")
    with Wire() as team:
        async with open_service(write_back=True, webhook_url=team.origin, webhook_secret=SECRET) as service:
            homeward, workflows = service.homeward, service.homeward.workflows
            stay = await discharge(service, hospital, left=ago(0))
            await service.review(stay, "approve")
            call, _ = (await service.following(stay)).items
            await close_item(homeward, REVIEWER, call.item_id, done=True, note="")

            async def history_for(query, prefix=""):
                return await once_ended(service, f"{prefix}{await soon(lambda: service.db.fetchval(query))}")

            updated = "SELECT filed_id FROM filed WHERE settled = 'completed'"
            histories = {
                "notice": await history_for("SELECT notice_id FROM notices WHERE sent_at NOTNULL"),
                "record": await history_for(updated, f"{workflows.task_queue}-record-"),
            }

            # The sweeper starts another run, whose history is short.
            rounds = workflows.temporal.get_workflow_handle(workflows.escalation_queue)
            await rounds.terminate()
            await raise_concern(
                homeward, REVIEWER, stay.stay_id, Concern(kind="feeling_worse", words="Tired.")
            )
            histories["digest"] = await history_for("SELECT digest_id FROM digests WHERE sent_at NOTNULL")
            histories["escalation"] = await soon(lambda: if_asleep_after_a_child(rounds))
    await replay_and_record(histories, request)


def test_every_workflow_has_a_recorded_history():
    """It comes last, so that it sees what `--record` has just added."""
    histories = [WorkflowHistory.from_json(path.stem, path.read_text()) for path in FOLDER.glob("*.json")]
    starts = [history.events[0].workflow_execution_started_event_attributes for history in histories]
    assert {each.__name__ for each in WORKFLOWS} - {start.workflow_type.name for start in starts} == set()


async def once_ended(service, workflow_id):
    """The history of its latest run."""
    handle = service.homeward.workflows.temporal.get_workflow_handle(workflow_id)
    await asyncio.wait_for(handle.result(), PATIENCE_SECONDS)
    return await handle.fetch_history()


async def if_asleep_after_a_child(handle):
    history = await handle.fetch_history()
    kinds = " ".join(event.WhichOneof("attributes") for event in history.events)
    return history if re.search("child_workflow_execution_started.*timer_started", kinds) else None


def activities_in(history):
    return {event.activity_task_scheduled_event_attributes.activity_type.name for event in history.events}


async def replay_and_record(histories, request):
    for name, history in histories.items():
        await REPLAYER.replay_workflow(history)
        if label := request.config.getoption("--record"):
            (FOLDER / f"{label}-{name}.json").write_text(anonymous(history))


def anonymous(history):
    """Without the recording machine's name and paths."""
    text = json.dumps(history.to_json_dict(), separators=(",", ":"))
    text = re.sub(r'"stackTrace":"(?:[^"\\]|\\.)*"', '"stackTrace":""', text)
    return re.sub(r'(?<=")\d+@[^"]+', "worker", text).replace('{"eventId"', '\n{"eventId"') + "\n"
