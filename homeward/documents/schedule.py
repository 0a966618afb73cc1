"""When a medicine is taken: on which days, and at what time of day. What the plan leaves open stays open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from homeward.documents.directions import Directions
from homeward.dosing.rates import length_in_days, per_day, slots
from schemas.dosing import DoseStep

Rhythm = Literal["daily", "some_days", "as_needed", "as_directed", "hold", "stop"]
# How a step stands to the one before it.
Link = Literal["first", "then", "beside", "alternating", "unknown"]

_TIMES_OF_DAY = ("morning", "midday", "afternoon", "evening", "bedtime")
_LONGEST_DATED_DAYS = 366
# Words that may move a course's start, or change its days or times, where the fields cannot show it.
_OWN_TIMING = re.compile(
    r"\b(start\w*|begin\w*|resume|wait|tomorrow|tonight|then|next|taper\w*|except|instead|alternat\w+"
    r"|after|before|until|cycles?|days|weeks?|weekly|(mon|tues|wednes|thurs|fri|satur|sun)days?"
    r"|morning|noon|afternoon|evening|night|bedtime|breakfast|lunch|dinner)\b|\d ?[ap]\.?m\b",
    re.IGNORECASE,
)
_SAYS_NOTHING_OF_TIMING = re.compile(r"Why: |Its usual use: |Do not drive until |Before you leave, ask ")


@dataclass(frozen=True)
class PlacedStep:
    """The day of discharge is day 1. `first_day` is None where it is unknown, or of no use."""

    directions: Directions
    step: DoseStep
    link: Link
    first_day: int | None = None
    last_day: int | None = None


def rhythm_of(parts: Sequence[Directions]) -> Rhythm:
    """Of one medicine's actions, which are all as needed or none."""
    drug = parts[0].drug
    if drug.decision in ("hold", "stop"):
        return drug.decision
    if is_as_needed(parts[0]):
        return "as_needed"
    steps = [step for part in parts for step in part.dosing.steps if not step.as_needed]
    if not all(part.dosing.steps for part in parts) or any(map(has_own_timing, parts)):
        return "as_directed"
    rates = [per_day(step) for step in steps]
    if not all(rate or step.doses == 1 for rate, step in zip(rates, steps, strict=True)):
        return "as_directed"
    skips_days = any(step.weekdays or step.days_apart or step.alternates or step.start for step in steps)
    is_daily = all(rate and rate.low >= 1 for rate in rates) and not skips_days
    return "daily" if is_daily else "some_days"


def is_as_needed(part: Directions) -> bool:
    steps = part.dosing.steps
    return all(step.as_needed for step in steps) if steps else part.drug.schedule.as_needed


def has_own_timing(part: Directions) -> bool:
    free = [each for each in part.sentences if not _SAYS_NOTHING_OF_TIMING.match(each)]
    return any(map(_OWN_TIMING.search, free))


def times_of_day(parts: Sequence[Directions]) -> list[str]:
    """Only those that the plan names. "Twice a day" names none, and nor does a taper whose times change."""
    steps = placed_steps(parts)
    named = [slots(each.step) for each in steps]
    if not all(named) or any(map(has_own_timing, parts)) or any(each.step.as_needed for each in steps):
        return []
    is_one_day = all(each.link in ("first", "beside") and not each.step.weekdays for each in steps)
    if not is_one_day and any(times != named[0] for times in named):
        return []
    return [time for time in _TIMES_OF_DAY if any(time in times for times in named)]


def placed_steps(parts: Sequence[Directions]) -> list[PlacedStep]:
    """Each step with its days, for as long as each one's start follows from those before it."""
    can_count = not any(map(has_own_timing, parts))
    placed: list[PlacedStep] = []
    first_day: int | None = 1 if can_count else None
    last_days: set[int | None] = set()
    for at, part in enumerate(parts):
        for number, step in enumerate(part.dosing.steps):
            link = _link_within(part, number) if number else _link_between(parts[:at], part)
            if link == "then":
                # Steps that ran side by side must have ended together.
                ended = last_days.pop() if len(last_days) == 1 else None
                first_day, last_days = ended and ended + 1, set()
            if link == "unknown" or step.start or step.as_needed:
                first_day = None
            length = _whole_days(step)
            last_day = first_day + length - 1 if first_day and length else None
            last_days.add(last_day)
            is_worth_dating = last_day or (first_day != 1 and not (step.end or step.doses or step.days))
            placed.append(PlacedStep(part, step, link, first_day if is_worth_dating else None, last_day))
    return placed


def _link_within(part: Directions, number: int) -> Link:
    before, step = part.dosing.steps[number - 1 : number + 1]
    return "then" if step.sequence > before.sequence else "alternating" if step.alternates else "beside"


def _link_between(earlier: Sequence[Directions], part: Directions) -> Link:
    if not earlier:
        return "first"
    if part.opening == "next" or (part.opening is None and part.drug.comes_after(earlier[-1].drug)):
        return "then"
    if part.dosing.steps[0].alternates or part.opening == "other_days":
        return "alternating"
    return "beside" if part.opening == "also" else "unknown"


def _whole_days(step: DoseStep) -> int | None:
    """ "5 to 7 days" has no last day."""
    days = None if step.fewest_days or step.end else length_in_days(step)
    return whole_days(days)


def whole_days(days: float | None) -> int | None:
    return int(days) if days and days == int(days) and days <= _LONGEST_DATED_DAYS else None
