"""Typed dosing to plain words. Each language's are in a TOML file, and the parser reads the English back."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from importlib.resources import files
from typing import Any

import rtoml

from homeward.dosing.units import is_count
from schemas.dosing import Amount, Day, Dose, DoseStep, Dosing, Frequency, Hold, Limit, TimeOfDay


class Writer:
    def __init__(self, words: dict[str, Any]) -> None:
        self.words = words

    def dosing(self, dosing: Dosing, route: str | None = None) -> str:
        """The steps, then the limits as sentences of their own."""
        purpose = self._say("purpose", purpose=dosing.purpose) if dosing.purpose else None
        steps = _spaced(self.steps(dosing, route), purpose)
        cautions = self.cautions(dosing)
        return _spaced(f"{steps}." if steps and cautions else steps, *cautions)

    def steps(self, dosing: Dosing, route: str | None = None) -> str:
        way = self.words["sites"].get(dosing.site) or self.words["routes"].get(route)
        way = _spaced(way, self._say("sliding_scale") if dosing.sliding_scale else None)
        text, previous = "", None
        for step in dosing.steps:
            if previous is None:
                text = self.step(step, way)
            else:
                link = (
                    "then"
                    if step.sequence > previous.sequence
                    else "alternating"
                    if step.alternates
                    else "beside"
                )
                text = self._say(link, first=text, next=self.step(step))
            previous = step
        return text or way

    def step(self, step: DoseStep, way: str | None = None) -> str:
        return _spaced(self.dose(step.dose) if step.dose else None, way, self.timing(step), self.length(step))

    def dose(self, dose: Dose) -> str:
        amount, same = self.amount(dose.amount), dose.same_as and self.amount(dose.same_as)
        if dose.strength and same and not _has_strength(dose.amount):
            same = self._say("strength", count=same, strength=self.amount(dose.strength))
        elif dose.strength and _has_strength(dose.amount):
            amount = self._say("strength", count=amount, strength=self.amount(dose.strength))
        if not same:
            return amount
        return self._say("loosely" if dose.weight_may_be_strength else "same_as", amount=amount, same=same)

    def amount(self, amount: Amount) -> str:
        # "0.5 tablet" is misread as 5 (ISMP, List of Error-Prone Abbreviations).
        if amount.values == (0.5,) and amount.unit in ("tablet", "pill"):
            return self._say("half", unit=self._noun(amount.unit, 1))
        if amount.joint == "to":
            number = self._range(amount.values[0], amount.values[-1])
        else:
            number = amount.joint.join(map(_figure, amount.values))
        words = self._say("amount", number=number, unit=self._noun(amount.unit, max(amount.values)))
        if not amount.per:
            return words
        basis = self._noun(amount.per, 1) if amount.per_size == 1 else self.count(amount.per_size, amount.per)
        return self._say("per", amount=words, basis=basis)

    def timing(self, step: DoseStep) -> str:
        """When it is taken, with its dates and its number of doses, but not its number of days."""
        weekdays = self.listed([self.words["weekdays"][day] for day in step.weekdays])
        is_rated = bool(step.frequency or step.weekdays or step.doses == 1)
        return _spaced(
            self.frequency(step.frequency) if step.frequency else None,
            self.frequency(Frequency(period=step.days_apart)) if step.days_apart else None,
            self._say("one_time") if step.doses == 1 and not step.frequency else None,
            self.listed([self._time(time, is_rated) for time in step.times]),
            weekdays and self._say("on_days", days=weekdays),
            self._say("as_needed") if step.as_needed else None,
            self._say("start", date=self.day(step.start)) if step.start else None,
            self._doses(step),
            self._say("end", date=self.day(step.end)) if step.end else None,
        )

    def length(self, step: DoseStep) -> str | None:
        if not step.days:
            return None
        return self._say("length", length=self.count(step.fewest_days or step.days, "day", step.days))

    def frequency(self, frequency: Frequency) -> str:
        unit, is_once = frequency.unit, frequency.times == 1 and not frequency.most_times
        times = self._say("times", number=self._range(frequency.times, frequency.most_times))
        if frequency.times <= 2 and not frequency.most_times:
            times = self._say("once" if is_once else "twice")
        if frequency.period == 1 and not frequency.longest_period:
            period = self._noun(unit, 1)
            if unit not in ("minute", "hour"):
                return self._say("times_a", times=times, period=period)
        elif is_once and (frequency.period, frequency.longest_period, unit) == (2, None, "day"):
            return self._say("every_other", period=self._noun(unit, 1))
        else:
            period = self.count(frequency.period, unit, frequency.longest_period)
        return self._say("every" if is_once else "times_every", times=times, period=period)

    def cautions(self, dosing: Dosing) -> list[str]:
        is_quick = any(step.frequency and step.frequency.unit == "minute" for step in dosing.steps)
        limits = [self.limit(each, is_repeated_in_minutes=is_quick) for each in dosing.limits]
        return [*limits, *([self._holds(dosing.holds)] if dosing.holds else [])]

    def limit(self, limit: Limit, *, is_repeated_in_minutes: bool = False) -> str:
        amount = self.amount(limit.amount)
        if limit.hours is None:
            # "3 tablets at a time" would have the patient swallow all three of their nitroglycerin.
            is_a_series = is_repeated_in_minutes or limit.amount.unit == "dose"
            return self._say("limit_in_a_row" if is_a_series else "limit_at_once", amount=amount)
        if limit.hours < 1:
            period = self.count(round(limit.hours * 60), "minute")
        else:
            period = (
                self.count(limit.hours, "hour") if limit.hours <= 24 else self.count(limit.hours / 24, "day")
            )
        return self._say("limit", amount=amount, period=period)

    def day(self, day: Day) -> str:
        month = self.words["months"][day.month - 1]
        return self._say("date_with_year" if day.year else "date", month=month, day=day.day, year=day.year)

    def calendar_day(self, day: date) -> str:
        """With its weekday, which a patient keeps track of better than a date."""
        words = self.day(Day(month=day.month, day=day.day))
        return self._say("weekday_and_date", weekday=self.words["weekdays"][day.weekday()], date=words)

    def clock(self, hour: int, minute: int) -> str:
        return self._say("am" if hour < 12 else "pm", hour=hour % 12 or 12, minute=f"{minute:02}")

    def sentence(self, key: str, **parts: object) -> str:
        return str(self.words["sentences"][key].format(**parts))

    def opening(self, key: str, name: str, *, swallowed: bool) -> str:
        return str(self.words["openings"][key][not swallowed].format(name=name))

    def _doses(self, step: DoseStep) -> str | None:
        if not step.doses or (step.doses == 1 and not step.frequency):
            return None
        return self._say("length", length=self.count(step.doses, "dose"))

    def _time(self, time: TimeOfDay, is_rated: bool) -> str:
        if time.event[0].isdigit():
            hour, minute = time.event.split(":")
            return self.clock(int(hour), int(minute))
        if not time.relation:
            on_some_days = self.words["times_on_some_days"].get(time.event) if is_rated else None
            return str(on_some_days or self.words["times"][time.event])
        words: str = self.words["relations"][time.relation].format(event=self.words["events"][time.event])
        return (
            self._say("offset", length=self.count(time.minutes, "minute"), time=words)
            if time.minutes
            else words
        )

    def _holds(self, holds: Iterable[Hold]) -> str:
        readings = [
            self._say(
                "reading",
                sign=self.words["signs"][hold.sign],
                side=self.words["sides"][hold.side],
                value=_figure(hold.value),
            )
            for hold in holds
        ]
        return self._say("hold", readings=self.listed(readings, "either"))

    def count(self, number: float, unit: str, most: float | None = None) -> str:
        return self._say("amount", number=self._range(number, most), unit=self._noun(unit, most or number))

    def _range(self, low: float, high: float | None) -> str:
        return (
            self._say("range", low=_figure(low), high=_figure(high)) if high and high != low else _figure(low)
        )

    def _noun(self, unit: str, number: float) -> str:
        return str(self.words["nouns"].get(unit, [unit, unit])[number > 1])

    def listed(self, items: Sequence[str], joint: str = "list") -> str:
        if len(items) < 2:
            return "".join(items)
        return self._say(joint, first=", ".join(items[:-1]), last=items[-1])

    def _say(self, phrase: str, **parts: object) -> str:
        return str(self.words["phrases"][phrase].format(**parts))


@cache
def writer_for(language: str) -> Writer:
    """`language` is the name of a file beside this one, such as "spanish"."""
    return Writer(rtoml.loads(files(__package__).joinpath(f"{language}.toml").read_text(encoding="utf-8")))


def english() -> Writer:
    return writer_for("english")


def _has_strength(amount: Amount) -> bool:
    return is_count(amount.unit) or amount.unit in ("mL", "teaspoon", "tablespoon")


def _figure(number: float) -> str:
    """With no trailing zero and no exponent."""
    return f"{number:f}".rstrip("0").rstrip(".")


def _spaced(*parts: str | None) -> str:
    return " ".join(filter(None, parts))
