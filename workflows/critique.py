"""One call to the Critic. It is apart from the stay's workflow, so that no review waits for it."""

from temporalio import workflow
from temporalio.exceptions import ActivityError

with workflow.unsafe.imports_passed_through():
    from activities.critic import CriticSteps
    from schemas.steps import Criticism
    from workflows.calls import ask_planner, quickly


@workflow.defn
class CritiqueWorkflow:
    @workflow.run
    async def run(self, asked: Criticism) -> None:
        try:
            await ask_planner(
                CriticSteps.criticize_plan,
                asked,
                queue=asked.queue,
                attempts=asked.attempts,
                summary="critic",
            )
        except ActivityError:
            await quickly(CriticSteps.do_without_critic, asked)
