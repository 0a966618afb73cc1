"""A decision on each medicine. A prescriber's order is never undone, however unsafe: the audit reports it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from homeward.auditor.hazards import doubled_classes, who_mends
from homeward.auditor.reconciliation import shared_ingredients
from homeward.guidelines.case import Case
from homeward.guidelines.catalogue import Rule
from homeward.guidelines.recall import recall
from homeward.guidelines.regimen import Instruction, as_charted, has_only_ward_orders
from homeward.terminology.drugs import formulary
from schemas.plan import Decision
from schemas.snapshot import Snapshot


def reconcile(snapshot: Snapshot, rules: Sequence[Rule]) -> list[Instruction]:
    charted = Case(snapshot, as_charted(snapshot))
    regimen = [_decided(drug, charted) for drug in charted.regimen]
    # One at a time, because holding one drug may clear the hazard of another.
    while unsafe := next(_unsafe_home_medicines(Case(snapshot, regimen), rules), None):
        regimen[regimen.index(unsafe[0])] = _ended(unsafe[0], "hold", unsafe[1])
    taken = {id(drug.medicine) for drug in regimen if drug.is_taken}
    ended = {id(drug.medicine): drug for drug in regimen if id(drug.medicine) not in taken}
    return [*(drug for drug in regimen if drug.is_taken), *ended.values()]


def _decided(drug: Instruction, case: Case) -> Instruction:
    medicine = drug.medicine
    assert medicine
    if withdrawn := medicine.withdrawn:
        if withdrawn.state == "held":
            return _ended(drug, "hold", "your prescriber put it on hold")
        return _ended(drug, "stop", "your prescriber stopped it")
    if not medicine.orders:
        return _unordered(drug, case)
    home = medicine.in_force("home")
    if not home and _served_the_stay(drug, case):
        return _ended(drug, "stop", "it was only for when you needed it in the hospital")
    if case.is_new(drug):
        return replace(drug, decision="start")
    return replace(drug, decision="change") if home and case.is_adjusted(drug) else drug


def _served_the_stay(drug: Instruction, case: Case) -> bool:
    """An as-needed ward order, unless it is a rescue drug or is for comfort at the end of life."""
    on_the_ward = drug.medicine and all(order.source == "inpatient" for order in drug.medicine.orders)
    return bool(on_the_ward) and drug.schedule.as_needed and not (_is_a(drug, "rescue") or case.in_hospice)


def _unordered(drug: Instruction, case: Case) -> Instruction:
    """A home medicine goes on, except a blood thinner that was replaced, or that the ward was not giving."""
    if _is_a(drug, "oral-anticoagulant"):
        for other in case.taken:
            if other.is_ordered and _is_a(other, "oral-anticoagulant"):
                return _ended(drug, "stop", f"{other.label} takes its place")
    at_home = drug.medicine and drug.medicine.in_force("home")
    is_a_thinner = _is_a(drug, "oral-anticoagulant", "p2y12-inhibitor", "enoxaparin")
    if not at_home or (is_a_thinner and has_only_ward_orders(case.snapshot)):
        return _ended(drug, "hold", "you were not getting it at the end of your stay")
    return drug


def _unsafe_home_medicines(case: Case, rules: Sequence[Rule]) -> Iterator[tuple[Instruction, str]]:
    for drugs, overlap in _hazards(case, rules):
        taken = [drug for drug in drugs if drug.is_taken]
        for drug in taken if who_mends(drugs) == "planner" else []:
            others = " and ".join(dict.fromkeys(other.label for other in taken if other.label != drug.label))
            if drug.is_ordered:
                continue
            if overlap:
                yield drug, f"it does the same job as {others}"
            else:
                yield drug, f"it is not safe with {others}" if others else "it may not be safe for you now"


def _hazards(case: Case, rules: Sequence[Rule]) -> Iterator[tuple[list[Instruction], bool]]:
    """Sets of drugs that should not go home together, and whether that is because they overlap."""
    for rule in rules:
        if rule.check == "same-class":
            yield from ((drugs, True) for _, drugs in doubled_classes(rule, case))
        elif rule.check == "same-ingredient":
            yield from ((drugs, True) for _, drugs in shared_ingredients(rule, case))
    barring = [r for r in rules if r.check == "drug" and r.severity == "block" and r.fix_by != "prescriber"]
    for guidance in recall(case, barring):
        yield [fact.drug for fact in guidance.because if fact.drug], False


def _ended(drug: Instruction, decision: Decision, reason: str) -> Instruction:
    return replace(drug, decision=decision, reason=reason)


def _is_a(drug: Instruction, *classes: str) -> bool:
    return not formulary().members(*classes).isdisjoint(drug.drug.parts)
