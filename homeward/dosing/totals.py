"""All that is taken of one medicine, however many orders or actions say it: added up, and compared."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from homeward.dosing.measures import Measures, added, agree
from homeward.dosing.rates import (
    Span,
    are_apart,
    is_bounded,
    is_daily,
    length_in_days,
    on_a_dosing_day,
    per_day,
    slots,
)
from homeward.dosing.units import MILLIGRAMS_IN
from schemas.dosing import DoseStep

_WEEK = range(7)
# Unless a regimen has both, people mean the same by them.
_NEIGHBOURS = {"bedtime": "evening", "afternoon": "midday"}


@dataclass(frozen=True, eq=False)
class Part:
    """A step, with its dose measured. Parts of one `order` have sequences that can be compared."""

    step: DoseStep
    dose: Measures
    order: Hashable = None


# The parts that are taken during the same days.
Phase = list[Part]


@dataclass(frozen=True)
class StepTotals:
    """One step of a course, with all that is taken during it. A figure is None where it is not known."""

    most_in_a_dose: float | None
    # On a day when any is taken, so a weekly dose counts in full.
    most_in_a_day: float | None
    weekly: float | None
    # Averaged, so once a week is 1/7.
    doses_a_day: float | None
    days: float | None

    @property
    def daily(self) -> float | None:
        """Averaged for a dose that is taken less often than daily: 750 mg every 48 hours is 375 mg a day."""
        is_sparse = self.doses_a_day is not None and self.doses_a_day < 1
        return self.weekly / 7 if is_sparse and self.weekly else self.most_in_a_day


def phases(parts: Iterable[Part]) -> list[Phase]:
    """In the order given, except that what has no end comes last."""
    found: list[Phase] = []
    for part in parts:
        phase = next((each for each in found if all(_run_together(part, other) for other in each)), None)
        if phase is None:
            found.append([part])
        else:
            phase.append(part)
    return sorted(found, key=lambda phase: not is_bounded(phase[0].step))


def _run_together(one: Part, other: Part) -> bool:
    first, second = one.step, other.step
    is_as_long = (first.days, first.end, is_bounded(first)) == (second.days, second.end, is_bounded(second))
    apart = are_apart(first, second) or first.as_needed != second.as_needed
    if one.order is not None and one.order == other.order:
        if first.sequence == second.sequence:
            return is_as_long or not apart
        if is_bounded(first) or is_bounded(second):
            return False
    return is_as_long and (apart or not is_bounded(first))


def measure_of(ingredient: str, unit: str) -> tuple[tuple[str, str], float]:
    """The measure that holds a unit, and the unit's size in it."""
    if unit in MILLIGRAMS_IN:
        return ("mg", ingredient), MILLIGRAMS_IN[unit]
    return ("unit" if unit == "units" else unit, ""), 1


def totals(phase: Phase, measure: tuple[str, str], size: float = 1, cap: float | None = None) -> StepTotals:
    """`cap` is the most that the directions allow in a day."""
    doses = [dose * (1 / size) for part in phase if (dose := part.dose.get(measure))]
    rates = [rate for part in phase if (rate := per_day(part.step))]
    counts = [count for part in phase if (count := on_a_dosing_day(part.step))]
    a_day = sum(rate.high for rate in rates) if len(rates) == len(phase) else None
    most = max(dose.high for dose in doses) if len(doses) == len(phase) else None
    length = length_in_days(phase[0].step) or (
        1 if phase[0].step.doses == 1 and not phase[0].step.as_needed else None
    )
    if most is None or len(counts) < len(phase) or (a_day is None and phase[0].step.as_needed):
        return StepTotals(most, cap and cap / size, None, a_day, length)
    by_day: dict[int, Span] = defaultdict(lambda: Span(0, 0))
    for part, dose, count, days in zip(phase, doses, counts, _days_of(phase), strict=True):
        for day in days:
            by_day[day] += Span(0 if part.step.as_needed else dose.low * count.low, dose.high * count.high)
    ceiling = cap / size if cap else math.inf
    weekly = (
        7 * sum(dose.high * rate.high for dose, rate in zip(doses, rates, strict=True)) if a_day else None
    )
    return StepTotals(
        most_in_a_dose=most,
        most_in_a_day=min(max(total.high for total in by_day.values()), ceiling),
        weekly=weekly and min(weekly, 7 * ceiling),
        doses_a_day=a_day,
        days=length,
    )


