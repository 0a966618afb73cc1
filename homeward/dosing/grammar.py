"""The phrases of a dosing, built up from tokens: numbers, then amounts, then times and limits."""

from datetime import date
from functools import lru_cache
from typing import Any

from homeward.dosing.patterns import Table
from homeward.dosing.tokens import Figures, Token, tokens
from homeward.dosing.units import DAYS_IN, MILLIGRAMS_IN, is_count
from schemas.dosing import Amount, Day, Dose, Frequency, Hold, Limit, Period, Relation, TimeOfDay

# "1-2 tablets" counts them, and "5/325 tablets" gives their strength.
_MOST_PILLS = 12
_FRACTIONS = {(1, 2): 0.5, (1, 4): 0.25, (3, 4): 0.75, (1, 3): 0.333, (2, 3): 0.667}
_ONE = Figures((1,))


@lru_cache(maxsize=16384)
def phrases(text: str) -> tuple[Token, ...]:
    found = tokens(text)
    for table in _TABLES:
        found = table.rewrite(found)
    return tuple(found)


def _same(value: Any) -> Any:
    return value


def _present() -> bool:
    return True


def _day(month: float, day: float, year: float | None) -> Day | None:
    year = year and (year if year >= 100 else 2000 + year)
    try:
        date(int(year or 2000), int(month), int(day))
    except ValueError:
        return None
    return Day(month=int(month), day=int(day), year=int(year) if year else None)


def _numbered_day(month: Figures, day: Figures, year: Figures | None = None) -> Day | None:
    return _day(month.values[0], day.values[0], year.values[0] if year else None)


def _full_date(month: Figures, day: Figures, year: Figures) -> Day | None:
    return _numbered_day(month, day, year) if 1900 < year.values[0] < 2300 else None


def _named_day(month: int, day: Figures, year: Figures | None = None) -> Day | None:
    if year and not 1900 < year.values[0] < 2300:
        return None
    return _day(month, day.values[0], year.values[0] if year else None)


def _iso_day(text: str) -> Day | None:
    year, month, day = map(int, text.split("-"))
    return _day(month, day, year)


_DATES = Table(
    ("<DATE>", "DAY", _iso_day),
    ("<NUMBER> / <NUMBER> / <NUMBER>", "DAY", _full_date),
    ("<MONTH> .? <NUMBER> ,? <NUMBER>", "DAY", _named_day),
    ("<MONTH> .? <NUMBER>", "DAY", _named_day),
    ("START :? ON? <NUMBER> / <NUMBER> / <NUMBER>", "STARTS", _numbered_day),
    ("START :? ON? <NUMBER> / <NUMBER>", "STARTS", _numbered_day),
    ("END|THROUGH :? ON? <NUMBER> / <NUMBER> / <NUMBER>", "ENDS", _numbered_day),
    ("END|THROUGH :? ON? <NUMBER> / <NUMBER>", "ENDS", _numbered_day),
    # Epic writes "2 (two) times a day".
    ("<NUMBER> ( <NUMBER> )", "NUMBER", lambda number, again: number if number == again else None),
    ("<NUMBER> / <NUMBER>", "FRACTION", lambda top, bottom: _FRACTIONS.get((*top.values, *bottom.values))),
    ("EVERY EVERY", "EVERY", _present),
)


def _mixed(whole: Figures, part: float) -> Figures | None:
    return Figures((whole.values[0] + part,)) if whole.values[0] in range(1, 10) else None


_MIXED_NUMBERS = Table(
    ("<NUMBER> AND|-? <FRACTION>", "NUMBER", _mixed),
    ("<FRACTION> OF? A?", "NUMBER", lambda part: Figures((part,))),
)


def _joined(first: Figures, joint: str, *others: Figures | None) -> Figures:
    values = [value for each in (first, *others) if each for value in each.values]
    return Figures(tuple(values), joint if joint in ("-", "/") else "to")


_FIGURES = Table(
    ("<NUMBER> <-|/> <NUMBER> -|/ <NUMBER> -|/ <NUMBER>", "NUMBER", _joined),
    ("<NUMBER> <-|/> <NUMBER> -|/ <NUMBER>", "NUMBER", _joined),
    ("<NUMBER> <-|/|TO|OR|THROUGH> <NUMBER>", "NUMBER", _joined),
)


def _amount(number: Figures, unit: str) -> Amount | None:
    values, joint = number
    if is_count(unit) and len(values) > 1 and (max(values) > _MOST_PILLS or joint == "/"):
        return None
    # Only weights come one for each ingredient.
    is_range = len(values) == 1 or (joint == "-" and unit not in MILLIGRAMS_IN)
    return Amount.model_validate({"values": values, "unit": unit, "joint": "to" if is_range else joint})


