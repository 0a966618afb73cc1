"""What grew in one culture, gathered from its records and its words."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from homeward.chart.results.negation import denied_as_a_list, is_denied, sentences
from homeward.knowledge.entries.library import built_in_knowledge
from homeward.knowledge.terminology.antimicrobials import agents_in
from schemas.results import Organism

Verdict = Literal["susceptible", "intermediate", "resistant"]
_MILDEST_FIRST: list[Verdict] = ["susceptible", "intermediate", "resistant"]

# The letters are HL7's codes, and the numbers SNOMED CT's.
_VERDICT = re.compile(
    r"\b(?:(?P<resistant>resist\w*|(?:non|not)[ -]?(?:susceptible|sensitive)|30714006|(?-i:R|NS))"
    r"|(?P<intermediate>intermediate|264841006|(?-i:I))"
    r"|(?P<susceptible>susceptible|sensitive|131196009|(?-i:S|SDD)))\b(?!\.? ?(?:aureus|pneumoniae))",
    re.IGNORECASE,
)
# What may stand between a drug and its own verdict: "ciprofloxacin (MIC >=4): R".
_JUST_A_MIC = re.compile(r"(?:[^\w,]|\d|mic|[um]c?g/m?l|\bis\b)*", re.IGNORECASE)
_LOOKS_FORWARD = re.compile(r"\s*(?:to\b|:)", re.IGNORECASE)
# "A negative result does not rule out Legionella" reports no growth.
_DISCLAIMER = re.compile(r"rule out|\br/o\b|exclude|(?:negative|positive) (?:result|test)s? ", re.IGNORECASE)
# In "methicillin-resistant S. aureus (MRSA)" the brackets say the same again.
_NAMES_A_STRAIN = re.compile(r"(?:resistant|producing) $", re.IGNORECASE)
UNNAMED = "an organism"


@dataclass
class Isolate:
    name: str
    kinds: set[str] = field(default_factory=set)
    verdicts: dict[str, Verdict] = field(default_factory=dict)

    def note(self, agent: str, verdict: Verdict) -> None:
        """Where two records of one isolate differ, the worse stands."""
        self.verdicts[agent] = max(verdict, self.verdicts.get(agent, verdict), key=_MILDEST_FIRST.index)

    def as_organism(self) -> Organism:
        drugs = {
            verdict: sorted(a for a, v in self.verdicts.items() if v == verdict) for verdict in _MILDEST_FIRST
        }
        return Organism(
            name=self.name,
            kinds=sorted(self.kinds),
            susceptible=drugs["susceptible"],
            intermediate=drugs["intermediate"],
            resistant=drugs["resistant"],
        )


class Growth:
    """A susceptibility belongs to the organism that was named last or, if none was, to the next."""

    def __init__(self) -> None:
        self.isolates: list[Isolate] = []
        self._current: Isolate | None = None

    @property
    def current(self) -> Isolate:
        if self._current is None:
            self._current = Isolate(UNNAMED)
            self.isolates.append(self._current)
        return self._current

    def name(self, name: str, kinds: set[str]) -> None:
        """ "Gram-negative rods" and then "E. coli" are one isolate, and so are "S. aureus" and "MRSA"."""
        for isolate in self.isolates:
            is_same = isolate.kinds <= kinds or kinds <= isolate.kinds
            if isolate.name in (name, UNNAMED) or (kinds and isolate.kinds and is_same):
                if isolate.name == UNNAMED or kinds > isolate.kinds:
                    isolate.name = name
                isolate.kinds |= kinds
                self._current = isolate
                return
        self._current = Isolate(name, kinds)
        self.isolates.append(self._current)

    def read(self, text: str) -> bool:
        """Takes in a report's words. Returns whether they name an organism, even if only to deny it."""
        is_named = False
        for sentence in sentences(text):
            named = _organisms_in(sentence)
            is_named = is_named or bool(named)
            asserted = _asserted(sentence, named)
            if (named and not asserted) or _DISCLAIMER.search(sentence):
                continue
            self._read_sentence(sentence, asserted)
        return is_named

    def _read_sentence(self, sentence: str, named: list[tuple[re.Match[str], str]]) -> None:
        entries = built_in_knowledge().organisms
        organisms = [(found, kind) for found, kind in named if not entries[kind].trait]
        traits = [(found.start(), kind) for found, kind in named if entries[kind].trait]
        verdicts = _verdicts_in(sentence)
        # Each organism has the words up to the next. The first also has those before it: "ESBL E. coli".
        starts = [0, *(found.start() for found, _ in organisms[1:])]
        ends = [*starts[1:], len(sentence)]
        for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
            if organisms:
                found, kind = organisms[number]
                self.name(_tidy(found.group()), with_wider_kinds(kind))
            for at, trait in traits:
                if start <= at < end:
                    self.current.kinds.add(trait)
            for at, agent, verdict in verdicts:
                if start <= at < end:
                    self.current.note(agent, verdict)


