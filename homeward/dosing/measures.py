"""A dose in figures that can be compared: 0.05 mg is 50 mcg, and two 25 mg tablets are 50 mg."""

import math
from collections.abc import Mapping
from functools import lru_cache

from homeward.dosing.grammar import phrases
from homeward.dosing.mentions import amounts, doses_in
from homeward.dosing.rates import Span
from homeward.dosing.units import MILLIGRAMS_IN, base_of
from homeward.knowledge.terminology.drugs import formulary
from schemas.dosing import Amount, Dose

# How much is taken at one time, in every measure that is known: ("mg", "warfarin"), ("each", "").
Measures = Mapping[tuple[str, str], Span]

PILLS = ("tablet", "capsule", "pill")
_PER_ITEM = (None, "hour", "puff", "spray", "inhalation", "dose", *PILLS)
_MOST_PILLS = 8
_NOT_BY_WEIGHT = ("unit", "mEq")
# A volume is rounded to a mark on the syringe (Homeward policy).
_ROUNDED_VOLUME = 0.1
# One figure for a liquid combination is this ingredient's (US label, sulfamethoxazole and trimethoprim).
_NAMES_THE_DOSE = ("trimethoprim",)


def read_dose(dose: str, parts: tuple[str, ...], *products: str) -> Measures:
    """The first dose in a text, measured."""
    return measure(next(iter(doses_in(dose)), None), parts, *products, *bare_strength(dose))


def bare_strength(dose: str) -> list[str]:
    """ "5/325 tablet, 1 tablet" names its product, though with no unit."""
    return [] if any(each.unit in MILLIGRAMS_IN for each in amounts(dose)) else [dose]


@lru_cache(maxsize=8192)
def measure(dose: Dose | None, parts: tuple[str, ...], *products: str) -> Measures:
    """A count or a volume is weighed by its own strength, or by the first product that has one."""
    if dose is None:
        return {}
    parts = parts or ("",)
    dose = with_strength_settled(dose, *products)
    stated = [each for each in (dose.amount, dose.same_as) if each and each.per in (None, "hour")]
    weights = [each for each in stated if each.unit in MILLIGRAMS_IN]
    measures = {
        (base_of(each.unit)[0], ""): _span(each)
        for each in reversed(stated)
        if each not in weights and not each.per
    }
    count, volume = measures.get(("each", "")), measures.get(("mL", ""))
    strength = dose.strength
    if weights and count and len(weights[0].values) == len(parts) > 1 and dose.amount is weights[0]:
        # "875-125 mg, 1 tablet" names the product.
        strength, weights = strength or weights[0], []
    if weights:
        known = next((found for product in products if (found := _strength(product, parts))), {})
        return {**measures, **_weigh(weights[0], parts, known)}
    for taken, per in ((count, None), (volume, "mL")):
        if taken is None:
            continue
        own = _shared_out([strength], parts, per) if strength else {}
        if each := own or next(
            (found for product in products if (found := _strength(product, parts, per))), {}
        ):
            return measures | {("mg", part): taken * mg for part, mg in each.items()}
        strengths = [strength] if strength else [each for product in products for each in amounts(product)]
        for each_one in (each for each in strengths if each.unit in _NOT_BY_WEIGHT and each.per == per):
            if len(parts) == len(each_one.values) == 1:
                return {(each_one.unit, ""): taken * (each_one.values[0] / each_one.per_size), **measures}
    return measures


def with_strength_settled(dose: Dose, *products: str) -> Dose:
    """ "25 mg, 2 tablets" is 50 mg if the tablets are known to be of 25 mg."""
    is_loose = dose.weight_may_be_strength and dose.amount.unit in MILLIGRAMS_IN
    if is_loose and dose.same_as and _span(dose.amount).high in map(strength_of_pill, products):
        return Dose(amount=dose.same_as, strength=dose.amount)
    return dose


def agree(dose: Measures, ordered: Measures) -> bool | None:
    """Whether a dose lies within the ordered one; None when they share no measure."""
    shared = dose.keys() & ordered.keys()
    # Where the weight is known, the number of tablets that make it up does not matter.
    shared = {each for each in shared if each[0] not in ("each", "mL")} or shared
    return all(ordered[each].holds(dose[each]) for each in shared) if shared else None


