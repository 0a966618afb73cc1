"""The Executor: it runs the step that it is given, checkpoints the result, and decides nothing."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from temporalio import activity

from activities.context import Context
from activities.looking import look
from homeward.chart.references import Json
from homeward.errors import BusyError
from homeward.fhir.server import FhirServer
from homeward.fhir.writing import Created, NotCreated, create, reach_of
from homeward.follow_through import executor, tools
from homeward.follow_through.resources import Signed, resource_for
from homeward.follow_through.validator import validate
from homeward.store import arrivals, followings, inbox, notices, worklist
from homeward.store.record import Record, open_record
from schemas.execution import Reach, Step, StepResult
from schemas.following import Following
from schemas.steps import StayVersion, StepFailure, StepOf

_DONE = StepResult(state="done")
_LONGEST_RETRY_AFTER_SECONDS = 3_600


@dataclass(frozen=True)
class _Try:
    """One entry in the ledger."""

    step: Step
    entry_id: int
    can_repeat: bool
    wait_if_failed: timedelta


class ExecutorSteps:
    """With no `server`, it can run the steps that need none."""

    def __init__(self, context: Context, server: FhirServer | None = None) -> None:
        self.context, self.pool, self.server = context, context.pool, server

    @activity.defn
    async def change_inside(self, asked: StepOf) -> None:
        async with open_record(self.pool, asked.of.stay_id) as record:
            following = await followings.load(record.db, asked.of)
            if not (step := await _cleared(record, following, asked, record.stay.reach)):
                return
            if step.tool == tools.NOTIFY_TEAM.name:
                await notices.add(record.db, asked.of, "plan.signed")
            elif duty := step.duty:
                counts_from = following.began_at if duty.kind == "question" else following.counts_from
                due_at = self.context.clock.due(duty, counts_from or following.left_at)
                await worklist.add(record.db, asked.of, duty, counts_from, due_at)
            await followings.checkpoint(record.db, asked.of, step.id, _DONE)

    @activity.defn
    async def read_chart(self, asked: StepOf) -> None:
        await look(self.pool, self.server, asked.of)
        if asked.step_id:
            await followings.checkpoint(self.pool, asked.of, asked.step_id, _DONE)

    @activity.defn
    async def write_outside(self, asked: StepOf) -> None:
        assert self.server
        if write := await self._clear_to_write(asked, await reach_of(self.server, self.context.reach)):
            entered, resource = write
            answer = await create(self.server, resource, conditional=entered.can_repeat)
            async with open_record(self.pool, asked.of.stay_id) as record:
                await _settle(record, asked.of, entered, answer)

    @activity.defn
    async def note_failure(self, failure: StepFailure) -> None:
        """For a step that Temporal has stopped trying."""
        asked, why = failure.step, f"It could not be run: {failure.cause}."
        async with open_record(self.pool, asked.of.stay_id) as record:
            following = await followings.load(record.db, asked.of)
            step = next((each for each in following.plan.steps if each.id == asked.step_id), None)
            if step is None or step.effect == "read":
                await followings.update(
                    record.db, asked.of, looked_at=datetime.now(UTC), unread=failure.cause
                )
            if step:
                entered = await _enter(record, following, step, can_repeat=True)
                answer = NotCreated(why, certain=True, passing=failure.outage and step.effect != "read")
                await _settle(record, asked.of, entered, answer)

    async def _clear_to_write(self, asked: StepOf, reach: Reach) -> tuple[_Try, Json] | None:
        """The last check and the ledger entry are made under the lock that a cancellation takes."""
        async with open_record(self.pool, asked.of.stay_id) as record:
            following = await followings.load(record.db, asked.of)
            if not (step := await _cleared(record, following, asked, reach)):
                return None
            if await arrivals.has_unread_ending(record.db) or await inbox.course_changes(
                record.db, record.stay_id
            ):
                raise BusyError("an event that may void the plan is waiting")
            resource = resource_for(
                step, Signed(record.stay, await record.approval(asked.of.version), following)
            )
            conditional = reach.creates[resource["resourceType"]]
            if result := executor.without_another_try(step, following.ledger, can_repeat=conditional):
                await _finish(record, asked.of, step, result)
                return None
            return await _enter(record, following, step, can_repeat=conditional), resource


async def _cleared(record: Record, following: Following, asked: StepOf, reach: Reach) -> Step | None:
    """The step, if it is ready, its signature stands and the Validator has nothing against it."""
    step = next((step for step, _ in executor.runnable(following) if step.id == asked.step_id), None)
    obstacles = validate(following.plan, reach, following.effects)
    is_void = (await followings.news(record.db, asked.of)).told or not following.is_open
    if step is None or is_void or any(each.step is None for each in obstacles):
        return None  # The Observer sees the same, and decides.
    if own := [each.message for each in obstacles if each.step == step.id]:
        await _finish(record, asked.of, step, executor.failure(step, following.ledger, " ".join(own)))
        return None
    return step


async def _enter(record: Record, following: Following, step: Step, *, can_repeat: bool) -> _Try:
    entry_id = await followings.enter(record.db, StayVersion(following.stay_id, following.version), step.id)
    return _Try(step, entry_id, can_repeat, executor.wait_after_next_try(step, following.ledger))


async def _settle(record: Record, of: StayVersion, entered: _Try, answer: Created | NotCreated) -> None:
    db, step = record.db, entered.step
    if isinstance(answer, Created):
        await followings.settle(db, entered.entry_id, "written", None)
        await _finish(record, of, step, StepResult(state="done", reference=answer.reference))
        return
    asked_for = timedelta(seconds=min(answer.retry_after_seconds or 0, _LONGEST_RETRY_AFTER_SECONDS))
    outcome = "not_written" if answer.certain else "unknown"
    await followings.settle(db, entered.entry_id, outcome, answer.why, max(asked_for, entered.wait_if_failed))
    ledger = (await followings.load(db, of)).ledger
    if not answer.passing:
        await _finish(record, of, step, executor.failure(step, ledger, answer.why))
    elif result := executor.without_another_try(step, ledger, can_repeat=entered.can_repeat):
        await _finish(record, of, step, result)


async def _finish(record: Record, of: StayVersion, step: Step, result: StepResult) -> None:
    await followings.checkpoint(record.db, of, step.id, result)
    if step.effect == "outside_write":
        said = {"step": step.id, "state": result.state, "why": result.why or result.reference}
        await record.log("write", None, of.version, **said)
