"""What a clause tells the patient to do, to avoid, or to watch for."""

from homeward.chart.notes.clauses import Clause
from homeward.chart.notes.lexicon import (
    DRUGS_TO_AVOID,
    OTHER_CARE,
    tagged,
)
from homeward.chart.notes.said import AHEAD_SECTIONS, Passage
from homeward.knowledge.terminology.drugs import formulary

_OFTEN_FORBIDDEN = ("lifting", "driving", "bathing", "sex", "activity")
_HEADED = ("diet", "activity", "wound care")


def is_a_warning(passage: Passage, clause: Clause) -> bool:
    own = clause.own
    if passage.section == "history" and not own.has("ahead"):
        return False
    if own.has("emergency") and own.has("told", "if", "symptom") and clause.tense == "ahead":
        return True
    is_the_teams_call = own.words[:1] in (["we"], ["i"]) and own.words[1:3] == ["will", "call"]
    if not own.has("call") or own.has("follow_up") or is_the_teams_call:
        return False
    is_asked = clause.tense == "ahead" or passage.section in AHEAD_SECTIONS
    has_signs = own.has("if", "symptom", "emergency") or passage.is_conditional(clause)
    has_signs = has_signs or (passage.has("symptom", "if") and passage.times(clause).due is None)
    return (
        is_asked and has_signs and not (own.has("meet") and passage.times(clause).due and not own.has("if"))
    )


def instruction_in(passage: Passage, clause: Clause) -> str | None:
    own = clause.own
    if clause.has("waived", "maybe") or clause.tense == "past" or clause.is_aside:
        return None
    is_not_needed = own.comes_before("no", "needed") or own.comes_before("forbid", "needed")
    if (
        passage.is_answered_no(clause)
        or is_not_needed
        or (own.has("hold") and passage.section == "medicines")
    ):
        return None
    is_forbidden = clause.has("avoid", "forbid") or _says_no(clause)
    topics = own.things("topic")
    if drugs_avoided(passage, clause) or topics == [DRUGS_TO_AVOID]:
        is_terse = passage.section == "narrative" and not passage.has("past", "person")
        is_for_home = clause.tense == "ahead" or passage.section in AHEAD_SECTIONS or is_terse
        return DRUGS_TO_AVOID if is_forbidden and is_for_home and not own.has("allergy") else None
    # "No driving on oxycodone" is about the driving. Any other word on a drug is for the reader of drugs.
    if passage.drugs_in(clause) and not (is_forbidden and topics):
        return None
    if topics:
        return topics[0] if _is_an_order(passage, clause, topics[0], is_forbidden) else None
    return _without_a_topic(passage, clause, is_forbidden)


def _says_no(clause: Clause) -> bool:
    return clause.own.place_of("no") == 0 or (clause.own.has("duty") and "no" in clause.own.words)


def _is_an_order(passage: Passage, clause: Clause, topic: str, is_forbidden: bool) -> bool:
    """As against a word on how the patient eats or walks."""
    own, section = clause.own, passage.section
    if section == "history":
        return own.has("ahead")
    if topic == "driving" and own.place_of("relative") == 0 and not is_forbidden:
        return False  # "Wife will drive" is the ride home.
    if clause.tense == "ahead" or own.has("as_able") or own.words[0] in _HEADED:
        return True
    if section in AHEAD_SECTIONS - {"medicines"}:
        is_a_limit = is_forbidden or topic in ("weight bearing", "precautions")
        return is_a_limit or clause.tense != "none" or not own.has("person")
    if passage.has("past"):
        return False
    if own.has("avoid") or topic in ("weight bearing", "code status") or passage.times(clause).lasts:
        return True
    if is_forbidden:
        is_inability = "cannot" in own.words and topic == "activity"
        return topic in _OFTEN_FORBIDDEN and not own.has("symptom") and not is_inability
    return not passage.has("person") and (topic == "diet" or "dry" in own.words or _is_a_fluid_limit(clause))


def _is_a_fluid_limit(clause: Clause) -> bool:
    """Such as "fluids 1.5 L a day"."""
    return clause.own.things("topic") == ["fluids"] and "day" in clause.own.words


def _without_a_topic(passage: Passage, clause: Clause, is_forbidden: bool) -> str | None:
    own, section = clause.own, passage.section
    if own.has("take", "leaving", "meet", "resume", "stopped") and not own.has("as_able"):
        return None
    stands_alone = not clause.joint or clause.is_command or own.place_of("no") == 0
    if section == "instructions" and stands_alone and not own.has("past"):
        heading = passage.sentence.heading.lower()
        return heading if heading in _HEADED else OTHER_CARE
    is_ordered = clause.tense == "ahead" and section != "history" and not own.has("that", "past")
    is_terse = (
        section == "plan"
        and clause.is_bare
        and not clause.joint
        and own.tags == {"no"}
        and own.words[0] == "no"
    )
    is_a_duty = own.has("duty") and own.has("person") and not own.has("clinician", "test", "sample", "redo")
    return OTHER_CARE if (is_ordered and (is_forbidden or is_a_duty)) or is_terse else None


def drugs_avoided(passage: Passage, clause: Clause) -> tuple[str, ...]:
    """None if it is a limit, as in "no extra Tylenol". "No NSAIDs" does not speak of a heart's aspirin."""
    if not (clause.has("avoid") or clause.own.place_of("no") == 0):
        return ()
    if {"extra", "additional", "more", "within", "over", "limit"} & set(clause.own.words):
        return ()
    named = set()
    for drug in passage.drugs_in(clause)[:1]:
        before = tagged(passage.text[clause.start : drug.start])
        if before.governs_what_follows("avoid", "no") or (clause.is_bare and not before.words):
            named |= set(drug.meaning.parts)
    if DRUGS_TO_AVOID in clause.own.things("topic") and "nsaid" in formulary().classes_named(
        passage.words_of(clause)
    ):
        named |= formulary().members("nsaid") - {"aspirin"}
    return tuple(sorted(named))
