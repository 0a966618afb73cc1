"""Someone who is limited to a unit meets no other unit's patient, on any route."""

import json
import re

import httpx2
import pytest
from fastapi.routing import iter_route_contexts

from homeward.services.amendments import amend
from homeward.store import access, database, sessions
from schemas.access import Caller
from schemas.amendments import WeightAmendment
from tests.adt import adt
from tests.charts import encounter, patient
from tests.databases import run_apart
from tests.harness import REVIEWER, MovableClock
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE, sound_chart, sound_plan
from tests.wards import in_bed, unsafe_at_home
from workers.web.app import application

EVERY_ROLE = ["integration", "reviewer", "operator"]
OWN = frozenset(["4 west"])
NO_SUCH = {"stay_id": "zzzzzzzzzzzz", "item_id": 10**9, "event_id": 10**9}
# A new route that needs a body must have one here, or it is refused as malformed and the walk fails.
BODIES = {
    "/api/v1/stays/{stay_id}/concerns": {"words": "She feels dizzy."},
    "/api/v1/worklist/{item_id}/actions": {"action": "note", "note": "No answer."},
    "/api/v1/worklist/{item_id}/call": {"answers": {}},
    "/api/v1/stays/{stay_id}/amendments": {"kind": "weight", "kilograms": 70},
    "/api/v1/stays/{stay_id}/reviews": {"decision": "reject", "version": 1, "note": "No."},
    "/api/v1/stays/{stay_id}/transitional-care": {"what": "visit", "on": None},
    "/api/v1/stays/{stay_id}/holds/{event_id}": {"same_patient": True},
    "/api/v1/stays/{stay_id}/replan": {"note": "It no longer fits."},
}
# These show planners' figures for the whole site, or the walk's own reads. They must still name nobody.
CHANGING = {"/quality", "/api/v1/metrics", "/api/v1/reads"}
QUERIES = [{}, {"view": "all", "show": "all", "state": "done"}, {"search": "Testpatient", "unit": "ICU"}]


def guarded_routes():
    """Each method and path that takes a caller."""
    found = []
    for route in iter_route_contexts(application(None).routes):
        if "x-roles" in (getattr(route, "openapi_extra", None) or {}) and route.path != "/logout":
            found += [(method, route.path_format) for method in route.methods]
    return found


class Walker:
    """Has both a key and a session, each limited to `OWN`."""

    def __init__(self, service):
        self.service = service

    async def sign_in(self):
        db, caller = self.service.db, Caller(name="A", account="a", roles=EVERY_ROLE, units=OWN)
        await self.service.http.get(f"/login?token={await sessions.make_link(db, caller)}")
        self.csrf = await db.fetchval("SELECT csrf FROM sessions")
        self.key = {"authorization": f"Bearer {(await access.create_key(db, 'A', EVERY_ROLE, OWN))[1]}"}

    async def ask(self, method, template, ids=NO_SUCH, query=None, body=None):
        path = re.sub(r"{(\w+)}", lambda name: str(ids.get(name[1], 1)), template)
        sent = {}
        if method != "GET" and template.startswith(("/api", "/fhir")):
            sent["json"] = body or BODIES.get(template, {})
        elif method != "GET":
            sent["data"] = {"csrf": self.csrf, "version": 1} | (query or {})
        answer = await self.service.http.request(method, path, params=query, headers=self.key, **sent)
        return answer.status_code, answer.text.replace(ids["stay_id"], "STAY")

    async def lists(self):
        return {
            (method, path, number): await self.ask(method, path, query=query)
            for method, path in guarded_routes()
            for number, query in enumerate(QUERIES)
            if "_id}" not in path
        }


async def signed(service, hospital, name, unit):
    hospital.admit(name=name, **{"location": in_bed(unit)["location"]})
    await service.tell(adt("A03", name))
    assert (await service.review(await service.stay_of(name), "approve")).accepted
    stay = await service.stay_of(name)
    await service.following(stay, lambda following: following.items and "read-chart" in following.results)
    return stay


