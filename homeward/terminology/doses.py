"""Doses and strengths, with their units: 0.05 mg is 50 mcg, and two 25 mg tablets are 50 mg."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from homeward.terminology.drugs import formulary

_UNITS: dict[str, tuple[str, float]] = {
    r"mg|mgs|milligrams?": ("mg", 1),
    r"mcg|ug|\u00b5g|\u03bcg|micrograms?": ("mg", 0.001),
    r"g|gm|grams?": ("mg", 1000),
    r"units?|unt|u|iu|international units?": ("unit", 1),
    r"meq|milliequivalents?": ("mEq", 1),
    r"mmol": ("mmol", 1),
    r"ml|cc|millilit(?:er|re)s?": ("mL", 1),
    r"teaspoons?|tsp": ("mL", 5),
    r"tablespoons?|tbsp": ("mL", 15),
    r"tab(?:let)?s?|tbl|cap(?:sule|let)?s?|pills?|puffs?|sprays?|spry|drops?|patch(?:es)?|ptch|packets?|pkt"
    r"|nebuli[sz]er (?:dose|treatment)s?"
    r"|inhalations?|inh|nebs?|vials?|lozenges?|loz|suppositor(?:y|ies)|supp|applications?|appl": ("each", 1),
}
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d{1,9}(?:\.\d{1,6})?|\.\d{1,6})"
_AMOUNT = re.compile(
    rf"(?<![\w.,])(?P<numbers>{_NUMBER}(?: ?(?:[-/\u2013]|to|or) ?{_NUMBER}){{0,3}}) ?-?"
    rf"(?P<unit>{'|'.join(_UNITS)})\b"
    rf"(?: ?(?:/|per ) ?(?P<volume>{_NUMBER})? ?(?P<per>ml|kg|hr?|hour|dl|l|actuat|m2)\b)?",
    re.IGNORECASE,
)
_SAME_DOSE = re.compile(r"[\s,:(/=-]*(of |take )?", re.IGNORECASE)
# Epic writes "2 (two) times a day".
SPELLED_AGAIN = re.compile(
    r"(?<=\d) \((?:[a-z]+[ -])?(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|\w+teen|\w+ty)\)",
    re.IGNORECASE,
)
_UNITLESS_STRENGTH = re.compile(rf"(?<![\w.]){_NUMBER}(?: ?[-/] ?{_NUMBER})+")
_MOST_AT_A_TIME = 8
_SPELLED = {
    word: str(n) for n, word in enumerate(["one", "two", "three", "four", "five", "six", "seven", "eight"], 1)
}
_SPELLED_NUMBER = re.compile(rf"\b(?:{'|'.join(_SPELLED)})\b", re.IGNORECASE | re.ASCII)
_FRACTIONS = {
    r"(?:1[- ]|a )?half|1/2|\u00bd": 0.5,
    r"(?:1[- ]|a )?(?:quarter|fourth)|1/4|\u00bc": 0.25,
    r"3[- ](?:quarters?|fourths?)|3/4|\u00be": 0.75,
    r"1/3|\u2153": 0.333,
    r"2/3|\u2154": 0.667,
}
# Only of what can be cut or spooned: "1/2 mg" may be the strength of a combination.
_FRACTION = re.compile(
    r"(?<![\w./])(?:(?P<whole>\d)(?: and |[ -](?=\d/)| ?(?=[\u00bc-\u00be\u2153\u2154])))?"
    rf"(?P<part>{'|'.join(_FRACTIONS)})(?: of)?(?: an?\b)?"
    r"(?=(?: ?(?:-|to|or) ?\d| [\d.]+ ?mc?g)?"
    r"[ -]?(?:tab|pill|caplet|patch|packet|suppos|teaspoon|tsp|tbsp))",
    re.IGNORECASE,
)
_PILL = r"(?:tab(?:let)?|cap(?:sule|let)?|pill)s?\b"
_WEIGHT = rf"{_NUMBER}[ -]?(?:mg|mcg|g)\b"
_COUNT = r"(?<![\w.,/])(?P<count>[1-8]|\d\.\d+)"
# "Two 5 mg tablets". The word before it tells a count from the end of a name, as in "omega-3 1 g capsule".
_COUNT_AND_STRENGTH = re.compile(
    r"(?P<lead>(?:^|[(,:;]|\d-|\b(?:tak(?:e|ing)|swallow|chew|give|use|as|is|and|plus|or|to|then)\b) ?)"
    rf"{_COUNT}(?: ?[x\u00d7] ?| of (?:the|your) | )(?P<strength>{_WEIGHT}) {_PILL}",
    re.IGNORECASE,
)
# Those of a whole day, or of a supply, are no dose.
_PILLS = re.compile(
    rf"{_COUNT} {_PILL}(?: of (?P<strength>{_WEIGHT}))?+(?! (?:a|per|each) (?:day|week)| in (?:all|24|a day)"
    r"| total| left| supplied)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Pills:
    count: float
    mg: float | None


@dataclass(frozen=True)
class Amount:
    """Several values are a range (1-2 tablets) or one for each ingredient (5-325 mg)."""

    values: tuple[float, ...]
    unit: str
    per: str | None = None


@dataclass(frozen=True)
class Span:
    low: float
    high: float

    def holds(self, other: "Span") -> bool:
        return (self.low <= other.low or math.isclose(self.low, other.low, rel_tol=0.011)) and (
            other.high <= self.high or math.isclose(self.high, other.high, rel_tol=0.011)
        )

    def nests_with(self, other: "Span") -> bool:
        return self.holds(other) or other.holds(self)


# How much is taken at one time, in every measure that is known: ("mg", "warfarin"), ("each", "").
Dose = Mapping[tuple[str, str], Span]


@lru_cache(maxsize=8192)
def amounts(text: str) -> tuple[Amount, ...]:
    text = _in_figures(text)
    found = []
    for match in _AMOUNT.finditer(text.replace("{", "").replace("}", "").replace("[", "").replace("]", "")):
        unit, factor = next(to for words, to in _UNITS.items() if re.fullmatch(words, match["unit"], re.I))
        factor /= _numbers(match["volume"] or "1")[0] or 1
        per = match["per"] and ("h" if match["per"][0] in "hH" else match["per"].lower())
        figures = _numbers(match["numbers"])
        if unit != "each" or len(figures) == 1 or _counts(figures):
            found.append(Amount(tuple(value * factor for value in figures), unit, per))
    return tuple(found)


@lru_cache(maxsize=8192)
def pills_in(text: str) -> tuple[Pills, ...]:
    return tuple(
        Pills(float(found["count"]), amounts(found["strength"])[0].values[0] if found["strength"] else None)
        for found in _PILLS.finditer(_in_figures(text))
    )


def strength_of_pill(product: str) -> float | None:
    """Only of a product that says it is a pill: in "acetaminophen 650 mg" the weight may be the dose."""
    weights = [amount for amount in amounts(product) if amount.unit == "mg" and not amount.per]
    return weights[0].values[0] if weights and re.search(rf"\b{_PILL}", product, re.IGNORECASE) else None


def _in_figures(text: str) -> str:
    text = SPELLED_AGAIN.sub("", text)
    text = _FRACTION.sub(_decimal, _SPELLED_NUMBER.sub(lambda word: _SPELLED[word[0].lower()], text))
    return _COUNT_AND_STRENGTH.sub(r"\g<lead>\g<count> tablets of \g<strength>", text)


def _decimal(fraction: re.Match[str]) -> str:
    part = next(value for words, value in _FRACTIONS.items() if re.fullmatch(words, fraction["part"], re.I))
    return f"{int(fraction['whole'] or 0) + part:g}"


def _counts(figures: list[float]) -> bool:
    """Figures with no weight after them count in "1-2 tablets", and are a strength in "5/325 tablets"."""
    return max(figures) <= _MOST_AT_A_TIME


def dose_in(text: str) -> str | None:
    """The words in directions that give the dose, such as "875-125 mg, 1 tablet"."""
    return next(iter(doses_in(text)), None)


@lru_cache(maxsize=8192)
def doses_in(text: str) -> tuple[str, ...]:
    text, spans = _in_figures(text), list[list[int]]()
    for match in _AMOUNT.finditer(text):
        if spans and _SAME_DOSE.fullmatch(text, spans[-1][1], match.start()):
            spans[-1][1] = match.end()
        else:
            spans.append(list(match.span()))
    doses = (text[start:end] for start, end in spans)
    return tuple(dose + ")" * (dose.count("(") - dose.count(")")) for dose in doses)


@lru_cache(maxsize=8192)
def read_dose(dose: str, parts: tuple[str, ...], *products: str) -> Dose:
    """Measure a dose of a drug. A count or a volume is weighed by the first product that has a strength."""
    parts = parts or ("",)
    stated = [amount for amount in amounts(dose) if amount.per != "kg"]
    measures: dict[tuple[str, str], Span] = {}
    for amount in reversed(stated):
        if amount.unit != "mg" and amount.per is None:
            measures[amount.unit, ""] = Span(min(amount.values), max(amount.values))
    count, volume = measures.get(("each", "")), measures.get(("mL", ""))
    weights = [amount for amount in stated if amount.unit == "mg" and amount.per in (None, "h")]
    # "25 mg, 2 tablets" gives the strength, if the tablets are known to be of 25 mg.
    several = weights and count and count.low > 1 and weights[0].values[0] in map(strength_of_pill, products)
    if weights and not several and not (count and _is_strength(dose, parts)):
        return measures | _weigh(
            weights, parts, next((s for p in products if (s := _strength(p, parts))), {})
        )
    for product in (dose, *products):
        for taken, per in ((count, None), (volume, "ml")):
            if taken and (strength := _strength(product, parts, per)):
                each = {("mg", part): Span(taken.low * mg, taken.high * mg) for part, mg in strength.items()}
                return measures | each
    return measures


def agree(dose: Dose, ordered: Dose) -> bool | None:
    """Whether a dose lies within the ordered one; None when they share no measure."""
    shared = dose.keys() & ordered.keys()
    # Where the weight is known, the number of tablets that make it up does not matter.
    shared = {measure for measure in shared if measure[0] not in ("each", "mL")} or shared
    return all(ordered[measure].holds(dose[measure]) for measure in shared) if shared else None


def _is_strength(dose: str, parts: tuple[str, ...]) -> bool:
    """In "2 tablets of 25 mg" the weight is each tablet's; in "50 mg (2 tablets)" it is the whole dose's."""
    each = re.match(
        r"(?:(?!\d ?(?:mg|mcg|g)\b).)*(?:\d ?(?:mg|mcg|g) (?:tab|cap|pill|each|per )|\bof \d)",
        _in_figures(dose),
        re.IGNORECASE,
    )
    return bool(each) or (len(parts) > 1 and "(" not in dose)


def _weigh(
    weights: list[Amount], parts: tuple[str, ...], strength: dict[str, float]
) -> dict[tuple[str, str], Span]:
    first = weights[0].values
    if len(parts) == 1:
        return {("mg", parts[0]): Span(min(first), max(first))}
    values = [value for amount in weights for value in amount.values]
    if len(values) >= len(parts):
        return {("mg", part): Span(mg, mg) for part, mg in _share_out(values, parts).items()}
    # One figure for a combination is its leading ingredient's: "Augmentin 875 mg", "Norco 10 mg".
    lead = next((part for part, mg in strength.items() if mg == first[0]), None)
    lead = lead or next(part for part in parts if part != "acetaminophen")
    if strength.get(lead):
        return {("mg", part): Span(*[mg * first[0] / strength[lead]] * 2) for part, mg in strength.items()}
    return {("mg", lead): Span(first[0], first[0])}


def _strength(product: str, parts: tuple[str, ...], per: str | None = None) -> dict[str, float]:
    """Milligrams of each ingredient in one tablet, or in one `per`."""
    named = formulary().resolve(product).parts
    order = named if set(named) == set(parts) else parts
    weights = [amount for amount in amounts(product) if amount.unit == "mg"]
    if weights and weights[-1].per not in ((per,) if per else (None, "h", "actuat")):
        return {}
    values = [value for amount in weights for value in amount.values]
    bare = [figures for figures in map(_numbers, _UNITLESS_STRENGTH.findall(product)) if not _counts(figures)]
    if not values and len(parts) > 1 and not per and bare:
        # "Norco 5/325" is in milligrams, and "Advair 100/50" in micrograms.
        unit = 0.001 if formulary().usual_route(order if all(order) else ()) == "inhaled" else 1
        values = [number * unit for number in bare[0]]
    return _share_out(values, order) if len(values) >= len(order) else {}


def _share_out(values: list[float], parts: tuple[str, ...]) -> dict[str, float]:
    values = values[: len(parts)]
    # Labels and RxNorm write these in opposite orders, but acetaminophen is always the larger part.
    if "acetaminophen" in parts and len(parts) == 2:
        return dict(zip(sorted(parts, key=lambda part: part == "acetaminophen"), sorted(values), strict=True))
    return dict(zip(parts, values, strict=True))


def _numbers(text: str) -> list[float]:
    return [float(number.replace(",", "")) for number in re.findall(_NUMBER, text)]
