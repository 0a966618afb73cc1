"""Whether a sentence has a drug taken at home, stopped, resumed, or only given on the ward."""

import re
from dataclasses import dataclass, field
from typing import Literal

from homeward.chart.notes.clauses import Clause
from homeward.chart.notes.lexicon import Tagged
from homeward.chart.notes.products import Named
from homeward.chart.notes.said import AHEAD_SECTIONS, Passage
from homeward.knowledge.terminology.drugs import Drug, formulary

Stance = Literal["take", "stop", "resumed", "given", "none"]

_REFERS_BACK = ("it", "this", "was", "is", "has", "were", "will", "should", "stopped", "discontinued", "held")
# With these, "do not take" sets a limit, and stops nothing.
_LIMITS = frozenset({"with", "more", "within", "while", "exceed"})
# Only of what is still to come: "as her pain has resolved" gives the reason for a stop.
_AS_THE_PAIN_EASES = re.compile(
    r"\b(?:as|when|once) (?:able|tolerated)\b|\b(?:when|once) (?:\w+ )?pain\b"
    r"|\bas (?:\w+ )?pain (?:allows|permits|improves|eases|lessens|subsides|decreases|resolves|gets)\b",
    re.IGNORECASE,
)


@dataclass
class DrugsSoFar:
    """What the note has said above. A drug that the ward began and ended was never the patient's own."""

    at_home: set[str] = field(default_factory=set)
    given_here: set[str] = field(default_factory=set)

    def was_only_for_the_ward(self, drug: Drug) -> bool:
        if not self.at_home.isdisjoint(drug.parts):
            return False
        of_the_ward = formulary().members("antibiotic", "heparins", "fluid", "procedure-only")
        is_by_vein = formulary().usual_route(drug.parts) == "intravenous"
        return is_by_vein or any(part in self.given_here or part in of_the_ward for part in drug.parts)


def stance_of(passage: Passage, at: int, named: Named, so_far: DrugsSoFar) -> Stance:
    clause, before, section = passage.clauses[at], named.before, passage.section
    is_a_relatives = before.has("relative") and not before.has("told", "ahead", "leaving")
    if clause.own.has("allergy", "long_ago") or is_a_relatives:
        return "none"
    if section == "stopped" and named.is_first and not before.has("take", "replaced"):
        return "stop"
    if _is_stopped(passage, clause, named):
        return _how_stopped(passage, clause, named, so_far)
    sequel = _sequel(passage, at) if named.is_last and not clause.own.has("in_hospital") else None
    if sequel and sequel.own.has("stop", "stopped", "replaced"):
        return _how_stopped(passage, sequel, named, so_far)
    if sequel and not _is_denied(clause, named):
        return "take"
    if _is_denied(clause, named):
        is_the_object = before.governs_what_follows("no", "avoid") or not before.words
        is_their_own = is_the_object and not so_far.at_home.isdisjoint(named.mention.meaning.parts)
        return "stop" if is_their_own and (clause.tense == "ahead" or section in AHEAD_SECTIONS) else "none"
    if clause.has("maybe", "waived") or (before.has("if") and section != "medicines"):
        return "none"
    if section == "medicines":
        is_history = clause.tense == "past" and not clause.has("take", "leaving", "given")
        is_a_remark = not named.is_first and "(" in passage.text[clause.start : named.mention.start]
        is_listed = not (is_a_remark or clause.is_aside)
        return "take" if is_listed and (named.has_a_dose or not is_history) else "none"
    if _goes_home(passage, clause, named):
        return "take"
    if clause.has("resume"):
        return "resumed"
    if {"home", "came", "taking"} & set(before.words):
        so_far.at_home.update(named.mention.meaning.parts)
    return "given" if clause.has("given") else "none"


def _sequel(passage: Passage, at: int) -> Clause | None:
    """A later clause on the same drug: "and it was tapered off", or "which she will continue"."""
    for clause in passage.clauses[at + 1 : at + 3]:
        own = clause.own
        refers_back = bool(own.words) and own.words[0] in _REFERS_BACK
        if passage.drugs_in(clause):
            return clause if refers_back and own.has("replaced") else None
        if own.has("stop") and len(own.words) == 1 and clause.joint == ",":  # "It has no role, discontinue."
            return clause
        if refers_back and own.has("stopped") and not own.has("no", "forbid"):
            return clause
        goes_on = own.has("take") and own.has("ahead", "after_discharge") and not own.has("no", "forbid")
        if goes_on and (refers_back or clause.is_aside):
            return clause
    return None


def _is_denied(clause: Clause, named: Named) -> bool:
    return named.before.has("no", "avoid", "forbid") or (clause.is_bare and clause.has("avoid", "forbid"))