def _days_of(phase: Phase) -> list[Sequence[int]]:
    """Parts such as "4 times a week" and "3 times a week" are taken to be on different days."""
    return [
        part.step.weekdays or ([7 + index] if is_on_unnamed_days(part.step) and take_turns(phase) else _WEEK)
        for index, part in enumerate(phase)
    ]


def is_on_unnamed_days(step: DoseStep) -> bool:
    return bool(step.frequency and not is_daily(step.frequency) and not step.weekdays)


def take_turns(phase: Phase) -> bool:
    rates = [per_day(part.step) for part in phase if is_on_unnamed_days(part.step)]
    return all(is_on_unnamed_days(part.step) for part in phase) and sum(r.high for r in rates if r) < 1.01


def overlap(phase: Phase) -> tuple[Part, Part] | None:
    """Two parts that do not say how they fit together, so that one may be meant to replace the other."""
    if take_turns(phase):
        return None
    for one, other in combinations(phase, 2):
        is_placed = any(slots(part.step) or part.step.weekdays for part in (one, other))
        is_spelled_out = one.order is not None and one.order == other.order
        is_spelled_out = is_spelled_out and one.step.sequence == other.step.sequence
        is_alike = not is_placed or per_day(one.step) == per_day(other.step)
        if is_alike and not is_spelled_out and not are_apart(one.step, other.step):
            return one, other
    return None


def same_regimen(planned: list[Part], ordered: list[Part], *, with_lengths: bool) -> bool | None:
    """Whether the standing doses come to the same. None if some dose or rate is not known on both sides."""
    mine, theirs = (phases(part for part in side if not part.step.as_needed) for side in (planned, ordered))
    parts = [part for phase in (*mine, *theirs) for part in phase]
    if not mine or not theirs or not all(part.dose and on_a_dosing_day(part.step) for part in parts):
        return None
    if not set.intersection(*(set(part.dose) for part in parts)):
        return None
    if len(mine) != len(theirs):
        return False
    pairs = list(zip(mine, theirs, strict=True))
    if with_lengths and not all(same_length(one[0].step, other[0].step) for one, other in pairs):
        return False
    return all(_same_phase(one, other) for one, other in pairs)


def same_length(planned: DoseStep, ordered: DoseStep) -> bool:
    """False only if both give a length, or both a date, and they differ."""
    for mine, theirs in ((planned.start, ordered.start), (planned.end, ordered.end)):
        if mine and theirs and (mine.month, mine.day) != (theirs.month, theirs.day):
            return False
    days, most = length_in_days(planned), length_in_days(ordered)
    if days and most:
        return days <= most if planned.as_needed else (ordered.fewest_days or most) <= days <= most
    return not (planned.doses and ordered.doses) or planned.doses == ordered.doses


def _same_phase(planned: Phase, ordered: Phase) -> bool:
    # Doses for one time may be given apart or as their sum: 10 mg and 20 mg each morning are 30 mg.
    same_doses = any(
        _same_doses(_weekly_doses(planned, summed=mine), _weekly_doses(ordered, summed=theirs))
        for mine, theirs in ((False, False), (False, True), (True, False), (True, True))
    )
    return same_doses and _same_days(planned, ordered) and _same_times(planned, ordered)


