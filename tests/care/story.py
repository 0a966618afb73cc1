"""Some days at a small site, which leave a row of each kind that Homeward stores.

`test_stored_data.py` looks for these stays in every recording, so add to the story and change nothing in it.
"""

import base64
from datetime import timedelta

from homeward.services import accounts, amendments, calls, transitional_care, worklist
from homeward.store import filed, notices
from schemas.access import Caller
from schemas.amendments import AllergyAmendment, WeightAmendment
from schemas.calls import Call, Concern
from schemas.item_actions import Assign, Defer, LogAttempt, Redate
from schemas.transitional_care import CareDate
from tests.adt import adt
from tests.anthropic_server import error
from tests.charts import ADMITTED, LAST_MORNING, note, pending_report, prescription
from tests.follow_through.stays import on_day
from tests.harness import CLAUDE, PATIENCE_SECONDS, REVIEWER, soon
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE, sound_chart, sound_plan
from tests.wards import in_bed, unsafe_at_home

# Long past, so that a check which depends on the real date fails at once. The calls are overdue by then.
NOW = on_day(6)
OPERATOR = Caller(name="Operator A", account="test", roles=["operator"])
SECRET = base64.b64encode(b"a secret for the tests alone....").decode()
BARRIER = "the cottage stove is her only heat, and the flue is blocked"
SITE_PROFILE = """
[escalation]
digest_minutes = 0

[rules.no-atorvastatin]
says = "Atorvastatin has been recalled."
source = "Pharmacy committee"
severity = "block"
check = "drug"
drugs = "atorvastatin"
fails_if = "age > 0"
"""


async def tell(service, hospital, claude):
    await _plans_in_each_status(service, hospital, claude)
    await _a_plan_from_before_the_site_profile(service)
    await _amendments_and_answers(service)
    await _a_note_that_a_model_reads(service, claude)
    await _a_patient_on_a_unit(service, hospital)
    await _a_death_that_is_held(service, hospital)
    await _worked_items(service, hospital)
    await _until_all_is_sent(service)


async def _discharged(service, hospital, name, *resources):
    hospital.admit(*resources, name=name)
    await service.tell(adt("A03", name))
    return await service.stay_of(name)


async def _signed(service, stay):
    assert (await service.review(stay, "approve")).accepted
    return await service.following(
        stay,
        lambda now: len(now.results) == len(now.plan.steps) and any(item.escalated_at for item in now.items),
    )


async def _admitted(service, hospital, name, unit, *resources):
    hospital.admit(*resources, name=name, **in_bed(unit) | {"period": {"start": ADMITTED}})
    await service.tell(adt("A01", name))


async def _plans_in_each_status(service, hospital, claude):
    await _signed(service, await _discharged(service, hospital, "1", pending_report("Culture")))
    hospital.admit(name="2")
    await _discharged(service, hospital, "3")
    await service.tell(adt("A01", "2"), adt("A13", "3"), adt("A03", "unknown"))
    claude.replies(error(529), sound_plan(without=["education"]))
    await service.plan(sound_chart(), CLAUDE, name="red")
    waiting = await service.plan(sound_chart(*METFORMIN_IN_KIDNEY_FAILURE), name="kidney")
    await service.workflow(waiting).terminate()


async def _a_plan_from_before_the_site_profile(service):
    await service.plan(sound_chart(prescription("Atorvastatin", "20 mg once a day")), name="recalled")


async def _amendments_and_answers(service):
    amoxicillin = prescription("Amoxicillin", "500 mg three times a day for 5 days")
    stay = await service.plan(sound_chart(amoxicillin, *METFORMIN_IN_KIDNEY_FAILURE), name="answered")
    asking = service.homeward, REVIEWER, stay.stay_id
    mistake = await amendments.amend(*asking, WeightAmendment(kilograms=7), PATIENCE_SECONDS)
    await amendments.withdraw(*asking, mistake.number, PATIENCE_SECONDS)
    allergy = AllergyAmendment(substance="penicillin", reaction="anaphylaxis")
    await amendments.amend(*asking, allergy, PATIENCE_SECONDS)

    stay = await service.stay(stay.stay_id)
    (allergic,) = [each for each in stay.audit.blocking("fail") if "penicillin" in each.message]
    answers = [
        {"question": allergic.question_id, "kind": "stop", "text": "you are allergic to it"},
        {"question": "metformin-egfr", "kind": "intended", "text": "Agreed with the kidney team"},
    ]
    assert (await service.review(stay, "answer", answers=answers)).accepted


async def _a_note_that_a_model_reads(service, claude):
    claude.replies({"statements": [{"kind": "barrier", "quote": BARRIER}]})
    await service.plan(sound_chart(note(f"She says that {BARRIER}.", "Nurse note")), name="noted")


async def _a_patient_on_a_unit(service, hospital):
    await _admitted(service, hospital, "west", "4 West", unsafe_at_home() | {"date": LAST_MORNING})
    await accounts.create_key(service.homeward, OPERATOR, "Ward", ["reviewer"], frozenset(["4 West"]))


async def _a_death_that_is_held(service, hospital):
    await _admitted(service, hospital, "held", "ICU")
    await service.tell(adt("A03", "held", pid={3: ""}, pv1={36: "20"}))


async def _worked_items(service, hospital):
    stay = await _discharged(service, hospital, "worked")
    call, visit = (await _signed(service, stay)).items
    nurse = service.homeward, REVIEWER
    await worklist.act(*nurse, call.item_id, LogAttempt(note="It rang out."))
    answers = {question.id: "not_asked" for question in await calls.script(*nurse, call.item_id)}
    await calls.record_call(*nurse, call.item_id, Call(spoke_with="caregiver", answers=answers))
    for action in (
        Assign(assignee="Nurse B"),
        Redate(due_at=NOW + timedelta(days=9), note="The clinic is full."),
        Defer(until=NOW + timedelta(days=2)),
    ):
        await worklist.act(*nurse, visit.item_id, action)
    await calls.raise_concern(*nurse, stay.stay_id, Concern(kind="feeling_worse", words="More tired."))
    await transitional_care.record_date(
        *nurse, stay.stay_id, CareDate(what="reconciled", on=on_day(2).date())
    )


async def _until_all_is_sent(service):
    told = "SELECT true FROM digests WHERE new ? 'urgent_concern' AND sent_at NOTNULL"

    async def is_sent():
        waiting = await filed.all_behind(service.db, 1) or await notices.unsent(service.db)
        return not waiting and await service.db.fetchval(told)

    await soon(is_sent)
    await service.settled()
