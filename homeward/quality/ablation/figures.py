"""From each stay's outcome to a row of figures. No row names a patient or a stay."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Literal

from homeward.quality.checklists.marking import MarkedStay
from homeward.quality.checklists.totals import ChecklistTotals, totals
from homeward.reliability import Calibration, Episode, summarize
from homeward.reliability.calibration import calibration
from homeward.reliability.intervals import Estimate, bootstrap, proportion
from schemas.audit import Audit
from schemas.base import Contract
from schemas.draft import Author, Usage
from schemas.plan import Plan

# Which of a stay's drafts a row counts.
Spent = Literal["first draft", "all", "repeat"]


class Trial(Contract):
    """The plan that one stay was left with, and what it cost to get.

    One that an earlier release stored has no ids, plan or audit.
    """

    episode: Episode
    failed_rules: list[str]
    usage: Usage
    seconds: float
    patient_id: str | None = None
    encounter_id: str | None = None
    plan: Plan | None = None
    audit: Audit | None = None


class Row(Contract):
    """Costs are for one stay. Faults, Brier and ECE leave out the stays that have no plan."""

    name: str
    n: int
    with_a_plan: int
    coverage: Estimate
    pass_rate: Estimate
    blocking_faults: Estimate | None
    brier: Estimate | None
    ece: Estimate | None
    high_confidence_misses: Estimate | None
    covered: int
    covered_but_faulty: int
    calls: Estimate | None
    tokens: Estimate | None
    seconds: Estimate | None
    reliability: Calibration | None
    plans_failing: dict[str, int]
    checklists: ChecklistTotals | None = None


class Ablation(Contract):
    author: Author
    rule_set: str
    seed: int
    replay_attempts: int
    calls_in_flight: int
    rows: list[Row]


def row(name: str, trials: Sequence[Trial], marked: Sequence[MarkedStay], *, is_a_model: bool) -> Row:
    episodes = [trial.episode for trial in trials]
    usable = [episode for episode in episodes if episode.is_usable]
    forecasts = usable if is_a_model else []
    failed = sorted(rule for trial in trials for rule in trial.failed_rules)
    return Row(
        name=name,
        n=len(trials),
        with_a_plan=len(usable),
        coverage=proportion([episode.is_covered for episode in episodes]),
        pass_rate=proportion([episode.passed for episode in episodes]),
        blocking_faults=bootstrap([episode.failures for episode in usable], fmean),
        brier=_scored(forecasts, lambda scores: scores.brier),
        ece=_scored(forecasts, lambda scores: scores.ece),
        high_confidence_misses=proportion([e.is_confident_miss for e in episodes]) if is_a_model else None,
        covered=sum(episode.is_covered for episode in episodes),
        covered_but_faulty=sum(episode.is_covered and episode.failures > 0 for episode in episodes),
        calls=bootstrap([trial.usage.calls for trial in trials], fmean),
        tokens=bootstrap([trial.usage.tokens for trial in trials], fmean),
        seconds=bootstrap([trial.seconds for trial in trials], fmean),
        reliability=summarize(forecasts).against_coverage,
        plans_failing=dict(Counter(failed).most_common()),
        checklists=totals(marked) if marked else None,
    )


def _scored(episodes: Sequence[Episode], score: Callable[[Calibration], float]) -> Estimate | None:
    def statistic(pairs: Sequence[tuple[float, bool]]) -> float:
        scores = calibration(pairs)
        assert scores
        return score(scores)

    return bootstrap([(episode.confidence or 0, episode.is_covered) for episode in episodes], statistic)
