"""Doses that differ by the time of day or the day of the week: "5 mg on Monday, 2.5 mg on other days"."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from homeward.terminology.doses import dose_in
from homeward.terminology.schedules import WEEKDAYS, times_named

_MEALS = {"with breakfast": "each morning", "with lunch": "at noon", "with dinner": "each evening"}
# Unless a regimen has both, people mean the same by them.
_NEIGHBOURS = {"at bedtime": "each evening", "each afternoon": "at noon"}
_NEXT_DOSE = re.compile(
    r"; |(?<!\b[a-z])\. |(?:,|,? (?:and|but)|,? (?=except))\s*(?=(?:except )?(?:take |inject |use )?"
    r"(?:\d[\d.,]* ?(?:m?c?g|units?|tab|cap|pill)|(?:one|two|three|half)\b))",
    re.IGNORECASE,
)
_OTHER_DAYS = re.compile(r"\b(?:(?:other|remaining) (?:\w+ )?days|rest of the week)\b", re.IGNORECASE)


class Part(NamedTuple):
    dose: str
    times: frozenset[str]
    words: str


def times_of(frequency: str) -> frozenset[str]:
    """The days of the week that it names or, if there are none, the times of day."""
    named = times_named(frequency)
    return named.intersection(WEEKDAYS) or frozenset(_MEALS.get(time, time) for time in named)


@lru_cache(maxsize=4096)
def uneven_parts(text: str) -> tuple[Part, ...]:
    """Nothing, unless the text gives different doses for different times."""
    pieces = [piece.strip(" ,.") for piece in _NEXT_DOSE.split(text)]
    parts = [Part(dose, times_of(piece), piece) for piece in pieces if (dose := dose_in(piece))]
    if days := WEEKDAYS.keys() & chain(*(part.times for part in parts)):
        usual = parts[0] if parts[1:] and parts[1].words.lower().startswith("except") else None
        parts = [_on_other_days(p, days) if p is usual or _OTHER_DAYS.search(p.words) else p for p in parts]
    timed = [part for part in parts if part.times]
    return tuple(timed) if len({part.dose for part in timed}) > 1 and are_apart(timed) else ()


def are_apart(parts: Iterable[Part]) -> bool:
    times = [time for part in parts for time in part.times]
    return len(times) == len(set(times))


def timetable(parts: Iterable[Part]) -> dict[str, str]:
    doses = {time: part.dose for part in parts for time in part.times}
    renamed = {time: near for time, near in _NEIGHBOURS.items() if near not in doses}
    return {renamed.get(time, time): dose for time, dose in doses.items()}


def dosing_in(text: str) -> str | None:
    """Like `dose_in`, but with every part of an uneven regimen."""
    return "; ".join(part.words for part in uneven_parts(text)) or dose_in(text)


def _on_other_days(part: Part, named: set[str]) -> Part:
    others = {day: name for day, name in WEEKDAYS.items() if day not in named}
    return Part(part.dose, frozenset(others), f"{part.dose} on {' and '.join(others.values())}")
