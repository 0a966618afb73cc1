"""Asking for plans: from a file's chart, from a Bundle that was sent, or from the FHIR server."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from homeward.chart.banner import unit_in
from homeward.chart.chart import Chart
from homeward.chart.references import Json
from homeward.chart.source import Source
from homeward.errors import ForbiddenError
from homeward.fhir.export import Export
from homeward.profile import read_profile
from homeward.services.connections import Homeward
from homeward.services.live_snapshots import read_stay
from homeward.services.permissions import READERS, require, require_every_unit
from homeward.services.unchanged import answer_if_unchanged
from homeward.store import charts, followings, inbox, registry, reports
from homeward.store.code_digest import digest_with_code
from schemas.access import Caller
from schemas.draft import Author
from schemas.inbox import InboxReply, Pending, Request


async def request_under(homeward: Homeward, profile: str, author: Author) -> Request:
    """A request that names this Planner, and the profile as it is written today."""
    profile_id = await charts.save_profile(homeward.db, Path(profile).stem, read_profile(profile))
    return Request(author=author, profile_id=profile_id)


async def plan_exported(
    homeward: Homeward,
    caller: Caller,
    export: Export,
    owner: str,
    encounter_ids: list[str],
    request: Request,
    *,
    skip_unchanged: bool = False,
) -> list[Pending]:
    """One patient's stays. If their records are as they were at an earlier import, that chart is used.

    `skip_unchanged` is for a caller who knows that no model is to read the notes.
    """
    require(caller, *READERS)
    made_from = digest_with_code(await asyncio.to_thread(export.digest, owner))
    chart_id = await charts.renew_chart(homeward.db, made_from)
    chart = await asyncio.to_thread(export.outline if chart_id else export.chart, owner)
    return await plan_chart(
        homeward,
        caller,
        chart,
        encounter_ids,
        request,
        made_from=made_from,
        chart_id=chart_id,
        skip_unchanged=skip_unchanged and chart_id is not None,
    )


async def plan_chart(
    homeward: Homeward,
    caller: Caller,
    chart: Chart,
    encounter_ids: list[str],
    request: Request,
    *,
    made_from: bytes | None = None,
    chart_id: int | None = None,
    skip_unchanged: bool = False,
) -> list[Pending]:
    """With a `chart_id`, the chart is already stored, and `chart` may be its outline."""
    require(caller, *READERS)
    await _check_units(homeward, caller, chart, encounter_ids)
    patient = chart.get(f"Patient/{chart.patient_id}") or {"id": chart.patient_id}
    rows = []
    async with homeward.db.transaction() as db:
        if chart_id:
            await charts.make_current(db, chart_id, chart, caller.units)
        else:
            chart_id = await charts.save_chart(db, chart, caller.units, made_from)
        for encounter_id in encounter_ids:
            encounter = chart.get(f"Encounter/{encounter_id}") or {"id": encounter_id}
            stay_id = await registry.register(db, patient, encounter, chart_id=chart_id)
            rows.append(await inbox.add_request(db, stay_id, request))
        followed = await followings.open_of_patient(db, chart.patient_id)
        for signed in followed:
            await followings.look_again(db, signed.stay_id, None)
    to_announce = []
    for row in rows:
        if not (skip_unchanged and await answer_if_unchanged(homeward.db, row, request)):
            to_announce.append(row)
    await homeward.workflows.announce(to_announce)
    for signed in followed:
        await homeward.workflows.wake(signed)
    return rows


async def plan_bundle(
    homeward: Homeward,
    caller: Caller,
    bundle: Json,
    encounter_id: str | None,
    source: Source,
    request: Request,
) -> list[Pending]:
    """With no `encounter_id`, every stay in it."""
    rows = []
    with await asyncio.to_thread(Export, [], sent=bundle) as export:
        found = await asyncio.to_thread(export.find_stays, source, [encounter_id] if encounter_id else [])
        if caller.units is not None:  # Before any is stored, so that a refusal leaves nothing half done.
            for owner, encounter_ids in found.items():
                await _check_units(
                    homeward, caller, await asyncio.to_thread(export.outline, owner), encounter_ids
                )
        for owner, encounter_ids in found.items():
            rows += await plan_exported(homeward, caller, export, owner, encounter_ids, request)
    return rows


async def plan_from_server(
    homeward: Homeward, caller: Caller, encounter_id: str, source: Source, request: Request
) -> Pending:
    require(caller, *READERS)
    encounter, patient = await read_stay(homeward.fhir, encounter_id, source, caller)
    async with homeward.db.transaction() as db:
        stay_id = await registry.register(db, patient, encounter)
        row = await inbox.add_request(db, stay_id, request)
    await homeward.workflows.announce([row])
    return row


def replies(homeward: Homeward, rows: Collection[Pending]) -> AsyncIterator[InboxReply]:
    """To rows that another service gave this caller, each as it comes."""
    return inbox.replies_as_stored(homeward.db, rows)


async def all_done(homeward: Homeward, rows: Collection[Pending], seconds: float | None = None) -> bool:
    """False if some row is still pending after so long."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            async for _ in replies(homeward, rows):
                pass
            return True
    return False


async def planners_awaited(
    homeward: Homeward, caller: Caller, encounter_ids: Collection[str]
) -> list[Author]:
    """Those that unfinished requests and revisions of these stays wait for."""
    require_every_unit(caller, *READERS)
    return await inbox.authors_awaited(homeward.db, encounter_ids)


async def discharge_time(homeward: Homeward, caller: Caller, encounter_id: str) -> datetime | None:
    """Of a stay that was imported from a file."""
    require_every_unit(caller, *READERS)
    return await reports.discharge_time(homeward.db, encounter_id)


async def _check_units(homeward: Homeward, caller: Caller, chart: Chart, encounter_ids: list[str]) -> None:
    """The stored stay counts too, or a chart that names the caller's unit would take over another's."""
    if caller.units is None:
        return
    for encounter_id in encounter_ids:
        unit = unit_in(chart.get(f"Encounter/{encounter_id}") or {})
        is_stored_elsewhere = await registry.is_outside(
            homeward.db, chart.patient_id, encounter_id, caller.units
        )
        if is_stored_elsewhere or not caller.sees(unit):
            raise ForbiddenError(
                "The chart has a stay that is not on your units. Name yours with encounter_id."
            )
