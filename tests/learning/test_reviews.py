"""What is counted of a review, who may read its reasons, and what a model is taught."""

from datetime import timedelta

import pytest

from homeward.errors import ForbiddenError
from homeward.services import learning
from homeward.store import erasure, review_records
from schemas.access import Caller
from tests.anthropic_server import message
from tests.charts import creatinine, diagnosis, encounter, prescription
from tests.harness import CLAUDE, REVIEWER
from tests.learning.desk import DEFAULT, visit
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE, sound_chart, sound_plan, take
from tests.wards import in_bed

KIDNEY = sound_chart(*METFORMIN_IN_KIDNEY_FAILURE)
NOWHERE = encounter(hospitalization={})
OPERATOR = Caller(name="O", account="o", roles=["operator"])


def answer(rule, kind):
    return {"answers": [{"question": rule, "kind": kind, "text": "Mrs Zzyzx says so"}]}


def responses(rows, rule, entry=None):
    (row,) = [each for each in rows if (each.rule, each.entry) == (rule, entry)]
    return {response: stays for response, stays in row.responses.items() if stays}


async def test_each_question_is_counted_once_by_what_became_of_it(desk):
    stopped, edited, intended, overridden, rejected, mended, _ = [
        await desk.plan(KIDNEY, name=n) for n in "abcdefg"
    ]
    await desk.review(stopped, "answer", **answer("metformin-egfr", "stop"))
    await desk.review(edited, "edit", plan=sound_plan())
    await desk.sign(await desk.review(intended, "answer", **answer("metformin-egfr", "intended")))
    await desk.sign(await desk.add(overridden, visit("See a dietitian.")))
    await desk.review(rejected, "reject")
    await desk.plan(sound_chart(METFORMIN_IN_KIDNEY_FAILURE[0], creatinine(0.8)), name=mended.patient_id)
    confirmed, ignored = [await desk.plan(sound_chart(NOWHERE), name=n) for n in "hi"]
    await desk.review(confirmed, "answer", **answer("destination-known", "confirm"))
    await desk.sign(ignored)

    learned = await desk.learned()
    expected = {"changed": 2, "overridden": 2, "rejected": 1, "lapsed": 1, "open": 1}
    assert responses(learned.rules, "metformin-egfr") == expected
    assert responses(learned.entries, "metformin-egfr", "drugs.metformin") == expected
    assert responses(learned.rules, "destination-known") == {"unchanged": 1, "unanswered": 1}
    assert [dict(each) for each in learned.why_yellow] == [
        {"rule": "metformin-egfr", "failed": 7, "unknown": 0, "alone": 7},
        {"rule": "destination-known", "failed": 0, "unknown": 2, "alone": 2},
    ]
    assert "zzyzx" not in learned.model_dump_json().lower()


async def test_a_fact_of_an_entry_is_named_in_the_record_and_time_runs_from_the_first_lane(desk):
    chart = sound_chart(prescription("Gabapentin", "600 mg by mouth three times a day"), creatinine(3.0))
    stay = await desk.plan(chart)
    desk.homeward.clock.time += timedelta(minutes=30)
    stay = await desk.add(stay, visit("Neurology clinic"))
    assert (await desk.learned()).planners[0].signed == 0
    desk.homeward.clock.time += timedelta(minutes=15)
    await desk.sign(stay)

    (planner,) = (await desk.learned()).planners
    assert {lane: time.median_minutes for lane, time in planner.time_to_sign.items()} == {
        "all": 45,
        "yellow": 45,
    }
    assert [(each.change, each.kind, each.about) for each in planner.edits] == [
        ("added", "visit", "neurology")
    ]
    (question,) = (await desk.db.fetchval("SELECT record FROM review_records"))["questions"]
    assert question[1] == "drugs.gabapentin" and question[2].startswith("At a clearance under 30")

    desk.homeward.clock.time += timedelta(days=91)
    assert (await desk.learned()).stays == 0


async def test_a_question_that_only_a_persons_own_edit_raised_is_marked(desk):
    stay = await desk.review(
        await desk.plan(KIDNEY), "edit", plan=sound_plan(take("metformin", "250 mg", "twice a day"))
    )
    await desk.sign(stay)
    await desk.learned()
    (record,) = await review_records.latest(desk.db, desk.db.clock.now(), None)
    assert {each.rule for each in record.questions if not each.of_an_edit} == {"metformin-egfr"}
    assert len(record.questions) > 1


