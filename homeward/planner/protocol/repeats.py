"""Saying each thing once. Several entries may teach the same thing, each in its own words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from homeward.chart.notes.sites import is_elsewhere
from homeward.needs.need import Need
from schemas.notes import TEAM_WROTE, Statement

_EMERGENCY = re.compile(r"\b(911|emergency room)\b")
_WORD = re.compile(r"[a-z0-9]+")
_FILLER = re.compile(r"an?|and|any|are|for|gets?|have|if|is|it|of|or|that|the|to|you|your")
# Enough of a word to tell "faint" from "fever", and to take "fainting" for "faint".
_STEM = 5
# A test that is due this many times later than another is served by it (Homeward policy).
_NEAR_ENOUGH = 1.5
_TAUGHT_WELL_ENOUGH = ("smoking", "alcohol", "drug use", "medicines to avoid", "code status")
_TOO_GENERAL = ("", "test", "blood tests", "scan", "screening test", "home equipment")


def without_repeated_teaching(needs: Iterable[Need]) -> list[Need]:
    """Two needs are one if each one's words would meet the other. The fuller wording stays."""
    everything = list(needs)
    kept: list[Need] = []
    repeated = set()
    teaching = [need for need in everything if need.kind == "teach" and need.say and not need.within_days]
    teaching = [need for need in teaching if not need.noted]
    for need in sorted(teaching, key=lambda need: -len(need.say or "")):
        if any(_meets(need, other) and _meets(other, need) for other in kept):
            repeated.add(need.id)
        else:
            kept.append(need)
    return [need for need in everything if need.id not in repeated]


def with_notes_merged(needs: Iterable[Need]) -> list[Need]:
    """What an entry or an order asks for too gains the note's words and deadline."""
    merged: list[Need] = []
    for need in sorted(needs, key=lambda need: need.noted is not None):
        twins = (at for at, other in enumerate(merged) if need.noted and _is_the_same_thing(need, other))
        if (at := next(twins, None)) is None:
            merged.append(need)
        else:
            merged[at] = _with_the_note(merged[at], need)
    drawn = [need for need in merged if need.noted and need.kind == "test"]
    return [need for need in merged if not any(_is_served_by(need, other) for other in drawn)]


def _is_served_by(need: Need, noted: Need) -> bool:
    """The note's test in 6 weeks will do for an entry's in 8."""
    if need.noted or need.is_arranged or need.kind != "test" or not (need.within_days and noted.within_days):
        return False
    is_near = noted.within_days <= need.within_days <= _NEAR_ENOUGH * noted.within_days
    return is_near and set(need.tests) <= set(noted.tests)


def _is_the_same_thing(noted: Need, other: Need) -> bool:
    """A note's own limit on lifting or salt is said as it was written, beside the usual teaching."""
    assert noted.noted
    if noted.kind != "teach" or not other.say or other.kind in ("include", "call"):
        return False
    if noted.noted.kind == "test" and not other.noted and noted.evidence == other.evidence:
        return other.kind == "teach"  # Both come from one report.
    if noted.noted.kind == "instruction":
        return noted.noted.subject in _TAUGHT_WELL_ENOUGH and other.kind == "teach" and _meets(other, noted)
    if other.noted and _are_two_things(noted.noted, other.noted):
        return False
    if noted.noted.kind in ("test", "finding") and is_elsewhere(noted.noted.quote, other.say):
        return False
    # Teaching has no owner and no deadline, so a test that joined it would be on nobody's list.
    can_be_taught = noted.noted.within_days is None and noted.noted.kind != "test"
    is_as_urgent = bool(other.within_days) == bool(noted.within_days) or can_be_taught
    return is_as_urgent and _meets(other, noted) and noted.noted.subject not in _TOO_GENERAL


def _are_two_things(one: Statement, other: Statement) -> bool:
    """A scan in a week and a scan in three months are two scans."""
    if (one.kind, one.subject) != (other.kind, other.subject):
        return True
    if one.kind != "test" or not (one.within_days and other.within_days):
        return False
    sooner, later = sorted([one.within_days, other.within_days])
    return later > _NEAR_ENOUGH * sooner


def _with_the_note(need: Need, noted: Need) -> Need:
    assert need.say and noted.say and noted.noted
    _, has_a_quotation, quotation = noted.say.partition(f" {TEAM_WROTE}")
    is_sooner = noted.noted.within_days and need.within_days and noted.noted.within_days < need.within_days
    return replace(
        need,
        say=f"{need.say}{has_a_quotation}{quotation}" if quotation not in need.say else need.say,
        within_days=noted.within_days if is_sooner else need.within_days,
        noted=need.noted or noted.noted,
        also_noted=(*need.also_noted, noted.noted),
    )


def warnings_by_urgency(warnings: Iterable[str]) -> list[str]:
    """One paragraph of the warnings that name an emergency, and one of the rest."""
    paragraphs: dict[bool, list[str]] = {True: [], False: []}
    for warning in _saying_more(list(dict.fromkeys(warnings))):
        paragraphs[bool(_EMERGENCY.search(warning))].append(warning)
    return [" ".join(paragraph) for paragraph in paragraphs.values() if paragraph]


def _meets(said: Need, wanted: Need) -> bool:
    return all(pattern.search(said.say or "") for pattern in wanted.patterns)


def _saying_more(texts: Sequence[str]) -> list[str]:
    """Without those that have no word beyond another's."""
    stems = [_stems(text) for text in texts]
    return [text for text, own in zip(texts, stems, strict=True) if not any(own < other for other in stems)]


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in _WORD.findall(text.lower()) if not _FILLER.fullmatch(word)}
