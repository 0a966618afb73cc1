"""Has the mix of what an agent writes moved?"""

from collections.abc import Mapping


def drift(baseline: Mapping[str, float], recent: Mapping[str, float]) -> float | None:
    """The L1 distance between two sets of counts, as shares: 0 if they are alike, 2 if they have nothing in common."""
    before, now = sum(baseline.values()), sum(recent.values())
    if not (before and now):
        return None
    return sum(
        abs(baseline.get(kind, 0) / before - recent.get(kind, 0) / now)
        for kind in sorted({*baseline, *recent})
    )
