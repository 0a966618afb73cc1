"""The barriers to a discharge that a note raises, or says are over."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from homeward.chart.notes.documents import Note
from homeward.chart.notes.lexicon import EQUIPMENT, WORD, tagged
from homeward.chart.notes.said import Passage, Said, quoted
from homeward.knowledge.entries.barriers import Barrier, barriers
from homeward.knowledge.terminology.drugs import formulary

# A barrier's own words are often a denial, so only what comes just before them can deny it.
_DENIED_BEFORE = re.compile(
    r"\b(?:no|not|denies|denied|without|never|if|unless|should|in case|history of|h/o|hx of|previously"
    r"|formerly|initially|first|may|might|possibly|on admission|screen\w* for|asked about)\b"
    r"(?:(?!\b(?:but|however|and (?:he|she|is|has)|so)\b)[^.;:,]){0,40}$"
    r"|\b(?:denies|negative for|(?:call|return|watch|monitor)\w* (?:\w+ )?(?:for|if))\b"
    r"(?:(?!\bbut\b)[^.;:]){0,100}$",
    re.IGNORECASE,
)
# As a form is answered: "Lives alone? No".
_DENIED_AFTER = re.compile(
    r"[^.;:?|]{0,60}[?:|][\s|]*(?:no|n|none|denies|negative|n/a)\b(?! \w)"
    r"|\w* (?:at first|initially|on admission|on arrival)",
    re.IGNORECASE,
)
_IS_A_DENIAL = re.compile(r"^(?:no|deni|without)|not (?:needed|required)", re.IGNORECASE)
_NOT_YET = re.compile(
    r"(?:\b(?:no|not|never|cannot|until|once|when|if|unless|before|pending|be|un\w+ed)\b|n't)[^.;,]*$",
    re.IGNORECASE,
)
_BEFORE_THE_STAY = re.compile(
    r"\b(?:(?:before|prior to) (?:this )?admission|came in"
    r"|(?:presented|admitted) (?:with|for|after|because)"
    r"|had (?:stopped|missed|run out|not been))\b",
    re.IGNORECASE,
)
_IN_THE_PAST = re.compile(r"\b(?:could|couldn't|was|were|had|ran)\b", re.IGNORECASE)
_STILL_SO = re.compile(
    r"\b(?:is|are|has|cannot|can't|will|won't|still|remains?|again|today|now)\b", re.IGNORECASE
)
_SENTENCES_BEFORE = 2


class _Hit(NamedTuple):
    barrier: str
    place: int
    is_vague: bool
    is_over: bool


def barriers_at(passages: Sequence[Passage], at: int, note: Note) -> Iterator[Said]:
    """Of one sentence. Those before it may name the drug or the equipment that it speaks of."""
    passage = passages[at]
    before = passages[max(at - _SENTENCES_BEFORE, 0) : at]
    troubled = []
    if note.role in ("ward", "consult", "remark", "record"):
        troubled = _troubled_things([passage] if passage.sentence.opens_item else [passage, *before[-1:]])
    hits = _hits(passage.text, tuple(troubled), note.role)
    is_named_plainly = bool(hits) and any(
        not (hit.is_vague or hit.is_over or hit.barrier == "late-note") for hit in hits
    )
    for key, place, is_vague, is_over in hits:
        barrier = barriers()[key]
        if not is_over and (not _counts_here(barrier, passage, note) or (is_vague and is_named_plainly)):
            continue
        said = Said("barrier", quoted(passage.text, 0, len(passage.text), place), key, settles=is_over)
        said.is_vague, said.is_history = is_vague, _is_history(passage)
        core = next(
            (passage.words_of(each) for each in passage.clauses if not is_over and place < each.end), ""
        )
        name_its_object(said, [core, passage.text, note.about])
        if not is_over:
            _add_its_context(said, before, passage, note)
        if said.about or is_over or barrier.about is None or barrier.stands_alone:
            yield said


def _is_history(passage: Passage) -> bool:
    """The past tense is not enough: "the copay card was rejected" happened on the ward."""
    is_from_before = passage.section == "history" or _BEFORE_THE_STAY.search(passage.text)
    return bool(is_from_before and _IN_THE_PAST.search(passage.text) and not _STILL_SO.search(passage.text))


def _counts_here(barrier: Barrier, passage: Passage, note: Note) -> bool:
    if barrier.written_by and not re.search(barrier.written_by, note.name, re.IGNORECASE):
        return False
    return barrier.however_old or not passage.has("long_ago")


@lru_cache(maxsize=8192)
def _hits(sentence: str, troubled: tuple[str, ...], role: str) -> list[_Hit]:
    text = sentence.replace("\u2019", "'")
    by_word = _by_near_word()
    near = {key for word in by_word.keys() & WORD.findall(text.lower()) for key in by_word[word]}
    hits = []
    for key in sorted(near.union(troubled)):
        barrier = barriers()[key]
        is_sought = key in near and (not barrier.roles or role in barrier.roles)
        plainly = _asserted(barrier.pattern, text) if is_sought else None
        found = plainly or (
            _asserted(barrier.troubling, text) if key in troubled and barrier.troubling else None
        )
        is_over = (key in near or found is not None) and _is_cleared(barrier, text, found)
        if found or is_over:
            hits.append(_Hit(key, found.start() if found else 0, plainly is None, is_over))
    # A claim that was rejected for want of an authorization is over when that is.
    is_unauthorized = any(hit.barrier == "authorization" and not hit.is_over for hit in hits)
    return [hit for hit in hits if not (is_unauthorized and hit.barrier == "no-medicine")]


def _troubled_things(passages: list[Passage]) -> list[str]:
    """The barriers whose kind of thing these sentences name."""
    services = {name for each in passages for clause in each.clauses for name in clause.own.things("service")}
    named = {
        "drug": any(each.drugs for each in passages),
        "equipment": not services.isdisjoint(EQUIPMENT),
        "service": bool(services.difference(EQUIPMENT)),
    }
    return [key for key, about in _with_trouble() if named[about]]


def _asserted(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    for found in pattern.finditer(text):
        before = text[max(found.start() - 110, 0) : found.start()]
        if not (_DENIED_BEFORE.search(before) or _DENIED_AFTER.match(text, found.end())):
            return found
    return None


def _is_cleared(barrier: Barrier, text: str, found: re.Match[str] | None) -> bool:
    """In one sentence with the barrier, only what follows it clears it."""
    over = barrier.clearing and barrier.clearing.search(text, found.end() if found else 0)
    if not over:
        return False
    if _IS_A_DENIAL.search(over.group()):  # "Denies suicidal thoughts", or "not required".
        return True
    is_only_hoped_for = _NOT_YET.search(text[max(over.end() - 80, 0) : over.end()])
    return not (is_only_hoped_for or _DENIED_AFTER.match(text, over.end()))


def name_its_object(said: Said, nearest_first: Sequence[str]) -> None:
    """The drug, equipment or service that a barrier keeps from the patient."""
    about = barriers()[said.subject].about
    for text in filter(None, nearest_first if about else []):
        drugs = formulary().mentions(text) if about in ("drug", "anything") else ()
        if drugs:
            said.about, said.ingredients = text[drugs[0].start : drugs[0].end], drugs[0].meaning.ingredients
            return
        for service in tagged(text).things("service"):
            if about in ("anything", "equipment" if service in EQUIPMENT else "service"):
                said.about = service
                return


def _add_its_context(said: Said, before: Sequence[Passage], passage: Passage, note: Note) -> None:
    """Quotes it from the sentence that names its object or, if it has none, from the start of its item."""
    barrier = barriers()[said.subject]
    start = None
    for earlier in reversed(before if barrier.about and not said.about else []):
        name_its_object(said, [earlier.words_of(clause) for clause in reversed(earlier.clauses)])
        if said.about:
            start = earlier
            break
    if barrier.with_context:
        item = [*before, passage]
        start = next((each for each in reversed(item) if each.sentence.opens_item), item[0])
    if start and start is not passage:
        said.quote = note.stretch(start.text, passage.text) or said.quote


@cache
def _by_near_word() -> dict[str, list[str]]:
    keys: dict[str, list[str]] = defaultdict(list)
    for key, barrier in barriers().items():
        for word in barrier.near.split():
            keys[word].append(key)
    return dict(keys)


@cache
def _with_trouble() -> list[tuple[str, str]]:
    return [(key, each.about) for key, each in barriers().items() if each.trouble and each.about]
