"""The commands about the Planners' record: replay and metrics."""

from collections.abc import Callable
from typing import Annotated

import typer
from rich.table import Table

from homeward.documents import learning_words
from homeward.quality.metrics import PROVISIONAL_BELOW, Metrics
from homeward.reliability import Calibration, Summary
from homeward.services import quality, stays
from homeward.services.connections import Homeward
from schemas.outcomes import Outcomes
from workers.cli import views
from workers.cli.caller import this_user
from workers.cli.inputs import AsJson
from workers.cli.outcome_views import show_outcomes
from workers.cli.running import with_database, with_worker
from workers.cli.terminal import emit, hanging, heading, note, out
from workers.cli.times import site_zone
from workers.planners import Planners
from workers.servers import Servers
from workers.settings import read_settings


class _WithOutcomes(Metrics):
    """The outcomes are the whole site's. They are on each line, since programs take a line for a planner."""

    outcomes: Outcomes


def replay(
    planner: Annotated[
        str | None, typer.Option(metavar="NAME", help="Another planner than the one that drafted each stay.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Draft each red stay once more, with more help, and wait for the result."""
    settings = read_settings(planner=planner)
    planners = Planners(settings)
    chosen = planners.chosen().author if planner else None

    async def drain(homeward: Homeward, _: Servers) -> None:
        caller = this_user()
        if chosen is None:
            for author in set(await quality.awaiting_replay(homeward, caller)):
                planners.build(author)  # Refuses now what would otherwise wait for a worker that can call it.
        drained = await quality.replay(homeward, caller, chosen)
        replayed = [stay async for stay in stays.every(homeward, caller, only=drained.stay_ids)]
        if as_json:
            for stay in replayed:
                emit(stay)
            return
        if replayed:
            views.show_stays(replayed)
        left = len(await quality.awaiting_replay(homeward, caller))
        out.print(f"Red stays left in the buffer: {left}." if left else "The discrepancy buffer is empty.")

    with_worker(settings, drain)


def metrics(
    set_baseline: Annotated[
        bool, typer.Option("--set-baseline", help="From now on, measure drift against the latest plans.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Coverage, calibration, drift and the buffer, for each planner and model. Then patients' outcomes."""

    async def read(homeward: Homeward) -> tuple[list[Metrics], Outcomes]:
        if set_baseline:
            await quality.set_baselines(homeward, this_user())
        planners = await quality.planner_metrics(homeward, this_user())
        return planners, await quality.patient_outcomes(homeward, this_user(), site_zone())

    every, outcomes = with_database(read_settings(), read)
    for each in every:
        if as_json:
            emit(_WithOutcomes(**dict(each), outcomes=outcomes))
        else:
            _show(each)
    if every and not as_json:
        show_outcomes(outcomes)
        out.print("`homeward learn` shows why stays are yellow, and what reviewers do.", style="dim")
    if not every:
        note("Nothing has been drafted yet. Run `homeward plan` or `homeward demo` first.")


def _show(each: Metrics) -> None:
    heading(f"{each.planner}, {each.model or 'which is no model: its confidence is not scored'}")
    out.print(_table(each))
    reviewers = each.against_reviewers
    overrides = [
        f"{rule} {counts.overridden} of {counts.reviewed}" for rule, counts in each.overrides.items()
    ]
    provisional = f"Provisional: fewer than {PROVISIONAL_BELOW} routed drafts."
    facts = [
        ("Buffer", f"{each.buffer_size} red"),
        ("Drift", "no plans since a baseline" if each.drift_l1 is None else f"{each.drift_l1:.2f} (L1)"),
        ("Reviewers", reviewers and f"Brier and ECE against {reviewers.n} decisions: {_scores(reviewers)}"),
        ("Overridden", "; ".join(overrides)),
        *(("Lesson", learning_words.lesson(edit)) for edit in each.lessons.edits),
        ("Note", each.provisional and provisional),
        *(("WARNING", warning) for warning in each.warnings),
    ]
    hanging((label, words) for label, words in facts if isinstance(words, str) and words)


def _table(each: Metrics) -> Table:
    table = Table("Drafts", *each.stages, box=None, padding=(0, 1, 0, 2))

    def row(label: str, cell: Callable[[Summary], str]) -> None:
        table.add_row(label, *map(cell, each.stages.values()))

    row("Episodes", lambda summary: str(summary.episodes))
    row("Coverage", lambda summary: _percent(summary.coverage_rate))
    for category in each.coverage_by_category:
        rates = (summary.coverage_by_category.get(category) for summary in each.stages.values())
        table.add_row(f"  {category}", *map(_percent, rates))
    row("Pass the audit", lambda summary: _percent(summary.pass_rate))
    if each.model:
        row("High-confidence misses", lambda summary: _percent(summary.high_confidence_miss_rate))
        row("Brier, ECE: coverage", lambda summary: _scores(summary.against_coverage))
        row("Brier, ECE: verdict", lambda summary: _scores(summary.against_verdict))
    return table


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.0%}"


def _scores(scores: Calibration | None) -> str:
    return f"{scores.brier:.3f}, {scores.ece:.3f}" if scores else "-"
