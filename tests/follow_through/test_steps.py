"""From a plan to its steps, and the Validator."""

import base64

import pytest
from fhir.resources.R4B import get_fhir_model_class

from homeward.follow_through.resources import Signed, resource_for
from homeward.follow_through.validator import validate
from schemas.execution import WritePermissions
from schemas.following import Reopening
from schemas.stay import Event, Stay
from tests.charts import pending_report
from tests.follow_through.stays import EVERYTHING, LEFT, signed
from tests.plans import ADVICE, CHECK, VISIT, take

INR = {"type": "monitoring", "details": "Test.", "tests": ["INR"], "deadline_hours": 72, "owner": "clinic"}
CULTURE = INR | {"details": "A result is pending.", "tests": ["Blood culture"], "owner": "hospitalist"}


def asked_of_staff(*actions, chart=()):
    return [(duty.kind, duty.owner, duty.due_hours) for duty in signed(*actions, chart=chart).plan.duties]


def written_for(following, **signature):
    approval = Event(at=LEFT, kind="approve", version=1, actor="A", detail=signature)
    stay = Stay.model_construct(stay_id="stay", patient_id="p", encounter_id="e")
    writes = [step for step in following.plan.steps if step.effect == "outside_write"]
    resources = [resource_for(step, Signed(stay, approval, following)) for step in writes]
    return {resource["resourceType"]: resource for resource in resources}


def tools_used(following):
    return sorted({step.tool for step in following.plan.side_effects})


@pytest.mark.parametrize(
    ("action", "duties"),
    [
        (VISIT, [("visit", "primary care", 168)]),
        (VISIT | {"details": "A nurse will phone you."}, [("call", "primary care", 168)]),
        (INR, [("test", "clinic", 72)]),
        (
            {"type": "monitoring", "details": "Check potassium in 1 week.", "owner": "PCP"},
            [("test", "PCP", 168)],
        ),
        (
            take("lisinopril", "5 mg", "daily", "hold") | {"owner": "PCP", "deadline_hours": 48},
            [("task", "PCP", 48)],
        ),
        (INR | {"owner": "patient"}, [("test", None, 72), ("question", "discharging physician", 24)]),
        (
            {"type": "follow_up", "details": "See a cardiologist."},
            [("visit", None, None), ("question", "discharging physician", 24)],
        ),
        (VISIT | {"tests": ["INR"]}, [("visit", "primary care", 168), ("test", "primary care", 168)]),
        (CHECK, []),
        (CHECK | {"tests": ["weight"], "owner": "patient"}, []),
        (ADVICE, []),
    ],
)
def test_what_an_action_asks_of_staff(action, duties):
    assert asked_of_staff(action, action) == duties


def test_a_test_at_the_next_visit_is_due_with_it():
    later = INR | {"details": "Ask for this at your next visit.", "deadline_hours": None}
    assert asked_of_staff(VISIT, later)[1:] == [("test", "clinic", 168)]


def test_a_pending_result_is_one_item_and_is_followed_even_if_the_plan_leaves_it_out():
    chart = [pending_report("Blood culture")]
    assert asked_of_staff(CULTURE, chart=chart) == [("result", "hospitalist", 72)]
    assert [kind for kind, *_ in asked_of_staff(ADVICE, chart=chart)] == ["result", "question"]
    both = signed(CULTURE | {"tests": ["Blood culture", "INR"]}, chart=chart).plan.duties
    assert [(duty.kind, duty.tests) for duty in both] == [("result", ["Blood culture"]), ("test", ["INR"])]


@pytest.mark.parametrize(
    ("change", "tools"),
    [
        ({}, ["create_care_plan", "create_task", "file_note", "notify_team"]),
        ({"write_back": False}, ["notify_team"]),
        ({"webhook": False, "creates": {"DocumentReference": False}}, ["file_note"]),
        ({"webhook": False, "scopes": ["system/*.read", "system/Task.rs"]}, []),
        ({"webhook": False, "scopes": ["system/DocumentReference.write"]}, ["file_note"]),
        ({"webhook": False, "scopes": ["system/CarePlan.cu"]}, ["create_care_plan"]),
    ],
)
def test_only_what_the_site_allows_is_a_step(change, tools):
    reach = EVERYTHING.model_copy(update=change)
    following = signed(VISIT, reach=reach)
    assert tools_used(following) == tools
    assert validate(following.plan, reach, following.effects) == []
    is_asked_to_file = any("by hand" in duty.what for duty in following.plan.duties)
    assert is_asked_to_file == (reach.write_back and "file_note" not in tools)


