"""The baseline: a green stay's seven steps, called in the same ways, each doing nothing."""

from temporalio import activity, workflow

with workflow.unsafe.imports_passed_through():
    from workflows.calls import quickly, slowly
    from workflows.discharge_plan import LANE, STAGE


class EmptySteps:
    @activity.defn
    async def nothing(self, stay: str) -> str:
        return stay


@workflow.defn
class EmptyWorkflow:
    @workflow.run
    async def run(self, stay: str) -> None:
        await quickly(EmptySteps.nothing, stay)
        workflow.upsert_search_attributes([STAGE.value_set("planning")])
        for call in (slowly, slowly, quickly, slowly, quickly, quickly):
            await call(EmptySteps.nothing, stay)
        workflow.upsert_search_attributes([STAGE.value_set("ready"), LANE.value_set("green")])
