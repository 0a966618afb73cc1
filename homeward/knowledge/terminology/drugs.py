"""The formulary: from any name of a drug to its ingredients and classes.

Matching is exact, longest name first. There is no fuzzy matching, because a near miss is usually
another drug (hydralazine, hydroxyzine); a name that is not known stays unresolved and goes to a person.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, Generic, TypeVar, get_args

import rtoml

from homeward.knowledge.terminology.routes import LOCAL_ROUTES, route_in
from schemas.listing import Route

T = TypeVar("T")

_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_EXTENDED = re.compile(
    r"\b(e\.?r|xr|xl|sr|cr|cd|la|(extended|sustained|controlled)[- ]release|long[- ]acting|(12|24) hr)\b",
    re.IGNORECASE,
)
_MINERALS = frozenset({"calcium", "magnesium", "potassium", "sodium", "zinc"})
_LOOSE_NAMES = frozenset({"gabapentin", "insulin", "isosorbide", "tenofovir", "trastuzumab"})
_DOSE_FOLLOWS = re.compile(r"\W{0,3}(patch|gum|\d[\d.,]* ?(mg|mcg|meq|g|units?)\b(?! ?/))", re.IGNORECASE)
_QUANTITY_GOES_ON = re.compile(
    r"[.,]\d| ?(times|x|mg|mcg|g|ml|units?|tabs?|tablets|days|hours)\b", re.IGNORECASE
)
_BRAND_IN_BRACKETS = re.compile(r"(?<=\d)([^\[\]]*)\[[^\[\]]*\]$")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_COMPONENT_BREAK = re.compile(r"[/+&-]|\b(?:and|with)\b", re.IGNORECASE)
# Endings of generic names. A component that has one and is not in the formulary is an unknown drug.
_GENERIC_STEM = re.compile(
    r"\b(?!saline|alcohol|routine|protocol|control|intrauterine|immediate|mineral|vitamin|vaccine|protein)"
    r"(?!chloride|citrate|sulfate|tartrate|aerosol|alternate|moderate)"
    r"[a-z]{3,}(ine|ol|ide|one|pril|tan|tin|zole|mab|nib|vir|cin|lin|pam|lam|fen|min|zin|ate|ban|il)\b",
    re.IGNORECASE,
)
# Any word that has a strength of its own is an ingredient too.
_HAS_STRENGTH = re.compile(r"^\s*(?!ml|hr|mg|actuat|unt|day|tab|cap)[a-z][a-z ]{4,} \d[\d.]* MG\b")
_ANION_FOLLOWS = re.compile(r"\s+[a-z]+(ate|ide|ite)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Drug:
    """What a name means. `parts` are the ingredients in the order in which strengths are written."""

    parts: tuple[str, ...] = ()
    route: Route | None = None
    extended: bool = False

    @property
    def ingredients(self) -> tuple[str, ...]:
        return tuple(sorted(self.parts))

    def is_within(self, other: "Drug") -> bool:
        """Insulin is within insulin glargine, and amoxicillin within Augmentin."""
        theirs = f"|{' |'.join(other.parts)} "
        return all(f"|{part} " in theirs for part in self.parts)


@dataclass(frozen=True)
class Mention(Generic[T]):
    start: int
    end: int
    words: str
    meaning: T


class Names(Generic[T]):
    """Phrases to be found in text, whatever their case and punctuation."""

    def __init__(self, meanings: Iterable[tuple[str, T]]) -> None:
        self._meanings = {plain(name): meaning for name, meaning in meanings}
        self._longest: dict[str, int] = {}
        for name in self._meanings:
            first, *rest = name.split()
            self._longest[first] = max(self._longest.get(first, 0), 1 + len(rest))

    @property
    def first_words(self) -> frozenset[str]:
        return frozenset(self._longest)

    def find(self, text: str) -> Iterator[Mention[T]]:
        words = [word.lower() for word in _TOKEN.findall(text)]
        starts = [at for at, word in enumerate(words) if word in self._longest]
        tokens = list(_TOKEN.finditer(text)) if starts else []
        taken_until = 0
        for at in starts:
            longest = min(self._longest[words[at]], len(words) - at) if at >= taken_until else 0
            for size in range(longest, 0, -1):
                name = " ".join(words[at : at + size])
                end = tokens[at + size - 1].end()
                # "Tylenol 3" holds codeine. "Tylenol 3 times a day" and "Tylenol 3,000 mg" do not.
                if name in self._meanings and not (
                    name[-1].isdigit() and _counts(text, tokens[at + size - 1])
                ):
                    yield Mention(tokens[at].start(), end, name, self._meanings[name])
                    taken_until = at + size
                    break


def _counts(text: str, number: re.Match[str]) -> bool:
    return text[number.start() - 1] == " " and bool(_QUANTITY_GOES_ON.match(text, number.end()))


@lru_cache(maxsize=8192)
def plain(text: str) -> str:
    """Lower-case words and numbers, with nothing else between them."""
    return " ".join(_TOKEN.findall(text.lower()))


class Formulary:
    def __init__(self, tables: Mapping[str, Any]) -> None:
        self._entries: Mapping[str, Any] = tables["drugs"]
        self._classes: Mapping[str, Any] = tables["classes"]
        self.ingredients = frozenset(key for key in self._entries if " + " not in key)
        self.classes = {key: frozenset(entry["members"]) for key, entry in self._classes.items()}
        self._names = Names(pair for key, entry in self._entries.items() for pair in names_of(key, entry))
        self.first_words = self._names.first_words
        self._class_names = {
            key: Names((name, key) for name in entry["names"])
            for key, entry in self._classes.items()
            if entry.get("names")
        }
        self._everyday = frozenset(map(plain, tables["everyday_words"]))
        self._supplies = Names((name, name) for name in tables["supplies"])
        self.resolve = lru_cache(maxsize=8192)(self._resolve)
        self.mentions = lru_cache(maxsize=8192)(self._mentions)
        self.members = lru_cache(maxsize=8192)(self._members)
        self.kinds_of = lru_cache(maxsize=8192)(self._kinds_of)

    def _members(self, *names: str) -> frozenset[str]:
        """The ingredients that these classes and ingredients stand for."""
        return frozenset().union(*(self.classes.get(name, (name,)) for name in names))

    def _kinds_of(self, *names: str) -> frozenset[str]:
        """These ingredients, and those that they name loosely: "insulin" can be any insulin."""
        loose = tuple(f"{name} " for name in names if name in _LOOSE_NAMES)
        return frozenset({*names, *(each for each in self.ingredients if each.startswith(loose))})

    def label(self, name: str) -> str:
        return str(self._classes[name]["label"]) if name in self._classes else name

    def use(self, drug: Drug) -> str | None:
        """What the drug is often for, in plain words."""
        entry = self._entries.get(" + ".join(drug.parts)) or {}
        return entry.get("use")

    def usual_route(self, ingredients: Iterable[str]) -> Route | None:
        routes: list[Route] = [self._entries[name].get("route", "oral") for name in ingredients]
        return "oral" if "oral" in routes else next(iter(routes), None)

    def is_systemic(self, ingredients: Iterable[str], route: Route | None) -> bool:
        if route == "oral":
            return not self.classes["not-absorbed"].issuperset(ingredients)
        if route in ("nasal", "inhaled"):
            return not self.classes["absorbed-from-the-airway"].isdisjoint(ingredients)
        return route not in LOCAL_ROUTES

    def is_supply(self, name: str) -> bool:
        return any(self._supplies.find(name))

    def classes_named(self, text: str) -> list[str]:
        """The classes that an allergy entry such as "sulfa drugs" names."""
        return [key for key, names in self._class_names.items() if any(names.find(text))]

    def _mentions(self, text: str, is_a_drug_list: bool = False) -> tuple[Mention[Drug], ...]:
        """The drugs that a sentence names. A combination such as "losartan-HCTZ" is one mention.

        An everyday word, such as "iron", counts only with a dose or in a list of drugs.
        """
        joined: list[Mention[Drug]] = []
        for found in self._find(text):
            is_everyday = found.words in self._everyday and not is_a_drug_list
            if is_everyday and not _DOSE_FOLLOWS.match(text, found.end):
                continue
            if joined and _same_product(joined[-1], found, text):
                last = joined.pop()
                found = replace(last, end=found.end, meaning=self._combine([last.meaning, found.meaning]))
            joined.append(found)
        return tuple(joined)

    def without_drugs(self, text: str) -> str:
        for mention in reversed(self.mentions(text)):
            text = text[: mention.start] + text[mention.end :]
        return text

    def _resolve(self, name: str) -> Drug:
        """What a product name means. It has no ingredients unless all of it is understood."""
        found = self._find(name)
        # RxNorm spells out the ingredients and then gives the brand, which may sell other things too.
        spelled_out = self._find(_BRAND_IN_BRACKETS.sub(r"\1", name)) if " MG" in name else []
        drug = self._combine([mention.meaning for mention in spelled_out or found])
        if self._has_unknown_part(name, found):
            drug = Drug()
        extended = drug.extended or bool(_EXTENDED.search(name))
        return Drug(drug.parts, route_in(name) or drug.route, extended)

    def _find(self, text: str) -> list[Mention[Drug]]:
        """Every name in the text, less salts: "losartan potassium" is no potassium supplement."""
        found = list(self._names.find(text))
        salts = {
            mention.start
            for first, second in pairwise(found)
            if text[first.end : second.start].isspace()
            for mention in (first, second)
            if mention.words in _MINERALS
        }
        return [mention for mention in found if mention.start not in salts] or found

    def _combine(self, drugs: list[Drug]) -> Drug:
        parts = list(dict.fromkeys(part for drug in drugs for part in drug.parts))
        # "NPH insulin" is one insulin, and the dextrose in "vancomycin in dextrose" is only its carrier.
        parts = [part for part in parts if not any(other.startswith(f"{part} ") for other in parts)]
        parts = [part for part in parts if part not in self.classes["fluid"]] or parts
        route = next((drug.route for drug in drugs if drug.route), None)
        return Drug(tuple(parts), route, any(drug.extended for drug in drugs))

    def _has_unknown_part(self, name: str, found: list[Mention[Drug]]) -> bool:
        if any(mention.words in _MINERALS and _ANION_FOLLOWS.match(name, mention.end) for mention in found):
            return True
        for mention in reversed(found):
            name = f"{name[: mention.start]}\0{name[mention.end :]}"
        components = _COMPONENT_BREAK.split(_BRACKETED.sub(lambda m: "\0" * ("\0" in m.group()), name))
        return any(
            "\0" not in part and (_GENERIC_STEM.search(part) or _HAS_STRENGTH.match(part))
            for part in components
        )


def _same_product(first: Mention[Drug], second: Mention[Drug], text: str) -> bool:
    between = text[first.end : second.start].strip()
    same = set(first.meaning.parts) == set(second.meaning.parts)
    return between in ("-", "/", "+") or (
        between in ("", "(", "[") and (same or "insulin" in text[first.start : second.end].lower())
    )


def names_of(key: str, entry: Mapping[str, Any]) -> Iterator[tuple[str, Drug]]:
    """Every name in one formulary entry, with what it implies."""
    parts = tuple(key.split(" + "))
    for name in [key, *entry.get("names", [])]:
        yield name, Drug(parts)
    for name in entry.get("extended", []):
        yield name, Drug(parts, extended=True)
    for route in get_args(Route):
        for name in entry.get(route, []):
            yield name, Drug(parts, route)


def never_left_out_alone() -> frozenset[str]:
    """The drugs that no patient should stop by themselves, as in the rule `stop-left-to-patient`."""
    classes = ("anticoagulant", "p2y12-inhibitor", "basal-insulin", "antiepileptic", "immunosuppressant")
    return formulary().members(*classes) - formulary().members("gabapentinoid")


@cache
def formulary() -> Formulary:
    tables: dict[str, Any] = {"drugs": {}, "classes": {}}
    for file in sorted((files(__package__) / "formulary").iterdir(), key=lambda file: file.name):
        content = rtoml.loads(file.read_text("utf-8"))
        tables["drugs"] |= content.pop("drugs", {})
        tables["classes"] |= content.pop("classes", {})
        tables |= content
    return Formulary(tables)
