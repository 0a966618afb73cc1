"""How often and for how long: BID, q12h and twice daily agree."""

import re
from dataclasses import dataclass
from functools import lru_cache

from homeward.terminology.doses import SPELLED_AGAIN, Span

_SPELLED = {"once": "1 times", "twice": "2 times", "thrice": "3 times"} | {
    word: str(number)
    for number, word in enumerate(
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"), 1
    )
}
_SPELLED |= {"fourteen": "14", "thirty": "30"}
_SPELLED_WORD = re.compile(rf"\b({'|'.join(_SPELLED)})\b")
_DAYS_IN = {"min": 1 / 1440, "h": 1 / 24, "d": 1.0, "night": 1.0, "w": 7.0, "mo": 30.0, "y": 365.0}
_UNIT_NAMES = dict(zip(_DAYS_IN, ("minute", "hour", "day", "night", "week", "month", "year"), strict=True))
_UNIT = (
    r"(?P<unit>min|h|d|night|w|mo|y)(?:utes?|ours?|rs?|ays?|aily|ly|eeks?|eekly|ks?|nths?|nthly|ears?|s)?\b"
)
_RANGE = r"(?P<low>\d{1,4}(?:\.\d+)?)(?: times)?(?: ?(?:-|to|or) ?(?P<high>\d{1,4}))?"
_TIMES_PER = re.compile(rf"\b{_RANGE} ?(?:times?|x)[ -]?(?:/ ?|an? |per |each |every )?{_UNIT}")
_EVERY = re.compile(rf"\b(?:every |q ?){_RANGE} ?{_UNIT}")
_WEEKDAY = re.compile(
    r"\b(?:q|on |every )?(mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)days?\b"
    r"|\bq(mon|tue|wed|thu|fri|sat|sun)\b"
)
WEEKDAYS = {
    day[:3].lower(): day
    for day in ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
}
_SHORT_DAY = r"\b(?:mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)\b"
# Alone, "sun" and "sat" are other words.
_SHORT_DAYS = re.compile(
    rf"(?:(?:on|every) (?!sun-)|(?={_SHORT_DAY}(?:,? and |[,/&] ?| ){_SHORT_DAY}))"
    rf"{_SHORT_DAY}(?:(?:,? and |[,/&] ?| ){_SHORT_DAY})*"
)
_ON_ONE_DAY = re.compile(r"(?:a day|daily|evening) on \w+day")
_NAMED = [
    (re.compile(rf"\b({words})\b"), per_day)
    for words, per_day in (
        (r"every other week|biweekly", 1 / 14),
        (r"every other day|qod|alternate days", 0.5),
        (r"qid|qds|qachs|before meals and at bedtime|with meals and at bedtime", 4),
        (r"tid|tds|qac", 3),
        (r"bid|bd|q?am and q?(pm|hs)", 2),
        (r"mwf", 3 / 7),
        (r"weekly|q ?week|qwk|(every|each) week|(1 day|mg|tablets?) (a|per) week", 1 / 7),
        (r"monthly|(every|each) month", 1 / 30),
    )
]
_DAILY = re.compile(
    r"\b(daily\d*|qd|qday|nightly|q?hs|q[ap]m|(every|each) (day|morning|evening|night)"
    r"|(mg|mcg|tablet|capsule|pill) (a|per) day)\b"
)
# "In the morning, before breakfast" is one time of day, so each has one group.
_AT = "(?:^|in the |every |each |at )"
_TIME_OF_DAY = re.compile(
    rf"\b(?:(breakfast|{_AT}morning|morning$)|(lunch|{_AT}(?:noon|midday))|({_AT}afternoon)"
    rf"|(dinner|supper|{_AT}evening)|(bedtime|{_AT}night))\b(?! sweats)"
)
_CLOCK = re.compile(r"\b\d\d?(?::\d\d)? ?[ap]m\b")
_SEVERAL = re.compile(r"\b(?:and|then)\b|[;&+]|(?<!evening),|,(?! at bedtime)")
_ONLY_SOME_DAYS = re.compile(r",? (?:every other day|qod|on alternate days|every (?P<days>[1-9]\d?) days)\b")
_NOT_ONLY_THOSE_DAYS = re.compile(r"\b(except|other|from|through|until|start\w*|but)\b|\. ")
_TIMES_OF_DAY = (
    (r"q?hs|bedtime", "at bedtime"),
    (r"qam|morning", "each morning"),
    ("noon|midday", "at noon"),
    ("afternoon", "each afternoon"),
    (r"qpm|evening|night(ly)?", "each evening"),
    ("breakfast", "with breakfast"),
    ("lunch", "with lunch"),
    ("dinner|supper", "with dinner"),
)
_BOTH_EARLY = re.compile(r"\b(morning|breakfast)\b.{0,40}\b(noon|midday|afternoon|lunch)\b")
_MEALS = re.compile(r"\b(with|before|after) (each|every) meal\b|^(with|before|after) meals$")
_MEAL = r"(?:breakfast|lunch|dinner|supper|bedtime|(?:each |every |a )?meals?)"
_AWAY_FROM_A_MEAL = re.compile(
    rf"\b(?:before|after|between) (?!bedtime){_MEAL}(?:(?:,| and|, and) (?:before |after |at )?{_MEAL})*\b"
)
_AS_NEEDED = re.compile(
    r"\b(prn|(as|if|when) (needed|necessary|required)|if you need|(day|daily) only if"
    r"|(?<!meals, )up to \d+ times)\b"
)
_EXTRA_DOSE = re.compile(r"\. [^.]*\b(?:extra|additional)\b[^.]*")
_ONE_TIME = re.compile(r"\b(1 times?|x ?1|now|stat|single dose)\b")
_DURATION = re.compile(
    r"\b(?:(?:for|x) ?(?:(?:no )?more than |up to |the next |the first |another |a total of )?"
    r"|(?=\d+[- ]\w+ course))"
    rf"{_RANGE}[- ]?(?:more )?{_UNIT}"
)
# "Do not drive for 2 days" is no course. "Do not take it for more than 5 days" is.
_OTHER_SPELL = re.compile(r"\b(?:do not|don't|never|avoid|hold|check)\b(?![^.;]*\bfor more than)[^.;]*")
_DEADLINE = re.compile(
    r"\b(?:(?:in|within|after) (?:about |the next )?|(?=\d+ \w+ (?:after|from) (?:discharge|now|today|you)))"
    rf"{_RANGE}(?: business)? {_UNIT}"
)
_LIMIT = re.compile(r"\b(?:never|do not|don't|no more than|not more than|max(?:imum)?|not to exceed)\b[^.;]*")


