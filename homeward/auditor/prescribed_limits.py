"""A plan may give the prescribed dose and rate, and still differ from the prescription's other terms."""

import re
from collections.abc import Iterator

from homeward.auditor.answers import DOSE
from homeward.auditor.check import CheckResult
from homeward.auditor.parsed_plan import ParsedPlan, same_drug
from homeward.auditor.prose import sentences
from homeward.dosing.parser import parse
from homeward.dosing.rates import days_through, days_until
from homeward.dosing.units import MILLIGRAMS_IN
from homeward.dosing.writer import english
from homeward.knowledge.rules.regimen import Instruction, as_listed
from homeward.knowledge.terminology.drugs import formulary

# A dose by weight is rounded to a syringe or a vial (Homeward policy).
_ROUNDING = 0.2
_PUTS_IT_OFF = re.compile(
    r"\b(?:start|begin|resum|restart|first dose)\w*\b[^.]{0,60}\b(?:on|in|after) "
    r"(?:\w+ ){0,2}(?:\d|\w+day|weeks?)"
    r"|\b(?:not|don['\u2019]t)\b[^.]{0,40}\b(?:until|before)\b",
    re.IGNORECASE,
)


def limits_left_out(parsed: ParsedPlan) -> Iterator[CheckResult]:
    for medicine in parsed.snapshot.take_home:
        orders = [as_listed(medicine, each) for each in medicine.in_force("discharge")]
        taken = [drug for drug in parsed.decisions_on(medicine) if drug.is_taken]
        if len(orders) != 1 or len(taken) != 1:
            continue
        (order,), (drug,) = orders, taken
        checks = (_before_its_start, _past_its_end, _over_its_doses, _over_its_limit, _off_its_weight)
        if fault := next(filter(None, (check(drug, order, parsed) for check in checks)), None):
            yield CheckResult("fail", f"{drug.name}: {fault}.", drug.evidence)
        elif (
            order.step.dose
            and order.step.dose.amount.per in ("kg", "m2")
            and not (drug.dose and _by_weight(order, parsed))
        ):
            message = (
                f"{drug.name}: it is prescribed as {order.dose_text}. How much is that for this patient?"
            )
            yield CheckResult(
                "unknown", message, drug.evidence, "prescriber", subject=drug.label, answers=(DOSE,)
            )


def _before_its_start(drug: Instruction, order: Instruction, parsed: ParsedPlan) -> str | None:
    days = days_until(order.step.start, parsed.snapshot.as_of.date())
    if days is None or days <= 1 or drug.step.start or _PUTS_IT_OFF.search(f"{drug.frequency} {drug.words}"):
        return None
    return f"the prescription starts in {days} days, and the plan does not say so"


def _over_its_doses(drug: Instruction, order: Instruction, _: ParsedPlan) -> str | None:
    rate, doses = drug.schedule.per_day, order.step.doses
    if not (doses and rate) or drug.step.doses == doses or drug.schedule.as_needed:
        return None
    if drug.duration_days is None:
        return None if drug.has_end else f"the plan has no end, and the prescription is for {doses} doses"
    # The first and the last day may each be a part of one.
    is_more = rate.low * (drug.duration_days - 1) >= doses + 1
    return (
        f"the plan has {drug.duration_days:g} days, and the prescription is for {doses} doses"
        if is_more
        else None
    )


def _off_its_weight(drug: Instruction, order: Instruction, parsed: ParsedPlan) -> str | None:
    due = _by_weight(order, parsed)
    planned = drug.milligrams(drug.drug.parts[0]) if due else None
    if due and planned and abs(planned / due - 1) > _ROUNDING:
        return f"{order.dose_text} is about {due:.3g} mg for this patient, and the plan has {drug.dose_text}"
    return None


def _by_weight(order: Instruction, parsed: ParsedPlan) -> float | None:
    """In mg."""
    amount = order.step.dose.amount if order.step.dose else None
    if amount is None or amount.per != "kg" or amount.unit not in MILLIGRAMS_IN or len(order.drug.parts) != 1:
        return None
    weight = parsed.case.measure("weight").value
    return weight and amount.values[-1] * MILLIGRAMS_IN[amount.unit] * weight


def _past_its_end(drug: Instruction, order: Instruction, parsed: ParsedPlan) -> str | None:
    """The first day may be the day of discharge or the next, so one day more is allowed."""
    days = days_through(order.step, parsed.snapshot.as_of.date())
    if days is None:
        return None
    if drug.duration_days and drug.duration_days > days + 1:
        return f"the plan has {drug.duration_days:g} days, and the prescription ends within {days}"
    return None if drug.has_end else f"the plan has no end, and the prescription ends within {days} days"


def _over_its_limit(drug: Instruction, order: Instruction, parsed: ParsedPlan) -> str | None:
    if not order.dosing.limits or _is_limited_elsewhere(drug, order, parsed):
        return None
    for part in drug.drug.parts:
        planned, ordered = (each.steps(part)[0].most_in_a_day for each in (drug, order))
        if ordered and (planned is None or planned > ordered * 1.01) and not _has_the_limit(drug, order):
            return f'the plan leaves out "{english().cautions(order.dosing)[0].rstrip(".")}"'
    return None


def _has_the_limit(drug: Instruction, order: Instruction) -> bool:
    return set(order.dosing.limits) <= set(drug.dosing.limits)


def _is_limited_elsewhere(drug: Instruction, order: Instruction, parsed: ParsedPlan) -> bool:
    teaching = [
        each for action in parsed.actions if not action.medication for each in sentences(action.details)
    ]
    return any(
        set(order.dosing.limits)
        <= set(parse(formulary().without_drugs(sentence).replace(" of ", " ")).dosing.limits)
        for sentence in teaching
        if any(same_drug(named.meaning, drug.drug) for named in formulary().mentions(sentence))
    )
