"""The arguments that several commands take, and the files that they name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from homeward.errors import InputError
from homeward.fhir.export import Export
from homeward.profile import Profile
from homeward.services import offline_audits, snapshots
from workers.cli.terminal import note
from workers.settings import Settings

Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="FHIR R4 Bundles or NDJSON, gzipped or not, or folders of them."),
]
PathsOrServer = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="PATH...",
        help="FHIR R4 Bundles or NDJSON, gzipped or not, or folders of them. "
        "With none, each --encounter is read from HOMEWARD_FHIR_URL.",
    ),
]
Encounters = Annotated[
    list[str] | None,
    typer.Option("--encounter", metavar="ID", help="Only the stay with this Encounter.id. May repeat."),
]
ProfileName = Annotated[
    str | None,
    typer.Option("--profile", metavar="NAME", help="default, epic, oracle, mimic, or a site's TOML file."),
]
PlannerName = Annotated[
    str | None,
    typer.Option("--planner", metavar="NAME", help="protocol (no model; the default), claude or local."),
]
StayArgument = Annotated[
    str, typer.Argument(metavar="STAY", help="The stay's id, as `homeward list` prints it.")
]
Who = Annotated[str, typer.Option("--reviewer", metavar="NAME", help="Who does this.")]
AsJson = Annotated[bool, typer.Option("--json", help="One JSON object a line.")]


@contextmanager
def open_export(paths: list[Path], profile: Profile) -> Iterator[Export]:
    with Export(paths) as export:
        for path in export.skipped:
            note(f"Skipped {path}: it is not FHIR.")
        if snapshots.needs_mimic_profile(export, profile):
            note("These look like MIMIC-IV records, which are misread without --profile mimic.")
        yield export


def named_on_server(named: list[str] | None, settings: Settings) -> list[str]:
    if not (named and settings.fhir_url):
        raise InputError("Give a PATH, or set HOMEWARD_FHIR_URL and name a stay with --encounter.")
    return list(dict.fromkeys(named))


def read_plan_file(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(offline_audits.LONGEST_PLAN + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
