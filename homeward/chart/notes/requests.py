"""The visit, test or service that a clause asks for."""

import re

from homeward.chart.notes.clauses import BRACKETED, Clause
from homeward.chart.notes.lexicon import (
    ANY_DOCTOR,
    ANY_TEST,
    BLOOD_TESTS,
)
from homeward.chart.notes.said import AHEAD_SECTIONS, LISTING_SECTIONS, Passage
from homeward.knowledge.terminology.labs import LABS, labs_in
from schemas.notes import StatementKind

# A kind of statement, and its subject.
Asked = tuple[StatementKind, str]
_OPENS_A_TIME = ("in", "at", "on", "or", "by", "within", "then", "ideally", "preferably", "sooner", "about")
_GIVES_A_RESULT = re.compile(
    r"\bno growth\b|: *(?:negative|positive|normal|sterile|not detected)\b", re.IGNORECASE
)
_STILL_TO_DO = re.compile(r"\b(?:in|within) (?:\d|an? |one|two)|\b(?:to (?!date)|until|every|daily)", re.I)


def requests_in(passage: Passage, clause: Clause) -> list[Asked]:
    if _is_waived(passage, clause):
        return []
    subjects: dict[StatementKind, str | None] = {
        "visit": _visit(passage, clause),
        "test": _test(passage, clause),
        "service": _service(passage, clause),
    }
    asked = [(kind, subject) for kind, subject in subjects.items() if subject] or _meant(passage, clause)
    return asked if asked and _is_for_later(passage, clause) else []


def _meant(passage: Passage, clause: Clause) -> list[Asked]:
    """What "this" is, in "he could not have the MRI, so this will be done as an outpatient"."""
    own = clause.own
    if not (own.has("that") and own.has("ahead")) or own.has("take", "stop", "stopped"):
        return []
    if not (own.has("after_discharge") or passage.times(clause).due):
        return []
    kind: StatementKind = "visit" if own.has("meet") else "test"
    earlier = [each.own for each in passage.clauses if each.start < clause.start]
    things = [thing for each in earlier for thing in each.things("clinician" if kind == "visit" else "test")]
    return [(kind, thing) for thing in things[-1:]]


def _is_waived(passage: Passage, clause: Clause) -> bool:
    own = clause.own
    if clause.has("waived", "maybe", "avoid", "forbid") or own.has("pending", "long_ago"):
        return True
    if own.comes_before("no", "clinician", "test", "service", "follow_up", "removable", "needed"):
        return True
    is_in_a_denied_list = clause.is_bare and passage.clauses[0].own.place_of("no") == 0
    return passage.is_answered_no(clause) or (is_in_a_denied_list and not passage.times(clause).due)


def _is_for_later(passage: Passage, clause: Clause) -> bool:
    own, due, is_history = clause.own, passage.times(clause).due, passage.section == "history"
    if due is not None and due < 0 and clause.tense != "ahead" and passage.section not in LISTING_SECTIONS:
        return False
    if own.has("in_hospital") and due is None and not own.has("after_discharge", "leaving", "service"):
        return False
    if clause.tense == "ahead":
        return not is_history or clause.has("ahead", "follow_up")
    if clause.tense == "past":
        return bool(due) and own.has("after_discharge") and not (own.has("resulted") or is_history)
    if passage.section in AHEAD_SECTIONS or (clause.has("arranged") and own.has("service")):
        return True
    is_due = due is not None or _is_due_later(passage, clause)
    return not is_history and (is_due or clause.has("after_discharge", "follow_up"))


def _is_due_later(passage: Passage, clause: Clause) -> bool:
    """As the first of "CBC and BMP in a week" is, or of "an MRI and an AFP are advised in a month"."""
    if passage.has("past"):
        return False
    later = [each for each in passage.clauses if each.start > clause.start][:3]
    listed = [each for each in later if each.is_bare or (clause.is_bare and each.own.place_of("test") == 0)]
    return any(passage.times(each).due for each in listed)


