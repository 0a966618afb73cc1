"""What the orders leave open: an end, the days of the week, which of two stands, whether it goes home."""

from collections.abc import Iterator
from dataclasses import replace

from homeward.auditor.answers import CONFIRM, CONTINUE, DOSE, END, HOLD, INTENDED, STOP
from homeward.auditor.check import Check, CheckResult
from homeward.auditor.drug_limits import is_over_a_limit
from homeward.auditor.hazards import who_mends
from homeward.auditor.parsed_plan import ParsedPlan
from homeward.dosing.totals import is_on_unnamed_days, overlap, phases
from homeward.dosing.writer import english
from homeward.knowledge.entries.handling import handling_of
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.regimen import (
    Instruction,
    as_at_home,
    as_listed,
    as_ordered,
    has_prescriptions,
    is_left_at_home,
)
from homeward.knowledge.terminology.drugs import formulary
from homeward.needs.treatment import Treatment
from schemas.audit import Answer
from schemas.dosing import DoseStep
from schemas.medicine import Medicine

# How many times the usual daily dose is a leap (Homeward policy). A slipped decimal point is ten.
_LEAP, _HIGH_ALERT_LEAP = 5, 3


def _taken(parsed: ParsedPlan) -> Iterator[tuple[Medicine, list[Instruction]]]:
    for medicine in parsed.snapshot.take_home:
        if taken := [drug for drug in parsed.decisions_on(medicine) if drug.is_taken]:
            yield medicine, taken


def _question(drug: Instruction, words: str, *answers: Answer, advice: bool = False) -> CheckResult:
    return CheckResult(
        "unknown",
        f"{drug.label}: {words}",
        drug.evidence,
        "prescriber",
        advice=advice,
        subject=drug.label,
        answers=answers,
        cause=drug.label,
    )


