"""The statements and barriers of one stay."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from homeward.chart.notes.addenda import unheeded_addenda
from homeward.chart.notes.coded import coded_barriers
from homeward.chart.notes.documents import Note, other_texts, written_notes
from homeward.chart.notes.pointed import pointed_out
from homeward.chart.notes.reading import read_note
from homeward.chart.notes.said import Said
from homeward.chart.notes.standing import Heard, hours_before, standing
from homeward.chart.stay import StayChart
from homeward.knowledge.entries.barriers import barriers
from schemas.arrangements import Arrangements
from schemas.notes import Pointer, Statement

# What a model pointed out, by the version of each note.
Pointers = Mapping[str, Sequence[Pointer]]
# More would make a plan that nobody reads.
MOST_OF_A_KIND = 45


@dataclass(frozen=True)
class FromNotes:
    statements: list[Statement]
    barriers: list[Statement]
    unread_by_model: list[str]


def from_notes(stay: StayChart, arranged: Arrangements, pointers: Pointers | None) -> FromNotes:
    """`pointers` is None where no model is to read the notes."""
    written = written_notes(stay)
    notes = [*written, *other_texts(stay)]
    said = [*coded_barriers(stay, arranged)]
    summed_up = max(
        (each.written_at for each in notes if each.role == "summary" and each.written_at), default=None
    )
    for note in notes:
        is_late = summed_up is not None and note.written_at is not None and note.written_at > summed_up
        said += [(note, each) for each in _enough_to_count(list(_said_in(stay, note, pointers)), is_late)]
    said += unheeded_addenda(notes, summed_up)
    heard = [Heard(each, note, hours_before(stay.as_of, note)) for note, each in said]
    # Of notes with one time, the summary has the last word.
    heard.sort(key=lambda each: (-each.hours, each.note.role == "summary"))
    found = _within_bounds(stay, standing(each for each in heard if not each.said.pointed_out_by_model))
    if pointers:  # Weighed apart, so that what a model says can overrule nothing that code found.
        found += _within_bounds(stay, [each for each in standing(heard) if each.pointed_out_by_model])
    unread = [] if pointers is None else [each for each in written if each.version not in pointers]
    in_words = {note.reference for note in notes}
    return FromNotes(
        statements=[each for each in found if each.reference in in_words],
        barriers=[each for each in found if each.kind == "barrier"],
        unread_by_model=[note.reference for note in unread if note.text],
    )


def _said_in(stay: StayChart, note: Note, pointers: Pointers | None) -> Iterator[Said]:
    today = (note.written_at or stay.as_of.astimezone(stay.zone)).date()
    found = read_note(note, today)
    yield from found
    if pointers and note.version in pointers:
        yield from pointed_out(note, pointers[note.version], found, today)


def _enough_to_count(of_one_note: list[Said], is_late: bool) -> Iterator[Said]:
    raised = Counter(said.subject for said in of_one_note if said.kind == "barrier")
    for said in of_one_note:
        barrier = barriers()[said.subject] if said.kind == "barrier" else None
        if not barrier or (
            raised[said.subject] >= barrier.fewest and (is_late or not barrier.after_the_summary)
        ):
            yield said


def _within_bounds(stay: StayChart, statements: list[Statement]) -> list[Statement]:
    by_kind: dict[str, list[Statement]] = {}
    for said in statements:
        by_kind.setdefault(said.kind, []).append(said)
    if any(len(each) > MOST_OF_A_KIND for each in by_kind.values()):
        stay.gap(f"The notes say over {MOST_OF_A_KIND} things of one kind, and only the latest were kept.")
    return [said for each in by_kind.values() for said in _latest(each)]


def _latest(statements: list[Statement]) -> list[Statement]:
    by_time = sorted(
        statements, key=lambda said: said.written_at.timestamp() if said.written_at else math.inf
    )
    return by_time[-MOST_OF_A_KIND:]
