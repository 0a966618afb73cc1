"""Planning many stays, under a progress bar."""

from collections.abc import Sequence

from rich.progress import MofNCompleteColumn, Progress

from homeward.fhir.export import Export
from homeward.services import planning
from homeward.services.connections import Homeward
from schemas.inbox import Pending, Request
from workers.cli.caller import this_user
from workers.cli.terminal import err


async def plan_all(
    homeward: Homeward,
    export: Export,
    found: dict[str, list[str]],
    request: Request,
    under_way: Sequence[Pending] = (),
    *,
    skip_unchanged: bool = False,
) -> list[Pending]:
    """Requests a plan for each stay that was `found`, and waits for those and for the ones `under_way`."""
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as progress:
        rows = list(under_way)
        total = len(rows) + sum(map(len, found.values()))
        importing, waiting = (progress.add_task(step, total=total) for step in ("Importing", "Planning"))
        for owner, encounter_ids in found.items():
            rows += await planning.plan_exported(
                homeward, this_user(), export, owner, encounter_ids, request, skip_unchanged=skip_unchanged
            )
            progress.update(importing, completed=len(rows))
        async for _ in planning.replies(homeward, rows):
            progress.advance(waiting)
    return rows
