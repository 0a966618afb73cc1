"""Whether a cap that a note sets may be told to the patient. A cap also says how much is allowed."""

from collections.abc import Iterator

from homeward.dosing.measures import Measures, measure
from homeward.dosing.parser import parse
from homeward.knowledge.entries.library import built_in_knowledge
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.language import Subject
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import Drug
from schemas.dosing import Dose

# It is bought without a prescription, so a sheet caps it whether or not it is in the plan.
_CAPPED_FOR_ANYONE = "acetaminophen"


def is_safe_cap(cap: Dose, ingredient: str, case: Case, *, is_for_a_day: bool) -> bool:
    """The prescription's own limit decides. With none, its dose does, or else the entry's limits."""
    taken = case.taking(frozenset({ingredient}), local_too=True)
    for drug in taken:
        own = [each for each in drug.dosing.limits if (each.hours == 24) == is_for_a_day]
        if own:
            return _is_within(_measured(cap, drug), _measured(Dose(amount=own[0].amount), drug))
    if any(_is_within_the_dose(cap, drug, is_for_a_day) for drug in taken):
        return True
    if not taken and ingredient != _CAPPED_FOR_ANYONE:
        return False
    products = [drug.name for drug in taken if drug.drug.parts == (ingredient,)]
    weight = measure(cap, (ingredient,), *products).get(("mg", ingredient))
    most = min(_bounds_in_the_entry(ingredient, case, is_for_a_day), default=None)
    return weight is not None and most is not None and weight.high <= most


def _is_within_the_dose(cap: Dose, drug: Instruction, is_for_a_day: bool) -> bool:
    times = drug.schedule.per_day.high if is_for_a_day and drug.schedule.per_day else 1
    return _is_within(_measured(cap, drug), {unit: each * times for unit, each in drug.dose.items()})


def _measured(amount: Dose, drug: Instruction) -> Measures:
    if amount.amount.unit == "dose":
        return {unit: each * max(amount.amount.values) for unit, each in drug.dose.items()}
    return drug.measure(amount)


def _is_within(cap: Measures, allowed: Measures) -> bool:
    shared = cap.keys() & allowed.keys()
    return bool(shared) and all(cap[unit].high <= allowed[unit].high for unit in shared)


def _bounds_in_the_entry(ingredient: str, case: Case, is_for_a_day: bool) -> Iterator[float]:
    """In mg, of the limits that are known to be for this patient."""
    entry = built_in_knowledge().drugs[ingredient]
    subject = Subject(Instruction(ingredient, Drug((ingredient,)), "start"), ingredient)
    for limit in (*entry.dose, *entry.kidney, *entry.liver):
        most = limit.most_daily if is_for_a_day else limit.most_each
        if most and limit.unit == "mg" and limit.applies(case, subject).value:
            yield most * (case.measure("weight").value or 0) if limit.per_kg else most
    for usual in parse(entry.usual or "").dosing.limits:
        if is_for_a_day and usual.hours == 24 and usual.amount.unit == "mg":
            yield max(usual.amount.values)
