"""FHIR dates, which may be a year, a month, a day, or a time with or without its zone."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache

_PARTIAL = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Moment:
    """The first and the last instant that a date can mean."""

    earliest: datetime
    latest: datetime


@lru_cache(maxsize=8192)
def read_moment(text: str, zone: tzinfo) -> Moment:
    """A date without a zone is taken to be in `zone`. Raises ValueError if it is no date."""
    partial = _PARTIAL.fullmatch(text.strip())
    if partial is None:
        instant = datetime.fromisoformat(re.sub(r"(?<=:\d\d):60", ":59", text.strip().upper()))
        instant = instant if instant.tzinfo else instant.replace(tzinfo=zone)
        return Moment(instant, instant)
    year, month, day = (int(part) if part else None for part in partial.groups())
    assert year is not None
    first = datetime(year, month or 1, day or 1, tzinfo=zone)
    if year == datetime.max.year:  # noqa: DTZ901 - some systems write 9999-12-31 for "never"
        return Moment(first, first)
    if day:
        following = first + timedelta(days=1)
    elif month:
        following = (first + timedelta(days=31)).replace(day=1)
    else:
        following = first.replace(year=year + 1)
    return Moment(first, following - _TICK)


def years_between(born: datetime, then: datetime) -> int:
    return then.year - born.year - ((then.month, then.day) < (born.month, born.day))