async def test_every_route_answers_as_if_other_units_had_no_patients(hospital, open_service):
    async with open_service(clock=MovableClock()) as service:
        hospital.admit(name="own", **in_bed("4  West"))
        await service.tell(adt("A16", "own"))
        walker = Walker(service)
        await walker.sign_in()
        before = await walker.lists()
        for path in ("/", "/board", "/api/v1/stays", "/api/v1/board"):
            assert (await service.stay_of("own")).stay_id in before["GET", path, 0][1]

        hidden = [await signed(service, hospital, "hidden1", "ICU")]
        hospital.admit(unsafe_at_home(), name="hidden2", **in_bed("ICU"))
        hospital.admit(*METFORMIN_IN_KIDNEY_FAILURE, name="hidden3", **in_bed(None))
        await service.tell(adt("A01", "hidden2"), adt("A16", "hidden3"), adt("A03", "hidden4"))
        hidden += [await service.stay_of("hidden2"), await service.stay_of("hidden3")]
        weight = await amend(service.homeward, REVIEWER, hidden[1].stay_id, WeightAmendment(kilograms=60), 0)
        await service.http.get("/api/v1/stays", headers=await service.key("reviewer"))

        after = await walker.lists()
        secrets = [stay.stay_id for stay in hidden] + ["hidden1", "hidden2", "hidden3", "hidden4"]
        for asked, (status, text) in after.items():
            assert [each for each in secrets if each in text] == [], asked
            assert asked[1] in CHANGING or (status, text) == before[asked], asked

        ids = {
            "number": weight.number,
            "item_id": await service.db.fetchval("SELECT min(item_id) FROM items"),
            "event_id": (await service.events("waiting"))[0].event_id,
        }
        for method, path in guarded_routes():
            for stay in hidden if "_id}" in path else []:
                answer = await walker.ask(method, path, ids | {"stay_id": stay.stay_id})
                assert answer == await walker.ask(method, path), (method, path)
                assert answer[0] in (303, 403, 404), (method, path)

        for path, more in (("/api/v1/stays", {}), ("/api/v1/audits", {"plan": sound_plan()})):
            answers = [
                await walker.ask("POST", path, body={"encounter_id": each} | more)
                for each in ("ehidden2", "ehidden3", "enowhere", "eown")
            ]
            assert answers[0] == answers[1] == answers[2] and answers[0][0] == 404
            assert answers[3][0] in (200, 202)
        by_stay = {"plan": sound_plan(), "stay_id": hidden[0].stay_id}
        assert (await walker.ask("POST", "/api/v1/audits", body=by_stay))[0] == 404
        for path in ("/api/v1/reads", "/api/v1/worklist"):
            _, text = await walker.ask("GET", path, query={"stay_id": hidden[0].stay_id})
            assert json.loads(text)["items"] == []
        assert [(await service.stay(stay.stay_id)).status for stay in hidden] == [s.status for s in hidden]
        assert (await service.stay(hidden[1].stay_id)).amendments == [weight]


async def test_a_sent_chart_cannot_plan_or_take_over_a_stay_on_another_unit(service):
    def chart(unit, name="patient"):
        text = json.dumps(sound_chart(patient(), encounter(**in_bed(unit))))
        return {
            "chart": json.loads(
                text.replace('"id": "patient"', f'"id": "{name}"').replace("t/patient", f"t/{name}")
            )
        }

    walker = Walker(service)
    await walker.sign_in()
    await service.plan(chart("ICU")["chart"])
    sent = [chart("4 West"), chart("ICU", "other"), chart("4 West", "other")]
    assert [(await walker.ask("POST", "/api/v1/stays", body=each))[0] for each in sent] == [403, 403, 202]


@pytest.mark.parametrize(
    ("claims", "seen"),
    [
        ([None, [], 7, {"ICU": True}], []),
        (["4 West", ["4 WEST", "Rehab"]], ["west"]),
        (["*"], ["west", "nowhere"]),
    ],
)
async def test_the_providers_claim_names_the_units(provider, open_service, claims, seen):
    async with open_service(oidc_units_claim="hospital.units") as service:
        await service.plan(sound_chart(encounter(**in_bed("4 West"))), name="west")
        await service.plan(sound_chart(), name="nowhere")
        for claim in claims:
            token = provider.token(**{} if claim is None else {"hospital": {"units": claim}})
            found = await service.http.get("/api/v1/stays", headers={"authorization": f"Bearer {token}"})
            assert [stay["patient_id"] for stay in found.json()["items"]] == seen


async def test_an_operator_from_the_provider_sees_quality_and_no_patient(provider, open_service):
    provider.person["roles"] = ["operator"]
    async with open_service(oidc_client_id="console") as service:
        stay = await service.plan(sound_chart(patient(name=[{"family": "Testpatient"}])))
        landed = await service.http.get("/login/start", follow_redirects=True)
        assert (landed.status_code, landed.url.path) == (200, "/quality")
        walker = Walker(service)
        walker.csrf = await service.db.fetchval("SELECT csrf FROM sessions")
        walker.key = {"authorization": f"Bearer {provider.token()}"}
        pages = set()
        for method, path in guarded_routes():
            status, text = await walker.ask(method, path, NO_SUCH | {"stay_id": stay.stay_id})
            assert "Testpatient" not in text and (status == 403 or "{stay_id}" not in path), (method, path)
            if status != 403 and not path.startswith("/api"):
                pages.add(path)
        assert pages == {"/quality", "/quality/proposals/{proposal_id}", "/session"}


def test_a_key_and_a_link_are_limited_by_a_flag(site, homeward):
    (key,) = homeward.json(
        "keys", "create", "Ward", "--role", "reviewer", "--unit", "ICU", "--unit", "4 West"
    )
    assert key["units"] == ["4 West", "ICU"]
    assert "only on 4 West, ICU" in homeward("keys", "list").stdout
    assert "--unit needs a unit's name" in homeward("login", "--unit", " ").stderr
    assert "signs plans as" in homeward("login").stderr
    named = homeward("login", "Reviewer A", "--unit", "ICU")
    assert "signs plans as" not in named.stderr

    async def holder():
        async with database.connect(site.database_url) as db:
            caller = await sessions.use_link(db, httpx2.URL(named.stdout.strip()).params["token"])
        assert (caller.name, caller.units) == ("Reviewer A", {"ICU"})

    run_apart(holder())