def _visit(passage: Passage, clause: Clause) -> str | None:
    own = clause.own
    is_due = passage.times(clause).due is not None
    is_of_something_else = own.has("test", "service", "removable", "sample") or bool(passage.drugs_in(clause))
    if not own.has("clinician"):
        # A bare "and at six weeks for an exam" is another visit. A bare "in two weeks" ends the first.
        is_met = clause.has("meet") and (not clause.is_bare or clause.joint == "and")
        is_a_visit = own.has("follow_up") or (is_met and is_due and not own.has("topic"))
        is_a_visit = is_a_visit or (is_due and _is_a_listed_visit(passage, clause))
        is_for_a_removal = own.comes_before("follow_up", "removable")
        return ANY_DOCTOR if is_a_visit and (is_for_a_removal or not is_of_something_else) else None
    if own.comes_before("test", "clinician"):  # "Repeat the X-ray at her doctor's office"
        is_met = own.has("follow_up") and not own.comes_before("follow_up", "test")
    else:
        is_met = clause.has("meet")
        is_of_something_else = is_of_something_else and own.place_of("clinician") != 0
    is_another = clause.is_bare and clause.joint == "and" and _is_due_later(passage, clause)
    is_booked = own.has("arranged") and own.has("after_discharge")
    is_listed = passage.section == "follow_up" or ((is_due or is_another) and clause.tense != "past")
    is_listed = is_listed or is_booked
    if is_met or (is_listed and not is_of_something_else and not own.has("if", "stop")):
        return next((each for each in own.things("clinician") if each != ANY_DOCTOR), ANY_DOCTOR)
    return None


def _is_a_listed_visit(passage: Passage, clause: Clause) -> bool:
    """Under a heading for visits, an item with its own time is one: "staple check 1 wk, postop 6 wks"."""
    earlier = [each for each in passage.clauses if each.start < clause.start]
    follows_one = bool(earlier) and passage.times(earlier[-1]).due is not None
    words = clause.own.words
    has_a_name = clause.own.has("meet") or (
        clause.is_bare and words[0].isalpha() and words[0] not in _OPENS_A_TIME
    )
    is_a_test = bool(lab_tests_in(passage.words_of(clause)))
    return passage.section == "follow_up" and follows_one and has_a_name and not is_a_test


def _test(passage: Passage, clause: Clause) -> str | None:
    own = clause.own
    if own.has("removable") and clause.has("remove"):
        return own.things("removable")[0]
    if (own.has("resulted") or "sent" in own.words) and not own.has("redo", "ahead"):
        return None
    if _gives_its_result(passage, clause):
        return None
    is_due = passage.times(clause).due is not None or _is_due_later(passage, clause)
    if tests := own.things("test"):
        is_asked = is_due or clause.has("redo", "ahead", "advised", "after_discharge", "meet")
        is_listed = passage.section in LISTING_SECTIONS or (clause.is_bare and clause.tense == "ahead")
        named = next((each for each in tests if each != BLOOD_TESTS), BLOOD_TESTS)
        return named if is_asked or is_listed else None
    if own.has("topic") or clause.tense == "past" or passage.section == "history":
        return None
    is_a_drug = bool(passage.drugs_in(clause)) and not own.has("redo")
    if (clause.has("redo") or is_due) and not is_a_drug and lab_tests_in(passage.words_of(clause)):
        return BLOOD_TESTS
    return ANY_TEST if _is_an_unknown_test(passage, clause) else None


def _gives_its_result(passage: Passage, clause: Clause) -> bool:
    """In "repeat culture: no growth at 48 hours", "repeat" is no order, and the time no deadline."""
    words = BRACKETED.sub("", passage.words_of(clause))
    is_asked = clause.own.has("ahead", "advised", "if") or _STILL_TO_DO.search(words)
    return bool(_GIVES_A_RESULT.search(words)) and not is_asked


def _is_an_unknown_test(passage: Passage, clause: Clause) -> bool:
    """One that Homeward has no word for: "fecal calprotectin in 8 weeks"."""
    own = clause.own
    if own.has("clinician", "service", "meet", "take", "stop") or passage.drugs_in(clause):
        return False
    is_an_item = clause.is_bare and not clause.joint and passage.section in AHEAD_SECTIONS
    opens_with_a_word = bool(own.words) and own.words[0].isalpha()
    return (own.has("redo") or is_an_item) and opens_with_a_word and bool(passage.times(clause).due)


def lab_tests_in(words: str) -> list[str]:
    """Without what the patient measures at home."""
    drawn = labs_in(words) - {"weight", "blood-pressure"}
    return sorted(test for test in drawn if not LABS[test].vital)


def _service(passage: Passage, clause: Clause) -> str | None:
    services = clause.own.things("service")
    if clause.own.has("leaving") and not services:
        return next(iter(clause.own.things("removable")), None)
    if not services or clause.own.has("stop", "stopped"):
        return None
    is_a_place = services == ["care in a facility"]
    if is_a_place and (clause.own.has("test", "topic", "clinician") or passage.drugs_in(clause)):
        return None
    return services[0]
