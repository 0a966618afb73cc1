"""The command that tries a profile on the stored plans."""

from typing import Annotated

import typer

from homeward.documents import learning_words as words
from homeward.profile import load_profile
from homeward.quality.what_if import Tally
from homeward.services.connections import Homeward
from homeward.services.what_if import Trial, stay_by_stay
from schemas.what_if import Effect, StayChange
from workers.cli.caller import this_user
from workers.cli.inputs import AsJson
from workers.cli.running import with_database
from workers.cli.terminal import emit, hanging, heading, note, out
from workers.settings import read_settings


def what_if(
    profile: Annotated[
        str, typer.Argument(metavar="PROFILE", help="default, epic, oracle, mimic, or a site's TOML file.")
    ],
    stay_ids: Annotated[
        list[str] | None, typer.Option("--stay", metavar="STAY", help="Only this stay. May repeat.")
    ] = None,
    drafts: Annotated[
        bool, typer.Option("--drafts", help="Each plan as first routed, before anyone's answers or edits.")
    ] = False,
    summary: Annotated[bool, typer.Option("--summary", help="Only the totals.")] = False,
    as_json: AsJson = False,
) -> None:
    """Audit the stored plans under another profile, and list what would change. Nothing is changed."""
    trial = Trial(load_profile(profile), as_first_routed=drafts)

    async def run(homeward: Homeward) -> Effect:
        tally = Tally()
        async for stay in stay_by_stay(homeward, this_user(), trial, stay_ids or ()):
            tally.add(stay)
            # That a stay was not fully tried must not pass for no change.
            if summary or not (stay.differs or stay.chart == "not_kept"):
                continue
            if as_json:
                emit(stay)
            else:
                _show_stay(stay)
        return tally.effect

    effect = with_database(read_settings(), run)
    totals = f"{effect.changed:,} of {words.stays(effect.audited)} would change. Nothing was changed."
    if as_json and summary:
        emit(effect)
    elif not effect.audited:
        note("There is no stored plan to audit. Run `homeward plan` or `homeward demo` first.")
    elif as_json:
        note(totals)
    else:
        heading(totals)
        for line in words.effect_lines(effect):
            out.print(f"  {line}")


def _show_stay(stay: StayChange) -> None:
    lanes = f"{stay.lane_before} -> {stay.lane_after or 'not planned'}"
    if stay.lane_before == stay.lane_after:
        lanes = f"stays {stay.lane_before}"
    heading(f"{stay.stay_id}, version {stay.version}, {stay.status.replace('_', ' ')}: {lanes}")
    rows = [("Chart", words.CHARTS[stay.chart])] if stay.chart not in ("stored", "read_again") else []
    for each in stay.findings:
        said = dict.fromkeys(finding.message for finding in (each.before, each.after) if finding)
        rows.append((each.rule, f"{words.moved(each.was, each.would_be)}: " + "\nIt would say: ".join(said)))
    hanging(rows)
