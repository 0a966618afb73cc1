"""A month after a discharge, on real servers and a fast clock."""

import base64
import re

from standardwebhooks import Webhook

from homeward.store import followings
from tests.charts import creatinine, pending_report, prescription, result, visit
from tests.follow_through.stays import ago, discharge
from tests.harness import eventually
from tests.wire import Wire

SECRET = base64.b64encode(b"a secret for the tests alone....").decode()


def item(following, words):
    return next(each for each in following.items if words in each.what)


async def signed_anew(service, stay, because):
    again = await service.until(stay, lambda now: now.status == "in_review" and now.version > stay.version)
    assert (again.lane, again.signed_by, because in again.reason) == ("yellow", None, True)
    overrides = {finding.rule: "Seen." for finding in again.audit.blocking("fail")}
    assert (await service.review(again, "approve", overrides=overrides)).accepted
    await service.following(again)
    return again


async def test_a_kept_visit_a_missed_inr_a_positive_culture_and_the_limit_on_replans(hospital, open_service):
    hospital.takes("DocumentReference")
    culture = pending_report("Blood culture", id="culture", effectiveDateTime=ago(20))
    drugs = prescription("Warfarin", "5 mg once a day"), prescription("Metformin", "500 mg twice a day")
    labs = result("6301-6", 2.4, "INR", ago(8)), creatinine(0.8, when=ago(8))
    with Wire() as team:
        settings = {"write_back": True, "webhook_url": team.origin, "webhook_secret": SECRET}
        async with open_service(**settings, follow_hour_seconds=0.25, follow_look_hours=6) as service:
            stay, key = (
                await discharge(service, hospital, culture, *drugs, *labs, left=ago(0)),
                await service.key("reviewer"),
            )
            assert (await service.review(stay, "approve")).accepted
            await service.following(stay)

            hospital.add(visit(ago(0), "Primary care"))
            await service.following(stay, lambda now: item(now, "primary care doctor").state == "done")
            await service.following(stay, lambda now: item(now, "INR").escalated_at)

            hospital.change("DiagnosticReport", "culture", status="final", conclusion="Escherichia coli")
            second = await signed_anew(service, stay, "Blood culture: Escherichia coli")
            following = await service.following(second)
            assert item(following, "primary care doctor").state == "done"
            assert item(following, "call you within 1 day").counts_from > following.left_at

            hospital.add(creatinine(3.1, when=ago(0), encounter=None))
            third = await signed_anew(service, second, "Metformin is contraindicated")

            replan = f"/api/v1/stays/{stay.stay_id}/replan"
            assert (await service.http.post(replan, json={"note": "Again."}, headers=key)).status_code == 204
            following = await service.following(third, lambda now: now.state == "handed_over")
            assert "signed anew 2 times" in item(following, "must take over").what
            assert (await service.http.post(replan, json={"note": "Again."}, headers=key)).status_code == 409

        async with open_service(**settings, follow_hour_seconds=0.005, follow_look_hours=168) as service:
            last = await service.following(third, lambda now: now.ending)
            await eventually(lambda: b"plan.closed" in b"".join(each.body for each in team.asked))
            endings = [each.ending for each in await followings.of_stay(service.pool, stay.stay_id)]
            assert (await service.stay(stay.stay_id)).status == "signed"
            runs = [f"{stay.stay_id}-follow-{each.version}" for each in (stay, second, third)]
            histories = [
                await service.homeward.temporal.get_workflow_handle(run).fetch_history() for run in runs
            ]

    assert endings == ["replaced", "replaced", "time_up"]
    assert re.search(r"Done: [1-9] of \d+.*Not done: .*INR", last.summary, re.DOTALL)
    assert hospital.writes == ["DocumentReference"] * 3
    sent = [Webhook(SECRET).verify(each.body, dict(each.headers)) for each in team.asked]
    assert {each["type"] for each in sent} >= {
        "plan.signed",
        "item.escalated",
        "plan.reopened",
        "plan.handed_over",
    }
    outside = str(sent) + "".join(str(event) for history in histories for event in history.events)
    assert not re.findall(
        r"warfarin|metformin|culture|\bINR\b|MRN-|Testpatient|Reviewer", outside, re.IGNORECASE
    )