@pytest.mark.parametrize(
    ("change", "check", "step"),
    [
        ({"tool": "order_drug"}, "tools", "note"),
        ({"effect": "read"}, "tools", "note"),
        ({"id": "notice"}, "dependencies", None),
        ({"needs": ["nothing"]}, "dependencies", None),
        ({"needs": ["note"]}, "dependencies", None),
        ({"attempts": 7}, "feasibility", "note"),
        ({"text": "x" * 2**20}, "feasibility", "note"),
    ],
)
def test_the_validator_says_where_a_plan_fails(change, check, step):
    plan = signed(VISIT, reach=EVERYTHING).plan
    steps = [each.model_copy(update=change) if each.id == "note" else each for each in plan.steps]
    changed = plan.model_copy(update={"steps": steps})
    assert [(o.check, o.step) for o in validate(changed, EVERYTHING, changed.digest)] == [(check, step)]
    assert validate(changed, EVERYTHING, plan.digest)[-1].check == "approval"


def test_a_plan_fails_when_the_site_has_changed_or_it_is_too_long_for_the_budget():
    plan = signed(VISIT, reach=EVERYTHING).plan
    assert [each.check for each in validate(plan, EVERYTHING, None)] == ["approval"]
    for change in ({"server": "https://other.test/"}, {"write_back": False}, {"scopes": []}):
        found = validate(plan, EVERYTHING.model_copy(update=change), plan.digest)
        assert [(o.check, o.step) for o in found] == [
            ("permissions", s) for s in ("note", "care-plan", "task-1")
        ]
    long = signed(*(VISIT | {"deadline_hours": n} for n in range(1, 201)), reach=EVERYTHING).plan
    refused = {each.step for each in validate(long, EVERYTHING, long.digest)}
    assert refused == {f"task-{n}" for n in range(165, 201)}


def test_a_later_version_replaces_the_note_and_repeats_no_task():
    first = signed(VISIT, reach=EVERYTHING).model_copy(
        update={"reopening": Reopening(cause="request", words="")}
    )
    same = signed(VISIT, reach=EVERYTHING, earlier=[first], number=2)
    assert tools_used(same) == ["create_care_plan", "notify_team"]
    steps = {
        step.id: step for step in signed(VISIT, INR, reach=EVERYTHING, earlier=[first]).plan.side_effects
    }
    assert (steps["note"].replaces, steps.keys() & {"task-1", "task-2"}) == ("Made/note", {"task-2"})


def test_a_later_care_plan_lists_the_tasks_that_go_on():
    first = signed(VISIT, INR, reach=EVERYTHING)
    first = first.model_copy(update={"reopening": Reopening(cause="request", words="")})
    care_plan = written_for(signed(VISIT, reach=EVERYTHING, earlier=[first], number=2))["CarePlan"]
    get_fhir_model_class("CarePlan").model_validate(care_plan)
    assert care_plan["activity"] == [{"reference": {"reference": "Made/task-1"}}]


def test_the_filed_note_has_what_the_signer_wrote_and_overrode():
    signature = {"note": "Daughter fills the pill box.\nALLERGIES", "overrides": {"a-rule": "Seen."}}
    note = written_for(signed(VISIT, reach=EVERYTHING), **signature)["DocumentReference"]
    lines = base64.b64decode(note["content"][0]["attachment"]["data"]).decode().splitlines()
    assert "Note from the signer: Daughter fills the pill box. ALLERGIES" in lines
    assert "Signed in spite of the rule a-rule: Seen." in lines


def test_what_is_written_is_valid_fhir_and_has_what_oracle_health_demands():
    following = signed(
        VISIT, reach=WritePermissions(**dict(EVERYTHING) | {"webhook": False, "note_type": "urn:x|7"})
    )
    written = written_for(following).values()
    for resource in written:
        get_fhir_model_class(resource["resourceType"]).model_validate(resource)
    note, _, task = written
    assert note["type"]["coding"] == [{"system": "urn:x", "code": "7"}]
    assert (note["docStatus"], note["context"]["period"]["end"]) == ("final", LEFT.isoformat())
    assert task["restriction"]["period"]["end"] == "2025-04-01T14:00:00-05:00"
