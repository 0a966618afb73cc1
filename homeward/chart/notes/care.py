"""The visits, tests, services and instructions of a sentence, each with its own clauses and deadline."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from homeward.chart.notes.clauses import Clause
from homeward.chart.notes.deadlines import NO_TIMES, Times
from homeward.chart.notes.instructions import drugs_avoided, instruction_in, is_a_warning
from homeward.chart.notes.lexicon import ANY_DOCTOR, DRUGS_TO_AVOID, OTHER_CARE, WARNING_SIGNS
from homeward.chart.notes.requests import Asked, requests_in
from homeward.chart.notes.said import AHEAD_SECTIONS, LISTING_SECTIONS, Passage, Said
from schemas.notes import StatementKind

_LOOKS_AHEAD = frozenset(
    {"ahead", "advised", "told", "leaving", "after_discharge", "follow_up", "redo", "call"}
)


@dataclass(slots=True)
class _Run:
    """Clauses that are about one thing. The first names it."""

    kind: StatementKind
    subject: str
    first: Clause
    end: int
    times: Times


def about_care(passage: Passage) -> Iterator[Said]:
    is_only_a_story = passage.has("past") and passage.tags.isdisjoint(_LOOKS_AHEAD)
    if is_only_a_story and passage.section not in AHEAD_SECTIONS:
        return
    if passage.has("long_ago") and not passage.has("ahead"):
        return
    runs = _runs(passage)
    _share_deadlines(runs)
    for run in (each for each in runs if not _is_only_an_opening(passage, each)):
        said = Said(run.kind, passage.quote(_start_of(passage, run), run.end), run.subject, run.times)
        said.is_lasting = (
            run.first.has("after_discharge", "leaving", "told") or passage.section in LISTING_SECTIONS
        )
        if run.subject == DRUGS_TO_AVOID:
            said.ingredients = drugs_avoided(passage, run.first)
        if run.kind != "instruction" and passage.is_conditional(run.first):
            if run.times.due is None:
                continue
            said.kind, said.quote = "conditional", passage.quote(0, len(passage.text), run.first.start)
        yield said


def _is_only_an_opening(passage: Passage, run: _Run) -> bool:
    """ "If you have no bowel movement" tells the patient nothing without the rest of its sentence."""
    is_cut_off = run.end == run.first.end and run.first is not passage.clauses[-1]
    opens = run.first.own.place_of("if") == 0 or run.first.own.words[:1] in (["after"], ["when"], ["once"])
    return run.subject == OTHER_CARE and opens and is_cut_off


def _runs(passage: Passage) -> list[_Run]:
    runs: list[_Run] = []
    current: list[_Run] = []
    for clause in passage.clauses:
        if current and _belongs_to_a_warning(current[-1], clause):
            current[-1].end = clause.end
            continue
        named = _named(passage, clause)
        times = passage.times(clause) if named or current else NO_TIMES
        if current and _goes_on(passage, current[-1], clause, named, times):
            for run in current:
                run.end = clause.end
                run.times = run.times if run.times.due is not None and not times.is_dated else times
                if named and run.kind == "visit" and run.subject == ANY_DOCTOR:
                    run.subject = named[0][1]
        else:
            current = [_Run(kind, subject, clause, clause.end, times) for kind, subject in named]
            runs += current
    return runs


def _belongs_to_a_warning(run: _Run, clause: Clause) -> bool:
    """Its list of signs runs to the end of the sentence, unless a visit or another order follows."""
    if run.subject != WARNING_SIGNS or clause.own.has("follow_up"):
        return False
    is_another_order = clause.is_command or clause.own.has("ahead")
    return clause.own.has("symptom", "call", "emergency") or not is_another_order


def _goes_on(passage: Passage, run: _Run, clause: Clause, named: list[Asked], times: Times) -> bool:
    if not named:
        return _is_a_tail(run, clause, times) and not passage.drugs_in(clause)
    (kind, subject), *others = named
    has_its_deadline = run.times.due is not None
    if others or kind != run.kind or (has_its_deadline and times.due is not None):
        return False
    if kind == "visit":  # "Dr. Example, cardiology, in two weeks"
        is_another_doctor = "dr" in clause.own.words and "dr" in run.first.own.words
        is_one = subject == run.subject or ANY_DOCTOR in (subject, run.subject)
        is_beside_it = clause.joint == "," and clause.is_bare
        return is_one and is_beside_it and not (is_another_doctor or has_its_deadline)
    is_listed = clause.is_bare or run.first.is_bare
    return subject == run.subject and is_listed and not (kind == "test" and has_its_deadline)


def _is_a_tail(run: _Run, clause: Clause, times: Times) -> bool:
    """An instruction that is cut short could lose its limit: "do not lift, or pull, over 10 pounds"."""
    if run.kind == "instruction":
        return not clause.own.has("past", "pending", "leaving")
    gives_the_deadline = times.due is not None and clause.tense != "past"
    return clause.joint in (",", "and", "&", "+") and (
        clause.is_bare or clause.is_command or gives_the_deadline
    )


def _share_deadlines(runs: list[_Run]) -> None:
    """In "cardiology and nephrology in two weeks", both are."""
    for run, following in reversed(list(pairwise(runs))):
        is_listed = run.kind == following.kind and (run.first.is_bare or following.first.is_bare)
        if is_listed and run.times.due is None and following.first.joint in ("and", "&"):
            run.times = following.times
            run.end = following.end


def _start_of(passage: Passage, run: _Run) -> int:
    """A quotation begins at the word that forbids the thing, the "if" that it hangs on, or its name."""
    clause = run.first
    earlier = [each for each in passage.clauses if each.start < clause.start]
    is_named_here = clause.own.has("test", "removable", "service", "clinician", "follow_up")
    if run.kind != "instruction":
        is_a_pronoun = clause.own.has("that") and not is_named_here
        starts = [each for each in earlier if is_a_pronoun and each.own.has("test", "clinician")][-1:]
    elif passage.is_conditional(clause):
        starts = [each for each in earlier if each.own.has("if")]
    elif run.subject == WARNING_SIGNS and not passage.has("past"):
        starts = [each for each in earlier if each.is_bare and each.own.has("symptom")]
    else:
        is_in_a_list = clause.is_bare and not clause.own.has("no")
        starts = [each for each in earlier if is_in_a_list and each.own.has("avoid", "forbid", "no", "stop")][
            -1:
        ]
    return (starts[0] if starts else clause).start


def _named(passage: Passage, clause: Clause) -> list[Asked]:
    """What a clause asks for."""
    if clause.tense == "past" and not clause.own.has("after_discharge", "follow_up"):
        return []
    if is_a_warning(passage, clause):
        return [("instruction", WARNING_SIGNS)]
    asked = requests_in(passage, clause)
    # "Weight bearing as tolerated with a walker" is both.
    may_instruct = not asked or (clause.own.has("topic") and all(kind == "service" for kind, _ in asked))
    if may_instruct and (topic := instruction_in(passage, clause)):
        asked.append(("instruction", topic))
    return asked
