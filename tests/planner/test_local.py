"""The local planner, against a loopback server that speaks chat completions."""

import json

import pytest

from homeward.errors import InputError
from homeward.planner.brief import Brief
from homeward.planner.model import ModelBusyError
from schemas.draft import Author
from tests.anthropic_server import Response, error
from tests.charts import DEFAULT, diagnosis, patient, prescription, snapshot
from tests.plans import AMLODIPINE, sound_chart, sound_plan
from tests.wire import Wire
from workers.planners import Planners
from workers.settings import Settings


def completion(content, finish_reason="stop"):
    said = {"role": "assistant", "content": content if isinstance(content, str) else json.dumps(content)}
    usage = {"completion_tokens": 200}
    return Response({"choices": [{"message": said, "finish_reason": finish_reason}], "usage": usage})


class LocalServer(Wire):
    """A word is a token. `overflow` is what it does with a prompt that is longer than its `context`."""

    def __init__(self):
        super().__init__()
        self.context, self.overflow, self.requests = 100_000, "refuse", []

    def replies(self, response):
        self.response = response

    def answer(self, asked):
        request, response = json.loads(asked.body), self.response
        if request["max_tokens"] > 1:
            self.requests.append(request)
        if "usage" not in response.body:
            return response.status, response.body, response.headers
        tokens = sum(len(message["content"].split()) for message in request["messages"])
        if tokens > self.context:
            if self.overflow == "refuse":
                return 400, {}
            # Both are Ollama's, in different releases.
            tokens = self.context if self.overflow == "fill" else self.context // 2 + 2
        return 200, response.body | {"usage": response.body["usage"] | {"prompt_tokens": tokens}}


@pytest.fixture
def server(monkeypatch):
    with LocalServer() as running:
        monkeypatch.setenv("HOMEWARD_LOCAL_URL", f"{running.origin}/v1/")
        monkeypatch.setenv("HOMEWARD_MODEL", "small")
        yield running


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
    assert (stay.lane, stay.model, stay.versions[0].usage.output_tokens) == ("green", "small", 200)
    assert {each.path for each in server.asked} == {"/v1/chat/completions"}


@pytest.mark.parametrize("overflow", ["fill", "halve", "refuse"])
@pytest.mark.parametrize(
    ("room_for_the_reply", "is_used"), [(-1, False), (0, False), (199, False), (200, True)]
)
async def test_only_an_answer_that_fitted_beside_the_whole_prompt_is_used(
    server, overflow, room_for_the_reply, is_used
):
    server.replies(completion(sound_plan()))
    whole = (await draft()).usage.input_tokens
    server.context, server.overflow = whole + room_for_the_reply, overflow
    drafted = await draft()
    assert drafted.plan if is_used else (drafted.plan is None and "context" in drafted.failure)


async def test_a_server_that_counts_no_tokens_is_not_trusted(server):
    server.replies(Response({"choices": completion(sound_plan()).body["choices"]}))
    drafted = await draft()
    assert drafted.plan is None and "does not report its tokens" in drafted.failure


@pytest.mark.parametrize("prompt", ["full", "checklist"])
async def test_the_schema_is_bounded_and_forces_no_category(server, prompt):
    server.replies(completion(sound_plan()))
    await draft(local_prompt=prompt)
    schema = server.requests[0]["response_format"]["json_schema"]["schema"]
    for node in nodes(schema):
        assert node.get("type") != "array" or (node["maxItems"] <= 80 and not node.get("minItems"))
        assert node.get("type") != "string" or node.keys() & {"enum", "const"} or node["maxLength"] <= 400
    assert schema["properties"]["confidence"]["enum"][::20] == [0, 1]


@pytest.mark.parametrize("prompt", ["full", "checklist"])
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


def test_a_setting_or_a_stored_request_that_names_the_retired_prompt_gets_the_checklist(server):
    stored = Author(planner="local", model="small", prompt_version="plan-short-v1+0a1b2c3d")
    by_request = Planners(Settings()).build(stored)
    by_setting = Planners(Settings(planner="local", local_prompt="short")).chosen()
    assert by_request.author == by_setting.author
    assert by_request.author.prompt_version.startswith("plan-checklist-")


def test_it_needs_its_settings():
    with pytest.raises(InputError, match="HOMEWARD_LOCAL_URL"):
        Planners(Settings(planner="local", model="small")).chosen()
