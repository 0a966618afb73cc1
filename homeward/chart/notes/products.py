"""The drugs that a clause names, whether or not the formulary knows them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from homeward.chart.notes.clauses import Clause
from homeward.chart.notes.lexicon import Tagged, is_known, tagged
from homeward.chart.notes.said import Passage
from homeward.knowledge.terminology.drugs import Drug, Mention, formulary
from homeward.knowledge.terminology.labs import labs_in

_DOSE = re.compile(
    r"\d ?(?:mg|mcg|g|gm|grams?|meq|units?|u|ml|cc|%|tab|cap|puff|drop|spray)"
    r"|\b(?:[bqt]\.?i\.?d|q\.? ?\d|q\.?(?:d|h\.?s|a\.?m|p\.?m)\b|p\.?r\.?n|p\.o\b"
    r"|daily|nightly|twice|at bedtime)",
    re.IGNORECASE,
)
# Clinicians leave the unit out, as in "Crestor 20 at night".
_BARE_STRENGTH = re.compile(
    r"(?: stays| remains)?(?: at)? \d{1,4}(?:\.\d+)?(?:\W*$| (?:at|for|every|each|in the)\b)"
)
_NOT_THE_DRUG = re.compile(
    r"\W{0,2}(?:blood |serum |trough )?(?:levels?|trough|clinic|allerg|resistan|sensitiv|suscept|induced"
    r"|toxicity|overdose|teaching|education|diet|restriction)",
    re.IGNORECASE,
)
_MEASURED = (
    "antibiotic",
    "antiepileptic",
    "immunosuppressant",
    "acetaminophen",
    "digoxin",
    "lithium",
    "heparins",
)
_NAME = re.compile(r"(?:(?:and|on|with|also) )*([A-Za-z][A-Za-z-]{3,})")
_NAME_AND_DOSE = re.compile(r"\b([A-Za-z][A-Za-z-]{3,})(?: [A-Z]{1,2})? \d[\d.,/-]* ?(?:mg|mcg|meq|units)\b")
_NOT_A_NAME = re.compile(
    r"(?:none|same|above|below|list\w*|includ\w*|dispense\w*|refills?|total|dose|dosage|tablets?|capsules?|every"
    r"|once|twice|three|four|five|seven|each|then|than|this|these|that|their|other|about|maximum|exceed|follows"
    r"|following|daily|nightly|orally|only|quantity|number|\w+days|\w+ed|\w+ing)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Named:
    """One product in a clause, with the words on each side of it as far as the next product."""

    mention: Mention[Drug]
    end: int
    before: Tagged
    after: Tagged
    is_first: bool
    is_last: bool
    has_a_dose: bool


def products_in(passage: Passage, clause: Clause) -> Iterator[Named]:
    """Neither "Lasix (furosemide)" nor "Tylenol with codeine" is two."""
    text = passage.text
    mentions: list[Mention[Drug]] = []
    for each in passage.drugs_in(clause):
        joints = ("(",) if "alternate" in clause.own.words else ("with", "(")
        is_the_same = mentions and (
            each.meaning.is_within(mentions[-1].meaning)
            or text[mentions[-1].end : each.start].strip().lower() in joints
        )
        if not is_the_same and not _NOT_THE_DRUG.match(text, each.end):
            mentions.append(each)
    for at, each in enumerate(mentions):
        is_last = at + 1 == len(mentions)
        start = mentions[at - 1].end if at else clause.start
        end = clause.end if is_last else mentions[at + 1].start
        before, after = tagged(text[start : each.start]), tagged(text[each.end : end])
        has_a_dose = bool(_DOSE.search(text, each.end, end)) or _has_a_bare_strength(text, each, end)
        yield Named(each, end, before, after, at == 0, is_last, has_a_dose)


def _has_a_bare_strength(text: str, drug: Mention[Drug], end: int) -> bool:
    """After a drug that is measured in the blood, such as digoxin, a bare number may be its level."""
    is_measured = labs_in(drug.words) or not formulary().members(*_MEASURED).isdisjoint(drug.meaning.parts)
    return bool(_BARE_STRENGTH.match(text, drug.end, end)) and not is_measured


def unknown_drug_in(passage: Passage, clause: Clause) -> str | None:
    """A word that the formulary lacks is a drug if it has a strength, or stands as an item of a drug list."""
    is_a_list = passage.section in ("medicines", "stopped")
    is_taken = clause.has("leaving") or (clause.has("take") and clause.tense == "ahead")
    is_planned = passage.section == "plan" and clause.is_bare and not passage.has("past")
    if not (is_a_list or is_taken or is_planned) or clause.own.has("test", "service", "clinician"):
        return None
    words = passage.words_of(clause)
    found = _NAME_AND_DOSE.search(words)
    is_beside_drugs = is_a_list or (
        bool(passage.drugs) and (len(clause.own.words) == 1 or bool(_DOSE.search(words)))
    )
    if found is None and is_beside_drugs and clause.is_bare and not clause.own.has("no", "person", "topic"):
        found = _NAME.match(words)
        is_an_item = passage.sentence.opens_item and not clause.joint
        if not (found and (found[1][0].isupper() or (is_a_list and (is_an_item or _DOSE.search(words))))):
            return None
    if found is None or is_known(found[1].lower()) or _NOT_A_NAME.match(found[1]):
        return None
    return found[1]
