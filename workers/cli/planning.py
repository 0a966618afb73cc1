"""The commands that run workflows: demo, plan and worker."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

from homeward.errors import InputError
from homeward.profile import build_profile, read_profile
from homeward.store import charts, inbox, reports
from schemas.draft import Author
from schemas.inbox import Request
from workers.cli import views
from workers.cli.batch import plan_all
from workers.cli.inputs import AsJson, Encounters, Paths, PlannerName, ProfileName, open_export
from workers.cli.session import with_worker
from workers.cli.terminal import emit, hanging, heading, note, out
from workers.demo import STAYS, STORIES
from workers.demo.scripted import ScriptedPlanner
from workers.planners import Planners
from workers.servers import Servers
from workers.settings import Settings, read_settings

if TYPE_CHECKING:
    from workers.client import Homeward


def plan(
    paths: Paths,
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

    _plan(paths, encounter or [], settings, Planners(settings).chosen().author, report)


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


def worker() -> None:
    """Run the Temporal worker until stopped. Reminders, scheduled replay and bare signals need one."""
    settings = read_settings()
    Planners(settings).chosen()
    logging.getLogger("homeward").setLevel(logging.INFO)

    async def wait(_: "Homeward", servers: Servers) -> None:
        ui = f", and its UI at {servers.temporal_ui}" if servers.temporal_ui else ""
        note(f"The worker is running. Temporal is at {servers.temporal_address}{ui}. Ctrl-C stops it.")
        await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        with_worker(settings, wait, resident=True)


def _plan(
    paths: list[Path],
    named: list[str],
    settings: Settings,
    author: Author,
    report: Callable[["Homeward", list[str]], Awaitable[None]],
) -> None:
    written = read_profile(settings.profile)
    profile = build_profile(written, settings.profile)
    with open_export(paths, profile) as export:
        # Before any server starts, so that a bad file is refused at once and nothing of it is stored.
        found = export.find_stays(profile.source, named)

        async def run(homeward: "Homeward", _: Servers) -> None:
            await _refuse_to_wait_in_vain(homeward, found, Planners(settings))
            profile_id = await charts.save_profile(homeward.pool, Path(settings.profile).stem, written)
            rows = await plan_all(homeward, export, found, Request(author=author, profile_id=profile_id))
            await report(homeward, [row.stay_id for row in rows])

        with_worker(settings, run)


async def _refuse_to_wait_in_vain(
    homeward: "Homeward", found: dict[str, list[str]], planners: Planners
) -> None:
    """A stay takes its requests in turn, so a draft that was interrupted comes before this one."""
    encounter_ids = [each for stays in found.values() for each in stays]
    for author in await inbox.authors_awaited(homeward.pool, encounter_ids):
        try:
            planners.build(author)
        except InputError as error:
            raise InputError(f"An earlier request for one of these stays is unfinished. {error}") from None
