"""The `plan` command."""

from itertools import chain
from pathlib import Path

from homeward.errors import InputError
from homeward.profile import load_profile
from homeward.services import follow_through, planning, stays
from homeward.services.connections import Homeward
from schemas.draft import Author
from schemas.inbox import Pending
from workers.cli import views
from workers.cli.batch import plan_all
from workers.cli.caller import this_user
from workers.cli.inputs import (
    AsJson,
    Encounters,
    PathsOrServer,
    PlannerName,
    ProfileName,
    named_on_server,
    open_export,
)
from workers.cli.running import with_worker
from workers.cli.terminal import emit, out
from workers.planners import Planners
from workers.servers import Servers
from workers.settings import Settings, read_settings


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

        async def run(homeward: Homeward, _: Servers) -> None:
            await _refuse_to_wait_in_vain(homeward, [*chain(*found.values())], Planners(settings))
            request = await planning.request_under(homeward, settings.profile, author)
            rows = await plan_all(
                homeward, export, found, request, skip_unchanged=settings.note_reader is None
            )
            stay_ids = [row.stay_id for row in rows]
            await follow_through.until_read(homeward, stay_ids, settings.review_wait_seconds)
            await _report(homeward, rows, as_json=as_json)

        with_worker(settings, run)


def _plan_from_server(named: list[str], settings: Settings, author: Author, *, as_json: bool) -> None:
    source = load_profile(settings.profile).source

    async def run(homeward: Homeward, _: Servers) -> None:
        await _refuse_to_wait_in_vain(homeward, named, Planners(settings))
        request = await planning.request_under(homeward, settings.profile, author)
        rows = [
            await planning.plan_from_server(homeward, this_user(), each, source, request) for each in named
        ]
        await planning.all_done(homeward, rows)
        await _report(homeward, rows, as_json=as_json)

    with_worker(settings, run)


async def _report(homeward: Homeward, rows: list[Pending], *, as_json: bool) -> None:
    if len(rows) == 1 and not as_json:
        only = await stays.view(homeward, this_user(), rows[0].stay_id)
        views.show_stay(only.stay, only.followings, homeward.clock.now())
        return
    planned = stays.every(homeward, this_user(), only=[row.stay_id for row in rows])
    if as_json:
        async for stay in planned:
            emit(stay)
    else:
        views.show_stays([stay async for stay in planned])
        out.print("`homeward show STAY` prints a plan, its audit, and how to sign it.")


async def _refuse_to_wait_in_vain(homeward: Homeward, encounter_ids: list[str], planners: Planners) -> None:
    """A stay takes its requests in turn, so a draft that was interrupted comes before this one."""
    for author in await planning.planners_awaited(homeward, this_user(), encounter_ids):
        try:
            planners.build(author)
        except InputError as error:
            raise InputError(f"An earlier request for one of these stays is unfinished. {error}") from None
