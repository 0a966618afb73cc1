"""Escalation from end to end, on real servers and a clock that the test moves."""

import asyncio
import base64
import html
import re
from datetime import timedelta

from standardwebhooks import Webhook

from homeward.store import escalations
from tests.adt import adt
from tests.charts import pending_report, prescription
from tests.follow_through.stays import ago, discharge
from tests.harness import MovableClock, eventually, soon
from tests.mail_server import mail_server
from tests.wire import Wire

HOUR = timedelta(hours=1)
SECRET = base64.b64encode(b"a secret for the tests alone....").decode()
PROFILE = """
[escalation.addresses]
"discharging physician" = ["physician@hospital.test"]
"on-call physician" = ["oncall@hospital.test"]
"""
PRIVATE = r"culture|aureus|MRSA|apixaban|MRN-|Testpatient|Reviewer"


async def page_text(service, path):
    page = await service.http.get(path)
    assert page.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page.text)).split())


async def after_a_whole_round(service):
    """So that whatever is due by now has been sent."""
    workflows = service.homeward.workflows

    async def rounds():
        history = await workflows.temporal.get_workflow_handle(workflows.escalation_queue).fetch_history()
        return sum(event.HasField("timer_started_event_attributes") for event in history.events)

    before = await rounds()

    async def is_over():
        return abs(await rounds() - before) >= 2 and not await escalations.unsent(service.db)

    await soon(is_over)


async def histories(service):
    """Of the round and of every digest."""
    workflows = service.homeward.workflows
    ids = [row["digest_id"] for row in await service.db.fetch("SELECT digest_id FROM digests")]
    handles = map(workflows.temporal.get_workflow_handle, [workflows.escalation_queue, *ids])
    fetched = [await each.fetch_history() for each in handles]
    return "".join(str(event) for history in fetched for event in history.events)


async def test_a_late_abnormal_result_reaches_the_mailbox_the_webhook_and_a_handoff_that_is_signed_again(
    hospital, open_service, tmp_path
):
    (tmp_path / "site.toml").write_text(PROFILE)
    hospital.takes("DocumentReference")
    culture = pending_report("Blood culture", id="culture", effectiveDateTime=ago(20))
    growth, clock = "Methicillin-resistant Staphylococcus aureus", MovableClock()
    async with mail_server(tmp_path) as mailbox:
        with Wire() as team:
            settings = mailbox.settings | {"profile": str(tmp_path / "site.toml"), "write_back": True}
            settings |= {"webhook_url": team.origin, "webhook_secret": SECRET, "clock": clock}

            def posted():
                return [Webhook(SECRET).verify(each.body, dict(each.headers)) for each in team.asked]

            def digests():
                return [each["data"] for each in posted() if each["type"] == "escalation.digest"]

            async with open_service(**settings) as service:
                stay = await discharge(service, hospital, culture, left=clock.time.isoformat())
                assert (await service.review(stay, "approve")).accepted
                await service.following(stay)

                hospital.change("DiagnosticReport", "culture", status="final", conclusion=growth)
                await service.at(clock.time + 13 * HOUR, stay)
                (message,) = await eventually(lambda: mailbox.messages)
                assert message["To"] == "physician@hospital.test"
                assert message["Subject"] == "Urgent: 1 thing needs you in Homeward"
                link = re.search(r"http\S+", message.get_content())[0]
                new = {"abnormal_result": 1}
                assert await eventually(digests) == [
                    {"role": "owner", "urgent": True, "waiting": new, "new": new, "url": link}
                ]
                await service.http.get(await service.link())
                listed = await page_text(service, link)
                assert growth in listed
                assert "alert" not in listed
                again = await service.until(stay, lambda now: now.status == "in_review")

            # A restart repeats nothing, and the chain goes on from where it was.
            clock.time += 2 * HOUR
            async with open_service(**settings) as service:
                await eventually(lambda: mailbox.to("oncall@hospital.test"))
                assert any(growth in action.details for action in again.plan.actions)
                overrides = {finding.rule: "Seen." for finding in again.audit.blocking("fail")}
                assert (await service.review(again, "approve", overrides=overrides)).accepted
                (result,) = [each for each in (await service.following(again)).items if each.topic]
                close, key = f"/api/v1/worklist/{result.item_id}/close", await service.key("reviewer")
                assert (await service.http.post(close, json={"note": "Called."}, headers=key)).is_success

                await service.http.get(await service.link())
                handoff = await page_text(service, f"/stays/{stay.stay_id}/handoff")
                clock.time += 7 * HOUR  # The medical director's turn, had it stayed open.
                await after_a_whole_round(service)
                await eventually(lambda: [each["type"] for each in posted()].count("plan.signed") == 2)
                in_temporal = await histories(service)

    assert [each["To"] for each in mailbox.messages] == ["physician@hospital.test", "oncall@hospital.test"]
    assert [each["role"] for each in digests()] == ["owner", "on-call physician"]
    assert "plan.reopened" in [each["type"] for each in posted()]
    first, second = (
        base64.b64decode(note["content"][0]["attachment"]["data"]).decode()
        for note in hospital.all("DocumentReference")
    )
    assert growth not in first
    for paper in (handoff, second):
        assert growth in paper
        assert "not back yet" not in paper
        assert "Reviewer A" in paper
    outside = str(posted()) + "".join(map(str, mailbox.messages)) + in_temporal
    assert re.findall(PRIVATE, outside, re.IGNORECASE) == []
    assert "hospital.test" not in in_temporal


