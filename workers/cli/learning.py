"""The commands about what reviewers do: learn and reasons."""

from collections.abc import Sequence
from typing import Annotated

import typer
from rich.table import Table

from homeward.documents import learning_words as words
from homeward.errors import InputError
from homeward.profile import build_profile, read_profile
from homeward.services import learning
from homeward.services.connections import Homeward
from schemas.base import one_line
from schemas.learning import Firings, Learning, PlannerEdits, Reason
from schemas.what_if import TriedProposal
from workers.cli.caller import this_user
from workers.cli.inputs import AsJson, ProfileName
from workers.cli.running import with_database
from workers.cli.terminal import emit, hanging, heading, note, out
from workers.settings import read_settings, site_profile_name

_ROWS = 12

Days = Annotated[int, typer.Option(metavar="N", min=1, max=learning.MOST_DAYS, help="How far back to count.")]


class _WithEffects(Learning):
    proposals: list[TriedProposal]  # type: ignore[assignment]


def learn(
    days: Days = learning.DAYS,
    every_row: Annotated[bool, typer.Option("--all", help=f"Every row, and not the first {_ROWS}.")] = False,
    lines: Annotated[
        str | None, typer.Option(metavar="PROPOSAL", help="Only this proposal's lines, to add to a profile.")
    ] = None,
    profile: ProfileName = None,
    as_json: AsJson = False,
) -> None:
    """Why stays are yellow, what reviewers override and change, and the proposals that follow."""
    written = None
    if name := profile or site_profile_name():
        written = read_profile(name)
        build_profile(written, name)  # So that an error names the file.

    async def read(homeward: Homeward) -> _WithEffects:
        await learning.catch_up(homeward, days)
        found = await learning.overview(homeward, this_user(), written, days)
        tried = [
            await learning.tried_proposal(homeward, this_user(), written, each.proposal_id, days)
            for each in found.proposals
            if lines in (None, each.proposal_id)
        ]
        return _WithEffects(**dict(found) | {"proposals": tried})

    found = with_database(read_settings(), read)
    if lines is not None and not found.proposals:
        raise InputError("No proposal has this id. `homeward learn` lists them.")
    if as_json:
        emit(found.proposals[0] if lines else found)
    elif lines:
        print(f"\n{found.proposals[0].lines}", end="")
    elif found.stays:
        _show(found, None if every_row else _ROWS)
    else:
        note(f"No stay has been planned or reviewed in the last {days} days.")


def reasons(
    rule: Annotated[str, typer.Argument(metavar="RULE", help="A rule's id, as `homeward learn` prints it.")],
    entry: Annotated[
        str | None, typer.Option(metavar="ID", help="Only those about this entry, as in drugs.gabapentin.")
    ] = None,
    days: Days = learning.DAYS,
    as_json: AsJson = False,
) -> None:
    """Why reviewers overrode a rule, or answered it with no change. Their words may name a patient."""

    async def read(homeward: Homeward) -> list[Reason]:
        await learning.catch_up(homeward, days)
        return await learning.reasons(homeward, this_user(), rule, entry, days)

    found = with_database(read_settings(), read)
    if not found:
        note(f"Nobody has given a reason for '{rule}' in the last {days} days.")
    elif as_json:
        for reason in found:
            emit(reason)
    else:
        hanging((each.stay_id, one_line(f"{each.words} ({each.by}, {each.at:%b %-d})")) for each in found)


def _show(found: _WithEffects, most: int | None) -> None:
    out.print(f"{words.stays(found.stays)} planned or reviewed in the last {found.days} days.")
    heading(f"Why {words.stays(found.first_lanes['yellow'])} were yellow when first routed")
    causes = _table("Rule", "Failed", "Could not tell", "The only cause")
    for each in found.why_yellow[:most]:
        causes.add_row(each.rule or words.PLANNER_FAILED, *map(str, (each.failed, each.unknown, each.alone)))
    _print(causes, len(found.why_yellow))
    for title, rows in (("Rule", found.rules), ("Entry", found.entries)):
        heading(f"What became of each {title.lower()}'s questions")
        _print(_firings(title, rows[:most]), len(rows))
    out.print("`homeward reasons RULE` lists the reviewers' reasons.", style="dim")
    for planner in found.planners:
        _show_planner(planner, most)
    if not found.proposals:
        heading("Proposals")
        out.print(f"  None. {words.NO_PROPOSAL}")
    for proposal in found.proposals:
        _show_proposal(proposal)
    if found.proposals:
        out.print(words.HOW_TO_ADOPT, style="dim")


def _table(first: str, *counts: str) -> Table:
    table = Table(box=None, padding=(0, 0, 0, 2))
    table.add_column(first, overflow="fold")
    for name in counts:
        table.add_column(name, justify="right", no_wrap=True)
    return table


def _print(table: Table, rows: int) -> None:
    out.print(table if rows else "  None.")
    if rows > table.row_count:
        out.print(f"  And {rows - table.row_count} more, with --all.", style="dim")


def _firings(title: str, rows: Sequence[Firings]) -> Table:
    """The rarer responses share a column, so that the table fits in 80."""
    table = _table(title, "Asked", "Change", "No\nchange", "Over-\nridden", "Open", "Other", "Advised")
    for each in rows:
        named = [each.responses[key] for key in ("changed", "unchanged", "overridden", "open")]
        counts = (each.asked, *named, each.asked - sum(named), each.advised)
        name = f"{each.entry} ({each.rule})" if each.entry else each.rule
        table.add_row(name, *(str(count or "-") for count in counts))
    return table


def _show_planner(planner: PlannerEdits, most: int | None) -> None:
    heading(f"What reviewers change: {planner.planner}, {planner.model or 'no model'}")
    rows = [("Signed", f"{planner.signed} of {planner.stays}; {planner.signed_unchanged} as drafted")]
    for lane, time in planner.time_to_sign.items():
        rows.append((f"Time, {lane}", words.time_to_sign(time)))
    for change in ("added", "removed", "changed"):
        edits = [f"{each.stays}  {words.edited(each)}" for each in planner.edits if each.change == change]
        more = [f"And {len(edits) - most} more, with --all."] if most and edits[most:] else []
        if edits:
            rows.append((change.capitalize(), "\n".join([*edits[:most], *more])))
    hanging(rows)


def _show_proposal(proposal: TriedProposal) -> None:
    heading(f"Proposal: {proposal.title}")
    effect = "\n".join([words.tried_on(proposal), *words.effect_lines(proposal.effect)])
    hanging([("Id", proposal.proposal_id), ("Why", proposal.why), ("Effect", effect)])
    out.print(f"\n{proposal.lines}", soft_wrap=True)
