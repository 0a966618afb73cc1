"""How patients and the Planners are doing, and replaying the Planners' mistakes. It names no patient."""

import asyncio
from dataclasses import dataclass
from datetime import tzinfo

from homeward.business_days import start_of
from homeward.quality.metrics import Metrics, Track, metrics
from homeward.quality.outcomes import outcomes
from homeward.services.connections import Homeward
from homeward.services.permissions import require, require_every_unit
from homeward.store import buffer, discharges, learning, trends
from schemas.access import Caller
from schemas.draft import Author
from schemas.outcomes import Outcomes
from schemas.trends import Day
from schemas.workflow import Drain, Drained


@dataclass(frozen=True)
class Overview:
    tracks: list[Track]
    days: list[Day]


async def planner_metrics(homeward: Homeward, caller: Caller) -> list[Metrics]:
    return [metrics(track) for track in await _tracks(homeward, caller)]


async def overview(homeward: Homeward, caller: Caller) -> Overview:
    tracks = await _tracks(homeward, caller)
    return Overview(tracks, await trends.days(homeward.db, caller.units))


async def patient_outcomes(homeward: Homeward, caller: Caller, zone: tzinfo | None) -> Outcomes:
    """Of this month's discharges, and those of the twelve before it."""
    require(caller, "reviewer", "operator")
    now = homeward.clock.now()
    today = now.astimezone(zone).date()
    since = today.replace(year=today.year - 1, day=1)
    found = await discharges.find(homeward.db, caller.units, since=start_of(since, zone))
    return await asyncio.to_thread(outcomes, list(found.values()), since, now)


async def set_baselines(homeward: Homeward, caller: Caller) -> None:
    """From now on, drift is measured against the latest plans."""
    require_every_unit(caller, "operator")
    for author in await learning.authors(homeward.db):
        await learning.set_baseline(homeward.db, author)


async def awaiting_replay(homeward: Homeward, caller: Caller) -> list[Author]:
    """The author of each red draft in the discrepancy buffer."""
    require_every_unit(caller, "operator")
    return list((await buffer.waiting(homeward.db)).values())


async def replay(homeward: Homeward, caller: Caller, planner: Author | None) -> Drained:
    """With no `planner`, each entry goes back to the one that drafted it."""
    require_every_unit(caller, "operator")
    return await homeward.workflows.replay(Drain(planner.planner, planner.model) if planner else Drain())


async def _tracks(homeward: Homeward, caller: Caller) -> list[Track]:
    require(caller, "reviewer", "operator")
    return [await learning.track(homeward.db, author) for author in await learning.authors(homeward.db)]