def _is_stopped(passage: Passage, clause: Clause, named: Named) -> bool:
    before, after = named.before, named.after
    if before.has("replacing") or (after.has("replaced") and not named.is_last):
        return True
    # In "Plavix was stopped in favor of Brilinta", the verb is the first drug's.
    if before.has("stop", "stopped") and (named.is_first or not before.has("stopped")):
        is_a_warning = before.has("call") or "without" in after.words[:2]  # "Call before stopping it."
        return before.governs_what_follows("stop", "stopped") and not (is_a_warning or _is_refused(before))
    if before.has("forbid") and before.has("take", "leaving", "resume"):
        return not (after.has("if") or before.has("topic")) and _LIMITS.isdisjoint(
            [*before.words, *after.words[:1]]
        )
    if "neither" in clause.own.words and clause.tense == "ahead":
        return True
    if after.comes_before("forbid", "take", "resume", "past") and not after.has("stop", "if", "topic"):
        return _LIMITS.isdisjoint(after.words)
    if after.has("stopped") or (after.has("stop") and named.is_last and not named.has_a_dose):
        return not _is_refused(after)
    if before.words[:1] == ["on"]:  # "Off heparin, on warfarin."
        return False
    is_listed = clause.is_bare or (not named.is_first and before.words in (["or"], []))
    if is_listed and passage.section == "medicines" and named.has_a_dose:
        return False
    return is_listed and (clause.has("stop", "stopped") or (clause.has("forbid") and clause.has("take")))


def _is_refused(words: Tagged) -> bool:
    """As in "do not stop"."""
    return words.comes_before("no", "stop", "stopped") or words.comes_before("forbid", "stop", "stopped")


def _how_stopped(passage: Passage, clause: Clause, named: Named, so_far: DrugsSoFar) -> Stance:
    is_a_limit = re.search(
        r"\bfor (?:\w+ ){1,3}?(?:[<>]|over|under|above|below|less|greater)|\bfor \w+[<>]",
        passage.words_of(clause),
    )  # "Hold for SBP < 100"
    if is_a_limit or passage.is_conditional(clause) or clause.has("maybe"):
        return "take" if passage.section == "medicines" else "none"
    is_an_opioid = not formulary().members("opioid").isdisjoint(named.mention.meaning.parts)
    if is_an_opioid and _AS_THE_PAIN_EASES.search(passage.words_of(clause)):
        return "none"
    if {"before", "prior"} & set(named.after.words) and not clause.has("lasting"):
        return "none"  # For a procedure, on a day that the note does not give.
    if _is_resumed_later(passage, clause):
        return "resumed"
    is_lasting = says_it_lasts(passage, clause)
    if clause.own.has("in_hospital") and not is_lasting and not clause.own.has("ahead"):
        return "none"
    is_over = clause.tense == "past" or clause.has("stopped", "replaced")
    is_over = is_over and not clause.own.has("ahead")
    if is_over and not is_lasting and passage.section not in AHEAD_SECTIONS:
        is_past_hold = clause.has("hold") and "on hold" not in passage.words_of(clause).lower()
        if is_past_hold or so_far.was_only_for_the_ward(named.mention.meaning):
            return "none"
    return "stop"


def _is_resumed_later(passage: Passage, clause: Clause) -> bool:
    for later in (each for each in passage.clauses if each.start > clause.start):
        if later.own.has("resume") and not passage.drugs_in(later):
            is_done = {"resumed", "restarted", "reinitiated", "reintroduced"} & set(later.own.words)
            return bool(is_done) and later.tense != "ahead" and not later.own.has("no", "if")
    return False


def says_it_lasts(passage: Passage, clause: Clause) -> bool:
    is_for_home = clause.has("lasting", "after_discharge", "told", "leaving", "forbid")
    is_headed_so = "discharge" in passage.sentence.heading.lower()
    return is_for_home or is_headed_so or passage.section in ("medicines", "stopped", "instructions")


def _goes_home(passage: Passage, clause: Clause, named: Named) -> bool:
    if clause.has("leaving"):
        return passage.section != "history" and (clause.is_bare or clause.tense != "past")
    has_a_dose = named.has_a_dose
    if clause.tense == "ahead":
        return has_a_dose or clause.has("take")
    if clause.own.has("after_discharge") and clause.has("take", "given"):
        return True
    if passage.section in AHEAD_SECTIONS:
        has_a_number = any(word.isdigit() for word in named.after.words[:2])
        is_handed_over = "given" in clause.own.words and "dose" not in clause.own.words
        is_an_item = not named.before.words and clause.is_bare and passage.section in ("instructions", "plan")
        is_listed = has_a_dose or has_a_number or (is_an_item and not named.after.has("resulted", "test"))
        return clause.has("take") or is_handed_over or (clause.tense != "past" and is_listed)
    is_from_before = passage.section == "history" or {"takes", "taking", "home"} & set(named.before.words)
    return has_a_dose and not (is_from_before or passage.has("past", "given", "advised"))
