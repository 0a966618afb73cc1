"""Allergies, and the difference between "none" and "nobody asked"."""

import re
from functools import partial

from homeward.chart.concepts import codes, codes_or_words, codings, is_retracted, name_of, names
from homeward.chart.references import Json, reference_to
from homeward.chart.stay import Stay
from homeward.terminology import allergens
from schemas.snapshot import Allergy, AllergyState

_WITHHELD = {"masked", "redacted"}
_ALLERGY_TO = re.compile(
    r"(?:(?:personal )?history of )?(?:allergy (?:status )?to (?P<after>[\w -]+?)|(?P<before>\w+) allergy)"
    r"(?: \((?:finding|disorder)\))?",
    re.IGNORECASE,
)


def allergies(stay: Stay) -> tuple[AllergyState, list[Allergy]]:
    gaps_before = len(stay.gaps)
    entries = stay.read("AllergyIntolerance", partial(_entry, stay))
    found = sorted((entry for entry in entries if isinstance(entry, Allergy)), key=lambda entry: entry.name)
    # A diagnosis may name an allergy, but is no sign that anyone took the whole list.
    diagnosed = {each.name: each for each in stay.read("Condition", partial(_diagnosed, stay))}.values()
    is_listed = bool(found) or ("none_known" in entries and bool(diagnosed))
    found += [each for each in diagnosed if not any(_covers(listed, each) for listed in found)]
    if "withheld" in entries:
        return "withheld", found
    if is_listed:
        return "known", found
    # An entry that could not be read, or could not be given to a patient, may be an allergy.
    lost = [*stay.chart.unplaced, *(shortfall.kind for shortfall in stay.chart.shortfalls)]
    unread = len(stay.gaps) > gaps_before or any(r.startswith("Allergy") for r in lost)
    return ("none_known" if "none_known" in entries and not unread else "not_recorded"), found


def _entry(stay: Stay, record: Json) -> Allergy | AllergyState | None:
    if is_retracted(record) or _has_ended(record):
        return None
    if stay.is_later(
        stay.moment(record.get("recordedDate"), record.get("onsetDateTime")) or stay.began(record)
    ):
        return None
    if _is_withheld(record):
        return "withheld"
    reactions = record.get("reaction") or []
    concepts = [record.get("code"), *(reaction.get("substance") for reaction in reactions)]
    name = next(filter(None, map(name_of, concepts)), "Unnamed substance")
    words = [word for concept in concepts for word in names(concept)]
    ingredients, classes = allergens.drugs_named(codes(*concepts), words)
    if allergens.says_none_known(codes(*concepts), name) and not (ingredients or classes):
        return "none_known"
    if allergens.says_nothing(codes(*concepts), name) and not allergens.says_none_known(set(), name):
        return None
    categories = {category.lower() for category in record.get("category") or []}
    filed_as_no_drug = bool(categories) and categories <= {"food", "environment"}
    is_read = (
        ingredients or classes or allergens.is_no_drug(name)
    ) and not allergens.lists_something_unknown(name)
    signs = [name_of(sign) for reaction in reactions for sign in reaction.get("manifestation") or []]
    return Allergy(
        reference=reference_to(record),
        name=name,
        ingredients=ingredients,
        classes=classes,
        reaction=", ".join(filter(None, signs)) or None,
        understood=filed_as_no_drug or bool(is_read),
    )


def _diagnosed(stay: Stay, condition: Json) -> Allergy | None:
    """Such as ICD-10's Z88.0, "Allergy status to penicillin"."""
    said = _ALLERGY_TO.fullmatch(name_of(condition.get("code")) or "")
    if not said or is_retracted(condition) or _has_ended(condition):
        return None
    when = stay.moment(condition.get("recordedDate")) or stay.began(condition)
    ingredients, classes = allergens.drugs_named(set(), [name := said["after"] or said["before"]])
    if not (ingredients or classes) or (stay.is_later(when) and not stay.is_linked(condition)):
        return None
    return Allergy(
        reference=reference_to(condition),
        name=name,
        ingredients=ingredients,
        classes=classes,
        understood=True,
    )


def _covers(listed: Allergy, other: Allergy) -> bool:
    return {*listed.ingredients, *listed.classes} >= {*other.ingredients, *other.classes}


def _has_ended(record: Json) -> bool:
    return bool(codes_or_words(record.get("clinicalStatus")) & {"inactive", "resolved"})


def _is_withheld(record: Json) -> bool:
    code = record.get("code") or {}
    marks = [coding.get("code") for coding in codings(code) + (record.get("meta") or {}).get("security", [])]
    marks += [extension.get("valueCode") for extension in code.get("extension") or []]
    return any(str(mark).lower() in _WITHHELD for mark in marks)
