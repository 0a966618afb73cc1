"""Where in the body a scan or a finding is. A thyroid nodule and a lung nodule are two things."""

import re
from functools import cache, lru_cache

from homeward.chart.notes.lexicon import pattern_of, table

_WHOLE_REGION = "the region itself"


def organs_in(text: str) -> list[str]:
    return [organ for _, organ in _sites_in(text) if organ != _WHOLE_REGION]


def is_elsewhere(text: str, other: str) -> bool:
    """Whether `text` names a place that `other` does not. Words that name no place may be about any."""
    if organs_in(text) and organs_in(other):
        return not set(organs_in(text)) <= set(organs_in(other))
    regions, others = _regions_in(text), _regions_in(other)
    return bool(regions and others) and not regions <= others


def _regions_in(text: str) -> set[str]:
    """An organ says more than a region: a chest CT may show an adrenal gland."""
    sites = _sites_in(text)
    return {region for region, organ in sites if organ != _WHOLE_REGION} or {region for region, _ in sites}


@lru_cache(maxsize=1024)
def _sites_in(text: str) -> list[tuple[str, str]]:
    return [(region, organ) for region, organ, pattern in _patterns() if pattern.search(text)]


@cache
def _patterns() -> list[tuple[str, str, re.Pattern[str]]]:
    return [
        (region, organ, pattern_of(region, organ, "sites"))
        for region, organs in table("sites").items()
        for organ in organs
    ]
