"""Working the worklist from the command and the API."""

import json
from datetime import timedelta, timezone
from pathlib import Path

from homeward.services import stays
from homeward.services.calls import raise_concern, reopen_plan_for
from homeward.services.follow_through import ask_to_replan, start
from homeward.services.worklist import close_item
from schemas.calls import Concern
from tests.charts import prescription
from tests.follow_through.stays import discharge
from tests.harness import REVIEWER, MovableClock
from tests.plans import VISIT, sound_chart, sound_plan

PNEUMONIA = Path(__file__).parents[2] / "workers/demo/stays/pneumonia.ndjson"
ME = "--reviewer", "Nurse A"


def test_a_culture_that_comes_back_after_every_item_was_ticked_reopens_the_plan(site, homeward, tmp_path):
    (stay,) = homeward.json("plan", PNEUMONIA, "--planner", "protocol")
    stay_id = stay["stay_id"]
    assert homeward("review", stay_id, "approve", "--version", 1, *ME).returncode == 0
    assert homeward("follow", stay_id, "--from-now", *ME).returncode == 0
    result, call, visit = (item["item_id"] for item in homeward.json("worklist"))

    assert "No answer" in homeward("item", call, "attempt", *ME).stdout
    assert "still to come" in homeward("item", visit, "defer", "--at", "2020-01-01", *ME).stderr
    assert homeward("item", visit, "assign", "--to", "Nurse B", *ME).returncode == 0
    mine = homeward.json("worklist", "--show", "mine", "--assignee", "nurse b")
    assert [item["item_id"] for item in mine] == [visit]
    answers = [f"--answer={each['id']}=not_asked" for each in homeward.json("call", call, *ME)]
    assert "Concerns raised: 0" in homeward("call", call, *answers, *ME).stdout
    assert "Urgent concern" in homeward("concern", stay_id, "Has no amoxicillin-clavulanate", *ME).stdout
    for item in homeward.json("worklist"):
        assert homeward("tick", item["item_id"], "--note", "Seen to.", *ME).returncode == 0
    assert homeward("read", stay_id).returncode == 0
    assert f"{result} still awaited" in homeward("show", stay_id).stdout

    records = [json.loads(line) for line in PNEUMONIA.read_text().splitlines()]
    for record in records:
        if record["resourceType"] == "DiagnosticReport":
            record |= {"status": "final", "conclusion": "MRSA"}
    (newer := tmp_path / "newer.ndjson").write_text("\n".join(map(json.dumps, records)))
    shown = homeward("plan", newer, "--planner", "protocol").stdout

    assert "Reopened. A result is abnormal, and is final. Blood culture: MRSA." in shown
    assert "resistant to amoxicillin-clavulanate" in shown
    assert "A result is back. \u201cBlood culture: MRSA\u201d" in shown and "not back yet" not in shown
    assert [item["topic"] for item in homeward.json("worklist")] == ["abnormal_result"]


async def test_the_api_works_an_item_and_a_new_plan_hides_no_late_one(hospital, open_service):
    clock = MovableClock()
    async with open_service(clock=clock) as service:
        key = await service.key("reviewer")

        async def post(path, **sent):
            answer = await service.http.post(f"/api/v1/{path}", json=sent, headers=key)
            assert answer.is_success, answer.text
            return answer.json()

        async def get(path, **asked):
            return (await service.http.get(f"/api/v1/{path}", params=asked, headers=key)).json()

        stay = await discharge(service, hospital, left=clock.time.isoformat())
        unowned = {"type": "follow_up", "details": "See the eye doctor.", "deadline_hours": 48}
        await service.review(stay, "edit", plan=sound_plan(unowned))
        stay = await service.until(stay, lambda now: now.version == 2 and now.status != "planning")
        overrides = {finding.rule: "Seen." for finding in stay.audit.blocking("fail")}
        assert (await service.review(stay, "approve", overrides=overrides)).accepted
        items = (await service.following(stay)).items
        (question,) = [item for item in items if item.kind == "question"]
        eyes = next(item for item in items if item.kind == "visit" and "eye" in item.what)

        await post(f"worklist/{question.item_id}/close", note="eye clinic")
        listed = (await get("worklist", owner="eye clinic"))["items"]
        assert [each["item_id"] for each in listed] == [eyes.item_id]

        await service.at(clock.time + timedelta(days=3), stay)
        later = (clock.time + timedelta(days=9)).isoformat()
        await post(f"worklist/{eyes.item_id}/actions", action="redate", due_at=later, note="Full.")
        assert (await get("worklist", show="overdue"))["items"] == []
        figures = await get("worklist/figures")
        assert (figures["counted"], figures["on_time"]) == (1, 0)

        await service.at(clock.time + timedelta(days=5), stay)
        (overdue,) = (await get("worklist", show="overdue"))["items"]
        assert overdue["what"] == VISIT["details"]
        await ask_to_replan(service.homeward, REVIEWER, stay.stay_id, "The visit must move.")
        again = await service.until(stay, lambda now: now.status == "in_review" and now.version > 2)
        await service.http.get(await service.link())
        page = (await service.http.get(f"/stays/{stay.stay_id}")).text
        assert "The visit must move." in page[page.index('id="decide"') : page.index("Approve and sign")]
        assert (await service.review(again, "approve", overrides=overrides)).accepted
        await service.following(again)
        assert [each["item_id"] for each in (await get("worklist", show="overdue"))["items"]] == [
            overdue["item_id"]
        ]
        assert (await get("worklist/figures"))["counted"] == 2