def _asserted(sentence: str, named: list[tuple[re.Match[str], str]]) -> list[tuple[re.Match[str], str]]:
    """The denial of a trait or a strain, as in "E. coli, ESBL not detected", is not of its organism."""
    entries = built_in_knowledge().organisms
    kinds = {kind for _, kind in named}
    details = [
        found.span()
        for found, kind in named
        if entries[kind].trait or not kinds.isdisjoint(with_wider_kinds(kind) - {kind})
    ]
    sought = [found.span() for found, kind in named if entries[kind].sought_by_panel]
    listed = {*denied_as_a_list(sentence, sought), *denied_as_a_list(sentence, details)}
    asserted = []
    for found, kind in named:
        is_a_detail = found.span() in details or _NAMES_A_STRAIN.search(sentence[: found.start()])
        next_detail = next((start for start, _ in details if start > found.start()), None)
        own_words = sentence if is_a_detail else sentence[:next_detail]
        if found.span() not in listed and not is_denied(own_words, *found.span()):
            asserted.append((found, kind))
    return asserted


def verdict_in(text: str) -> Verdict | None:
    found = _VERDICT.search(text)
    return _verdict(found) if found else None


def _verdict(found: re.Match[str]) -> Verdict:
    return next(verdict for verdict in _MILDEST_FIRST if found[verdict])


def _verdicts_in(sentence: str) -> list[tuple[int, str, Verdict]]:
    """Each drug's place and verdict: "resistant to A and B", "A and B resistant", "A: R, B: S"."""
    said = [found for found in _VERDICT.finditer(sentence) if not _is_ruled_out(sentence, found)]
    verdicts = []
    for drug in agents_in(sentence) if said else []:
        before = next((found for found in reversed(said) if found.end() <= drug.start), None)
        after = next((found for found in said if found.start() >= drug.end), None)
        if after and _LOOKS_FORWARD.match(sentence, after.end()):
            after = None
        is_own = after and _JUST_A_MIC.fullmatch(sentence, drug.end, after.start())
        is_listed = before and _LOOKS_FORWARD.match(sentence, before.end())
        if found := after if is_own else before if is_listed else after:
            verdicts.append((drug.start, drug.meaning, _verdict(found)))
    return verdicts


def _is_ruled_out(sentence: str, verdict: re.Match[str]) -> bool:
    """As in "no resistance to vancomycin" and "methicillin resistance not detected"."""
    return verdict.group().lower() == "resistance" and is_denied(sentence, *verdict.span())


def _organisms_in(sentence: str) -> list[tuple[re.Match[str], str]]:
    """Of names that overlap, the longest."""
    matches = [(found, kind) for kind, words in _patterns().items() for found in words.finditer(sentence)]
    kept: list[tuple[re.Match[str], str]] = []
    for found, kind in sorted(matches, key=lambda pair: -len(pair[0].group())):
        if all(found.end() <= other.start() or other.end() <= found.start() for other, _ in kept):
            kept.append((found, kind))
    return sorted(kept, key=lambda pair: pair[0].start())


def _tidy(name: str) -> str:
    """Some laboratories write in capitals. "MRSA" stays so."""
    return name.capitalize() if name.isupper() and len(name) > len("MRSA") else name


def with_wider_kinds(kind: str) -> set[str]:
    return {kind}.union(*map(with_wider_kinds, built_in_knowledge().organisms[kind].is_a))


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    entries = built_in_knowledge().organisms
    written = {kind: entries[kind].words for kind in entries.ids()}
    return {kind: re.compile(rf"\b(?:{words})", re.IGNORECASE) for kind, words in written.items() if words}
