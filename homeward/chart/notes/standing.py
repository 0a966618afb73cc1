"""Which of the things that were said still stand at the discharge. A later word overrules an earlier one."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from homeward.chart.notes.documents import Note
from homeward.chart.notes.lexicon import (
    ANY_DOCTOR,
    ANY_TEST,
    BLOOD_TESTS,
    DRUGS_TO_AVOID,
    HOW_TO_TAKE,
    OTHER_CARE,
    WARNING_SIGNS,
)
from homeward.chart.notes.said import Said
from homeward.chart.notes.sites import is_elsewhere
from homeward.knowledge.entries.barriers import barriers
from schemas.notes import Statement

# What a ward note says with no date, it says of the next day or two (Homeward policy).
_CURRENT_HOURS = 48
# "Tomorrow" on the ward is for the ward.
_SOONEST_AT_HOME_DAYS = 2
_PARTICULARS = re.compile(r"\d+|pur[e\u00e9]e|thick|nectar|honey|minced|npo", re.IGNORECASE)
_FORBIDS = re.compile(
    r"^(?:quit|stop) |^no (?!\w+ (?:\w+ )?orders)|\b(?:avoid|(?:do|should|must|may|is) not|not to|refrain)\b",
    re.IGNORECASE,
)
# A consultant's "NPO after midnight" and "call IR if it bleeds" are orders to the staff.
_FOR_THE_WARD = re.compile(r"\b(?:midnight|mn|tonight|tomorrow|page|call (?:ir|md|icu|rrt))\b", re.IGNORECASE)
# These state their own end. "Thick liquids from today" has none.
_FOR_A_FEW_DAYS = re.compile(
    r"\b(?:for today|today only|(?<!not )advance (?:\w+ )?as tolerated|npo (?:until|for))\b", re.IGNORECASE
)
_LIMITS = (
    *("diet", "fluids", "weight bearing", "weighing", "lifting", "driving", "code status"),
    *(WARNING_SIGNS, HOW_TO_TAKE),
)
# So that time grows with the text. An older statement than these stays, and is never lost.
_MOST_COMPARED = 8
# Statements with one of these subjects may be about different things.
_MANY_OF_ONE_NAME = (
    *("", BLOOD_TESTS, ANY_DOCTOR, ANY_TEST),
    *(OTHER_CARE, WARNING_SIGNS, DRUGS_TO_AVOID, HOW_TO_TAKE),
)
_OF_DRUGS = ("medicine", "stop")


class Heard(NamedTuple):
    """`hours` is how long before the discharge its note was written."""

    said: Said
    note: Note
    hours: float

    @property
    def days_gone(self) -> int:
        return round(self.hours / 24)


def hours_before(discharge: datetime, note: Note) -> float:
    return max((discharge - note.written_at).total_seconds() / 3600, 0) if note.written_at else 0


def standing(oldest_first: Iterable[Heard]) -> list[Statement]:
    by_topic: dict[Hashable, list[Heard]] = defaultdict(list)
    settled: list[Said] = []
    for heard in oldest_first:
        said, lasts = heard.said, _outlasts_the_stay(heard)
        if said.kind == "barrier" and said.settles:
            settled.append(said)
        elif _retells_what_is_settled(heard, settled):
            continue
        if lasts or said.settles or said.kind in _OF_DRUGS:
            group = by_topic[_topic(said)]
            kept = [each for each in group[-_MOST_COMPARED:] if not _overrules(heard, each)]
            group[-_MOST_COMPARED:] = [*kept, heard] if lasts and _is_kept(heard, kept) else kept
    return [_statement(heard) for group in by_topic.values() for heard in group]


def _retells_what_is_settled(heard: Heard, settled: list[Said]) -> bool:
    """A summary tells why the patient came in: "he could not afford it". That opens no barrier again."""
    said = heard.said
    if said.kind != "barrier" or heard.note.role != "summary":
        return False
    alike = [
        each for each in settled if each.subject == said.subject and each.ingredients == said.ingredients
    ]
    return bool(said.is_history and said.ingredients and alike)


def _topic(said: Said) -> Hashable:
    """Only statements on one topic can overrule each other."""
    if said.kind in _OF_DRUGS:
        return said.ingredients or said.subject.lower()
    if said.kind == "allergy":
        return said.kind, said.ingredients or said.subject.lower()
    if said.kind == "pending":
        return said.kind
    is_one_of_many = said.subject in _MANY_OF_ONE_NAME
    return said.kind, said.subject, (said.about, said.quote) if is_one_of_many else None


def _is_kept(heard: Heard, others: list[Heard]) -> bool:
    if heard.said.kind != "medicine":
        return not heard.said.settles
    return not any(each.note is heard.note and each.said.kind == "medicine" for each in others)


def _overrules(later: Heard, earlier: Heard) -> bool:
    new, old = later.said, earlier.said
    if new.kind in _OF_DRUGS:
        return _overrules_on_a_drug(later, earlier)
    if new.kind == "allergy" or (new.quote == old.quote and not new.settles):
        return True
    if new.kind == "barrier":
        return _overrules_on_a_barrier(later, earlier)
    if later.note is earlier.note or new.subject in _MANY_OF_ONE_NAME:
        return new.settles and _says_none_is_pending(later, earlier)
    if new.kind == "pending":
        return new.subject == old.subject
    if new.kind == "instruction":  # "Cardiac diet" does not replace "2 g of sodium".
        is_an_echo = earlier.note.role == "summary" and later.note.role == "ward"
        return not is_an_echo and _particulars(old.quote) <= _particulars(new.quote)
    if new.kind in ("test", "finding") and is_elsewhere(old.quote, new.quote):
        return False
    # Two scans may both be wanted. A deadline is revised in the same kind of note that set it.
    is_revised = later.note.name == earlier.note.name and later.note.role != "consult"
    return is_revised or old.times.due in (None, new.times.due)


def _overrules_on_a_barrier(later: Heard, earlier: Heard) -> bool:
    """A form's general "no problem" does not undo what another note says of one drug."""
    new, old = later.said, earlier.said
    is_of_the_same = (new.ingredients or new.about) == (old.ingredients or old.about)
    if new.settles:
        is_understood = new.about is None and (later.note is earlier.note or new.subject == "authorization")
        return is_of_the_same or old.about is None or is_understood
    return is_of_the_same and later.note is not earlier.note and not barriers()[new.subject].per_note


