"""The commands about stored stays: list, show and review."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import ValidationError

from homeward.auditor.submission import as_edit, parse
from homeward.errors import InputError, describe
from homeward.store import progress, reports
from homeward.store.database import Pool
from schemas.audit import Lane
from schemas.draft import Author
from schemas.following import Following
from schemas.inbox import Outcome, Review, ReviewDecision
from schemas.stay import FullReport
from schemas.steps import StayVersion
from workers.cli import views
from workers.cli.following import see_it_begin
from workers.cli.following_views import show_following
from workers.cli.inputs import AsJson, StayArgument, read_plan_file, system_account
from workers.cli.session import with_database, with_worker
from workers.cli.terminal import emit, note, out
from workers.planners import Planners
from workers.servers import Servers
from workers.settings import read_settings

if TYPE_CHECKING:
    from workers.client import Homeward


class _WithProgress(FullReport):
    follow_through: list[Following]


def list_stays(
    lane: Annotated[Lane | None, typer.Option(case_sensitive=False, help="Only this lane.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the stored stays."""

    async def report(pool: Pool) -> None:
        if not as_json:
            views.show_stays([stay async for stay in reports.stays(pool, lane=lane)])
            return
        async for stay in reports.stays(pool, lane=lane):
            emit(stay)

    with_database(read_settings(), report)


def show(
    stay_id: StayArgument,
    full: Annotated[
        bool, typer.Option("--full", help="Also the chart summary, the checks that passed, and the note.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show one stay: its audit, its plan and its history."""

    async def report(pool: Pool) -> None:
        stay = await reports.stay(pool, stay_id)
        followings = await progress.of_stay(pool, stay)
        if as_json:
            emit(_WithProgress(**dict(stay), follow_through=followings))
        else:
            views.show_stay(stay, followings, in_full=full)

    with_database(read_settings(), report)


def review(
    stay_id: StayArgument,
    decision: Annotated[ReviewDecision, typer.Argument(case_sensitive=False)],
    version: Annotated[int, typer.Option(metavar="N", help="The version that you read.")],
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Who decides.")],
    override: Annotated[
        list[str] | None,
        typer.Option(metavar="RULE=REASON", help="Why you approve over a blocking failure. May repeat."),
    ] = None,
    acknowledge: Annotated[
        bool,
        typer.Option("--acknowledge", help="You know that this source lacks allergies or home medicines."),
    ] = False,
    effects: Annotated[
        str | None,
        typer.Option(
            metavar="DIGEST", help="From `homeward show`. Sign only if it would still write the same."
        ),
    ] = None,
    plan: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For edit: the whole new plan, as JSON.")
    ] = None,
    note_text: Annotated[
        str | None, typer.Option("--note", metavar="TEXT", help="For revise: what the Planner should change.")
    ] = None,
) -> None:
    """Approve, edit, revise or reject a plan. Exit 0 if that is accepted, 1 if refused or still pending."""
    settings = read_settings()
    try:
        decided = Review(
            decision=decision,
            version=version,
            reviewer=reviewer,
            account=system_account(),
            overrides=dict(map(_override, override or [])),
            acknowledge=acknowledge,
            effects=effects,
            note=note_text or None,
            plan=as_edit(parse(read_plan_file(plan), str(plan)), str(plan)) if plan else None,
        )
    except ValidationError as error:
        raise InputError(f"{describe(error)}. See `homeward review --help`.") from None

    async def send(homeward: "Homeward", _: Servers) -> bool:
        stay = await reports.stay(homeward.pool, stay_id)
        if decision == "revise" and stay.planner:
            Planners(settings).build(Author(planner=stay.planner, model=stay.model))
            if stay.planner == "protocol":
                note("The protocol planner cannot read a note. To change the plan, edit it.")
        row = await homeward.review(stay.stay_id, decided)
        outcome = await homeward.outcome(row, settings.review_wait_seconds)
        out.print(_in_words(outcome, stay.stay_id), soft_wrap=True)
        if decision == "approve" and outcome and outcome.accepted:
            show_following(await see_it_begin(homeward.pool, StayVersion(stay.stay_id, version), settings))
        return bool(outcome and outcome.accepted)

    raise typer.Exit(0 if with_worker(settings, send, drafts=decision == "revise") else 1)


def _in_words(outcome: Outcome | None, stay_id: str) -> str:
    if outcome is None:
        return f"Still pending. It is stored for `homeward worker` to apply. See `homeward show {stay_id}`."
    return f"{'Accepted' if outcome.accepted else 'Refused'}. {outcome.message}"


def _override(flag: str) -> tuple[str, str]:
    rule, _, reason = (part.strip() for part in flag.partition("="))
    if not (rule and reason):
        raise InputError(
            '--override needs a rule and a reason, as in --override "metformin-egfr=Nephrology agrees".'
        )
    return rule, reason
