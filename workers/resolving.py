"""Taking up the events that the listener and the web service have stored."""

import asyncio
from collections import defaultdict
from datetime import timedelta

import structlog

from homeward.errors import whereabouts
from homeward.events.numbers import comparable
from homeward.events.resolver import Resolver
from homeward.fhir.live import together
from homeward.profile import load_profile
from homeward.store import arrivals
from homeward.store.database import UNAVAILABLE
from homeward.store.inbox import Pending
from schemas.events import Arrival
from workers.client import Homeward
from workers.hospital import site_request
from workers.planners import Planners
from workers.settings import Settings

_BATCH = 50
_IDLE_SECONDS = 0.5

log = structlog.get_logger("homeward")


async def resolver_for(homeward: Homeward, settings: Settings, planners: Planners) -> Resolver:
    return Resolver(
        homeward.pool,
        homeward.fhir,
        load_profile(settings.profile).source,
        await site_request(homeward.pool, settings, planners.chosen().author),
        timedelta(seconds=settings.debounce_seconds),
    )


async def resolve_events(resolver: Resolver, homeward: Homeward) -> None:
    while True:
        try:
            claimed = await arrivals.claim(resolver.pool, _BATCH)
            done = await together(_in_turn(resolver, events) for events in _by_patient(claimed))
            await homeward.announce([row for rows in done for row in rows])
            await asyncio.sleep(0 if claimed else _IDLE_SECONDS)
        except Exception as error:  # Nothing awaits this task, so it must outlive any fault.
            log.warning("events are waiting", error=type(error).__name__)
            await asyncio.sleep(10 * _IDLE_SECONDS)


def _by_patient(claimed: list[Arrival]) -> list[list[Arrival]]:
    """An admission must be registered before the update that follows it is looked at."""
    groups = defaultdict(list)
    for arrival in claimed:
        notice = arrival.notice
        numbers = notice.retired or notice.patient or notice.visit
        groups[comparable(numbers[0]) if numbers else notice.encounter_id].append(arrival)
    return list(groups.values())


async def _in_turn(resolver: Resolver, events: list[Arrival]) -> list[Pending]:
    rows = []
    for arrival in events:
        try:
            rows += await resolver.resolve(arrival)
        except UNAVAILABLE:
            await arrivals.put_off(resolver.pool, arrival.event_id, "Postgres was unavailable.")
        except Exception as error:  # One event must not hold up the others.
            kind = type(error).__name__
            log.error("event failed", event_id=arrival.event_id, error=kind, at=whereabouts(error))
            await arrivals.put_off(resolver.pool, arrival.event_id, f"It met an unforeseen {kind}.")
    return rows
