"""Sessions, forms and the order of the queue, over plain HTTP."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from homeward.store.queue import queue
from tests.charts import diagnosis, encounter
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE, sound_chart
from workers.web.console import board, editing, notes, quality, stay, worklist
from workers.web.console import queue as queue_page

APPROVAL = {"decision": "approve", "version": "1"}


async def sign_in(service, **who):
    page = await service.http.get(await service.link(**who), follow_redirects=True)
    return {"csrf": re.search(r'name="csrf" value="(.*?)"', page.text)[1]}


async def test_a_link_works_once_and_gives_a_cookie_that_scripts_cannot_read(open_service):
    async with open_service(public_url="https://homeward.test") as service:
        first, second = [await service.http.get(link) for link in [await service.link()] * 2]
    assert (first.status_code, second.status_code) == (303, 401)
    assert re.fullmatch(r"__Host-\S+; HttpOnly; Path=/; SameSite=lax; Secure", first.headers["set-cookie"])
    assert "default-src 'none'" in second.headers["content-security-policy"]


async def test_every_page_needs_a_session_and_its_role_and_a_session_is_no_api_key(service):
    routes = [
        route
        for module in (queue_page, board, stay, editing, notes, worklist, quality)
        for route in module.router.routes
    ]
    asked = [(*route.methods, re.sub(r"{\w+}", "1", route.path)) for route in routes]
    for verb, path in asked:
        assert (await service.http.request(verb, path)).status_code == (303 if verb == "GET" else 401)
    form = await sign_in(service, roles=["operator"])
    for verb, path in asked:
        status = (await service.http.request(verb, path, data=form)).status_code
        assert status == {"/quality": 200, "/quality/proposals/1": 404}.get(path, 403)
    assert (await service.http.get("/api/v1/reads")).status_code == 401


async def test_a_form_from_elsewhere_signs_nothing(service):
    planned, form = await service.plan(sound_chart()), await sign_in(service)
    path, elsewhere = f"/stays/{planned.stay_id}", {"sec-fetch-site": "same-site"}
    assert (await service.http.post(path, data=APPROVAL)).status_code == 403
    assert (await service.http.post(path, data=APPROVAL | {"csrf": "é"})).status_code == 403
    assert (await service.http.post(path, data=APPROVAL | form, headers=elsewhere)).status_code == 403
    assert (await service.stay(planned.stay_id)).status == "ready"


async def test_an_idle_session_ends_though_its_queue_refreshes_and_a_begun_form_outlives_it(service):
    planned, form = await service.plan(sound_chart()), await sign_in(service)
    path, wait = f"/stays/{planned.stay_id}", "UPDATE sessions SET used_at = used_at - interval '20 minutes'"
    await service.db.execute(wait)
    assert (await service.http.post("/", data=form, headers={"homeward-refresh": "1"})).status_code == 200
    await service.db.execute(wait)
    assert (await service.http.post(path, data=APPROVAL | form)).status_code == 401
    await sign_in(service)
    assert "is signed" in (await service.http.post(path, data=APPROVAL | form, follow_redirects=True)).text


@pytest.mark.parametrize(
    ("person", "onward", "status"),
    [
        ({"roles": []}, "/", 403),
        ({"nonce": "another"}, "/", 403),
        ({"aud": "another"}, "/", 403),
        ({}, "//elsewhere.test", 200),
    ],
)
async def test_the_provider_must_vouch_for_this_sign_in(provider, open_service, person, onward, status):
    provider.person |= person
    async with open_service(oidc_client_id="console") as service:
        assert (await service.http.get("/login/callback?code=a&state=b")).status_code == 400
        assert (await service.http.get(await service.link())).status_code == 401
        page = await service.http.get("/login/start", params={"next": onward}, follow_redirects=True)
    assert (page.status_code, page.url.host) == (status, "127.0.0.1")


async def test_the_link_in_a_digest_outlasts_the_sign_in(provider, open_service):
    async with open_service(oidc_client_id="console") as service:
        login = await service.http.get("/worklist?view=overdue", follow_redirects=True)
        page = await service.http.get("/login/start", params=login.url.params, follow_redirects=True)
    assert (page.status_code, page.url.raw_path) == (200, b"/worklist?view=overdue")


async def test_a_slip_in_a_form_is_named_and_what_was_typed_comes_back(service):
    planned, form = await service.plan(sound_chart()), await sign_in(service)
    row = {"a1-type": "follow_up", "a1-details": "See the surgeon.", "a1-deadline_days": "a week"}
    page = await service.http.post(
        f"/stays/{planned.stay_id}/edit", data=form | row | {"version": 1, "save": ""}
    )
    assert "Action 1, Due in (days): write a number." in page.text and "See the surgeon." in page.text
    page = await service.http.post(f"/stays/{planned.stay_id}", data=form | APPROVAL | {"decision": "revise"})
    assert (page.status_code, "needs a note" in page.text) == (422, True)


async def test_a_rejection_needs_a_note_and_its_stay_is_in_the_queue_while_it_has_no_plan(service):
    planned, form = await service.plan(sound_chart()), await sign_in(service)
    path, rejection = f"/stays/{planned.stay_id}", form | APPROVAL | {"decision": "reject"}
    assert (await service.http.post(path, data=rejection)).status_code == 422
    await service.http.post(path, data=rejection | {"note": "The wrong admission."})
    assert [each.status for each in (await queue(service.db, "open", "", 0)).entries] == ["rejected"]
    await service.db.execute(
        "ALTER TABLE events DISABLE TRIGGER USER; UPDATE events SET at = at - interval '4 days'"
    )
    assert [(await queue(service.db, view, "", 0)).total for view in ("open", "rejected")] == [1, 1]


async def test_the_queue_is_by_lane_then_time_to_discharge_then_risk(service):
    def leaving_in(hours):
        now = datetime.now(UTC)
        period = {
            "start": (now - timedelta(days=3)).isoformat(),
            "end": (now + timedelta(hours=hours)).isoformat(),
        }
        return encounter(status="in-progress", period=period)

    charts = {
        "tomorrow": sound_chart(leaving_in(24)),
        "soon": sound_chart(leaving_in(1)),
        "sicker": sound_chart(leaving_in(2), diagnosis("C78.7", "Secondary cancer of the liver")),
        "left": sound_chart(),
        "yellow": sound_chart(leaving_in(48), *METFORMIN_IN_KIDNEY_FAILURE),
    }
    for name, chart in charts.items():
        await service.plan(chart, name=name)
    found = await queue(service.db, "open", "", 0)
    assert [each.patient_id for each in found.entries] == ["yellow", "left", "sicker", "soon", "tomorrow"]
    assert [
        (await queue(service.db, "all", words, 0)).total for words in ("SICKER stay", "%", "_", "\\")
    ] == [1, 0, 0, 0]
