"""A reaction that a note tells as an event: a drug is given, and signs of allergy follow."""

import re
from collections.abc import Iterator, Sequence

from homeward.chart.notes.allergies import treatments
from homeward.chart.notes.documents import Note
from homeward.chart.notes.said import Passage, Said
from homeward.chart.results.negation import is_denied
from homeward.knowledge.terminology.drugs import Drug, Mention

SENTENCES_BEFORE = 3
# A plain rash has too many other causes to be laid to a drug that is only named nearby.
_SIGN = re.compile(
    r"\b(?:anaphyla\w+|angioedema|hives|urticaria\w*|welts|stevens.johnson|sjs|toxic epidermal"
    r"|(?:allergic|drug|hypersensitivity) (?:reaction|eruption|rash)"
    r"|(?:lips?|tongue|throat) (?:\w+ )?(?:swell\w*|swollen|clos\w+|tight\w*)|swollen (?:lips?|tongue))",
    re.IGNORECASE,
)
_EXPOSED_BEFORE = re.compile(
    r"\b(?:after|into|during|following|(?:minutes?|min|hours?) of|while (?:on|receiving|getting)"
    r"|given|started|received|got|hung|(?:due|attributed|secondary) to|(?:first|second|test) dose of)"
    r" (?:(?:the|his|her|an?|first|second|third|dose|doses|infusion|of|iv"
    r"|oral|starting|receiving|taking) )*$",
    re.IGNORECASE,
)
_EXPOSED_AFTER = re.compile(
    r"(?: \d\S*(?: m?g)?)?(?: iv)?(?: was| is)? (?:infus\w+|hung|running|pushed|given|started at)\b", re.I
)
_BLAMES = re.compile(r"\b(?:culprit|offending|trigger(?:ed)?|likely cause)\b", re.IGNORECASE)
_AS_A_REMEDY = re.compile(r"\b(?:resolved|improved|better|settled|cleared|relieved) (?:\w+ ){0,5}$", re.I)
_AS_A_REASON = re.compile(
    r"\b(?:admitted|presented|came in|treated|given|prn|known|chronic|hereditary) (?:\w+ ){0,2}$", re.I
)


def reaction_at(passages: Sequence[Passage], note: Note) -> Iterator[Said]:
    """The last of `passages` is the one read. The drug is the nearest that the patient was just given."""
    passage = passages[-1]
    if passage.drugs and _BLAMES.search(passage.text):
        yield from _blamed(passages, note)
    if not _tells_of_a_reaction(passage):
        return
    for earlier in reversed(passages):
        if earlier.has("tolerates", "if", "relative") and earlier is not passage:
            return
        for drug in earlier.drugs:
            if _was_just_given(earlier.text, drug):
                quote = note.stretch(earlier.text, passage.text) or passage.quote(0, len(passage.text))
                yield _allergy(drug, earlier, quote)
                return


def _blamed(passages: Sequence[Passage], note: Note) -> Iterator[Said]:
    """The drug may come last, as in "Anaphylaxis at noon. The culprit was cefazolin"."""
    passage = passages[-1]
    told = next((each for each in passages if _tells_of_a_reaction(each)), None)
    drug = next((each for each in passage.drugs if treatments().isdisjoint(each.meaning.parts)), None)
    if told and drug and not passage.has("no"):
        yield _allergy(
            drug, passage, note.stretch(told.text, passage.text) or passage.quote(0, len(passage.text))
        )


def _allergy(drug: Mention[Drug], named_in: Passage, quote: str) -> Said:
    name = named_in.text[drug.start : drug.end]
    return Said("allergy", quote, name, ingredients=drug.meaning.ingredients, is_lasting=True)


def _tells_of_a_reaction(passage: Passage) -> bool:
    text = passage.text
    if passage.section in ("history", "allergies"):
        return False
    for sign in _SIGN.finditer(text):
        clause = next((each for each in passage.clauses if sign.start() < each.end), passage.clauses[-1])
        is_a_warning = clause.tense == "ahead" or passage.is_conditional(clause)
        is_another_matter = clause.own.has("relative") or _AS_A_REASON.search(text, 0, sign.start())
        if not (is_a_warning or is_another_matter or is_denied(text, *sign.span())):
            return True
    return False


def _was_just_given(text: str, drug: Mention[Drug]) -> bool:
    if not treatments().isdisjoint(drug.meaning.parts) or _AS_A_REMEDY.search(text, 0, drug.start):
        return False
    return bool(_EXPOSED_BEFORE.search(text, 0, drug.start) or _EXPOSED_AFTER.match(text, drug.end))
