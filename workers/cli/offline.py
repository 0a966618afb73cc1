"""The commands that need neither Postgres nor Temporal and read a chart: snapshot and audit."""

import asyncio
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from homeward.clock import SYSTEM_CLOCK
from homeward.errors import InputError
from homeward.profile import Profile, load_profile
from homeward.services import offline_audits, snapshots
from schemas.snapshot import Snapshot
from workers.cli.inputs import (
    AsJson,
    Encounters,
    PathsOrServer,
    ProfileName,
    named_on_server,
    open_export,
    read_plan_file,
)
from workers.cli.parallel import in_parallel
from workers.cli.terminal import emit, out
from workers.free_text import in_actions
from workers.settings import Settings, read_settings


def snapshot(
    paths: PathsOrServer = None,
    encounter: Encounters = None,
    profile: ProfileName = None,
    as_json: AsJson = False,
) -> None:
    """Print each stay's summary: what a Planner and the rules see."""
    settings = read_settings(profile=profile)
    site = load_profile(settings.profile)
    for each in (
        _snapshots(paths, encounter or [], site)
        if paths
        else asyncio.run(_from_server(named_on_server(encounter, settings), site, settings))
    ):
        if as_json:
            emit(each, exclude={"banner", "identifiers", "references"})
        else:
            out.print(f"# Encounter/{each.encounter_id}", style="bold", soft_wrap=True)
            out.print(f"\n{each.text}\n", soft_wrap=True)


def audit(
    plan: Annotated[Path, typer.Argument(help="A plan as JSON, or discharge instructions as plain text.")],
    chart: Annotated[list[Path], typer.Option(metavar="PATH", help="The FHIR record. May repeat.")],
    encounter: Annotated[
        str | None, typer.Option(metavar="ID", help="Which stay, if there are several.")
    ] = None,
    profile: ProfileName = None,
    planner: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="claude or local: a model splits free text into actions."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Audit a plan from anywhere. Exit 0 if it passes, 1 if it is flagged or rejected."""
    settings = read_settings(profile=profile, planner=planner)
    site, read = load_profile(settings.profile), offline_audits.read_plan(read_plan_file(plan), str(plan))
    stay = next(_snapshots(chart, [encounter] if encounter else [], site, only_one=True))
    result = asyncio.run(offline_audits.against(read, stay, site, partial(in_actions, settings)))
    if as_json:
        emit(result)
    else:
        from workers.cli.views import show_audit

        show_audit(result, with_passes=True)
    raise typer.Exit(0 if result.verdict == "pass" else 1)


def _snapshots(
    paths: list[Path], named: list[str], site: Profile, *, only_one: bool = False
) -> Iterator[Snapshot]:
    with open_export(paths, site) as export:
        found = export.find_stays(site.source, named)
        if only_one and (count := sum(map(len, found.values()))) > 1:
            raise InputError(
                f"The chart holds {count} stays. Name one with --encounter; `homeward snapshot` lists them."
            )
        now = SYSTEM_CLOCK.now()

        def of_patient(owner: str) -> list[Snapshot]:
            return list(snapshots.in_export(export, {owner: found[owner]}, site.source, now))

        for each in in_parallel(of_patient, list(found)):
            yield from each


async def _from_server(named: list[str], site: Profile, settings: Settings) -> list[Snapshot]:
    from homeward.services import live_snapshots  # The FHIR client is slow to import.
    from workers import hospital

    async with hospital.fhir_server(settings) as server:
        return [
            await live_snapshots.from_server(server, each, site.source, SYSTEM_CLOCK.now()) for each in named
        ]
