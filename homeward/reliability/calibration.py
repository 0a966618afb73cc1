"""Does a confidence of 0.9 come true nine times in ten?"""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from schemas.base import Contract

BINS = 10


class Bin(Contract):
    """One point of a reliability diagram."""

    n: int
    confidence: float
    observed: float


class Calibration(Contract):
    n: int
    brier: float
    ece: float
    bins: list[Bin]


def calibration(forecasts: Iterable[tuple[float, bool]]) -> Calibration | None:
    """From confidences and whether each came true. A bin holds its lower edge, and the last holds 1."""
    pairs = list(forecasts)
    if not pairs:
        return None
    grouped: dict[int, list[tuple[float, bool]]] = defaultdict(list)
    for pair in pairs:
        grouped[min(int(pair[0] * BINS), BINS - 1)].append(pair)
    bins = [
        Bin(n=len(held), confidence=fmean(c for c, _ in held), observed=fmean(true for _, true in held))
        for _, held in sorted(grouped.items())
    ]
    return Calibration(
        n=len(pairs),
        brier=fmean((confidence - true) ** 2 for confidence, true in pairs),
        ece=sum(each.n * abs(each.confidence - each.observed) for each in bins) / len(pairs),
        bins=bins,
    )
