"""One signed version of a plan, until it has been carried out. It outlives the run that signed it."""

from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ActivityError, ApplicationError

with workflow.unsafe.imports_passed_through():
    from activities.executing import ExecutorSteps
    from activities.observing import ObserverSteps
    from schemas.steps import StayVersion, StepFailure, StepOf, Turn
    from workflows.calls import ask_hospital, cause_of, is_outage, quickly, slowly


def following_id(signed: StayVersion) -> str:
    return f"{signed.stay_id}-follow-{signed.version}"


@workflow.defn
class FollowThroughWorkflow:
    def __init__(self) -> None:
        self._has_news = False

    @workflow.run
    async def run(self, signed: StayVersion) -> None:
        while True:
            self._has_news = False
            turn = await quickly(ObserverSteps.observe, signed)
            if turn.answer == "respond":
                return
            if turn.effect:
                await self._execute(StepOf(signed, turn.step_id), turn)
            else:
                await self._wait(turn.wait_seconds)
            if workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(signed)

    @workflow.signal
    def wake(self, *_: object) -> None:
        """The news itself is in Postgres."""
        self._has_news = True

    async def _execute(self, step: StepOf, turn: Turn) -> None:
        try:
            if turn.effect == "outside_write":
                await ask_hospital(ExecutorSteps.write_outside, step, queue=turn.queue, person_waits=False)
            elif turn.effect != "read":
                await quickly(ExecutorSteps.change_inside, step)
            elif turn.queue:
                await ask_hospital(ExecutorSteps.read_chart, step, queue=turn.queue, person_waits=False)
            else:
                await slowly(ExecutorSteps.read_chart, step)
        except (ActivityError, ApplicationError) as error:
            await quickly(ExecutorSteps.note_failure, StepFailure(step, cause_of(error), is_outage(error)))

    async def _wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await workflow.wait_condition(
                lambda: self._has_news, timeout=seconds, timeout_summary="next look"
            )
