"""The `plan` command."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from homeward.errors import InputError
from homeward.profile import load_profile
from homeward.store import inbox, progress, reports
from homeward.store.database import Pool
from homeward.store.inbox import Pending
from schemas.draft import Author
from workers.cli import views
from workers.cli.batch import plan_all
from workers.cli.inputs import (
    AsJson,
    Encounters,
    PathsOrServer,
    PlannerName,
    ProfileName,
    named_on_server,
    open_export,
)
from workers.cli.session import with_worker
from workers.cli.terminal import emit, out
from workers.hospital import site_request
from workers.planners import Planners
from workers.servers import Servers
from workers.settings import Settings, read_settings

if TYPE_CHECKING:
    from workers.client import Homeward


def plan(
    paths: PathsOrServer = None,
    encounter: Encounters = None,
    planner: PlannerName = None,
    profile: ProfileName = None,
    as_json: AsJson = False,
) -> None:
    """Plan every stay in the files, and wait until each has a lane or a final status."""
    settings = read_settings(planner=planner, profile=profile)
    author = Planners(settings).chosen().author
    if paths:
        _plan_files(paths, encounter or [], settings, author, as_json=as_json)
    else:
        _plan_from_server(named_on_server(encounter, settings), settings, author, as_json=as_json)


def _plan_files(
    paths: list[Path], named: list[str], settings: Settings, author: Author, *, as_json: bool
) -> None:
    profile = load_profile(settings.profile)
    with open_export(paths, profile) as export:
        # Before any server starts, so that a bad file is refused at once and nothing of it is stored.
        found = export.find_stays(profile.source, named)

        async def run(homeward: "Homeward", _: Servers) -> None:
            await _refuse_to_wait_in_vain(homeward, [*chain(*found.values())], Planners(settings))
            request = await site_request(homeward.pool, settings, author)
            rows = await plan_all(homeward, export, found, request)
            await _report(homeward.pool, rows, as_json=as_json)

        with_worker(settings, run)


def _plan_from_server(named: list[str], settings: Settings, author: Author, *, as_json: bool) -> None:
    source = load_profile(settings.profile).source

    async def run(homeward: "Homeward", _: Servers) -> None:
        await _refuse_to_wait_in_vain(homeward, named, Planners(settings))
        request = await site_request(homeward.pool, settings, author)
        rows = [await homeward.request_live_plan(each, source, request) for each in named]
        await homeward.all_done(rows)
        await _report(homeward.pool, rows, as_json=as_json)

    with_worker(settings, run)


async def _report(pool: Pool, rows: list[Pending], *, as_json: bool) -> None:
    stays = reports.stays(pool, only=[row.stay_id for row in rows])
    if as_json:
        async for stay in stays:
            emit(stay)
    elif len(rows) == 1:
        only = await reports.stay(pool, rows[0].stay_id)
        views.show_stay(only, await progress.of_stay(pool, only))
    else:
        views.show_stays([stay async for stay in stays])
        out.print("`homeward show STAY` prints a plan, its audit, and how to sign it.")


async def _refuse_to_wait_in_vain(homeward: "Homeward", encounter_ids: list[str], planners: Planners) -> None:
    """A stay takes its requests in turn, so a draft that was interrupted comes before this one."""
    for author in await inbox.authors_awaited(homeward.pool, encounter_ids):
        try:
            planners.build(author)
        except InputError as error:
            raise InputError(f"An earlier request for one of these stays is unfinished. {error}") from None
