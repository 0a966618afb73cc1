"""The local planner, against a loopback server that speaks chat completions."""

import json

import pytest

from homeward.errors import InputError
from homeward.planner.brief import Brief
from homeward.planner.model import ModelBusyError
from tests.anthropic_server import Response, error
from tests.charts import DEFAULT, diagnosis, patient, prescription, snapshot
from tests.plans import AMLODIPINE, sound_chart, sound_plan
from workers.planners import Planners
from workers.settings import Settings


def completion(content, finish_reason="stop"):
    said = {"role": "assistant", "content": content if isinstance(content, str) else json.dumps(content)}
    usage = {"prompt_tokens": 700, "completion_tokens": 200}
    return Response({"choices": [{"message": said, "finish_reason": finish_reason}], "usage": usage})


@pytest.fixture
def server(claude, monkeypatch):
    monkeypatch.setenv("HOMEWARD_LOCAL_URL", f"{claude.url}/v1/")
    monkeypatch.setenv("HOMEWARD_MODEL", "small")
    return claude


async def draft(*resources, **settings):
    planner = Planners(Settings(planner="local", **settings)).chosen()
    return await planner.draft(Brief(snapshot(AMLODIPINE, *resources), DEFAULT))


def nodes(schema):
    children = schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else []
    yield from [schema] if isinstance(schema, dict) else []
    for child in children:
        yield from nodes(child)


async def test_a_stay_is_planned_on_the_local_queue(server, open_ward):
    server.replies(completion(sound_plan()))
    async with open_ward() as ward:
        stay = await ward.plan(sound_chart(), Planners(Settings(planner="local")).chosen().author)
    assert (stay.lane, stay.model, stay.versions[0].usage.tokens) == ("green", "small", 900)
    assert server.paths == ["/v1/chat/completions"]


@pytest.mark.parametrize("prompt", ["full", "short", "checklist"])
async def test_the_schema_is_bounded_and_forces_no_category(server, prompt):
    server.replies(completion(sound_plan()))
    await draft(local_prompt=prompt)
    schema = server.requests[0]["response_format"]["json_schema"]["schema"]
    for node in nodes(schema):
        assert node.get("type") != "array" or (node["maxItems"] <= 80 and not node.get("minItems"))
        assert node.get("type") != "string" or node.keys() & {"enum", "const"} or node["maxLength"] <= 400
    assert schema["properties"]["confidence"]["enum"][::20] == [0, 1]


@pytest.mark.parametrize("prompt", ["full", "short", "checklist"])
async def test_each_prompt_has_every_medicine_and_no_name(server, prompt):
    server.replies(completion(sound_plan()))
    named = [patient(name=[{"family": "Quillfeather"}]), diagnosis("J18.9", "Pneumonia of Ms Quillfeather")]
    await draft(*named, prescription("Warfarin", "5 mg daily"), local_prompt=prompt)
    sent = server.requests[0]["messages"][1]["content"]
    assert all(words in sent for words in ("Amlodipine", "Warfarin", "Pneumonia of", "INR"))
    assert "Quillfeather" not in json.dumps(server.requests)


@pytest.mark.parametrize(
    ("reply", "calls", "reason"),
    [
        (completion("Sure!"), 2, "malformed"),
        (completion('{"actions": [', "length"), 2, "truncated"),
        (completion("", "content_filter"), 1, "refused"),
        (error(400, "zebrafinch"), 1, "its context holds the chart"),
        (error(307, location="/elsewhere"), 1, "HTTP 307"),
    ],
)
async def test_no_plan_comes_with_the_reason(server, reply, calls, reason):
    server.replies(reply)
    drafted = await draft()
    assert (drafted.plan, len(server.requests), reason in drafted.failure) == (None, calls, True)
    assert "zebrafinch" not in drafted.failure


@pytest.mark.parametrize("reply", [error(503), error(429), Response("<html>"), Response({"choices": []})])
async def test_a_passing_fault_is_left_to_temporal(server, reply):
    server.replies(reply)
    with pytest.raises(ModelBusyError):
        await draft()


def test_it_needs_its_settings():
    with pytest.raises(InputError, match="HOMEWARD_LOCAL_URL"):
        Planners(Settings(planner="local", model="small")).chosen()