async def test_the_console_says_when_nobody_is_told_and_an_outage_of_the_mail_ends_in_one_digest(
    hospital, open_service, tmp_path, homeward
):
    clock = MovableClock()
    async with open_service(clock=clock) as service:
        stay = await discharge(service, hospital, left=clock.time.isoformat())
        assert (await service.review(stay, "approve")).accepted
        (call,) = [each for each in (await service.following(stay)).items if each.kind == "call"]
        unsafe = prescription("Warfarin", "5 mg once a day"), prescription("Apixaban", "5 mg twice a day")
        waiting = await discharge(service, hospital, *unsafe, name="2")
        assert waiting.status == "in_review"
        await service.at(call.due_at + HOUR, stay)
        concern = {"kind": "feeling_worse", "words": "More short of breath."}
        raising, key = f"/api/v1/stays/{stay.stay_id}/concerns", await service.key("reviewer")
        assert (await service.http.post(raising, json=concern, headers=key)).status_code == 201

        await service.http.get(await service.link())
        banner = "no email or webhook is set up. 1 urgent 1 overdue 1 waiting too long for review"
        for path in ("/", "/board", "/worklist?view=overdue", "/quality", f"/stays/{stay.stay_id}"):
            assert banner in await page_text(service, path)
        assert "Nobody is told" in (await asyncio.to_thread(homeward, "doctor")).stdout

    async with mail_server(tmp_path) as mailbox:
        mailbox.refuses = True
        async with open_service(clock=clock, retry_seconds=0.01, **mailbox.settings) as service:
            await eventually(lambda: mailbox.refused > escalations.MOST_TRIES)
            await service.http.get(await service.link())
            assert "alerts are not being delivered" in await page_text(service, "/")
            mailbox.refuses = False
            await eventually(lambda: mailbox.messages)
            await after_a_whole_round(service)
            assert "alerts are not being delivered" not in await page_text(service, "/")
            assert "hospital.test" not in await histories(service)

    (message,) = mailbox.to("desk@hospital.test")
    assert re.findall(r".*: \d.*\)", message.get_content()) == [
        "Urgent concerns: 1 (1 new)",
        "Plans that have waited too long for review: 1 (1 new)",
        "Overdue items: 1 (1 new)",
    ]


async def test_a_held_death_is_told_at_once_and_nobody_phones_until_it_is_settled(
    hospital, open_service, tmp_path
):
    async with mail_server(tmp_path) as mailbox, open_service(**mailbox.settings) as service:
        stay, key = await discharge(service, hospital), await service.key("reviewer")
        await service.review(stay, "approve")
        (call,) = [item for item in (await service.following(stay)).items if item.kind == "call"]
        # The number is entered after the signature.
        hospital.change("Patient", "p1", telecom=[{"system": "phone", "value": "555-0142"}])
        await service.tell(adt("A08"))
        await service.http.get(await service.link())

        async def phone_is_shown():
            pages = "/worklist", f"/stays/{stay.stay_id}"
            listed = await service.http.get("/api/v1/worklist", headers=key)
            return [
                "555-0142" in each for each in (*[await page_text(service, p) for p in pages], listed.text)
            ]

        async def script():
            return await service.http.get(f"/api/v1/worklist/{call.item_id}/call", headers=key)

        await service.tell(adt("A31", pid={3: "MRN-1^^^ELSEWHERE^MR~MRN-1", 30: "Y"}, pv1={2: "N", 19: ""}))
        assert await phone_is_shown() == [False] * 3
        assert "Do not phone" in await page_text(service, "/worklist")
        assert (await script()).status_code == 409
        (message,) = await eventually(lambda: mailbox.messages)
        assert message["Subject"].startswith("Urgent")
        assert "Reported deaths" in message.get_content()
        assert not re.search(PRIVATE, message.as_string())

        (hold,) = (await service.http.get("/api/v1/holds", headers=key)).json()
        path = f"/api/v1/stays/{stay.stay_id}/holds/{hold['event_id']}"
        await service.http.post(path, json={"same_patient": False}, headers=key)
        assert await phone_is_shown() == [True] * 3
        assert (await script()).status_code == 200
        assert await escalations.matters(service.db, HOUR) == []