@dataclass(frozen=True)
class Schedule:
    per_day: Span | None
    as_needed: bool = False
    one_time: bool = False


@lru_cache(maxsize=8192)
def read_schedule(text: str) -> Schedule:
    text = _normal(text)
    per_day = _per_day(_LIMIT.sub("", text))
    as_needed = bool(_AS_NEEDED.search(_EXTRA_DOSE.sub("", text)))
    return Schedule(per_day, as_needed, one_time=per_day is None and bool(_ONE_TIME.search(text)))


def schedule_in_words(text: str) -> str:
    """A frequency as a patient would say it. What cannot be read, or says more than a rate, is kept."""
    schedule, normal = read_schedule(text), _LIMIT.sub("", _normal(text))
    needed = " as needed" if schedule.as_needed else ""
    if schedule.per_day is None:
        if re.fullmatch(r"(prn|asdir|days|as needed|as directed|1 times?|now|x ?1|[ :])*", _normal(text)):
            return needed.strip() or ("one time" if schedule.one_time else "as directed")
        return text
    if (every := _EVERY.search(normal)) and _rate(every[0]) == schedule.per_day:
        return _interval_in_words(every) + needed
    on_some_days = (
        schedule.per_day.high != 0.5 and _TIMES_PER.search(normal) and _ONLY_SOME_DAYS.search(normal)
    )
    if on_some_days or (_WEEKDAY.search(normal) and not normal.startswith("q")):
        return text
    return _keeping_meals(_rate_in_words(schedule.per_day, normal), normal) + needed


@lru_cache(maxsize=8192)
def times_named(text: str) -> frozenset[str]:
    """The times of day and days of the week that a frequency names."""
    text = _normal(text)
    times = {time for words, time in _TIMES_OF_DAY if re.search(rf"\b({words})\b", text)}
    return frozenset(times | {(day or short)[:3] for day, short in _WEEKDAY.findall(text)})


@lru_cache(maxsize=8192)
def duration_days(text: str) -> float | None:
    """The length of a course: "for 5 days". Under a day, as in "sit up for 30 minutes", is no course."""
    text = re.sub(r"\bfor a (?=day|week|month|year)", "for 1 ", _OTHER_SPELL.sub("", _normal(text)))
    spells = (float(m["high"] or m["low"]) * _DAYS_IN[m["unit"]] for m in _DURATION.finditer(text))
    return next((days for days in spells if days >= 1), None)


