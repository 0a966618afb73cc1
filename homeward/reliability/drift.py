"""Has the mix of what an agent writes moved?"""

from collections.abc import Mapping


def drift(baseline: Mapping[str, float], recent: Mapping[str, float]) -> float | None:
    """The L1 distance between two sets of counts, as shares: from 0 (alike) to 2 (nothing in common)."""
    before, now = sum(baseline.values()), sum(recent.values())
    if not (before and now):
        return None
    return sum(
        abs(baseline.get(kind, 0) / before - recent.get(kind, 0) / now)
        for kind in sorted({*baseline, *recent})
    )
