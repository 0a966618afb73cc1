"""The language of a rule's conditions, such as "egfr < 30 or has dialysis". See docs/profiles.md."""

import operator
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from typing import get_args

from homeward.knowledge.rules.case import MEASURES, Case, Measure
from homeward.knowledge.rules.logic import NO, Answer, Fact, all_of, any_of, at_least
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.conditions import CONDITIONS
from homeward.knowledge.terminology.devices import DEVICES
from homeward.knowledge.terminology.drugs import formulary
from homeward.knowledge.terminology.operations import OPERATIONS
from schemas.diagnosis import Diagnosis
from schemas.listing import Route
from schemas.snapshot import Destination, Section


@dataclass(frozen=True)
class Subject:
    """The drug that a rule is looking at, and the ingredient by which the rule picked it."""

    instruction: Instruction
    ingredient: str


Question = Callable[[Case, Subject | None], Answer]
_Reader = Callable[..., Question]

_PHRASES: list[tuple[re.Pattern[str], _Reader]] = []
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_COMPARED = r" ?(<=|>=|<|>|=) ?(\d+(?:\.\d+)?)"
_OF_THE_DRUG = "total daily dose|daily dose|dose|doses a day|doses a week|days"
NEEDS_A_DRUG = re.compile(rf"\b(its?|{_OF_THE_DRUG})\b", re.IGNORECASE)


@cache
def parse(condition: str) -> Question:
    """Raises ValueError, saying what is not understood. "and" binds more tightly than "or"."""
    text = " ".join(condition.lower().split())
    for joint, combine in ((" or ", any_of), (" and ", all_of)):
        if joint in text:
            return _joined(combine, [parse(part) for part in text.split(joint)])
    for pattern, reader in _PHRASES:
        if match := pattern.fullmatch(text):
            return reader(*match.groups())
    raise ValueError(f"'{text}' is not a condition; docs/profiles.md lists the forms")


def _joined(combine: Callable[..., Answer], questions: list[Question]) -> Question:
    return lambda case, subject: combine(question(case, subject) for question in questions)


def _phrase(pattern: str) -> Callable[[_Reader], _Reader]:
    def register(reader: _Reader) -> _Reader:
        _PHRASES.append((re.compile(pattern), reader))
        return reader

    return register


def _listed(names: str, known: Collection[str], what: str) -> list[str]:
    listed = [name.strip() for name in names.split(",")]
    if unknown := [name for name in listed if name not in known]:
        raise ValueError(f"'{unknown[0]}' is no known {what}")
    return listed


def _drugs(names: str) -> list[str]:
    return _listed(names, formulary().ingredients | formulary().classes.keys(), "ingredient or class")


def _about(instruction: Instruction, words: str) -> Fact:
    return Fact(words, tuple(instruction.evidence), instruction)


@_phrase(r"not (.+)")
def _not(condition: str) -> Question:
    question = parse(condition)
    return lambda case, subject: ~question(case, subject)


@_phrase(r"recorded (.+)")
def _recorded(condition: str) -> Question:
    """No, where the condition alone would be unknown."""
    question = parse(condition)

    def ask(case: Case, subject: Subject | None) -> Answer:
        answer = question(case, subject)
        return Answer(bool(answer.value), answer.facts)

    return ask


@_phrase(r"(\d) of: (.+)")
def _some_of(count: str, conditions: str) -> Question:
    questions = [parse(condition) for condition in conditions.split(";")]
    return lambda case, subject: at_least(int(count), (question(case, subject) for question in questions))


@_phrase(rf"({_OF_THE_DRUG}|[a-z1-]+){_COMPARED}")
def _comparison(name: str, sign: str, limit: str) -> Question:
    _listed(name, {*MEASURES, *_OF_THE_DRUG.split("|")}, "measure")

    def ask(case: Case, subject: Subject | None) -> Answer:
        measure = _of_drug(case, subject, name) if subject and name not in MEASURES else case.measure(name)
        value = None if measure.value is None else _COMPARISONS[sign](round(measure.value, 7), float(limit))
        if measure.at_least and (measure.value or 0) <= float(limit) and not (sign == ">=" and value):
            value = None
        return Answer(value, (Fact(measure.words, tuple(measure.evidence)),))

    return ask


