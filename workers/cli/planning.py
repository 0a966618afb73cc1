"""The commands that run workflows: demo and plan."""

from collections.abc import Awaitable, Callable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

from homeward.errors import InputError
from homeward.profile import load_profile
from homeward.store import inbox, reports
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
from workers.cli.terminal import emit, hanging, heading, out
from workers.demo import STAYS, STORIES
from workers.demo.scripted import ScriptedPlanner
from workers.hospital import site_request
from workers.planners import Planners
from workers.servers import Servers
from workers.settings import Settings, read_settings

if TYPE_CHECKING:
    from workers.client import Homeward

Report = Callable[["Homeward", list[str]], Awaitable[None]]


def plan(
    paths: PathsOrServer = None,
    encounter: Encounters = None,
    planner: PlannerName = None,
    profile: ProfileName = None,
    as_json: AsJson = False,
) -> None:
    """Plan every stay in the files, and wait until each has a lane or a final status."""
    settings = read_settings(planner=planner, profile=profile)

    async def report(homeward: "Homeward", stay_ids: list[str]) -> None:
        stays = reports.stays(homeward.pool, only=stay_ids)
        if as_json:
            async for stay in stays:
                emit(stay)
        elif len(stay_ids) == 1:
            views.show_stay(await reports.stay(homeward.pool, stay_ids[0]))
        else:
            views.show_stays([stay async for stay in stays])
            out.print("`homeward show STAY` prints a plan, its audit, and how to sign it.")

    author = Planners(settings).chosen().author
    if paths:
        _plan(paths, encounter or [], settings, author, report)
    else:
        _plan_from_server(named_on_server(encounter, settings), settings, author, report)


def demo() -> None:
    """Plan six synthetic stays, with a scripted planner that makes mistakes on purpose."""

    async def report(homeward: "Homeward", stay_ids: list[str]) -> None:
        stays = {stay.encounter_id: stay async for stay in reports.stays(homeward.pool, only=stay_ids)}
        views.show_stay(await reports.stay(homeward.pool, stays["demo-atrial-fibrillation"].stay_id))
        heading("All six stays")
        out.print(
            "They are synthetic. The planner is a script that makes mistakes on purpose: it is no model."
        )
        for name, story in STORIES.items():
            stay = stays[name]
            title = f"{name.removeprefix('demo-')}, {stay.drafts} draft{'s' * (stay.drafts != 1)}"
            out.print(Text.assemble("\n", (stay.stay_id, "bold"), "  ", views.standing(stay), f"  ({title})"))
            hanging(
                [("", story), *([("", Text(stay.reason, style="dim"))] if stay.lane and stay.reason else [])]
            )
        out.print(f"\nNext: homeward show {stays['demo-kidney'].stay_id}")
        out.print("`homeward replay` drafts the red stay again, and `homeward metrics` counts it all.")
        out.print("While `homeward worker` runs, Temporal UI shows each step of each stay.")

    _plan([STAYS], [], read_settings(profile="default"), ScriptedPlanner.author, report)


async def plan_demo(homeward: "Homeward", settings: Settings) -> None:
    settings = settings.model_copy(update={"profile": "default"})
    request = await site_request(homeward.pool, settings, ScriptedPlanner.author)
    profile = load_profile(settings.profile)
    with open_export([STAYS], profile) as export:
        await plan_all(homeward, export, export.find_stays(profile.source, []), request)


def _plan(
    paths: list[Path],
    named: list[str],
    settings: Settings,
    author: Author,
    report: Report,
) -> None:
    profile = load_profile(settings.profile)
    with open_export(paths, profile) as export:
        # Before any server starts, so that a bad file is refused at once and nothing of it is stored.
        found = export.find_stays(profile.source, named)

        async def run(homeward: "Homeward", _: Servers) -> None:
            await _refuse_to_wait_in_vain(homeward, [*chain(*found.values())], Planners(settings))
            request = await site_request(homeward.pool, settings, author)
            rows = await plan_all(homeward, export, found, request)
            await report(homeward, [row.stay_id for row in rows])

        with_worker(settings, run)


def _plan_from_server(named: list[str], settings: Settings, author: Author, report: Report) -> None:
    source = load_profile(settings.profile).source

    async def run(homeward: "Homeward", _: Servers) -> None:
        await _refuse_to_wait_in_vain(homeward, named, Planners(settings))
        request = await site_request(homeward.pool, settings, author)
        rows = [await homeward.request_live_plan(each, source, request) for each in named]
        await homeward.all_done(rows)
        await report(homeward, [row.stay_id for row in rows])

    with_worker(settings, run)


async def _refuse_to_wait_in_vain(homeward: "Homeward", encounter_ids: list[str], planners: Planners) -> None:
    """A stay takes its requests in turn, so a draft that was interrupted comes before this one."""
    for author in await inbox.authors_awaited(homeward.pool, encounter_ids):
        try:
            planners.build(author)
        except InputError as error:
            raise InputError(f"An earlier request for one of these stays is unfinished. {error}") from None
