"""The `rules` command."""

from typing import Annotated

import typer
from rich.text import Text

from homeward.documents.monographs import look_up
from homeward.documents.rulebook import entries, rulebook
from homeward.errors import InputError
from homeward.profile import load_profile
from workers.cli import views
from workers.cli.inputs import (
    AsJson,
    ProfileName,
)
from workers.cli.terminal import emit, hanging, out
from workers.settings import read_settings


def rules(
    subject: Annotated[
        list[str] | None,
        typer.Argument(help="A drug, condition, operation, device or result, to see its whole entry."),
    ] = None,
    profile: ProfileName = None,
    as_json: AsJson = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="As a page, such as docs/rules.md.")] = False,
) -> None:
    """List the rules, with their thresholds, sources and evidence grades, or look one subject up."""
    site = load_profile(read_settings(profile=profile).profile)
    if subject:
        if markdown:
            raise InputError("--markdown writes the page of all rules. Leave it out to look a subject up.")
        for monograph in look_up(" ".join(subject), site):
            if as_json:
                emit(monograph)
            else:
                views.show_monograph(monograph)
        return
    if markdown:
        print(rulebook(site), end="")
        return
    for entry in entries(site):
        if as_json:
            emit(entry)
            continue
        style = "bold red" if entry.severity == "block" else "cyan"
        out.print(
            Text.assemble((entry.rule, "bold"), "  ", (entry.severity, style), f"  grade {entry.grade}")
        )
        lines = [
            ("", entry.says),
            ("threshold", entry.threshold),
            ("for", entry.applies_to),
            ("source", entry.source),
        ]
        hanging((Text(label, style="dim"), text) for label, text in lines if text)
        out.print()
    if not as_json:
        out.print(f"{len(site.active_rules)} rules. No clinician has reviewed them.")