def _of_drug(case: Case, subject: Subject, name: str) -> Measure:
    drug, per_day = subject.instruction, subject.instruction.schedule.per_day
    if name == "total daily dose":
        return case.daily_total(subject.ingredient)
    value, unit = {
        "dose": (drug.milligrams(subject.ingredient), "mg a dose"),
        "daily dose": (drug.daily_milligrams(subject.ingredient), "mg a day"),
        "doses a day": (per_day.high if per_day else None, "doses a day"),
        "doses a week": (per_day.high * 7 if per_day else None, "doses a week"),
        "days": (drug.duration_days, "days"),
    }[name]
    return Measure(value, f"the {name} is not stated" if value is None else f"{value:.4g} {unit}")


_TENSES: dict[str, Callable[[Diagnosis], list[str]]] = {
    "has active": lambda diagnosis: diagnosis.active,
    "has": lambda diagnosis: diagnosis.conditions,
    "treated for": lambda diagnosis: diagnosis.active if diagnosis.this_stay else [],
    "admitted for": lambda diagnosis: diagnosis.active if diagnosis.principal else [],
}


@_phrase(rf"({'|'.join(_TENSES)}) (.+)")
def _diagnosis(verb: str, names: str) -> Question:
    wanted = set(_listed(names, CONDITIONS, "condition"))

    def ask(case: Case, _: Subject | None) -> Answer:
        if wanted.isdisjoint(case.conditions):
            return _pregnancy_in_doubt(case) if "pregnancy" in wanted and verb.startswith("has") else NO
        found = [d for d in case.snapshot.diagnoses if not wanted.isdisjoint(_TENSES[verb](d))]
        return Answer(bool(found), tuple(Fact(d.name, (d.reference,)) for d in found[:1]))

    return ask


def _pregnancy_in_doubt(case: Case) -> Answer:
    if (hcg := case.unexplained_hcg) is None:
        return NO
    return Answer(None, (Fact(hcg.words, tuple(hcg.evidence)), Fact("pregnancy is not ruled out")))


@_phrase(r"may be pregnant")
def _may_be_pregnant() -> Question:
    return lambda case, _: Answer(case.unexplained_hcg is not None)


@_phrase(r"takes (\d) of (.+)")
def _takes_several(count: str, names: str) -> Question:
    ingredients = formulary().members(*_drugs(names))

    def ask(case: Case, _: Subject | None) -> Answer:
        distinct = {drug.drug.ingredients: drug for drug in case.taking(ingredients)}.values()
        return Answer(
            len(distinct) >= int(count), tuple(_about(drug, f"takes {drug.label}") for drug in distinct)
        )

    return ask


_VERBS: dict[str, Callable[[Case, Instruction], bool | None]] = {
    "takes": lambda _, __: True,
    "stops": lambda _, __: True,
    "starts": Case.is_new,
    "adjusts": Case.is_adjusted,
    "swallows": lambda _, drug: drug.route == "oral",
    "infuses": lambda _, drug: drug.route == "intravenous",
}


@_phrase(rf"({'|'.join(_VERBS)}) (.+)")
def _takes(verb: str, names: str) -> Question:
    ingredients = formulary().members(*_drugs(names))

    def ask(case: Case, subject: Subject | None) -> Answer:
        drugs = case.taking(ingredients, local_too=verb == "swallows")
        if not drugs and verb != "stops":
            return NO
        if verb == "stops":
            stopped = [drug for drug in case.regimen if not drug.is_taken and drug.medicine]
            drugs = [] if drugs else [drug for drug in stopped if not ingredients.isdisjoint(drug.drug.parts)]
        others = [drug for drug in drugs if not subject or subject.ingredient not in drug.drug.parts]
        said = "starts or changes" if verb == "adjusts" else verb
        answer = any_of(
            Answer(_VERBS[verb](case, drug), (_about(drug, f"{said} {drug.label}"),)) for drug in others
        )
        return NO if answer.value is False else answer

    return ask