async def test_a_plan_that_a_person_had_to_write_is_not_signed_as_drafted(desk, claude):
    claude.replies(message("", "refusal"))
    await desk.sign(await desk.review(await desk.plan(sound_chart(), CLAUDE), "edit", plan=sound_plan()))
    learned = await desk.learned()
    assert (learned.why_yellow[0].rule, learned.planners[0].signed_unchanged) == (None, 0)


async def test_reasons_are_only_for_those_who_may_read_the_stay_and_go_when_it_is_erased(desk):
    for name, unit in (("own", "4 West"), ("other", "ICU")):
        placed = encounter(location=in_bed(unit)["location"])
        stay = await desk.plan(sound_chart(*METFORMIN_IN_KIDNEY_FAILURE, placed), name=name)
        await desk.sign(stay, reason=f"Zzyzx of {unit}")

    async def read_by(caller, entry=None):
        return [each.words for each in await learning.reasons(desk.homeward, caller, "Metformin-eGFR", entry)]

    on_the_ward = REVIEWER.model_copy(update={"units": frozenset(["4 west"])})
    assert await read_by(REVIEWER, "drugs.metformin") == ["Zzyzx of ICU", "Zzyzx of 4 West"]
    assert await read_by(REVIEWER, "drugs.warfarin") == []
    assert await read_by(on_the_ward) == ["Zzyzx of 4 West"]
    assert await desk.db.fetchval(
        "SELECT array_agg(cardinality(stay_ids)) FROM reads WHERE what = 'reasons'"
    ) == [2, 1]
    assert [(await desk.learned(caller)).stays for caller in (on_the_ward, OPERATOR)] == [1, 2]
    with pytest.raises(ForbiddenError):
        await read_by(OPERATOR)

    await erasure.erase(desk.db, "other")
    assert await read_by(REVIEWER) == ["Zzyzx of 4 West"]
    assert (await desk.learned()).stays == 1


async def test_a_request_counts_a_few_new_stays_and_says_how_many_are_left(desk, monkeypatch):
    monkeypatch.setattr(learning, "REFRESHED_IN_A_REQUEST", 2)
    for name in "abc":
        await desk.plan(sound_chart(), name=name)
    first, second = [await learning.overview(desk.homeward, REVIEWER, DEFAULT) for _ in range(2)]
    assert [(each.stays, each.not_counted) for each in (first, second)] == [(2, 1), (3, 0)]


async def test_a_recurring_edit_is_taught_in_our_words_and_only_for_such_patients(desk, claude):
    claude.replies(sound_plan())
    with_gout = sound_chart(diagnosis("M10.9", "Gout"))
    for number in range(10):
        stay = await desk.plan(with_gout if number < 5 else sound_chart(), CLAUDE, name=f"p{number}")
        if number < 5:
            stay = await desk.add(stay, visit("Mrs Zzyzx needs the arthritis clinic"))
        await desk.sign(stay, f"Reviewer {number % 2}")

    taught = await desk.plan(with_gout, CLAUDE, name="taught")
    await desk.plan(sound_chart(), CLAUDE, name="spared")
    assert "treated for gout, reviewers often add a visit with rheumatology" in claude.prompt(10)
    assert "Zzyzx" not in claude.prompt(10) and "<lessons>" not in claude.prompt(11)
    assert taught.versions[0].author.lessons_version == 1


async def test_the_pages_and_the_api_show_it_and_a_reason_stays_text(service):
    stay = await service.plan(KIDNEY)
    await service.review(stay, "approve", overrides={"metformin-egfr": "<b>Zzyzx</b> agrees"})
    await service.http.get(await service.link())
    page = (await service.http.get("/quality")).text
    assert "/quality/reasons?rule=metformin-egfr" in page and "Zzyzx" not in page
    assert "&lt;b&gt;Zzyzx" in (await service.http.get("/quality/reasons?rule=metformin-egfr")).text
    key = await service.key("reviewer")
    assert (await service.http.get("/api/v1/learning", headers=key)).json()["rules"][0]["asked"] == 1
    assert (await service.http.get("/api/v1/learning/reasons?rule=%00", headers=key)).json() == []
    assert (await service.http.get("/api/v1/learning/proposals/none", headers=key)).status_code == 404
