"""Answers and amendments through the workflow, the API, the signal and the command."""

from tests.adt import adt
from tests.charts import allergy, diagnosis, prescription, save
from tests.fhir_server import outcome
from tests.follow_through.stays import discharge
from tests.harness import CLAUDE
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE, sound_chart, sound_plan, take

AMOXICILLIN = prescription("Amoxicillin", "500 mg three times a day for 5 days")
PENICILLIN = {"kind": "allergy", "substance": "penicillin", "reaction": "anaphylaxis"}


def questions(stay):
    return stay.audit.blocking("fail", "unknown")


async def test_an_amendment_is_audited_while_the_server_is_down_and_survives_a_new_reading(service, hospital):
    stay, key = await discharge(service, hospital, AMOXICILLIN), await service.key("reviewer")
    path = f"/api/v1/stays/{stay.stay_id}"
    assert stay.lane == "green"
    hospital.habits["Encounter/e1"] = lambda _: (503, outcome("error"))
    for _ in range(2):
        assert (await service.http.post(f"{path}/amendments", json=PENICILLIN, headers=key)).json()[
            "number"
        ] == 1
    stay = await service.stay(stay.stay_id)
    (question,) = questions(stay)

    given = {"question": question.question_id, "kind": "stop", "text": "you are allergic to it"}
    answer = {"decision": "answer", "version": stay.version, "answers": [given]}
    assert (await service.http.post(f"{path}/reviews", json=answer, headers=key)).status_code == 200
    stay = await service.stay(stay.stay_id)
    assert stay.lane == "green"
    assert "could not be processed" in (await service.review(stay, "approve")).message

    hospital.habits.clear()
    hospital.add(allergy("Latex"))
    assert "allergies changed" in (await service.review(stay, "approve")).message
    stay = await service.stay(stay.stay_id)
    assert "anaphylaxis" in stay.summary
    assert (await service.review(stay, "approve", needs_answers=True)).accepted
    tasks = [item for item in (await service.following(stay)).items if item.kind == "task"]
    assert sorted(item.owner for item in tasks) == ["discharging nurse", "discharging physician"]
    assert all(
        words in str([item.what for item in tasks]) for words in ("stops Amoxicillin", "Allergy: penicillin")
    )


async def test_an_allergy_that_is_recorded_after_the_signature_reopens_the_plan(service, hospital):
    stay, key = await discharge(service, hospital, AMOXICILLIN), await service.key("reviewer")
    await service.review(stay, "approve")
    await service.following(stay)
    await service.http.post(f"/api/v1/stays/{stay.stay_id}/amendments", json=PENICILLIN, headers=key)
    again = await service.until(stay, lambda now: now.status == "in_review")
    assert "The chart was amended" in again.reason
    assert "Allergy: penicillin" in str([item.what for item in (await service.following(stay)).items])


async def test_such_an_allergy_reaches_the_worklist_when_homeward_drafts_no_other_plan(service, hospital):
    stay, key = await discharge(service, hospital, AMOXICILLIN), await service.key("reviewer")
    await service.review(stay, "approve")
    await service.following(stay)
    await service.db.execute("UPDATE followings SET state = 'handed_over', replans = 2")
    await service.http.post(f"/api/v1/stays/{stay.stay_id}/amendments", json=PENICILLIN, headers=key)

    def reviews_in(following):
        return [item.what for item in following.items if item.kind == "review"]

    (what,) = reviews_in(await service.following(stay, reviews_in))
    assert "must take over" in what and "Amoxicillin" in what


async def test_an_answer_stands_through_a_redraft_of_a_newer_chart_and_comes_by_signal(service, hospital):
    stay = await discharge(service, hospital, *METFORMIN_IN_KIDNEY_FAILURE)
    given = {"question": "metformin-egfr", "kind": "intended", "text": "Agreed with the kidney team"}
    await service.workflow(stay).signal(
        "review", {"decision": "answer", "version": 1, "reviewer": "A", "answers": [given]}
    )
    await service.until(stay, lambda now: now.lane == "green")
    hospital.add(prescription("Atorvastatin", "20 mg once a day"))
    await service.tell(adt("A08"))
    stay = await service.stay(stay.stay_id)
    assert stay.versions[-1].origin == "draft"
    assert stay.lane == "green"
    assert (await service.review(stay, "approve")).accepted


async def test_a_model_that_redrafts_cannot_restart_what_a_person_held(ward, claude):
    chart = sound_chart(prescription("Lisinopril", "10 mg once a day"), diagnosis("I10", "Hypertension"))
    drafted = sound_plan(take("lisinopril", "10 mg", "once a day"))
    claude.replies(
        drafted, sound_plan(take("Zestril", "10 mg", "daily"), {"type": "education", "details": "Walk."})
    )
    stay = await ward.plan(chart, CLAUDE)
    held = {
        "type": "medication",
        "details": "Hold lisinopril.",
        "medication": {"name": "lisinopril", "decision": "hold"},
    }
    plan = stay.plan.model_dump()
    plan["actions"] = [held if "isinopril" in each["details"] else each for each in plan["actions"]]
    await ward.review(stay, "edit", plan=plan)
    await ward.review(await ward.stay(stay.stay_id), "revise", note="Add a walk.")
    stay = await ward.stay(stay.stay_id)
    decisions = {
        each.medication.name: each.medication.decision for each in stay.plan.actions if each.medication
    }
    assert decisions == {"amlodipine": "continue", "lisinopril": "hold"}
    assert "Walk." in [each.details for each in stay.plan.actions]
    assert stay.lane == "yellow"


async def test_an_unknown_is_recorded_as_left_unanswered_unless_the_site_demands_answers(ward):
    chart = sound_chart(allergies_recorded=False)
    stay = await ward.plan(chart)
    assert "Answer each question" in (await ward.review(stay, "approve", needs_answers=True)).message
    assert (await ward.review(stay, "approve")).accepted
    approval = next(each for each in (await ward.stay(stay.stay_id)).events if each.kind == "approve")
    assert approval.detail["left_unanswered"] == [each.message for each in questions(stay)]

    strict = await ward.plan(chart, profile={"demand_answers": True}, name="other")
    assert "allergies-known" in (await ward.review(strict, "approve")).message


def test_the_command_amends_withdraws_and_answers(site, homeward, tmp_path):
    (stay,) = homeward.json("plan", save(tmp_path / "chart.json", sound_chart(AMOXICILLIN)))
    amend = ("amend", stay["stay_id"], "--reviewer", "A")
    assert (
        "yellow"
        in homeward(
            *amend, "--barrier", "No ramp", "--owner", "case manager", "--allergy", "Penicillin"
        ).stdout
    )
    assert "how often" in homeward(*amend, "--home-medicine", "sertraline", "--dose", "50 mg").stderr
    assert homeward(*amend, "--withdraw", 2).returncode == 0
    shown = homeward("show", stay["stay_id"]).stdout
    question = shown.partition(f"homeward answer {stay['stay_id']} ")[2].split()[0]
    answered = homeward(
        "answer", stay["stay_id"], question, "Intended", "--text", "Tolerated here", "--reviewer", "B"
    )
    assert "No question is open" in answered.stdout
    assert "Intended: Tolerated here (B)" in homeward("show", stay["stay_id"]).stdout