_AMOUNTS = Table(
    ("<NUMBER> -? <WEIGHT|MEASURE|FORM>", "AMOUNT", _amount),
    ("VERB A <FORM>", "AMOUNT", lambda form: _amount(_ONE, form)),
    ("NUMBER -? OTHER_MEASURE|BASIS", "WORD", _present),
    ("NUMBER -? PERIOD? SUPPLY", "SUPPLY", _present),
)


def _paired(first: Amount, joint: str, second: Amount) -> Amount | None:
    """ "5 mg to 10 mg", or "300 mg/100 mg"."""
    if first.unit in MILLIGRAMS_IN and second.unit in MILLIGRAMS_IN:
        size = MILLIGRAMS_IN[second.unit] / MILLIGRAMS_IN[first.unit]
    elif first.unit == second.unit:
        size = 1
    else:
        return None
    others = Figures(tuple(round(value * size, 6) for value in second.values))
    return _amount(_joined(Figures(first.values), joint, others), first.unit)


def _per_volume(amount: Amount, volume: Amount) -> Amount | None:
    if volume.unit != "mL" or amount.unit == "mL" or not volume.values[0]:
        return None
    return amount.model_copy(update={"per": "mL", "per_size": volume.values[0]})


def _per(amount: Amount, basis: str) -> Amount | None:
    return None if basis in DAYS_IN.keys() - {"hour", "minute"} else amount.model_copy(update={"per": basis})


_PAIRS = Table(("<AMOUNT> <-|/|TO|OR> <AMOUNT>", "AMOUNT", _paired))
_RATIOS = Table(
    ("<AMOUNT> /|PER <AMOUNT>", "AMOUNT", _per_volume),
    ("<AMOUNT> /|PER <BASIS|MEASURE|FORM|PERIOD>", "AMOUNT", _per),
)


def _pills(number: Figures, strength: Amount, form: str) -> Dose | None:
    count = _amount(number, form)
    is_count_of_pills = count and max(count.values) <= _MOST_PILLS and not is_count(strength.unit)
    return Dose(amount=count, strength=strength) if count and is_count_of_pills else None


def _pills_of(count: Amount, strength: Amount) -> Dose | None:
    has_strength = (is_count(count.unit) and not is_count(strength.unit)) or strength.per == "mL"
    return Dose(amount=count, strength=strength) if has_strength else None


def _strength(amount: Amount) -> Amount | None:
    return None if is_count(amount.unit) else amount


def _ends(number: Figures) -> tuple[float, float | None] | None:
    """The low and the high end of a range. A single number has no high end."""
    low, high = number.values[0], number.values[-1]
    if not 0 < low <= high or len(number.values) > 2 or number.joint == "/":
        return None
    return low, high if high > low else None


def _times_a(number: Figures | int, unit: Period, period: Figures | None = None) -> Frequency | None:
    times = _ends(Figures((number,)) if isinstance(number, int) else number)
    gap = _ends(period or _ONE)
    if not times or not gap or times[0] % 1 or (times[1] or 0) % 1:
        return None
    most = int(times[1]) if times[1] else None
    if unit == "hour" and gap == (24, None):
        return Frequency(times=int(times[0]), most_times=most)
    return Frequency(times=int(times[0]), most_times=most, period=gap[0], longest_period=gap[1], unit=unit)


def _times_every(times: Figures | int, period: Figures | None, unit: Period) -> Frequency | None:
    return _times_a(times, unit, period)


def _every(period: Figures | None, unit: Period) -> Frequency | None:
    return _times_a(1, unit, period)


def _days_a_week(number: Figures, day: Period, week: Period) -> Frequency | None:
    return _times_a(number, "week") if (day, week) == ("day", "week") else None


def _daily(unit: Period) -> bool | None:
    return True if unit == "day" else None


def _length(number: Figures | str, unit: Period) -> tuple[float | None, float] | None:
    """The fewest and the most days. Under a day, as in "sit up for 30 minutes", is no course."""
    ends = _ends(number if isinstance(number, Figures) else _ONE)
    if not ends or (ends[1] or ends[0]) * DAYS_IN[unit] < 1:
        return None
    low, high = ends
    return (low * DAYS_IN[unit], high * DAYS_IN[unit]) if high else (None, low * DAYS_IN[unit])


