"""The allergies that a sentence names."""

import re
from collections.abc import Iterator

from homeward.chart.notes.clauses import BRACKETED, Clause
from homeward.chart.notes.lexicon import is_known, tagged
from homeward.chart.notes.said import Passage, Said
from homeward.knowledge.terminology.allergens import says_none_known, tells_of_a_sign
from homeward.knowledge.terminology.drugs import formulary

_NOT_TO_A_THING = re.compile(r"allergic (?:rhinitis|conjunct|asthma|broncho)|seasonal|environmental", re.I)
_FOR_A_REACTION = re.compile(r"\bfor (?:\w+ ){0,2}(?:rash|hives|urticaria|blister|peeling)", re.IGNORECASE)
_WITHDRAWN = re.compile(
    r"\bin error\b|not a true|\bde-?label|(?:removed|deleted) from (?:the|his|her) ", re.I
)
_PUT_ON_THE_LIST = re.compile(
    r"\b(?:this|it|which) (?:was|is|has been) (?:now )?(?:added to|put on|listed as|recorded as) "
    r"(?:\w+ ){0,2}(?:allerg|intoleran)",
    re.IGNORECASE,
)
_SLASH = re.compile(r" / (?![^()]*\))")
_LONGEST_NAME = 3


def about_allergies(passage: Passage) -> Iterator[Said]:
    is_a_list = passage.section == "allergies"
    if not (is_a_list or passage.has("allergy", "reaction")):
        return
    if _WITHDRAWN.search(passage.text):
        return
    found = list(_listed(passage, is_a_list))
    yield from found or list(_put_on_the_list(passage)) or _told_as_a_story(passage)


def _put_on_the_list(passage: Passage) -> Iterator[Said]:
    """Such as "Compazine made her jaw lock, and it was added to her allergies"."""
    listed = _PUT_ON_THE_LIST.search(passage.text)
    drugs = [each for each in passage.drugs if listed and each.end <= listed.start()]
    for drug in [each for each in drugs if treatments().isdisjoint(each.meaning.parts)][:1] or drugs[:1]:
        name, quote = passage.text[drug.start : drug.end], passage.quote(0, len(passage.text))
        yield Said("allergy", quote, name, ingredients=drug.meaning.ingredients, is_lasting=True)


def _told_as_a_story(passage: Passage) -> Iterator[Said]:
    """Such as "she once took Septra, and her lips blistered". A drug and then a reaction, in one sentence."""
    if passage.has("ahead", "told", "if", "no", "call"):
        return
    for clause in passage.clauses:
        drugs = [each for each in passage.drugs_in(clause) if treatments().isdisjoint(each.meaning.parts)]
        is_taken = {"took", "given", "received", "taking", "got", "had", "on"} & set(clause.own.words)
        if len(drugs) == 1 and is_taken and not clause.own.has("relative"):
            name, later = passage.text[drugs[0].start : drugs[0].end], passage.text[drugs[0].end :]
            if tagged(later).has("reaction") and not _FOR_A_REACTION.search(later):
                quote = passage.quote(clause.start, len(passage.text))
                yield Said("allergy", quote, name, ingredients=drugs[0].meaning.ingredients, is_lasting=True)
                return


def treatments() -> frozenset[str]:
    """What is given for a reaction, and so is named beside one without being its cause."""
    classes = ("first-generation-antihistamine", "corticosteroid", "rescue", "h2-blocker", "fluid")
    return formulary().members(*classes, "cetirizine", "loratadine", "fexofenadine", "albuterol", "icatibant")


def _listed(passage: Passage, is_a_list: bool) -> Iterator[Said]:
    in_force = is_a_list and not says_none_known(set(), passage.text)
    for clause in passage.clauses:
        own, words = clause.own, passage.words_of(clause)
        if tagged(BRACKETED.sub("", words)).has("tolerates", "relative", "if") or _denies(clause):
            in_force = False
            continue
        if own.has("allergy") or _blames_a_drug(passage, clause):
            in_force = not _NOT_TO_A_THING.search(words)
        elif not (clause.is_bare or clause.is_aside):
            in_force = in_force and is_a_list and not own.has("given", "take")
        if in_force and not clause.is_aside:
            for start, end in _items(passage, clause, is_a_list):
                for subject, ingredients in _allergens(passage.text[start:end], clause, is_a_list):
                    quote = passage.quote(start, end)
                    yield Said("allergy", quote, subject, ingredients=ingredients, is_lasting=True)


def _items(passage: Passage, clause: Clause, is_a_list: bool) -> Iterator[tuple[int, int]]:
    """A list may part its items with a spaced slash."""
    start = clause.start
    for slash in _SLASH.finditer(passage.text, clause.start, clause.end) if is_a_list else ():
        yield start, slash.start()
        start = slash.end()
    yield start, clause.end


def _denies(clause: Clause) -> bool:
    return clause.own.place_of("no") == 0 or clause.own.comes_before("no", "allergy", "reaction")


def _blames_a_drug(passage: Passage, clause: Clause) -> bool:
    """Such as "Keflex gave him hives" and "a rash from Keflex", but not "a rash, treated with Benadryl"."""
    own = clause.own
    if not (own.has("reaction") and own.has("cause")) or own.has("given", "take", "call", "stop"):
        return False
    if own.comes_before("reaction", "cause"):
        drugs = passage.drugs_in(clause)
        return bool(drugs) and treatments().isdisjoint(drugs[0].meaning.parts) and "resolved" not in own.words
    return not {"after", "from", "with", "to"} >= {p.words for p in own.phrases if "cause" in p.tags}


def _allergens(words: str, clause: Clause, is_a_list: bool) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Beside an allergy in running text, only the nearest drug is its allergen: others were given instead."""
    outside = BRACKETED.sub("", words)
    is_narrative = not is_a_list and not clause.is_bare
    after = re.split(r"(?i)(?:allerg\w+|intoleran\w+|reacti?o?n?s?|anaphylaxis) (?:to|of)\b", outside)[-1]
    scope = after if is_narrative else outside
    drugs = formulary().mentions(scope, True)
    if not drugs and (classes := formulary().classes_named(scope)):
        yield formulary().label(classes[0]), tuple(sorted(formulary().members(classes[0])))
        return
    if is_narrative and len(drugs) > 1 and after == outside:
        cue = re.search(r"(?i)allerg|intoleran|hives|rash|swell|anaphyl|angioedema", scope)
        drugs = (min(drugs, key=lambda each: abs(each.end - (cue.start() if cue else 0))),)
    if others := tagged(scope).things("allergen"):
        yield from ((other, ()) for other in others)
        for drug in drugs if is_a_list else ():
            if not tagged(scope[drug.start : drug.end]).has("allergen"):
                yield scope[drug.start : drug.end], drug.meaning.ingredients
    elif drugs:
        for drug in drugs[:1] if is_narrative else drugs:
            yield scope[drug.start : drug.end], drug.meaning.ingredients
    elif is_a_list and clause.is_bare and _is_a_name(outside):
        yield outside.strip(" ."), ()


def _is_a_name(words: str) -> bool:
    found = tagged(words).words
    is_a_remark = tells_of_a_sign(words) or bool({"reviewed", "see", "list", "per", "listed"} & set(found))
    return (
        0 < len(found) <= _LONGEST_NAME and not is_a_remark and not is_known(found[0]) and len(found[0]) > 2
    )