@lru_cache(maxsize=8192)
def deadline_hours(text: str) -> float | None:
    """The latest time that a sentence allows: "in 1 to 2 weeks" is 336 hours."""
    text = re.sub(r"\b(in|within) an? ", r"\1 1 ", _normal(text))
    text = text.replace("tomorrow", "in 1 day").replace("next week", "in 2 weeks")
    match = _DEADLINE.search(text)
    return round(float(match["high"] or match["low"]) * _DAYS_IN[match["unit"]] * 24, 2) if match else None


@lru_cache(maxsize=8192)
def _normal(text: str) -> str:
    text = re.sub(r"(?<=\b[a-z])\.(?=[a-z]\b|\W|$)", "", text.lower().replace("\u2013", "-"))
    text = _SHORT_DAYS.sub(_days_in_full, SPELLED_AGAIN.sub("", text))
    return _SPELLED_WORD.sub(lambda word: _SPELLED[word.group()], text).strip()


def _days_in_full(days: re.Match[str]) -> str:
    return re.sub(_SHORT_DAY, lambda day: WEEKDAYS[day[0][:3]].lower(), days[0])


def _per_day(text: str) -> Span | None:
    """Averaged over a week: once a day on Monday and Friday is 2/7."""
    rate, weekdays = _rate(text), len(set(_WEEKDAY.findall(text)))
    only_those = weekdays > 1 or (weekdays and _ON_ONE_DAY.search(text))
    if rate and rate.low >= 1 and only_those and not _NOT_ONLY_THOSE_DAYS.search(text):
        return Span(rate.low * weekdays / 7, rate.high * weekdays / 7)
    return rate


def _times_of_day(text: str) -> int:
    parts, clocks = [part.strip() for part in _SEVERAL.split(text)], len(set(_CLOCK.findall(text)))
    times = {match.lastindex for part in parts if (match := _TIME_OF_DAY.search(part))}
    return max(len(times), clocks if len(parts) > 1 else min(clocks, 1))


def _rate(text: str) -> Span | None:
    times, every = _TIMES_PER.search(text), _EVERY.search(text)
    weekdays = len(set(_WEEKDAY.findall(text)))
    if every and (not times or every.start() < times.start()) and float(every["low"]) > 0:
        gaps = [float(gap) * _DAYS_IN[every["unit"]] for gap in (every["high"] or every["low"], every["low"])]
        return Span(1 / max(gaps), 1 / gaps[1])
    if times:
        some = _ONLY_SOME_DAYS.match(text, times.end())
        days = _DAYS_IN[times["unit"]] * (int(some["days"] or 2) if some else 1)
        return Span(float(times["low"]) / days, float(times["high"] or times["low"]) / days)
    rate = next((per_day for pattern, per_day in _NAMED if pattern.search(text)), None)
    rate = rate or (0 if _DAILY.search(text) else weekdays / 7) or (3 if _MEALS.search(text) else 0)
    rate = rate or _times_of_day(text) or (1 if _DAILY.search(text) else 0)
    return Span(rate, rate) if rate else None


def _interval_in_words(every: re.Match[str]) -> str:
    count = f"{every['low']} to {every['high']}" if every["high"] else every["low"]
    unit = _UNIT_NAMES[every["unit"]]
    if (count, unit) == ("24", "hour"):
        return "once a day"
    return f"every {unit}" if count == "1" else f"every {count} {unit}s"


def _keeping_meals(words: str, normal: str) -> str:
    """Levothyroxine goes before breakfast, and "with breakfast" would undo it."""
    meal = _AWAY_FROM_A_MEAL.search(
        normal.replace("qachs", "qac and at bedtime").replace("qac", "before meals")
    )
    if meal is None:
        return words
    return f"{re.sub(r' ?with .*', '', words)} {meal[0]}".strip()


def _rate_in_words(per_day: Span, normal: str) -> str:
    if per_day.low != per_day.high and per_day.low >= 1:
        return f"{per_day.low:g} to {per_day.high:g} times a day"
    if per_day.high == 1:
        for words, phrase in _TIMES_OF_DAY:
            if re.search(rf"\b({words})\b", normal):
                return phrase
    # "Twice a day" would be taken for morning and evening.
    if per_day.high == 2 and (early := _BOTH_EARLY.search(normal)):
        return " and ".join(min(times_named(time)) for time in early.groups())
    if per_day.high == 0.5:
        return "every other day"
    for days, period in ((1, "day"), (7, "week"), (14, "two weeks"), (30, "month")):
        if (times := round(per_day.high * days, 3)) >= 1:
            count = {1: "once", 2: "twice"}.get(round(times), f"{times:g} times")
            meals = " with meals" if "meal" in normal else ""
            return f"{count} {'every' if days == 14 else 'a'} {period}{meals}"
    return normal
