"""Finding the known phrases of a piece of text, in one pass over its words."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import rtoml

from homeward.knowledge.terminology.drugs import formulary

WORD = re.compile(r"[^\W\d_]+|\d+")
# Subjects that the grammar itself gives.
BLOOD_TESTS = "blood tests"
ANY_TEST = "test"
ANY_DOCTOR = "doctor"
WARNING_SIGNS = "warning signs"
OTHER_CARE = "care at home"
DRUGS_TO_AVOID = "medicines to avoid"
HOW_TO_TAKE = "how to take a medicine"
# The services that are things to have at home.
EQUIPMENT = ("oxygen", "a breathing machine", "a walking aid", "a brace or support", "home equipment")


class Phrase(NamedTuple):
    """`tags` are its cues and its kinds of thing. `things` gives, for each such kind, which one it is."""

    words: str
    tags: frozenset[str]
    things: dict[str, str]


class Tagged(NamedTuple):
    phrases: tuple[Phrase, ...]
    tags: frozenset[str]
    words: list[str]
    may_name_a_drug: bool

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    def things(self, kind: str) -> list[str]:
        if kind not in self.tags:
            return []
        return list(dict.fromkeys(phrase.things[kind] for phrase in self.phrases if kind in phrase.things))

    def place_of(self, *tags: str) -> int | None:
        """Of the first phrase with any of these tags."""
        if self.tags.isdisjoint(tags):
            return None
        for at, phrase in enumerate(self.phrases):
            if not phrase.tags.isdisjoint(tags):
                return at
        return None

    def governs_what_follows(self, *tags: str) -> bool:
        """Whether it ends in such a cue, as "stop taking her home" does and "no bleeding on" does not."""
        cues = [phrase.words for phrase in self.phrases if not phrase.tags.isdisjoint(tags)]
        if not cues:
            return False
        after = f" {' '.join(self.words)} ".rpartition(f" {cues[-1]} ")[2].split()
        return all(word.isdigit() or word in _fillers() for word in after)

    def comes_before(self, first: str, *second: str) -> bool:
        if first not in self.tags:
            return False
        one, other = self.place_of(first), self.place_of(*second)
        return one is not None and other is not None and one < other


@lru_cache(maxsize=16_384)
def tagged(text: str) -> Tagged:
    known, longest = _phrases()
    words = WORD.findall(_spelt_out(text.lower()))
    found: list[Phrase] = []
    taken_until = 0
    for at, word in enumerate(words):
        if at < taken_until or word not in longest:
            continue
        for size in longest[word]:
            if phrase := known.get(word if size == 1 else " ".join(words[at : at + size])):
                found.append(phrase)
                taken_until = at + size
                break
    tags = frozenset().union(*[phrase.tags for phrase in found])
    return Tagged(tuple(found), tags, words, not formulary().first_words.isdisjoint(words))


def _spelt_out(text: str) -> str:
    if "'" not in text and "\u2019" not in text:
        return text
    text = text.replace("\u2019", "'").replace("can't", "cannot").replace("won't", "will not")
    return text.replace("n't", " not")


def is_a_command(word: str) -> bool:
    return word in _commands()


def is_known(word: str) -> bool:
    return word in _every_word() or word in formulary().first_words


@cache
def pattern_of(kind: str, thing: str, file: str = "things") -> re.Pattern[str]:
    """Finds the thing in a plan, by Homeward's name for it or by a note's."""
    phrases = [thing.lower(), *_listed(table(file)[kind][thing])]
    each = [r"\b" + r"\W*".join(WORD.findall(phrase)) + r"\b" for phrase in phrases]
    return re.compile("|".join(each), re.IGNORECASE)


@cache
def table(name: str) -> dict[str, Any]:
    return rtoml.loads((files(__package__) / f"{name}.toml").read_text("utf-8"))


@cache
def _phrases() -> tuple[dict[str, Phrase], dict[str, list[int]]]:
    """By their words. And for each first word, the lengths of its phrases, longest first."""
    tags: dict[str, set[str]] = defaultdict(set)
    things: dict[str, dict[str, str]] = defaultdict(dict)
    for cue, listed in table("cues").items():
        for words in _listed(listed) if cue not in ("command", "filler") else []:
            tags[words].add(cue)
    for kind, entries in table("things").items():
        for thing, listed in entries.items():
            for words in _listed(listed):
                tags[words].add(kind)
                things[words][kind] = thing
    lengths: dict[str, set[int]] = defaultdict(set)
    for words in tags:
        lengths[words.split()[0]].add(len(words.split()))
    known = {words: Phrase(words, frozenset(tags[words]), things[words]) for words in tags}
    return known, {word: sorted(sizes, reverse=True) for word, sizes in lengths.items()}


@cache
def _fillers() -> frozenset[str]:
    return frozenset(_listed(table("cues")["filler"]))


@cache
def _commands() -> frozenset[str]:
    return frozenset(_listed(table("cues")["command"]))


@cache
def _every_word() -> frozenset[str]:
    return frozenset(word for words in _phrases()[0] for word in words.split()) | _commands()


def _listed(phrases: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in phrases.split(",")]
