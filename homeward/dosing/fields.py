"""The one dosing that a plan's or a listing's fields give, with what its words add."""

from functools import lru_cache

from homeward.dosing.parser import parse
from homeward.dosing.rates import is_bounded, per_day
from schemas.dosing import DoseStep, Dosing

_TIMING = (
    "frequency",
    "times",
    "weekdays",
    "days_apart",
    "as_needed",
    "doses",
    "days",
    "fewest_days",
    "start",
    "end",
)


@lru_cache(maxsize=8192)
def dosing_of(dose: str, frequency: str, days: float | None, words: str) -> Dosing:
    """Either field may hold a whole regimen. The words add limits, holds and a site, but never a dose."""
    how_much, how_often, said = parse(dose).dosing, parse(frequency).dosing, parse(words).dosing
    steps = list(how_much.steps)
    if len(steps) > 1:
        shared = how_often.steps[0] if len(how_often.steps) == 1 else DoseStep()
        steps = [step if per_day(step) and not shared.as_needed else filled(step, shared) for step in steps]
    elif how_often.steps:
        first = steps[0] if steps else DoseStep()
        opening, *later = how_often.steps
        if not later or not opening.dose:
            opening = opening.model_copy(update={"dose": first.dose or opening.dose})
        steps = [
            filled(opening, first),
            *(s if s.dose else s.model_copy(update={"dose": first.dose}) for s in later),
        ]
    if days and steps and steps[0].sequence == steps[-1].sequence:
        steps = [step if is_bounded(step) else step.model_copy(update={"days": days}) for step in steps]
    steps = [_with_its_range(step, said) for step in steps]
    sources = (how_much, how_often, said)
    return Dosing(
        steps=tuple(steps),
        limits=tuple(dict.fromkeys(limit for each in sources for limit in each.limits)),
        holds=tuple(dict.fromkeys(hold for each in sources for hold in each.holds)),
        site=how_much.site or how_often.site or said.site,
        sliding_scale=any(each.sliding_scale for each in sources),
    )


def _with_its_range(step: DoseStep, said: Dosing) -> DoseStep:
    """A field holds one number of days, so only the words have the 5 of "5 to 7 days"."""
    fewest = next((each.fewest_days for each in said.steps if each.days == step.days), None)
    return step.model_copy(update={"fewest_days": fewest}) if fewest else step


def filled(step: DoseStep, other: DoseStep) -> DoseStep:
    """A step, with the timing that it lacks taken from another."""
    lacking = {
        name: getattr(other, name) for name in _TIMING if getattr(other, name) and not getattr(step, name)
    }
    rate = per_day(step)
    whole = step.model_copy(update=lacking)
    if rate and per_day(whole) != rate:
        kept = lacking.keys() - {"frequency", "times", "weekdays", "days_apart"}
        return step.model_copy(update={name: lacking[name] for name in kept})
    return whole
