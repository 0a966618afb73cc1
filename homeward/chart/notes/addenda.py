"""What was added to a report after it was first read. Whatever it says is news until a note takes it up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

from homeward.chart.notes.documents import Note
from homeward.chart.notes.lexicon import table
from homeward.chart.notes.said import Said, quoted
from homeward.chart.results.negation import sentences

_ADDENDUM = re.compile(
    r"\b(?:addend(?:um|a|ed)|over-?read|second (?:read|opinion)|re-?read|(?:discrepancy|correction)(?=:)"
    r"|discrepancy(?= (?:from|with) the (?:prelim|initial|overnight))"
    r"|(?:amended|corrected|revised|supplement\w+) (?:report|result|diagnosis|impression)|amendment)\b",
    re.IGNORECASE,
)
# After these it is denied, or is yet to come.
_NOT_HERE = re.compile(r"\b(?:no|without|(?:be|will \w+)(?: \w+)? (?:in|as) an?)\s+$", re.IGNORECASE)
# What follows the word in a heading such as "ADDENDUM 3/4 (attending):".
_REST_OF_HEADING = re.compile(r"(?:(?!\b(?:is|are|shows?)\b)[^:.\n]|:(?=\d)|(?<=Dr)\.){0,70}:(?!\d)")
# Some systems put the addendum above the report.
_ORIGINAL = re.compile(
    r"^\W*(?:(?:original|initial|preliminary) (?:report|read)\W*(?::|$)|end of addendum)", re.I | re.M
)
_FILED_AS_A_NOTE = re.compile(r"radiolog|patholog|cytolog|imaging|over-?read|\b(?:ct|mri|x-?ray)\b", re.I)
_NAME = re.compile(r"\b(?:Drs?\.?|(?i:signed|dictated|transcribed) by:?)(?: +[A-Z][\w'-]*\.?){1,3}")
_NORMAL = re.compile(r"^(?:impression: )?(?:there (?:is|are) )?(?:no|negative|normal|unremarkable)\b", re.I)
_GOES_ON = re.compile(
    r"\b(?:but|however|except|although|apart from|other than|also)\b"
    r"|(?:,|\band\b|\bwith\b)(?: (?:an?|new|there)\b|(?!.{0,200}\bn?or\b))",
    re.IGNORECASE,
)
_DENIES = re.compile(r"\b(?:no|not|without|negative|ruled out|excluded|unlikely)\b", re.IGNORECASE)
_LONG_WORD = re.compile(r"[a-z]{5,}")
_OF_ANY_REPORT = re.compile(
    r"there|which|these|right|left|lower|upper|small|large|acute|noted|image|review|report|finding|consistent"
    r"|patient|recommend|follow|addend|attending|additional|mention|previous|overnight|after|about|should"
)
# A later note has taken up a sentence if it has over this share of its distinctive words (Homeward policy).
_SHARE_REPEATED = 0.5


def unheeded_addenda(notes: Sequence[Note], summed_up: datetime | None) -> Iterator[tuple[Note, Said]]:
    """`summed_up` is when the last summary was written."""
    for note in notes:
        issued = note.issued_at or note.written_at
        is_late = bool(summed_up and issued and issued > summed_up)
        original, added = _split(note, is_late)
        if not added:
            continue
        later = [each.text for each in notes if _could_have_read(each, note, issued)]
        first_words = _words(original)
        for sentence in _news(original, added):
            if not any(_repeats(text, sentence, first_words) for text in later):
                said = Said("barrier", quoted(sentence, 0, len(sentence)), "addendum")
                yield replace(note, written_at=issued), said


def _split(note: Note, is_late: bool) -> tuple[str, str]:
    """The first text and the added text. Where a late amendment is not marked, any of it may be new."""
    is_a_report = note.role == "report" or (note.role != "summary" and _FILED_AS_A_NOTE.search(note.name))
    if not (is_a_report or (note.role == "consult" and is_late)):
        return "", ""
    marker = next(filter(_opens_an_addendum, _ADDENDUM.finditer(note.text)), None)
    if marker is None:
        is_all_new = (note.is_amended and is_late) or _ADDENDUM.search(note.name)
        return "", note.text if is_all_new else ""
    heading = _REST_OF_HEADING.match(note.text, marker.end())
    before, after = note.text[: marker.start()], note.text[(heading or marker).end() :]
    added, *below = _ORIGINAL.split(after, maxsplit=1)
    return "\n".join([before, *below]), added


def _opens_an_addendum(marker: re.Match[str]) -> bool:
    words_before = marker.string[max(marker.start() - 40, 0) : marker.start()]
    return not _NOT_HERE.search(words_before)


def _news(original: str, added: str) -> Iterator[str]:
    """A denial is news only if it takes back what the report first found."""
    first_said = {each.lower() for each in _sentences(original)}
    first_found = _words(" ".join(each for each in first_said if not _NORMAL.match(each)))
    for sentence in _sentences(added):
        if sentence.lower() in first_said or _is_routine(sentence):
            continue
        takes_back = not first_found.isdisjoint(_words(sentence.split()[-1]))
        if takes_back or not _NORMAL.match(sentence) or _GOES_ON.search(sentence):
            yield sentence


def _sentences(text: str) -> list[str]:
    """ "Dr." ends none."""
    found: list[str] = []
    for sentence in sentences(text):
        if found and found[-1].endswith(("Dr", "Drs")):
            found[-1] += f". {sentence}"
        else:
            found.append(sentence)
    return found


def _is_routine(sentence: str) -> bool:
    """Such as agreement, a signature, or word of who was told."""
    words = re.findall(r"[a-z]+", _NAME.sub("", sentence).lower())
    return set(words) <= set(table("addenda")["routine"].split())


def _could_have_read(reader: Note, report: Note, issued: datetime | None) -> bool:
    is_a_clinicians = reader.role in ("summary", "consult", "ward") and reader is not report
    return is_a_clinicians and bool(issued and reader.written_at and reader.written_at >= issued)


def _repeats(text: str, sentence: str, first_words: set[str]) -> bool:
    """A note that denies a finding has not taken it up."""
    own = _words(sentence) - first_words
    repeated = own & _words_said(text, denials_too=bool(_DENIES.search(sentence)))
    return len(repeated) > _SHARE_REPEATED * len(own)


@lru_cache(maxsize=512)
def _words_said(text: str, *, denials_too: bool) -> set[str]:
    return _words(" ".join(each for each in sentences(text) if denials_too or not _DENIES.search(each)))


def _words(text: str) -> set[str]:
    """Cut to six letters, so that "emboli" is "embolism"."""
    return {word[:6] for word in _LONG_WORD.findall(text.lower()) if not _OF_ANY_REPORT.match(word)}
