"""FHIR dates, which may be a year, a month, a day, or a time with or without its zone."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache

_PARTIAL = re.compile(r"\d{4}(?:-(\d\d)(?:-(\d\d))?)?")
_TICK = timedelta(microseconds=1)
# Systems write 0001-01-01 for "not filled in" and 9999-12-31 for "never".
PLACEHOLDERS = ("0001-01-01", "9999-12-31")
# Date arithmetic overflows near the ends of the calendar.
_YEARS = range(1800, 9000)


@dataclass(frozen=True)
class Moment:
    """The first and the last instant that a date can mean."""

    earliest: datetime
    latest: datetime

    def written(self, zone: tzinfo) -> str:
        first, last = self.earliest, self.latest
        if first == last:
            return f"{first.astimezone(zone):%b %-d, %Y, %H:%M}"
        if first.month != last.month:
            return str(first.year)
        return f"{first:%b %-d, %Y}" if first.day == last.day else f"{first:%b %Y}"


@lru_cache(maxsize=16_384)
def read_moment(text: str, zone: tzinfo) -> Moment:
    """A date without a zone is taken to be in `zone`. Raises ValueError if it is no date."""
    text = text.strip().upper()
    year = int(text[:4])
    if year not in _YEARS:
        raise ValueError("not the year of any record")
    if partial := _PARTIAL.fullmatch(text):
        return _whole(year, int(partial[1] or 0), int(partial[2] or 0), zone)
    # One source writes a moment with and without its milliseconds, which must not put one after the other.
    instant = datetime.fromisoformat(re.sub(r"(?<=:\d\d):60", ":59", text)).replace(microsecond=0)
    instant = instant if instant.tzinfo else instant.replace(tzinfo=zone)
    return Moment(instant, instant)


def _whole(year: int, month: int, day: int, zone: tzinfo) -> Moment:
    first = datetime(year, month or 1, day or 1, tzinfo=zone)
    if day:
        following = first + timedelta(days=1)
    elif month:
        following = (first + timedelta(days=31)).replace(day=1)
    else:
        following = first.replace(year=year + 1)
    return Moment(first, following - _TICK)


def years_between(born: datetime, then: datetime) -> int:
    return then.year - born.year - ((then.month, then.day) < (born.month, born.day))