def _says_none_is_pending(later: Heard, earlier: Heard) -> bool:
    """A summary's "none pending" is how a consultant's biopsy comes to be lost, so that one stays."""
    return later.said.is_lasting and later.note is not earlier.note and earlier.note.role != "consult"


@lru_cache(maxsize=1024)
def _particulars(quote: str) -> frozenset[str]:
    return frozenset(_PARTICULARS.findall(quote.lower()))


def _overrules_on_a_drug(later: Heard, earlier: Heard) -> bool:
    """A later "resume" ends a hold. Only a consultant undoes a consultant's "stop" or dose."""
    new, old = later.said, earlier.said
    is_one_note, is_a_consultants = later.note is earlier.note, earlier.note.role == "consult"
    if old.kind == "medicine":
        if is_one_note:  # Its list of medicines outranks its story.
            is_fuller = new.is_lasting and len(new.quote) > len(old.quote)
            return new.kind == "medicine" and is_fuller and not new.settles
        return _outlasts_the_stay(later) and (new.kind == "stop" or not is_a_consultants)
    if new.settles:
        is_for_good = is_a_consultants and not old.is_a_hold
        return not is_for_good or later.note.role == "consult"
    if new.kind == "stop":
        return _outlasts_the_stay(later)
    return not old.is_lasting and (is_one_note or not is_a_consultants)


def _outlasts_the_stay(heard: Heard) -> bool:
    said, role = heard.said, heard.note.role
    if said.kind == "barrier":
        barrier = barriers()[said.subject]
        hours = barrier.hours or (_CURRENT_HOURS if said.is_vague else None)
        is_current = hours is None or heard.hours <= hours
        return is_current and (not barrier.roles or role in barrier.roles)
    if said.kind in ("allergy", "finding"):
        return True
    until = said.times.due if said.times.due is not None else said.times.lasts
    left = None if until is None else until - heard.days_gone
    is_over = left is not None and left < 0
    if role == "summary" and not said.is_a_hold:
        return True
    if is_over and (said.kind != "stop" or said.is_a_hold):
        return False
    if role in ("summary", "remark"):
        return True
    is_for_home = left is not None and left >= _SOONEST_AT_HOME_DAYS
    is_current = heard.hours <= _CURRENT_HOURS and role != "admission"
    if said.kind == "stop":
        is_firm = role == "consult" and not said.is_a_hold
        return (
            is_firm
            or is_for_home
            or (is_current and left is None)
            or (said.is_lasting and not said.is_a_hold)
        )
    if said.kind == "pending":
        return is_current or role == "consult"
    if said.kind == "instruction":
        is_stale = not is_current and _FOR_A_FEW_DAYS.search(said.quote)
        if (is_stale or _FOR_THE_WARD.search(said.quote)) and not said.is_lasting:
            return False
        is_for_weeks = said.subject in ("driving", "lifting") and role != "admission"
        return _is_a_limit(said) and (role == "consult" or is_for_weeks or (said.is_lasting and is_current))
    if said.kind == "medicine":
        return (
            is_for_home
            or (is_current and role == "consult")
            or (said.is_lasting and (is_current or role == "consult"))
        )
    if said.kind == "service":
        return is_current and (said.is_lasting or role == "consult")
    return (
        is_for_home
        or (said.is_lasting and role != "admission")
        or (role == "consult" and said.kind == "visit")
    )


def _is_a_limit(said: Said) -> bool:
    """Outside a summary, a word on walking or a wound is mostly what staff saw or did."""
    is_forbidden = bool(_FORBIDS.search(said.quote)) and said.subject != OTHER_CARE
    return is_forbidden or said.subject in _LIMITS or said.pointed_out_by_model


def _statement(heard: Heard) -> Statement:
    said, note = heard.said, heard.note
    return Statement(
        kind=said.kind,
        quote=said.quote,
        reference=note.reference,
        within_days=_from_discharge(said.times.due, heard) if said.kind != "instruction" else None,
        note=note.name,
        written_at=note.written_at,
        subject=said.subject,
        about=said.about,
        ingredients=list(said.ingredients),
        lasts_days=_from_discharge(said.times.lasts, heard) if said.kind in _OF_DRUGS else None,
        maybe_for_the_ward=(said.kind == "medicine" or said.subject == HOW_TO_TAKE)
        and not (said.is_lasting or said.times.lasts or note.role == "summary"),
        pointed_out_by_model=said.pointed_out_by_model,
    )


def _from_discharge(days: float | None, heard: Heard) -> float | None:
    """A visit "in two weeks" is meant from the discharge. A date, or a drug's last day, does not move."""
    if days is None:
        return None
    if heard.said.times.is_dated or heard.said.kind in _OF_DRUGS:
        days -= heard.days_gone
    return None if days < 0 else max(days, 1)
