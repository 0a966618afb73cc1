"""All that one note says, in its own order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache

from homeward.chart.notes.allergies import about_allergies
from homeward.chart.notes.barriers import barriers_at
from homeward.chart.notes.care import about_care
from homeward.chart.notes.cautions import caution_in, hold_condition_in
from homeward.chart.notes.documents import Note
from homeward.chart.notes.drugs import about_drugs
from homeward.chart.notes.layout import Sentence, sentences
from homeward.chart.notes.lexicon import ANY_TEST
from homeward.chart.notes.reactions import SENTENCES_BEFORE, reaction_at
from homeward.chart.notes.results import about_results
from homeward.chart.notes.said import Passage, Said
from homeward.chart.notes.stances import DrugsSoFar
from homeward.knowledge.terminology.drugs import formulary

_KINDS_BY_ROLE = {"report": ("visit", "test", "finding", "conditional"), "record": ("barrier",)}


def read_note(note: Note, today: date) -> list[Said]:
    laid_out = sentences(note.text, is_summary=note.role == "summary")
    if note.role == "remark":
        laid_out = [each._replace(section="plan") for each in laid_out]
    parsed = [_parsed(each, today) for each in laid_out if each.section != "family"]
    passages = [passage for passage, _ in parsed]
    found: list[Said] = []
    so_far = DrugsSoFar()
    for at, (passage, by_itself) in enumerate(parsed):
        said = [*by_itself, *about_drugs(passage, so_far)]
        found += said
        if caution := caution_in(passage, said, note.role):
            found.append(caution)
        elif passage.section == "medicines" and passage.has("hold") and note.role == "summary":
            found += _held_when(passage, found)
        if passage.has("that", "lasting") and passage.has("forbid", "stop"):
            found += _stopped_by_a_pronoun(passages[max(at - 3, 0) : at + 1], note)
        if not any(each.kind == "allergy" for each in said):
            found += reaction_at(passages[max(at - SENTENCES_BEFORE, 0) : at + 1], note)
        found += barriers_at(passages, at, note)
    if kinds := _KINDS_BY_ROLE.get(note.role):
        return [said for said in found if said.kind in kinds]
    return list(_on_an_order(found, note)) if note.role == "remark" else found


@lru_cache(maxsize=8192)
def _parsed(sentence: Sentence, today: date) -> tuple[Passage, list[Said]]:
    """With what it says that needs no other sentence. Much of a chart's text is copied from note to note."""
    passage = Passage(sentence, today)
    if not passage.clauses:
        return passage, []
    if passage.section == "allergies" and not passage.has("ahead"):
        return passage, list(about_allergies(passage))
    return passage, [*about_allergies(passage), *about_results(passage), *about_care(passage)]


def _held_when(passage: Passage, found: list[Said]) -> list[Said]:
    """The condition is of the medicine that was listed last, in this sentence or earlier in its item."""
    last = next((each for each in reversed(found) if each.kind in ("medicine", "stop")), None)
    if last is None or last.kind == "stop" or (passage.sentence.opens_item and not passage.drugs):
        return []
    condition = hold_condition_in(passage, last)
    return [condition] if condition else []


def _stopped_by_a_pronoun(passages: Sequence[Passage], note: Note) -> Iterator[Said]:
    """As in "She was on Wellbutrin. She should not go back on it." The last of `passages` is the one read."""
    *before, passage = passages
    says_so = any(
        clause.tense == "ahead"
        and clause.own.words[-1:] in (["it"], ["this"])
        and (clause.own.comes_before("forbid", "take") or clause.own.place_of("stop") == 0)
        for clause in passage.clauses
    )
    first = passage.clauses[0].own
    says_so = says_so or (
        first.place_of("stop") == 0 and first.tags <= {"stop", "lasting"} and len(first.words) <= 3
    )
    earlier = next((each for each in reversed(before) if each.drugs), None) if says_so else None
    if earlier and len(earlier.drugs) == 1 and not passage.drugs and not passage.has("if"):
        drug = earlier.drugs[0]
        said = Said("stop", passage.quote(0, len(passage.text)), earlier.text[drug.start : drug.end])
        said.quote = note.stretch(earlier.text, passage.text) or said.quote
        said.ingredients, said.is_lasting = drug.meaning.ingredients, True
        yield said


def _on_an_order(found: list[Said], note: Note) -> Iterator[Said]:
    """A remark such as "repeat in 2 days" is about its order. The reader of orders sees to its own drug."""
    own = formulary().resolve(note.about).ingredients
    for said in found:
        if said.kind == "test" and said.subject == ANY_TEST:
            said = replace(said, about=note.about)
        is_of_the_order = said.kind == "visit" and said.times.due is None
        if not is_of_the_order and not (said.kind in ("medicine", "stop") and said.ingredients in (own, ())):
            yield said