@_phrase(r"came in on (.+)")
def _came_in_on(names: str) -> Question:
    """A chart that lists no home medicine at all may only lack the list."""
    ingredients = formulary().members(*_drugs(names))

    def ask(case: Case, _: Subject | None) -> Answer:
        home = [medicine for medicine in case.snapshot.medications if medicine.in_force("home")]
        if any(ingredients.intersection(medicine.ingredients) for medicine in home):
            return Answer(True)
        words = f"no {names} is on the home list" if home else "no home medicine is recorded"
        return Answer(False if home else None, (Fact(words),))

    return ask


@_phrase(r"holds (.+)")
def _holds(names: str) -> Question:
    """Paused, and not stopped for good."""
    ingredients = formulary().members(*_drugs(names))

    def ask(case: Case, _: Subject | None) -> Answer:
        held = [d for d in case.regimen if d.decision == "hold" and ingredients.intersection(d.drug.parts)]
        return Answer(bool(held), tuple(_about(drug, f"holds {drug.label}") for drug in held))

    return ask


@_phrase(r"was given (.+)")
def _was_given(names: str) -> Question:
    """Ordered on the ward at any time in the stay."""
    ingredients = formulary().members(*_drugs(names))

    def ask(case: Case, _: Subject | None) -> Answer:
        given = [
            Fact(f"was given {medicine.name}", (listing.reference,))
            for medicine in case.snapshot.medications
            if ingredients.intersection(medicine.ingredients)
            for listing in medicine.listings
            if listing.source in ("inpatient", "order")
        ]
        return Answer(bool(given), tuple(given[:1]))

    return ask


@_phrase(r"medicines mention (.+)")
def _mentioned(word: str) -> Question:
    def ask(case: Case, _: Subject | None) -> Answer:
        return Answer(any(word in f"{drug.frequency or ''} {drug.words}".lower() for drug in case.taken))

    return ask


@_phrase(r"had procedure (.+)")
def _had_procedure(names: str) -> Question:
    """Any of the words, anywhere in the name of a procedure of this stay."""
    words = [word.strip() for word in names.split(",")]

    def ask(case: Case, _: Subject | None) -> Answer:
        done = [p for p in case.snapshot.procedures if any(word in p.name.lower() for word in words)]
        return Answer(bool(done), tuple(Fact(p.name, (p.reference,)) for p in done[:1]))

    return ask


@_phrase(r"had (?!procedure )(.+)")
def _had(names: str) -> Question:
    wanted = set(_listed(names, OPERATIONS, "operation"))

    def ask(case: Case, _: Subject | None) -> Answer:
        done = [each for each in case.snapshot.procedures if wanted.intersection(each.operations)]
        return Answer(bool(done), tuple(Fact(each.name, (each.reference,)) for each in done[:1]))

    return ask


@_phrase(r"carries (a new )?(.+)")
def _carries(new: str | None, names: str) -> Question:
    """Only a device that is known to be in. A new one was put in during this stay."""
    wanted = set(_listed(names, DEVICES, "device"))

    def ask(case: Case, _: Subject | None) -> Answer:
        found = [each for each in case.snapshot.devices if each.kind in wanted and each.certain]
        found = [each for each in found if each.placed_day or not new]
        return Answer(bool(found), tuple(Fact(each.name, (each.reference,)) for each in found[:1]))

    return ask


