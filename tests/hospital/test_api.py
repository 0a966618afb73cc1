"""The REST API, over HTTP."""

import asyncio
import re
import subprocess
import sys
import time
from pathlib import Path

from joserfc.jwk import RSAKey

from tests.adt import adt
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE, sound_chart, sound_plan, take

ROLES = ("integration", "reviewer", "operator")
READERS, OPERATORS = ["integration", "reviewer"], ["integration", "operator"]
ROLES_BY_ROUTE = {
    ("post", "/api/v1/stays"): READERS,
    ("get", "/api/v1/stays"): READERS,
    ("get", "/api/v1/board"): READERS,
    ("get", "/api/v1/stays/{stay_id}"): READERS,
    ("get", "/api/v1/stays/{stay_id}/versions/{version}"): READERS,
    ("post", "/api/v1/stays/{stay_id}/reviews"): ["reviewer"],
    ("get", "/api/v1/stays/{stay_id}/reviews/{review_id}"): ["reviewer"],
    ("get", "/api/v1/stays/{stay_id}/follow-through"): READERS,
    ("post", "/api/v1/stays/{stay_id}/follow-through"): ["reviewer"],
    ("post", "/api/v1/stays/{stay_id}/replan"): ["reviewer"],
    ("post", "/api/v1/stays/{stay_id}/amendments"): ["reviewer"],
    ("delete", "/api/v1/stays/{stay_id}/amendments/{number}"): ["reviewer"],
    ("post", "/api/v1/stays/{stay_id}/concerns"): ["reviewer"],
    ("post", "/api/v1/stays/{stay_id}/follow-through/read"): ["reviewer"],
    ("post", "/api/v1/worklist/{item_id}/actions"): ["reviewer"],
    ("get", "/api/v1/worklist/{item_id}/call"): ["reviewer"],
    ("post", "/api/v1/worklist/{item_id}/call"): ["reviewer"],
    ("get", "/api/v1/worklist"): READERS,
    ("get", "/api/v1/worklist/figures"): ["reviewer", "operator"],
    ("post", "/api/v1/worklist/{item_id}/close"): ["reviewer"],
    ("post", "/api/v1/audits"): READERS,
    ("get", "/api/v1/metrics"): ["reviewer", "operator"],
    ("get", "/api/v1/learning"): ["reviewer", "operator"],
    ("get", "/api/v1/learning/proposals/{proposal_id}"): ["reviewer", "operator"],
    ("get", "/api/v1/learning/reasons"): READERS,
    ("get", "/api/v1/outcomes"): ["reviewer", "operator"],
    ("get", "/api/v1/transitional-care"): READERS,
    ("get", "/api/v1/transitional-care.csv"): READERS,
    ("get", "/api/v1/stays/{stay_id}/transitional-care"): READERS,
    ("post", "/api/v1/stays/{stay_id}/transitional-care"): ["reviewer"],
    ("get", "/api/v1/events"): OPERATORS,
    ("post", "/api/v1/events/{event_id}/retry"): OPERATORS,
    ("post", "/api/v1/events/{event_id}/dismiss"): ["operator"],
    ("get", "/api/v1/holds"): ["reviewer"],
    ("post", "/api/v1/stays/{stay_id}/holds/{event_id}"): ["reviewer"],
    ("get", "/api/v1/reads"): ["operator"],
    ("post", "/fhir/notifications"): ["integration"],
    ("put", "/fhir/notifications"): ["integration"],
}
OPEN = {"/healthz", "/readyz", "/.well-known/jwks.json"}


async def planned(service, key, **asked):
    answer = await service.http.post("/api/v1/stays?wait=100", json=asked, headers=key)
    assert answer.status_code == 200, answer.text
    return f"/api/v1/stays/{answer.json()['stay_ids'][0]}"


async def test_a_plan_is_requested_read_and_signed_by_the_key_holder_and_the_read_is_recorded(
    service, hospital
):
    hospital.admit(*METFORMIN_IN_KIDNEY_FAILURE)
    http, reviewer = service.http, await service.key("reviewer", name="Reviewer B")
    path = await planned(service, await service.key("integration"), encounter_id="e1")
    version = (await http.get(f"{path}/versions/1", headers=reviewer)).json()
    failed = [
        f["rule"] for f in version["audit"]["findings"] if (f["outcome"], f["severity"]) == ("fail", "block")
    ]
    approval = {"decision": "approve", "version": 1}
    refused = await http.post(f"{path}/reviews", json=approval, headers=reviewer)
    assert (refused.status_code, failed[0] in refused.json()["message"]) == (409, True)
    assert (
        await http.post(f"{path}/reviews", json=approval | {"reviewer": "X"}, headers=reviewer)
    ).status_code == 422

    approval["overrides"] = dict.fromkeys(failed, "Agreed with the kidney team.")
    keyed = reviewer | {"Idempotency-Key": "first try"}
    assert (await http.post(f"{path}/reviews", json=approval, headers=keyed)).status_code == 422
    keyed["Idempotency-Key"] = "first-try"
    receipt = (await http.post(f"{path}/reviews", json=approval, headers=keyed)).json()
    assert (await http.post(f"{path}/reviews", json=approval, headers=keyed)).json() == receipt
    assert (await http.get(f"{path}/reviews/{receipt['review_id']}", headers=reviewer)).json() == receipt
    assert (await http.get(path, headers=reviewer)).json()["signed_by"] == "Reviewer B"
    reads = (await http.get("/api/v1/reads", headers=await service.key("operator"))).json()["items"]
    assert [(each["name"], each["what"]) for each in reads] == [
        ("Reviewer B", w) for w in ("stay", "review", "stay")
    ]


