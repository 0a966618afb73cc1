"""A medicine's action, split into what its fields say and what only its words say.

A sentence is left out of the words only where code writes that very sentence from the fields.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from homeward.documents.translation import sentences_of
from homeward.dosing.fields import dosing_of
from homeward.dosing.parser import parse
from homeward.dosing.writer import english
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.routes import read_route
from schemas.dosing import DoseStep, Dosing
from schemas.plan import Action, MedicationDecision


@dataclass(frozen=True)
class Directions:
    """`opening` is the key in english.toml of the sentence that `dosing` stands for, if there was one.

    `unread_fields` are typed fields, as they were typed, that the parser could not account for.
    """

    action: Action
    drug: Instruction
    sentences: list[str]
    dosing: Dosing = field(default_factory=Dosing)
    route: str | None = None
    opening: str | None = None
    unread_fields: str = ""


def read_directions(action: Action, drug: Instruction) -> Directions:
    in_words = Directions(action, drug, sentences_of(action.details))
    if (typed := action.medication) is None:
        return in_words
    if not drug.is_taken:
        return replace(in_words, sentences=sentences_of(_without_ending(action.details, typed)))
    fields = [parse(text or "") for text in (typed.dose, typed.frequency)]
    if any(each.unread or each.notes or each.dosing.purpose for each in fields):
        said = " ".join(filter(None, [typed.dose, typed.route, typed.frequency]))
        return replace(in_words, unread_fields=said)

    # The Auditor adds an "as needed" that only the words have, and the paper must not lose it.
    frequency = drug.frequency if typed.frequency else None
    # A name is no direction, even one that the formulary lacks.
    words = re.sub(re.escape(typed.name), "it", action.details, flags=re.IGNORECASE)
    dosing = dosing_of(typed.dose or "", frequency or "", typed.duration_days, words)
    route = read_route(typed.route or "")
    # The planner leaves out "by mouth" for a rinse, so the route stands only if its sentence has it.
    for way in (route, None):
        for opening, sentence in _our_sentences(typed.name, dosing, way):
            if f"{action.details} ".startswith(f"{sentence} "):
                rest = sentences_of(action.details.removeprefix(sentence))
                return Directions(action, drug, rest, dosing, way, opening)
    if typed.route and route is None:
        return replace(in_words, dosing=dosing, unread_fields=typed.route)
    return replace(in_words, dosing=dosing, route=route)


def _our_sentences(name: str, dosing: Dosing, route: str | None) -> Iterator[tuple[str, str]]:
    writer = english()
    how = writer.steps(dosing, route if dosing.steps else None)
    is_dosed = any(step.dose for step in dosing.steps)
    form = "take" if is_dosed else "take_undosed" if how else "take_somehow"
    for key in writer.words["openings"]:
        for swallowed in (True, False):
            yield key, writer.sentence(form, opening=writer.opening(key, name, swallowed=swallowed), how=how)


def _without_ending(details: str, typed: MedicationDecision) -> str:
    """The paper says "Stop" or "Hold" itself, and gives the reason and the days from their fields."""
    if typed.decision == "hold" and typed.duration_days:
        length = english().length(DoseStep(days=typed.duration_days))
        details = details.removeprefix(english().sentence("hold_for", name=typed.name, length=length))
    for key in (f"{typed.decision}_because", typed.decision):
        details = details.removeprefix(english().sentence(key, name=typed.name, reason=typed.reason))
    return details