def _numbered_days(unit: Period, number: Figures) -> tuple[float, float] | None:
    """The days of a course that come before "days 2 to 5" or "week 2", and the days that it lasts."""
    ends = _ends(number)
    if not ends or unit not in ("day", "week"):
        return None
    first, last = ends[0], ends[1] or ends[0]
    return (first - 1) * DAYS_IN[unit], (last - first + 1) * DAYS_IN[unit]


def _doses(number: Amount | Figures) -> int | None:
    is_doses = isinstance(number, Figures) or number.unit == "dose"
    is_whole = len(number.values) == 1 and 1 <= number.values[0] < 1000 and number.values[0].is_integer()
    return int(number.values[0]) if is_doses and is_whole else None


def _limit(amount: Amount, number: Figures | None, unit: Period) -> Limit | None:
    hours = round((number or _ONE).values[0] * DAYS_IN[unit] * 24, 4)
    return Limit(amount=amount, hours=hours) if hours else None


def _limit_at_once(amount: Amount) -> Limit:
    if amount.per in DAYS_IN:
        return Limit(amount=amount.model_copy(update={"per": None}), hours=DAYS_IN[amount.per] * 24)
    return Limit(amount=amount)


def _bare_limit(most: Figures, number: Figures | None = None, unit: Period = "day") -> Limit | None:
    """ "Max 6 a day" has no unit. The parser gives it that of the dose."""
    return _limit(Amount(values=most.values, unit=""), number, unit)


def _clock(time: Figures | str, half: str | None = None) -> TimeOfDay | None:
    if isinstance(time, str):
        hour, minute = map(int, time.split(":")[:2])
    elif len(time.values) == 1 and time.values[0].is_integer():
        hour, minute = int(time.values[0]), 0
    else:
        return None
    if half and hour in range(1, 13):
        hour = hour % 12 + (12 if half == "evening" else 0)
    elif half or len(str(time).partition(":")[0]) < 2:
        return None  # "At 2:00" may be by day or by night.
    return TimeOfDay(event=f"{hour:02}:{minute:02}") if hour < 24 and minute < 60 else None


def _meal(relation: Relation, meal: str) -> TimeOfDay:
    return TimeOfDay(event=meal, relation=relation)


def _time_from_meal(number: Figures, unit: Period, relation: Relation, meal: str) -> TimeOfDay | None:
    if unit not in ("minute", "hour") or relation == "with" or len(number.values) > 1 or not number.values[0]:
        return None
    return TimeOfDay(event=meal, relation=relation, minutes=number.values[0] * (60 if unit == "hour" else 1))


def _weekdays_from(first: int, last: int) -> tuple[int, ...]:
    return tuple((first + offset) % 7 for offset in range((last - first) % 7 + 1))


def _hold(sign: str, side: str, number: Figures | Amount) -> Hold | None:
    if len(number.values) > 1:
        return None
    return Hold.model_validate({"sign": sign, "side": side, "value": number.values[0]})


def _deadline(number: Figures | str, unit: Period) -> float:
    return (number.values[-1] if isinstance(number, Figures) else 1) * DAYS_IN[unit] * 24


def _deadline_after(relation: Relation, number: Figures, unit: Period) -> float | None:
    return _deadline(number, unit) if relation == "after" else None


