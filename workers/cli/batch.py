"""Planning many stays, under a progress bar."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.progress import MofNCompleteColumn, Progress

from homeward.fhir.export import Export
from homeward.store.inbox import Pending
from schemas.inbox import Request
from workers.cli.terminal import err

if TYPE_CHECKING:
    from workers.client import Homeward


async def plan_all(
    homeward: "Homeward",
    export: Export,
    found: dict[str, list[str]],
    request: Request,
    under_way: Sequence[Pending] = (),
) -> list[Pending]:
    """Requests a plan for each stay that was `found`, and waits for those and for the ones `under_way`."""
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as progress:
        rows = list(under_way)
        total = len(rows) + sum(map(len, found.values()))
        importing, planning = (progress.add_task(step, total=total) for step in ("Importing", "Planning"))
        for owner, encounter_ids in found.items():
            chart = await asyncio.to_thread(export.chart, owner)
            rows += await homeward.request_plans(chart, encounter_ids, request)
            progress.update(importing, completed=len(rows))
        async for _ in homeward.outcomes(rows):
            progress.advance(planning)
    return rows
