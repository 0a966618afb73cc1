"""95% intervals."""

import math
import random
from collections.abc import Callable, Sequence
from statistics import NormalDist, quantiles
from typing import TypeVar

from schemas.base import Contract

T = TypeVar("T")

_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 1_000


class Estimate(Contract):
    value: float
    low: float
    high: float


def proportion(flags: Sequence[bool]) -> Estimate:
    """Wilson's score interval, which stays honest at 0 and at 1."""
    return share_of(sum(flags), len(flags))


def share_of(count: int, n: int) -> Estimate:
    share = count / n
    centre, scale = share + _Z**2 / (2 * n), 1 + _Z**2 / n
    reach = _Z * math.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2))
    low, high = (centre - reach) / scale, (centre + reach) / scale
    return Estimate(value=share, low=min(max(low, 0), share), high=max(min(high, 1), share))


def bootstrap(sample: Sequence[T], statistic: Callable[[Sequence[T]], float]) -> Estimate | None:
    """The percentile bootstrap, seeded so that the same sample gives the same interval."""
    if not sample:
        return None
    draw = random.Random(0)
    cuts = quantiles([statistic(draw.choices(sample, k=len(sample))) for _ in range(_RESAMPLES)], n=40)
    return Estimate(value=statistic(sample), low=cuts[0], high=cuts[-1])