async def test_four_attempts_raise_a_concern_and_a_clinician_can_reopen_the_plan_for_one(service, hospital):
    stay = await discharge(service, hospital, prescription("Cholecalciferol", "1000 units once a day"))
    await service.review(stay, "approve")
    key = await service.key("reviewer")
    (call,) = [item for item in (await service.following(stay)).items if item.kind == "call"]
    for _ in range(4):
        await service.http.post(
            f"/api/v1/worklist/{call.item_id}/actions", json={"action": "attempt"}, headers=key
        )
    sent = {"words": "Cannot swallow the tablets."}
    for _ in range(2):
        raised = await service.http.post(f"/api/v1/stays/{stay.stay_id}/concerns", json=sent, headers=key)
    concerns = [item for item in (await service.following(stay)).items if item.kind == "concern"]
    assert sorted(item.topic for item in concerns) == ["not_reached", "other"]
    graver = await raise_concern(
        service.homeward, REVIEWER, stay.stay_id, Concern(**sent, kind="warning_sign")
    )
    assert (raised.json()["urgency"], graver.urgency) == ("routine", "urgent")
    assert (await service.stay(stay.stay_id)).status == "signed"

    await reopen_plan_for(service.homeward, REVIEWER, raised.json()["item_id"], "Change to drops.")
    again = await service.until(stay, lambda now: now.status == "in_review")
    assert "Cannot swallow the tablets. Change to drops." in again.reason


async def test_a_signature_moves_no_date_on_the_sheet_of_a_patient_who_left_in_the_evening(service, hospital):
    yesterday = service.db.clock.now().astimezone(timezone(timedelta(hours=-5))) - timedelta(days=1)
    stay = await discharge(service, hospital, left=yesterday.replace(hour=21).isoformat())
    (visit,) = [action for action in stay.plan.actions if action.details.startswith("See your")]
    draft = await stays.view(service.homeward, REVIEWER, stay.stay_id)
    await service.review(stay, "approve")
    await service.following(stay)
    signed = await stays.view(service.homeward, REVIEWER, stay.stay_id)
    assert signed.due_at(visit).date() == draft.due_at(visit).date()


async def test_closing_an_item_with_the_longest_note_closes_the_question_about_it(ward):
    stay = await ward.plan(sound_chart())
    await ward.review(stay, "edit", plan=sound_plan({"type": "follow_up", "details": "See the eye doctor."}))
    stay = await ward.stay(stay.stay_id)
    await ward.review(stay, "approve", overrides={each.rule: "Seen." for each in stay.audit.blocking("fail")})
    await start(ward.homeward, REVIEWER, stay.stay_id, from_now=True)
    about_eyes = {item.kind: item for item in (await ward.following(stay)).items if "eye" in item.what}
    assert about_eyes.keys() == {"visit", "question"}
    await close_item(ward.homeward, REVIEWER, about_eyes["visit"].item_id, done=True, note="x" * 2_000)
    assert {item.state for item in (await ward.following(stay)).items if "eye" in item.what} == {"done"}


async def test_a_call_that_is_sent_again_raises_nothing_again(service, hospital):
    stay = await discharge(service, hospital)
    await service.review(stay, "approve")
    (call,) = [item for item in (await service.following(stay)).items if item.kind == "call"]
    path = f"/api/v1/worklist/{call.item_id}/call"
    headers = await service.key("reviewer") | {"Idempotency-Key": "one-call"}
    script = (await service.http.get(path, headers=headers)).json()

    async def send(worry):
        answers = {each["id"]: "not_asked" for each in script} | {worry["id"]: worry["worrying"]}
        return await service.http.post(path, json={"answers": answers}, headers=headers)

    (concern,) = (await send(script[0])).json()
    await close_item(service.homeward, REVIEWER, concern["item_id"], done=True, note="Seen to.")
    assert [each["item_id"] for each in (await send(script[0])).json()] == [concern["item_id"]]
    assert (await send(script[1])).status_code == 409