def is_a_copy(planned: list[Part], ordered: list[Part]) -> bool:
    """Of one standing dose. Most are, and need no adding up."""
    if not len(planned) == len(ordered) == 1 or planned[0].step.as_needed or not per_day(planned[0].step):
        return False
    return bool(planned[0].dose) and (planned[0].dose, planned[0].step) == (ordered[0].dose, ordered[0].step)


def _weekly_doses(phase: Phase, *, summed: bool) -> list[tuple[Measures, Span]]:
    """Each size of dose, and how many of it are taken in a week."""
    by_moment: dict[Hashable, tuple[Measures, Span]] = {}
    for index, part in enumerate(phase):
        for moment, count in _moments(part.step, index).items():
            key = moment if summed else (index, moment)
            by_moment[key] = (added(by_moment[key][0], part.dose) if key in by_moment else part.dose, count)
    sizes: list[tuple[Measures, Span]] = []
    for dose, count in by_moment.values():
        at = next((at for at, (size, _) in enumerate(sizes) if agree(dose, size) and agree(size, dose)), None)
        if at is None:
            sizes.append((dose, count))
        else:
            sizes[at] = (dose, sizes[at][1] + count)
    return sizes


def _moments(step: DoseStep, index: int) -> dict[Hashable, Span]:
    """The times in a week at which a step is taken, each with its number of doses."""
    rate, count = per_day(step), on_a_dosing_day(step)
    if rate is None or count is None:
        return {"once": Span(1, 1)}
    if not step.weekdays and rate != count:
        return {index: rate * 7}
    days = step.weekdays or _WEEK
    if placed := slots(step):
        share = rate * (7 / len(days) / len(placed))
        return {(day, slot, placed[:at].count(slot)): share for day in days for at, slot in enumerate(placed)}
    return {(day, count): rate * (7 / len(days)) for day in days}


def _same_doses(planned: list[tuple[Measures, Span]], ordered: list[tuple[Measures, Span]]) -> bool:
    return len(planned) == len(ordered) and all(
        any(agree(dose, size) and allowed.holds(count) for size, allowed in ordered)
        for dose, count in planned
    )


def _same_days(planned: Phase, ordered: Phase) -> bool:
    """A weekly dose may move to another day. Those that go with dialysis, or differ by the day, may not."""
    if not any(len(part.step.weekdays) > 1 for part in (*planned, *ordered)) and len(ordered) == 1:
        return True
    if any(is_on_unnamed_days(part.step) for part in ordered):
        return True
    if any(is_on_unnamed_days(part.step) for part in planned):
        return len(ordered) == 1
    mine, theirs = _by_weekday(planned), _by_weekday(ordered)
    return mine.keys() == theirs.keys() and all(agree(dose, theirs[day]) for day, dose in mine.items())


def _by_weekday(phase: Phase) -> dict[int, Measures]:
    found: dict[int, Measures] = {}
    for part in phase:
        count = on_a_dosing_day(part.step) or Span(1, 1)
        daily = {key: Span(span.low * count.low, span.high * count.high) for key, span in part.dose.items()}
        for day in part.step.weekdays or _WEEK:
            found[day] = added(found[day], daily) if day in found else daily
    return found


def _same_times(planned: Phase, ordered: Phase) -> bool:
    """Doses of different sizes must keep their times of day. Equal ones may move."""
    theirs = _by_time(ordered)
    sizes = list(theirs.values())
    if any(part.step.weekdays for part in ordered) or all(agree(size, sizes[0]) for size in sizes):
        return True
    mine = _by_time(planned)
    return mine.keys() == theirs.keys() and all(agree(dose, theirs[slot]) for slot, dose in mine.items())


def _by_time(phase: Phase) -> dict[str, Measures]:
    found: dict[str, Measures] = {}
    for part in phase:
        for slot in slots(part.step):
            found[slot] = added(found[slot], part.dose) if slot in found else part.dose
    renamed = {slot: near for slot, near in _NEIGHBOURS.items() if near not in found}
    return {renamed.get(slot, slot): dose for slot, dose in found.items()}
