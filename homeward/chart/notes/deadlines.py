"""When a note wants a thing done, or for how long: "in 4 to 6 weeks", "on 3/20", "this Friday"."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

_NUMBERS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
)
_COUNTS = {word: count for count, word in enumerate(_NUMBERS.split(), 1)} | {
    **{"a": 1, "an": 1, "thirty": 30, "couple of": 2, "couple": 2, "few": 3, "several": 4}
}
_COUNT = rf"(?:\d{{1,3}}(?:\.5)?|{'|'.join(sorted(_COUNTS, key=len, reverse=True))})"
_DAYS_IN = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}
_UNIT = r"(?:hours?|hrs?|h|days?|d|weeks?|wks?|w|months?|mos?|years?|yrs?)"
_FILLER = r"(?:(?:about|approximately|approx\.?|around|roughly|the|next|another|a|at least|additional) |~ ?)*"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_TIME = re.compile(
    rf"(?:\b(?P<word>in|within|at|after|for|x|every|q\.?|than|last|past"
    r"|by|until|till|through|thru|on|since|of) ?|\b)"
    rf"{_FILLER}(?:"
    rf"(?:{_COUNT} ?(?:-|\u2013|to|or) ?)?(?P<count>{_COUNT})[ -]?(?:more |additional )?(?P<unit>{_UNIT})\b"
    r"(?P<not_a_time>[ -](?:ago|old|prior|before|earlier|gestation|of age|history|supply|a week|per)|/)?"
    r"|(?<![\d/.])(?P<month>\d\d?)/(?P<day>\d\d?)(?:/(?P<year>\d{4}|\d\d))?(?![\d/]| ?(?:mg|tab|of|inch))"
    r"|(?P<iso>\d{4}-\d\d-\d\d)"
    rf"|(?P<month_name>{'|'.join(_MONTHS)})[a-z]*\.? (?P<day_of_month>\d\d?)(?:st|nd|rd|th)?\b(?! ?mg)"
    rf"|(?P<weekday>{'|'.join(_WEEKDAYS)})\b"
    r"|(?P<soon>tomorrow|next week|next month|this week|weekly|fortnight))"
)
# Nothing is a time without one of these.
_HINT = re.compile(
    r"\d/\d|\d-\d\d-|\d ?[hdw]\b|day|week|wk|mo\b|mos\b|month|year|yr|hour|hr|morrow|fortnight|[a-z]{3}\.? \d"
)
_SOON = {"tomorrow": 1, "this week": 7, "weekly": 7, "next week": 7, "next month": 30, "fortnight": 14}
_OF_A_LENGTH = ("for", "x", "until", "till", "through", "thru")
_OF_NEITHER = ("every", "q", "q.", "than", "last", "past", "since", "of")
_HALF_A_YEAR = 183


class Times(NamedTuple):
    """In days from the day of the note. One that `is_dated` was a date, and may be past."""

    due: float | None = None
    lasts: float | None = None
    is_dated: bool = False


NO_TIMES = Times()


def times_in(text: str, today: date) -> Times:
    """Of a range, its end. A date outranks a weekday, as in "Monday, March 16"."""
    text = text.lower()
    if not _HINT.search(text):
        return NO_TIMES
    due: dict[bool, float] = {}
    lasts: dict[bool, float] = {}
    for found in _TIME.finditer(text):
        days = _days(found, today)
        recurs = found["weekday"] and found["word"] in ("every", "q", "q.")  # It is first due on the next.
        if days is not None and (recurs or found["word"] not in _OF_NEITHER):
            is_a_date = not (found["unit"] or found["weekday"] or found["soon"])
            is_a_length = found["word"] in _OF_A_LENGTH and not (found["word"] == "for" and not found["unit"])
            (lasts if is_a_length else due).setdefault(is_a_date, days)
    return Times(
        due.get(True, due.get(False)), lasts.get(True, lasts.get(False)), True in due or True in lasts
    )


def _days(found: re.Match[str], today: date) -> float | None:
    if found["unit"]:
        return _span(found)
    if found["weekday"]:
        return (_WEEKDAYS.index(found["weekday"]) - today.weekday() - 1) % 7 + 1
    if found["soon"]:
        return _SOON[found["soon"]]
    with suppress(ValueError):
        return (_date(found, today) - today).days
    return None


def _span(found: re.Match[str]) -> float | None:
    """With no "in" before it, "a day" is a rate, and "24-hour" or "2 h" tells what kind of thing it is."""
    is_bare = not found["word"]
    if found["not_a_time"] or (found["count"].isalpha() and len(found["unit"]) == 1):
        return None
    if is_bare and (
        found["count"] in ("a", "an") or found["unit"][0] in "hy" or "-" + found["unit"] in found[0]
    ):
        return None
    count = _COUNTS.get(found["count"]) or float(found["count"])
    return round(count * _DAYS_IN[found["unit"][0]], 2)


def _date(found: re.Match[str], today: date) -> date:
    """With no year, the nearest such day."""
    if found["iso"]:
        return date.fromisoformat(found["iso"])
    month = int(found["month"]) if found["month"] else _MONTHS.index(found["month_name"]) + 1
    day = int(found["day"] or found["day_of_month"])
    if found["year"]:
        return date(int(found["year"]) + (2000 if len(found["year"]) == 2 else 0), month, day)
    ahead = (date(today.year, month, day) - today).days
    return date(today.year + (ahead < -_HALF_A_YEAR) - (ahead > _HALF_A_YEAR), month, day)
