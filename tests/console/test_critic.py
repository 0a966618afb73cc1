"""The Critic advises, and changes nothing."""

from tests.anthropic_server import error
from tests.charts import diagnosis
from tests.harness import CLAUDE
from tests.plans import sound_chart, sound_plan


def concern(*evidence):
    return {"kind": "specialty", "message": "No heart clinic follows this.", "evidence": evidence}


async def test_it_sees_no_reasoning_keeps_only_grounded_findings_and_moves_no_lane(claude, open_service):
    opinion = {"findings": [concern("[d1]"), concern("D1", "D9"), concern()], "recommendation": "reject"}
    claude.replies(sound_plan() | {"reasoning": "My own thoughts."}, opinion)
    async with open_service(critic="claude") as service:
        before = await service.plan(sound_chart(diagnosis("I10", "Hypertension", id="bp")), CLAUDE)
        stay = await service.until(before, lambda now: now.critique)
    assert [each.evidence for each in stay.critique.opinion.findings] == [["Condition/bp"]]
    assert (stay.critique.dropped, stay.lane, stay.audit) == (2, "green", before.audit)
    assert "Hypertension" in claude.prompt(1) and "own thoughts" not in claude.prompt(1)


async def test_one_that_cannot_be_reached_holds_up_no_signature(claude, open_service):
    claude.replies(error(529))
    async with open_service(critic="claude", model_attempts=1) as service:
        stay = await service.until(await service.plan(sound_chart()), lambda now: now.critique)
        assert (await service.review(stay, "approve")).accepted
    assert (stay.critique.opinion, stay.critique.failure) == (None, "The model could not be reached.")
