"""The one way in which any process starts or signals a workflow: a row in the inbox, then a signal."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from temporalio.client import Client, WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from homeward.chart.chart import Chart
from homeward.store import charts, inbox, reports
from homeward.store.database import Pool
from homeward.store.inbox import Pending
from schemas.inbox import Outcome, Request, Review
from schemas.steps import Drain, Drained, StayId
from workflows.discharge_plan import DischargePlanWorkflow
from workflows.replay import ReplayWorkflow

_POLL_SECONDS = 0.1
_RUNNING = "WorkflowType = 'DischargePlanWorkflow' AND ExecutionStatus = 'Running'"


@dataclass(frozen=True)
class Homeward:
    pool: Pool
    temporal: Client
    task_queue: str

    async def request_plans(self, chart: Chart, encounter_ids: list[str], request: Request) -> list[Pending]:
        async with self.pool.acquire() as db, db.transaction():
            chart_id = await charts.save_chart(db, chart)
            rows = [
                await inbox.add_request(db, chart.patient_id, each, chart_id, request)
                for each in encounter_ids
            ]
        for row in rows:
            await self._signal(row)
        return rows

    async def review(self, stay_id: str, review: Review) -> Pending:
        row = await inbox.add_review(self.pool, stay_id, review)
        await self._signal(row)
        return row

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
        return len(rows) + len(orphans)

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
