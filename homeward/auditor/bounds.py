"""Whether a drug's regimen passes a limit's bounds on its dose and on its course."""

from collections.abc import Iterator

from homeward.dosing.totals import StepTotals
from homeward.knowledge.entries.facts import Limit
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.language import Subject
from homeward.knowledge.rules.logic import NO, YES, Answer, Fact, any_of
from homeward.knowledge.rules.regimen import Instruction

# A dose by weight is rounded to a syringe or a vial (Homeward policy).
_ROUNDING_BY_WEIGHT = 0.1
# Each bound on a step, with the step's figure for it and the words for that figure.
_FIGURES = {
    "most_each": ("most_in_a_dose", "{unit} a dose"),
    "most_daily": ("daily", "{unit} a day"),
    "most_weekly": ("weekly", "{unit} a week"),
    "least_daily": ("daily", "{unit} a day"),
    "most_doses_a_day": ("doses_a_day", "doses a day"),
    "least_doses_a_day": ("doses_a_day", "doses a day"),
}


def breach(limit: Limit, subject: Subject, case: Case) -> Answer:
    """A limit with no bounds bars the drug, so any dose passes it."""
    if not limit.bounds:
        return YES
    steps = subject.instruction.steps(subject.ingredient, limit.unit)
    same_drug = [
        drug
        for drug in case.taking(frozenset({subject.ingredient}), local_too=True)
        if drug.route == subject.instruction.route
    ]
    answers = [*_of_steps(limit, steps, subject, case, same_drug), *_of_the_course(limit, subject, same_drug)]
    return any_of(answers) if answers else NO


def _of_steps(
    limit: Limit, steps: list[StepTotals], subject: Subject, case: Case, same_drug: list[Instruction]
) -> Iterator[Answer]:
    drug = subject.instruction
    for name in limit.bounds.keys() & _FIGURES.keys():
        # A least dose says nothing of a drug taken as needed, or of one part of a regimen.
        if name.startswith("least_") and (drug.schedule.as_needed or len(same_drug) > 1):
            continue
        for step in steps:
            if not _is_brief(limit, step, drug, is_only_step=len(steps) == 1):
                yield _compared(limit, name, getattr(step, _FIGURES[name][0]), case)
    if limit.most_daily and limit.unit == "mg" and len(same_drug) > 1 and not limit.except_for_days:
        yield _compared(limit, "most_daily", case.daily_total(subject.ingredient).value, case)


def _is_brief(limit: Limit, step: StepTotals, drug: Instruction, *, is_only_step: bool) -> bool:
    """A loading dose or a burst, which the limit allows for."""
    if not limit.except_for_days:
        return False
    if step.days is None and is_only_step and drug.duration_days:  # It has both a last day and a length.
        return drug.duration_days <= limit.except_for_days
    if step.days is None:
        return drug.has_end and not drug.duration_days
    return step.days <= limit.except_for_days


def _compared(limit: Limit, name: str, figure: float | None, case: Case) -> Answer:
    bound, slack = limit.bounds[name], 1e-6
    words = _FIGURES[name][1].format(unit="units" if limit.unit == "unit" else limit.unit)
    if figure is None:
        return Answer(None, (Fact("the dose is not stated in a form that can be compared"),))
    at_weight, evidence = "", []
    if limit.per_kg and "doses" not in name:
        weight = case.measure("weight")
        if weight.value is None:
            return Answer(None, (Fact(weight.words),))
        bound, slack = bound * weight.value, _ROUNDING_BY_WEIGHT
        at_weight, evidence = f" at {weight.value:.0f} kg", weight.evidence
    if name.startswith("most_"):
        broken, side = figure > bound * (1 + slack), "most"
    else:
        broken, side = figure < bound * (1 - slack), "least"
    said = f"{round(figure, 3):g} {words}, where the {side} is {round(bound, 3):g}{at_weight}"
    return Answer(broken, (Fact(said, tuple(evidence)),))


def _of_the_course(limit: Limit, subject: Subject, same_drug: list[Instruction]) -> Iterator[Answer]:
    if not (limit.most_days or limit.least_days):
        return
    drug = subject.instruction
    if not drug.has_end:
        yield Answer(bool(limit.most_days), (Fact("it has no end date"),))
        return
    days = _days_in_all(drug, subject.ingredient)
    if days is None:
        yield Answer(None, (Fact("the length of the course is not stated in days"),))
    elif limit.most_days and days > limit.most_days:
        yield Answer(True, (Fact(f"{days:g} days, where the most is {limit.most_days:g}"),))
    elif limit.least_days and len(same_drug) == 1:
        yield Answer(
            days < limit.least_days, (Fact(f"{days:g} days, where the least is {limit.least_days:g}"),)
        )


def _days_in_all(drug: Instruction, ingredient: str) -> float | None:
    lengths = [step.days for step in drug.steps(ingredient)]
    return None if None in lengths or not lengths else sum(days or 0 for days in lengths)