_A_PERIOD = "A|PER|/|IN|EVERY A? <NUMBER>? -? <PERIOD>"
_PHRASES = Table(
    # Doses
    ("<NUMBER> X|OF? <AMOUNT> FILLER? <FORM>", "DOSE", _pills),
    ("<AMOUNT> OF <AMOUNT>", "DOSE", _pills_of),
    ("<AMOUNT> (|,? <AMOUNT> EVERY )", "DOSE", _pills_of),
    ("<AMOUNT> FILLER? FILLER? FORM", "STRENGTH", _strength),
    # Limits
    (f"MAX|UP_TO :? OF? <AMOUNT> TOTAL? {_A_PERIOD}", "LIMIT", _limit),
    ("MAX|UP_TO :? OF? <AMOUNT> <NUMBER>? <PERIODIC>", "LIMIT", _limit),
    (f"MAX|UP_TO :? OF? <NUMBER> {_A_PERIOD}", "LIMIT", _bare_limit),
    ("DAILY_MAX :|FILLER|OF? <AMOUNT>", "LIMIT", lambda amount: _limit(amount, None, "day")),
    ("DAILY_MAX :|FILLER|OF? <NUMBER>", "LIMIT", _bare_limit),
    ("FOR? MAX|UP_TO :? OF? <AMOUNT> AT_ONCE|TOTAL?", "LIMIT", _limit_at_once),
    ("<SIGN> <SIDE> <NUMBER|AMOUNT>", "READING", _hold),
    # Lengths
    ("FOR|X|TIMES MAX|UP_TO|TOTAL? OF? MORE? <NUMBER|A> -? MORE? <PERIOD>", "LENGTH", _length),
    ("NO_LONGER_THAN|UP_TO <NUMBER|A> <PERIOD>", "LENGTH", _length),
    ("FOR? A? <NUMBER> -? <PERIOD> COURSE", "LENGTH", _length),
    ("ON|FOR? <PERIOD> <NUMBER>", "NUMBERED_DAYS", _numbered_days),
    ("FIRST_DAY", "NUMBERED_DAYS", lambda: (0, 1)),
    ("FOR|X|TIMES|END TOTAL? <AMOUNT>", "DOSES", _doses),
    ("<AMOUNT> TOTAL", "ALL_DOSES", _doses),
    ("TOTAL :? <AMOUNT>", "ALL_DOSES", _doses),
    ("X <NUMBER>", "DOSES", _doses),
    ("SINGLE", "DOSES", lambda: 1),
    ("START :? ON? WEEKDAY? ,? <DAY>", "STARTS", _same),
    ("END|THROUGH :? ON? DAYPART? OF? WEEKDAY? ,? <DAY>", "ENDS", _same),
    ("IN MORE? <NUMBER|A> MORE? <PERIOD>", "DEADLINE", _deadline),
    ("<NUMBER> <PERIOD> FROM_NOW", "DEADLINE", _deadline),
    ("<RELATION> <NUMBER> <PERIOD>", "DEADLINE", _deadline_after),
    # Frequencies
    ("<NUMBER> <PERIOD> A|PER|/|EVERY <PERIOD>", "DAYS_A_WEEK", _days_a_week),
    (f"<NUMBER> TIMES|X {_A_PERIOD}", "FREQUENCY", _times_every),
    ("<NUMBER> TIMES|X <PERIODIC|PERIOD>", "FREQUENCY", _times_a),
    ("<REPEATS> OR|TO <REPEATS> A|PER? <PERIODIC|PERIOD>", "FREQUENCY",
     lambda low, high, unit: _times_a(Figures((low, high)), unit)),
    (f"<REPEATS> {_A_PERIOD}", "FREQUENCY", _times_every),
    ("<REPEATS> <PERIODIC>", "FREQUENCY", _times_a),
    ("EVERY OTHER <PERIOD>", "FREQUENCY", lambda unit: Frequency(period=2, unit=unit)),
    ("EVERY|A|PER|/ <PERIOD>", "DAILY", _daily),
    ("<PERIODIC>", "DAILY", _daily),
    ("EVERY <NUMBER> -? <PERIOD>", "FREQUENCY", _every),
    ("EVERY|A|PER|/ <PERIOD>", "FREQUENCY", lambda unit: _every(None, unit)),
    ("<PERIODIC>", "FREQUENCY", lambda unit: _every(None, unit)),
    ("EVERY OTHER", "EVERY_OTHER", _present),
    ("<NUMBER> TIMES|X", "DOSES", lambda number: 1 if number == _ONE else None),
    # Times and days
    ("AT? <NUMBER|CLOCK> <MERIDIEM>", "TIME", _clock),
    ("AT? <CLOCK>", "TIME", _clock),
    ("<NUMBER> <PERIOD> <RELATION> <MEAL>", "TIME", _time_from_meal),
    ("<RELATION> <MEAL>", "TIME", _meal),
    ("AT <MEAL>", "TIME", lambda meal: _meal("with", meal)),
    ("IN|AT|EVERY <DAYPART|MERIDIEM>", "TIME", lambda part: TimeOfDay(event=part)),
    ("<DAYPART|MERIDIEM|MEAL>", "BARE_TIME", lambda part: TimeOfDay(event=part)),
    ("ON? DIALYSIS_DAYS", "TIME", lambda: TimeOfDay(event="dialysis days")),
    ("ON|EVERY? <WEEKDAY> -|TO|THROUGH <WEEKDAY>", "WEEKDAYS", _weekdays_from),
    ("START|END|THROUGH ON|MORE? WEEKDAY|NOW|DEADLINE", "WORD", _present),
    ("ON|EVERY? <WEEKDAY>", "WEEKDAYS", lambda day: (day,)),
)  # fmt: skip

_TABLES = (_DATES, _MIXED_NUMBERS, _FIGURES, _AMOUNTS, _PAIRS, _RATIOS, _PHRASES)