def no_orders(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    snapshot = parsed.snapshot
    if any(gap.partial for gap in snapshot.gaps):
        return  # Another question already says that the chart is not whole.
    listings = [each for medicine in snapshot.medications for each in medicine.listings]
    is_any_ordered = any(each.source != "home" for each in listings)
    if not is_any_ordered and not any(each.startswith("MedicationRequest/") for each in snapshot.references):
        yield CheckResult(
            "unknown",
            "The chart has no medication order at all, so some may be missing from it. "
            "Is the medicine list complete?",
            fix_by="prescriber",
            subject="medication orders",
            answers=(CONFIRM,),
        )


def course_without_end(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    for medicine, taken in _taken(parsed):
        drug = taken[-1].last_step
        treatment = Treatment(drug, parsed.case, parsed.knowledge)
        if (
            drug.schedule.as_needed
            or not treatment.needs_an_end
            or not _is_new_course(medicine, drug, parsed)
        ):
            continue
        if drug.has_end or drug.schedule.one_time:
            yield CheckResult("pass", f"{drug.label} has an end.", drug.evidence)
            continue
        began = medicine.course.began_day if medicine.course else None
        so_far = f" The ward began it on day {began}." if began else ""
        is_left_out = any(order.last_step.has_end for order in as_ordered(medicine)[-1:])
        yield CheckResult(
            "fail" if is_left_out else "unknown",
            f"{drug.label}: the course has no end date.{so_far} What is its duration"
            + (", and does it need a taper?" if treatment.taper else "?"),
            drug.evidence,
            "planner" if is_left_out else "prescriber",
            source=treatment.source,
            subject=drug.label,
            answers=(END, STOP, INTENDED),
            cause=drug.label,
            in_brief="its course has no end date.",
        )


def _is_new_course(medicine: Medicine, drug: Instruction, parsed: ParsedPlan) -> bool:
    """What the patient already took with no end is long-term treatment, unless its dose has been raised."""
    if parsed.case.is_new(drug) is not False or any(each.has_end for each in as_at_home(medicine)):
        return True
    ratio = _times_the_usual(drug, as_at_home(medicine))
    return ratio is not None and ratio >= 2


def orders_unclear(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    """Whatever the plan makes of them, only the prescriber knows what was meant."""
    for medicine, taken in _taken(parsed):
        if len(medicine.orders) < 2:
            continue
        standing = [part for order in as_ordered(medicine) for part in order.parts if not part.step.as_needed]
        for phase in phases(standing):
            steps = " and ".join(english().step(part.step) for part in phase)
            if overlap(phase):
                words = (
                    f"orders for {steps} are in force together. Do they add up, or does one replace another?"
                )
                yield _question(taken[0], words, DOSE, INTENDED)
            elif len(phase) > 1 and all(_needs_its_days(part.step) for part in phase):
                yield _question(taken[0], f"the orders are for {steps}, and name no days. Which days?", DOSE)


def _needs_its_days(step: DoseStep) -> bool:
    return is_on_unnamed_days(step) and not (step.alternates or step.start)


def dose_leap(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    """A dose that the ward worked up to is no leap."""
    for medicine, taken in _taken(parsed):
        drug = taken[0]
        if medicine.listings == medicine.in_force("inpatient") and drug.decision != "change":
            continue  # Another dose than the ward's is for the check on doses to find.
        usual = [*as_at_home(medicine), *(as_listed(medicine, x) for x in medicine.in_force("inpatient"))]
        if len(taken) > 1 or drug.has_end or not (ratio := _times_the_usual(drug, usual)):
            continue
        treatment = Treatment(drug, parsed.case, parsed.knowledge)
        if ratio >= (_HIGH_ALERT_LEAP if treatment.is_high_alert else _LEAP):
            change = f"{ratio:.3g} times"
        elif ratio <= 1 / _LEAP and treatment.is_essential and not _had_to_fall(drug, parsed):
            change = f"1/{1 / ratio:.3g} of"
        else:
            continue
        planned = english().step(drug.step)
        before = "; ".join(dict.fromkeys(english().step(each.step) for each in usual if each.is_dosed))
        yield CheckResult(
            "fail",
            f"{drug.label}: {planned} is {change} the dose before ({before}). Is that meant?",
            drug.evidence,
            who_mends([drug]),
            subject=drug.label,
            answers=(DOSE, INTENDED),
            cause=drug.label,
            in_brief=f"it is {change} the dose before.",
        )


def _had_to_fall(drug: Instruction, parsed: ParsedPlan) -> bool:
    """Whether it is no leap down from the most that its entry allows, as clozapine's restart is not."""
    each = drug.milligrams(drug.drug.parts[0])
    if each is None:
        return False
    larger = replace(drug, dose_text=f"{each * _LEAP:g} mg", typed=False, listing=None)
    return is_over_a_limit(larger, parsed.case, parsed.knowledge)


def _times_the_usual(drug: Instruction, usual: list[Instruction]) -> float | None:
    """By the week's total, against the nearest of the usual ones. A home regimen's parts add up."""
    if len(drug.drug.parts) != 1 or drug.schedule.as_needed:
        return None
    if any(each.dose == drug.dose and each.schedule == drug.schedule for each in usual):
        return 1
    usual = [each for each in usual if each.dose]
    ratios = []
    for unit in {unit for unit, _ in drug.dose} & {"mg", "unit", "mEq"} if usual else ():
        totals: dict[str, float] = {}
        for each in (each for each in usual if each.listing and not each.schedule.as_needed):
            assert each.listing
            weekly = each.steps(drug.drug.parts[0], unit)[0].weekly or 0
            totals[each.listing.source] = totals.get(each.listing.source, 0) + weekly
        planned = drug.steps(drug.drug.parts[0], unit)[0].weekly
        ratios += [round(planned / total, 6) for total in totals.values() if planned and total]
    return min(ratios, key=lambda ratio: max(ratio, 1 / ratio), default=None)


def not_prescribed(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    """A ward's order goes home, though the discharge prescriptions leave it out."""
    for medicine, (drug, *_rest) in _taken(parsed):
        if not medicine.in_force("inpatient") or medicine.in_force("discharge", "order", "home"):
            continue
        treatment = Treatment(drug, parsed.case, parsed.knowledge)
        if has_prescriptions(parsed.snapshot):
            is_risky = any(entry.if_unneeded == "block" for entry in treatment.entries.values())
            is_risky = is_risky or treatment.is_essential or treatment.is_high_alert or bool(treatment.taper)
            words = "the ward was giving it, and the discharge prescriptions leave it out. Does it go on?"
            yield _question(drug, words, CONTINUE, STOP, advice=not is_risky)
        elif formulary().members("opioid").intersection(drug.drug.parts) and not drug.is_dosed:
            yield _question(drug, "the ward's order has no dose to go home with. What is it?", DOSE, STOP)


def resumed_unordered(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    for medicine, (drug, *_rest) in _taken(parsed):
        treatment = Treatment(drug, parsed.case, parsed.knowledge)
        if is_left_at_home(medicine, parsed.snapshot) and treatment.asks_to_resume:
            words = "it was taken at home and has no order in force. Does it resume?"
            yield _question(drug, words, CONTINUE, HOLD, STOP)


def whole_by_tube(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    """Many coated drugs have a form for tubes, so those only advise."""
    for medicine, (drug, *_rest) in _taken(parsed):
        sites = {drug.dosing.site, *(order.site for order in medicine.orders)}
        if "feeding tube" in sites and "swallow-whole" in handling_of(drug, parsed.knowledge):
            words = "it must be swallowed whole, and is to go down a feeding tube."
            yield _question(drug, f"{words} Which form is meant?", DOSE, STOP, advice=not drug.drug.extended)


CHECKS: dict[str, Check] = {
    "no-orders": no_orders,
    "course-without-end": course_without_end,
    "orders-unclear": orders_unclear,
    "dose-leap": dose_leap,
    "not-prescribed": not_prescribed,
    "whole-by-tube": whole_by_tube,
    "resumed-unordered": resumed_unordered,
}