@_phrase(r"allergic (by name )?to (.+)")
def _allergic(by_name: str | None, names: str) -> Question:
    """An entry of "penicillins" is an allergy to amoxicillin, but not one by name."""
    wanted = None if names == "it" else formulary().members(*_drugs(names))

    def ask(case: Case, subject: Subject | None) -> Answer:
        ingredients = wanted or frozenset(subject.instruction.drug.parts if subject else ())
        facts = [
            Fact(
                f"allergy to {allergy.name}" + (f" ({allergy.reaction})" if allergy.reaction else ""),
                (allergy.reference,),
            )
            for allergy in case.snapshot.allergies
            if not ingredients.isdisjoint(formulary().kinds_of(*allergy.ingredients))
            or any(
                members <= ingredients if by_name else members & ingredients
                for members in map(formulary().members, allergy.classes)
            )
        ]
        return Answer(bool(facts), tuple(facts))

    return ask


@_phrase(r"reacted to (.+) with (.+)")
def _reacted(names: str, signs: str) -> Question:
    allergic, words = _allergic(None, names), [sign.strip() for sign in signs.split(",")]

    def ask(case: Case, subject: Subject | None) -> Answer:
        facts = [
            fact for fact in allergic(case, subject).facts if any(w in fact.words.lower() for w in words)
        ]
        return Answer(bool(facts), tuple(facts))

    return ask


@_phrase(r"sex is (female|male)")
def _sex(sex: str) -> Question:
    return lambda case, _: Answer(case.snapshot.sex == sex if case.snapshot.sex else None)


@_phrase(r"going to (.+)")
def _going_to(names: str) -> Question:
    places = _listed(names, get_args(Destination), "destination")
    if "home" in places:
        places += ["home_health", "against_advice"]
    return lambda case, _: Answer(case.snapshot.destination in places)


@_phrase(r"source lacks (.+)")
def _lacks(names: str) -> Question:
    sections = set(_listed(names.replace("home medicines", "home_medicines"), get_args(Section), "section"))
    return lambda case, _: Answer(not sections.isdisjoint(case.snapshot.source_lacks))


@_phrase(r"prefers another language")
def _language() -> Question:
    def ask(case: Case, _: Subject | None) -> Answer:
        language = case.snapshot.language or "en"
        return Answer(case.snapshot.needs_interpreter, (Fact(f"language: {language}"),))

    return ask


_QUALITIES: dict[str, Callable[[Case, Instruction], bool | None]] = {
    "is new": Case.is_new,
    "is adjusted": Case.is_adjusted,
    "is extended release": lambda _, drug: drug.drug.extended or drug.drug.route == "transdermal",
    "is as needed": lambda _, drug: drug.schedule.as_needed,
    "has an end": lambda _, drug: drug.has_end,
    "has a reason": lambda _, drug: bool(drug.reason),
}


@_phrase(rf"it ({'|'.join(_QUALITIES)})")
def _quality(quality: str) -> Question:
    return lambda case, subject: Answer(_QUALITIES[quality](case, subject.instruction) if subject else None)


@_phrase(r"it is one of (.+)")
def _one_of(names: str) -> Question:
    ingredients = formulary().members(*_drugs(names))
    return lambda _, subject: Answer(subject.ingredient in ingredients if subject else None)


@_phrase(r"its route is (.+)")
def _route(names: str) -> Question:
    routes = _listed(names, get_args(Route), "route")
    return lambda _, subject: Answer(subject.instruction.route in routes if subject else None)


@_phrase(r"its text says (.+)")
def _text_says(names: str) -> Question:
    """Each must begin a word: "psoria" is in "psoriasis", but "lock" is not in "o'clock"."""
    words = re.compile("|".join(rf"\b{re.escape(word.strip())}" for word in names.split(",")))

    def ask(_: Case, subject: Subject | None) -> Answer:
        drug = subject.instruction if subject else None
        text = f"{drug.frequency or ''} {drug.reason or ''} {drug.words}".lower() if drug else ""
        return Answer(bool(words.search(text)))

    return ask