def is_wrong_volume(dose: Dose, parts: tuple[str, ...], *products: str) -> bool:
    """Whether the volume of "20 mg (5 mL)" holds another weight, at the product's strength."""
    stated = [each for each in (dose.amount, dose.same_as) if each]
    volume = next((each for each in stated if base_of(each.unit)[0] == "mL"), None)
    if volume is None:
        return False
    poured = measure(Dose(amount=volume, strength=dose.strength), parts, *products)
    meant = measure(dose, parts, *products)
    weights = [each for each in stated if each.unit in MILLIGRAMS_IN and len(each.values) == 1]
    if weights and (part := next((part for part in parts if part in _NAMES_THE_DOSE), None)):
        meant = {("mg", part): _span(weights[0])}
    return any(
        not math.isclose(poured[each].high, meant[each].high, rel_tol=_ROUNDED_VOLUME)
        for each in poured.keys() & meant.keys()
    )


def added(one: Measures, other: Measures) -> Measures:
    return {each: one[each] + other[each] for each in one.keys() & other.keys()}


@lru_cache(maxsize=4096)
def strength_of_pill(product: str) -> float | None:
    """Only of a product that says it is a pill: in "acetaminophen 650 mg" the weight may be the dose."""
    weights = [each for each in amounts(product) if each.unit in MILLIGRAMS_IN and not each.per]
    is_pill = any(word.lower().startswith(("tab", "cap", "pill")) for word in product.split())
    return _milligrams(weights[0])[0] if weights and is_pill else None


def _span(amount: Amount) -> Span:
    return Span(min(amount.values), max(amount.values)) * base_of(amount.unit)[1]


def _milligrams(amount: Amount) -> list[float]:
    return [value * MILLIGRAMS_IN[amount.unit] / amount.per_size for value in amount.values]


def _weigh(weight: Amount, parts: tuple[str, ...], strength: dict[str, float]) -> Measures:
    values = _milligrams(weight)
    if len(parts) == 1:
        return {("mg", parts[0]): _span(weight)}
    if len(values) >= len(parts) and weight.joint != "to":
        return {("mg", part): Span(mg, mg) for part, mg in _by_part(values, parts).items()}
    # One figure for a combination is its leading ingredient's: "Augmentin 875 mg", "Norco 10 mg".
    lead = next((part for part, mg in strength.items() if mg == values[0]), None)
    lead = lead or next(part for part in parts if part != "acetaminophen")
    if strength.get(lead):
        return {("mg", part): _span(weight) * (mg / strength[lead]) for part, mg in strength.items()}
    return {("mg", lead): _span(weight)}


@lru_cache(maxsize=4096)
def _strength(product: str, parts: tuple[str, ...], per: str | None = None) -> dict[str, float]:
    """Milligrams of each ingredient in one tablet, or in one `per`."""
    named = formulary().resolve(product).parts
    order = named if set(named) == set(parts) else parts
    if weights := [each for each in amounts(product) if each.unit in MILLIGRAMS_IN]:
        return _shared_out(weights, order, per)
    figures = [token.value.values for token in phrases(product) if token.kind == "NUMBER"]
    bare = [values for values in figures if len(values) >= len(parts) > 1 and max(values) > _MOST_PILLS]
    if not bare or per:
        return {}
    # "Norco 5/325" is in milligrams, and "Advair 100/50" in micrograms.
    size = 0.001 if formulary().usual_route(order) == "inhaled" else 1
    return _by_part([value * size for value in bare[0]], order)


def _shared_out(weights: list[Amount], parts: tuple[str, ...], per: str | None) -> dict[str, float]:
    if weights[-1].unit not in MILLIGRAMS_IN or weights[-1].per not in ((per,) if per else _PER_ITEM):
        return {}
    values = [mg for weight in weights for mg in _milligrams(weight)]
    return _by_part(values, parts) if len(values) >= len(parts) else {}


def _by_part(values: list[float], parts: tuple[str, ...]) -> dict[str, float]:
    values = values[: len(parts)]
    # Labels and RxNorm write these in opposite orders, but acetaminophen is always the larger part.
    if "acetaminophen" in parts and len(parts) == 2:
        return dict(zip(sorted(parts, key=lambda part: part == "acetaminophen"), sorted(values), strict=True))
    return dict(zip(parts, values, strict=True))
