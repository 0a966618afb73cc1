"""The one way in which any process starts or signals a workflow: a row in the inbox, then a signal."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

import structlog
from temporalio.client import Client, WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError

from homeward.chart.chart import Chart
from homeward.chart.source import Source
from homeward.fhir.server import FhirServer
from homeward.store import charts, database, followings, inbox, registry, reports
from homeward.store.database import Pool
from homeward.store.inbox import Pending
from schemas.inbox import Outcome, Request, Review
from schemas.steps import Criticism, Drain, Drained, StayId, StayVersion
from workers import hospital, temporal
from workers.servers import Servers
from workers.settings import Settings
from workflows.critique import CritiqueWorkflow
from workflows.discharge_plan import DischargePlanWorkflow
from workflows.follow_through import FollowThroughWorkflow, following_id
from workflows.replay import ReplayWorkflow

log = structlog.get_logger("homeward")

_POLL_SECONDS = 0.1
_SIGNAL_SECONDS = 5
_RUNNING = "WorkflowType = 'DischargePlanWorkflow' AND ExecutionStatus = 'Running'"


@dataclass(frozen=True)
class Homeward:
    pool: Pool
    temporal: Client
    task_queue: str
    fhir: FhirServer | None = None

    async def request_plans(self, chart: Chart, encounter_ids: list[str], request: Request) -> list[Pending]:
        patient = chart.get(f"Patient/{chart.patient_id}") or {"id": chart.patient_id}
        rows = []
        async with self.pool.acquire() as db, db.transaction():
            chart_id = await charts.save_chart(db, chart)
            for each in encounter_ids:
                encounter = chart.get(f"Encounter/{each}") or {"id": each}
                stay_id = await registry.register(db, patient, encounter, chart_id=chart_id)
                rows.append(await inbox.add_request(db, stay_id, request))
        await self.announce(rows)
        return rows

    async def request_live_plan(self, encounter_id: str, source: Source, request: Request) -> Pending:
        encounter, patient = await hospital.read_stay(self.fhir, encounter_id, source)
        async with self.pool.acquire() as db, db.transaction():
            row = await inbox.add_request(db, await registry.register(db, patient, encounter), request)
        await self.announce([row])
        return row

    async def review(self, stay_id: str, review: Review) -> Pending:
        row = await inbox.add_review(self.pool, stay_id, review)
        await self.announce([row])
        return row

    async def announce(self, rows: Collection[Pending]) -> None:
        with _left_to_the_sweeper():
            for row in rows:
                await asyncio.wait_for(self._signal(row), _SIGNAL_SECONDS)

    async def wake(self, signed: StayVersion) -> None:
        """Tells a follow-through that news is stored for it."""
        with _left_to_the_sweeper():
            await asyncio.wait_for(self._wake(signed), _SIGNAL_SECONDS)

    async def outcome(self, row: Pending, seconds: float) -> Outcome | None:
        """None if it is still pending after so long."""
        await self.all_done([row], seconds)
        return (await inbox.outcomes(self.pool, [row.row_id])).get(row.row_id)

    async def all_done(self, rows: Collection[Pending], seconds: float | None = None) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return len([each async for each in self.outcomes(rows)]) == len(rows)
        return False

    async def deliver(self, row: Pending) -> Outcome:
        await self._signal(row)
        return (await anext(self.outcomes([row])))[1]

    async def replay(self, drain: Drain) -> Drained:
        """Drains that are asked for by hand take turns, so one that was interrupted is finished first."""
        name = f"{self.task_queue}-replay"
        earlier: list[str] = []
        while True:
            try:
                own = await self.temporal.execute_workflow(
                    ReplayWorkflow.run, drain, id=name, task_queue=self.task_queue
                )
                return Drained(list(dict.fromkeys([*earlier, *own.stay_ids])))
            except WorkflowAlreadyStartedError:
                with suppress(WorkflowFailureError):
                    earlier += (
                        await self.temporal.get_workflow_handle_for(ReplayWorkflow.run, name).result()
                    ).stay_ids

    async def criticize(self, asked: Criticism) -> None:
        await self.temporal.start_workflow(
            CritiqueWorkflow.run,
            asked,
            id=f"{asked.of.stay_id}-critic-{asked.of.version}",
            task_queue=self.task_queue,
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        )

    async def end_workflows(self, stay_ids: Collection[str], signed: Collection[StayVersion]) -> None:
        """For stays that are erased. One that is missed here fails at its next step."""
        for workflow_id in [*stay_ids, *map(following_id, signed)]:
            with suppress(RPCError):
                await self.temporal.get_workflow_handle(workflow_id).terminate(reason="erased")

    async def outcomes(self, rows: Collection[Pending]) -> AsyncIterator[tuple[Pending, Outcome]]:
        """Each as it is stored, since a signal has no reply."""
        waiting = {row.row_id: row for row in rows}
        while waiting:
            for row_id, outcome in (await inbox.outcomes(self.pool, waiting)).items():
                yield waiting.pop(row_id), outcome
            await asyncio.sleep(_POLL_SECONDS if waiting else 0)

    async def sweep(self, grace: timedelta) -> int:
        """Signal again for rows that no run will do, and start a run for each stay that waits without one."""
        waiting = await reports.in_review(self.pool)
        running = {run.id async for run in self.temporal.list_workflows(_RUNNING)}
        rows = await inbox.left_pending(self.pool, running, grace)
        for row in rows:
            await self._signal(row)
        orphans = set(waiting) - running - {row.stay_id for row in rows}
        for stay_id in orphans:
            await self._start(stay_id)
        overslept = await followings.overslept(self.pool, grace)
        for signed in overslept:
            await self._wake(signed)
        return len(rows) + len(orphans) + len(overslept)

    async def _wake(self, signed: StayVersion) -> None:
        await self.temporal.start_workflow(
            FollowThroughWorkflow.run,
            signed,
            id=following_id(signed),
            task_queue=self.task_queue,
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            start_signal="wake",
        )

    async def _signal(self, row: Pending) -> None:
        await self._start(row.stay_id, row)
        await inbox.mark_signalled(self.pool, row.row_id)

    async def _start(self, stay_id: str, row: Pending | None = None) -> None:
        await self.temporal.start_workflow(
            DischargePlanWorkflow.run,
            StayId(stay_id),
            id=stay_id,
            task_queue=self.task_queue,
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            start_signal=("review" if row.kind == "review" else "request") if row else None,
            start_signal_args=[row.row_id] if row else [],
        )


@contextmanager
def _left_to_the_sweeper() -> Iterator[None]:
    try:
        yield
    except (RPCError, TimeoutError):
        log.warning("Temporal is unavailable; the work is stored")


@asynccontextmanager
async def connected(
    settings: Settings, servers: Servers, metrics_address: str | None = None
) -> AsyncIterator[Homeward]:
    async with hospital.fhir_server(settings) as fhir, database.connect(servers.database_url) as pool:
        client = await temporal.connect(settings, servers, temporal.runtime(metrics_address))
        yield Homeward(pool, client, settings.task_queue, fhir)