async def test_a_sent_chart_is_planned_and_its_plan_can_be_edited(service):
    key = await service.key("reviewer")
    path = await planned(service, key, chart=sound_chart())
    edit = {"decision": "edit", "version": 1, "plan": sound_plan()}
    assert (await service.http.post(f"{path}/reviews", json=edit, headers=key)).status_code == 200
    versions = (await service.http.get(path, headers=key)).json()["versions"]
    assert [each["editor"] for each in versions] == [None, "Reviewer A"]
    assert (await service.http.get("/api/v1/metrics", headers=key)).json()[0]["episodes"] == 1


async def test_the_list_is_paged_and_filtered(service, hospital):
    for name in "12345":
        hospital.admit(name=name)
    await service.tell(*(adt("A01", name) for name in "12345"), adt("A03", "4"))
    key, seen, after = await service.key("integration"), [], 0
    while after is not None:
        asked = {"status": "admitted", "limit": 2, "after": after}
        page = (await service.http.get("/api/v1/stays", params=asked, headers=key)).json()
        seen, after = [*seen, [each["encounter_id"] for each in page["items"]]], page["next"]
    assert (len(seen), sorted(each for page in seen for each in page)) == (2, ["e1", "e2", "e3", "e5"])


async def test_an_outside_plan_is_audited_against_a_sent_live_or_stored_chart(service, hospital):
    hospital.admit()
    key = await service.key("integration")
    stay_id = (await planned(service, key, encounter_id="e1")).rpartition("/")[2]
    plan = sound_plan(take("warfarin", "5 mg", "once a day"))
    for chart in ({"chart": sound_chart()}, {"encounter_id": "e1"}, {"stay_id": stay_id}):
        answer = await service.http.post("/api/v1/audits", json={"plan": plan} | chart, headers=key)
        assert answer.json()["verdict"] == "rejected"


async def test_every_route_refuses_no_credential_and_each_wrong_role(service):
    paths = (await service.http.get("/openapi.json")).json()["paths"]
    keys = {role: await service.key(role) for role in ROLES}
    routes = {(verb, path): op for path in paths.keys() - OPEN for verb, op in paths[path].items()}
    assert {route: operation["x-roles"] for route, operation in routes.items()} == ROLES_BY_ROUTE
    for (verb, path), allowed in ROLES_BY_ROUTE.items():
        url = re.sub(r"{\w+}", "1", path)
        for headers in ({}, {"authorization": "Bearer hw_guess"}, {"authorization": "Basic eDp5"}):
            assert (await service.http.request(verb, url, headers=headers)).status_code == 401, path
        for role, key in keys.items():
            status = (await service.http.request(verb, url, headers=key)).status_code
            assert (status == 403) == (role not in allowed), (path, role)
    assert {(await service.http.get(path)).status_code for path in OPEN} == {200}


async def test_a_key_from_the_command_is_stored_hashed_and_ends_when_revoked(service, homeward):
    (made,) = await asyncio.to_thread(homeward.json, "keys", "create", "Engine", "--role", "Integration")
    key = {"authorization": f"Bearer {made['secret']}"}
    assert (await service.http.get("/api/v1/stays", headers=key)).status_code == 200
    assert made["secret"][-20:] not in await service.db.fetchval("SELECT api_keys::text FROM api_keys")
    assert (await asyncio.to_thread(homeward, "keys", "revoke", made["key_id"])).returncode == 0
    assert (await service.http.get("/api/v1/stays", headers=key)).status_code == 401


async def test_only_a_sound_token_of_the_provider_signs_and_no_typed_name_does(provider, open_service):
    refused = [
        provider.token(aud="another"),
        provider.token(iss="http://another.test"),
        provider.token(exp=int(time.time()) - 600),
        provider.token(RSAKey.generate_key(parameters={"kid": provider.key.kid})),
        "eyJhbGciOiJub25lIn0." + provider.token().split(".")[1] + ".",
        "a.b.c",
    ]
    async with open_service() as service:
        stay = await service.plan(sound_chart())

        async def sign(token):
            path, approval = f"/api/v1/stays/{stay.stay_id}/reviews", {"decision": "approve", "version": 1}
            headers = {"authorization": f"Bearer {token}"}
            return (await service.http.post(path, json=approval, headers=headers)).status_code

        assert [await sign(token) for token in refused] == [401] * len(refused)
        assert await sign(provider.token(roles=["operator"])) == 403
        assert not (await service.review(stay, "approve")).accepted
        assert await sign(provider.token()) == 200


async def test_schemathesis_finds_no_server_error(service, hospital, tmp_path):
    hospital.admit()
    key = await service.key(*ROLES)
    await planned(service, key, encounter_id="e1")
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"),
        *("--header", f"Authorization: {key['authorization']}", "--seed", "1", "--max-examples", "15"),
        *("--checks", "not_a_server_error,response_schema_conformance", "--phases", "coverage,fuzzing"),
    ]
    done = await asyncio.to_thread(subprocess.run, command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
