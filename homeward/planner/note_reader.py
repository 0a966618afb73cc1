"""Asking a model to point at statements in a note. What code cannot find in the note is dropped."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from homeward.chart.notes.anonymous import without_identifiers
from homeward.chart.notes.documents import Note
from homeward.chart.privacy import REMOVED
from homeward.planner.model import Model, Question, ask
from homeward.planner.prompt import prompt, sections, without_tags
from schemas.base import ANY_CASE, Contract, Text
from schemas.notes import LONGEST_QUOTE, Pointer

# A longer note is read by code alone.
LONGEST_NOTE = 60_000
_FEWEST_WORDS = 2

Kind = Literal[
    "visit", "test", "service", "pending", "medicine", "stop", "allergy", "instruction", "finding", "barrier"
]


class Quotation(Contract):
    kind: Annotated[Kind, ANY_CASE]
    quote: Annotated[Text, Field(max_length=2_000)]


class Quotations(Contract):
    statements: Annotated[list[Quotation], Field(max_length=200)]


async def point_at(note: Note, identifiers: Iterable[str], model: Model) -> list[Pointer] | None:
    """None if it gave no usable answer. Raises ModelBusyError if it is worth asking again later."""
    shown = without_tags(without_identifiers(note.text, identifiers))
    answer = await ask(model, Question(prompt("notes-v1").text, [sections(note=shown)]), Quotations)
    if answer.value is None:
        return None
    flowed = " ".join(shown.split())
    were_shown = [each for each in answer.value.statements if " ".join(each.quote.split()) in flowed]
    return [pointer for each in were_shown if (pointer := _located(each, note.text))]


def _located(quotation: Quotation, text: str) -> Pointer | None:
    """In the note as it was written, where each removed piece is a few words again."""
    pieces = [piece.split() for piece in quotation.quote.replace("\u2039", "<").split(REMOVED)]
    if sum(map(len, pieces)) < _FEWEST_WORDS or len(pieces) > 8:
        return None
    gap = r"[^\n]{1,60}?"
    pattern = gap.join(r"\s+".join(map(re.escape, words)) for words in pieces if words)
    found = re.search(pattern + (r"\s*\S+" if not pieces[-1] else ""), text)
    if found is None or len(found.group()) > 2 * LONGEST_QUOTE:
        return None
    return Pointer(kind=quotation.kind, start=found.start(), end=found.end())
