"""Judged drafts, and the figures that follow from many of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean, pstdev

from homeward.reliability.calibration import Calibration, calibration
from homeward.reliability.judgement import HIGH_CONFIDENCE
from schemas.base import Contract

# Confidences that spread less than this, over at least this many drafts, tell no draft from another.
_CLUSTERED_WITHIN, _CLUSTERED_FROM = 0.05, 10


class Episode(Contract):
    """One judged draft. A run that gave no usable draft has no `confidence`, and covers nothing."""

    confidence: float | None
    covers: dict[str, bool]
    passed: bool = False
    failures: int = 0
    kinds: dict[str, int] = {}

    @property
    def is_usable(self) -> bool:
        return self.confidence is not None

    @property
    def is_covered(self) -> bool:
        return self.is_usable and all(self.covers.values())

    @property
    def is_confident_miss(self) -> bool:
        return (self.confidence or 0) >= HIGH_CONFIDENCE and not self.is_covered


class Summary(Contract):
    """Each rate is a share of all the episodes, and is None if there are none."""

    episodes: int
    coverage_rate: float | None
    coverage_by_category: dict[str, float]
    pass_rate: float | None
    high_confidence_miss_rate: float | None
    against_coverage: Calibration | None
    against_verdict: Calibration | None
    confidences_cluster: bool


def summarize(episodes: Sequence[Episode]) -> Summary:
    stated = [(episode.confidence, episode) for episode in episodes if episode.confidence is not None]
    confidences = [confidence for confidence, _ in stated]
    categories = dict.fromkeys(category for episode in episodes for category in episode.covers)
    return Summary(
        episodes=len(episodes),
        coverage_rate=_share(episode.is_covered for episode in episodes),
        coverage_by_category={
            category: fmean(each.covers[category] for each in episodes if category in each.covers)
            for category in categories
        },
        pass_rate=_share(episode.passed for episode in episodes),
        high_confidence_miss_rate=_share(episode.is_confident_miss for episode in episodes),
        against_coverage=calibration((confidence, each.is_covered) for confidence, each in stated),
        against_verdict=calibration((confidence, each.passed) for confidence, each in stated),
        confidences_cluster=len(confidences) >= _CLUSTERED_FROM and pstdev(confidences) < _CLUSTERED_WITHIN,
    )


def kinds_in(episodes: Iterable[Episode]) -> Counter[str]:
    return sum((Counter(episode.kinds) for episode in episodes), Counter())


def _share(flags: Iterable[bool]) -> float | None:
    listed = list(flags)
    return fmean(listed) if listed else None
