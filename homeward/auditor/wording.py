"""Checks on the words that the patient will read."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from homeward.auditor.prose import TAKING, Statement, sentences, statements
from homeward.auditor.reading import Reading, same_drug
from homeward.auditor.results import Result, or_passed
from homeward.guidelines.catalogue import Rule
from homeward.guidelines.regimen import Instruction
from homeward.terminology.doses import agree, amounts, dose_in
from homeward.terminology.drugs import formulary, plain
from homeward.terminology.schedules import deadline_hours, duration_days, read_schedule, times_named
from schemas.plan import Action

FEWEST_WORDS_TO_GRADE = 30

# What the dose used to be, or must not exceed, is not the dose.
_ASIDE = re.compile(
    r"\bfrom\b.*?\bto\b|\b(was|old|used to|instead of|not|never|more than|up to|max\w*)\b[^.;,)]*", re.I
)
_OPENING_ENDS = re.compile(r"[,;(]|\b(?:and|but|for|if|to|so|as|with|while|because)\b", re.IGNORECASE)
# Only a bare order. With any more words it may be "stop it if you get a rash", which contradicts nothing.
_BARE_STOP = re.compile(
    r"(?:please )?(?:stop|discontinue|do not|don't)(?: (?:take|taking|use|using))?(?: your| the)?"
    r" (.+?)(?: now| today| any ?more)?[.!]?",
    re.IGNORECASE,
)
# Such a sentence is about another day, a total, or what may happen.
_NOT_FOR_NOW = re.compile(
    r"\b(?:if|when|whenever|unless|until|before|after|later|then|extra|miss\w*|forg[eo]t(?! to)|total|in all"
    r"|limit|restart|resume|again|tomorrow|tonight|today|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:in|on) (?:day )?\d+|you (?:take|use|are))\b",
    re.IGNORECASE,
)


def text_agrees(_: Rule, reading: Reading) -> list[Result]:
    typed = [(action, drug) for action, drug in reading.decided if drug.typed]
    faults = [
        Result("fail", f"{drug.name}: {conflict}.", drug.evidence)
        for action, drug in typed
        if (conflict := _conflict(action, drug))
    ]
    faults += [Result("fail", late) for action in reading.actions if (late := _later_in_words(action))]
    teaching = [
        s for action in reading.actions if action.type != "medication" for s in sentences(action.details)
    ]
    faults += [*_stopped_elsewhere(reading, teaching), *_taken_otherwise_elsewhere(reading, teaching)]
    return or_passed(faults, "The words agree with the typed fields." if typed else None)


def _stopped_elsewhere(reading: Reading, teaching: list[str]) -> Iterator[Result]:
    """A drug that a medication action has the patient take, and that the plan's other words stop."""
    for sentence in teaching:
        order = _BARE_STOP.fullmatch(sentence)
        named = formulary().mentions(order[1]) if order else []
        if order and len(named) == 1 and (named[0].start, named[0].end) == (0, len(order[1])):
            alike = [d for d in reading.decisions if d.drug.ingredients == named[0].meaning.ingredients]
            if alike and all(drug.is_taken for drug in alike):
                message = f"{alike[0].name}: the decision is to {alike[0].decision}, but other words stop it."
                yield Result("fail", message, alike[0].evidence)


def _taken_otherwise_elsewhere(reading: Reading, teaching: list[str]) -> Iterator[Result]:
    """The plan's other words have the patient take a drug that is held, or at another dose or rate."""
    for said in (said for s in teaching if not _NOT_FOR_NOW.search(s) for said in statements(s)):
        alike = [d for d in reading.decisions if d.drug.ingredients == said.drug.ingredients]
        if not alike or said.stance not in TAKING:
            continue
        conflicts = [_other_teaching(drug, said.words) for drug in alike if drug.is_taken]
        if all(drug.decision == "hold" for drug in alike):
            conflicts = ["the decision is to hold, but the words say to take it"]
        if conflicts and all(conflicts):
            yield Result("fail", f"{alike[0].name}: {conflicts[0]}, in another action.", alike[0].evidence)


def _other_teaching(drug: Instruction, words: str) -> str | None:
    """The words "every day" are true of a drug that is taken twice a day, and fatal of methotrexate."""
    is_daily = drug.schedule.per_day and drug.schedule.per_day.low >= 1
    return _other_dosing(drug, re.sub(r"\b(every|each) day\b", "", words) if is_daily else words)


def _conflict(action: Action, drug: Instruction) -> str | None:
    said = statements(action.details)
    own = [statement for statement in said if same_drug(statement.drug, drug.drug)]
    if not own:
        other = next((statement for statement in said if statement.stance in (*TAKING, "stop")), None)
        if other and drug.drug.parts and plain(drug.name) not in plain(action.details):
            return f"the words are about {other.name}"
        return _other_dosing(drug, action.details) if drug.is_taken and not said else None
    stances = {statement.stance in TAKING for statement in own if statement.stance}
    resumed = drug.decision == "hold" and re.search(
        r"\b(restart|resume|again)\b", action.details, re.IGNORECASE
    )
    if stances and drug.is_taken not in stances and not resumed:
        return f"the decision is to {drug.decision}, but the words say {'not ' * drug.is_taken}to take it"
    return _other_dosing(drug, _current(own)) if drug.is_taken else None


def _current(own: list[Statement]) -> str:
    return " ".join(statement.words for statement in own if statement.stance not in ("stop", "hold", "avoid"))


def _other_dosing(drug: Instruction, words: str) -> str | None:
    """A text may give several doses, as a taper does. It conflicts only if none of them is the typed one."""
    if amounts(drug.name):
        words = re.sub(re.escape(drug.name), " ", words, flags=re.IGNORECASE)  # A strength is no dose.
    clauses = _clauses(words)
    return _other_dose(drug, clauses) or _other_frequency(drug, clauses) or _other_course(drug, clauses)


@lru_cache(maxsize=4096)
def _clauses(words: str) -> list[str]:
    return [
        clause for sentence in sentences(_ASIDE.sub(" ", words)) for clause in re.split(r"\bthen\b", sentence)
    ]


def _other_dose(drug: Instruction, clauses: list[str]) -> str | None:
    doses = {dose: agree(drug.measure(dose), drug.dose) for clause in clauses if (dose := dose_in(clause))}
    if False in doses.values() and True not in doses.values():
        return f"the typed dose is {drug.dose_text}, but the words say {next(iter(doses))}"
    return None


def _other_frequency(drug: Instruction, clauses: list[str]) -> str | None:
    """A rate is the drug's if it comes with a dose, or straight after the name: "methotrexate daily"."""
    typed = drug.schedule.per_day
    rates = (rate for clause in clauses if (rate := read_schedule(clause).per_day))
    if typed is None or any(typed.holds(rate) or rate.holds(typed) for rate in rates):
        return None
    opening = _OPENING_ENDS.split(clauses[0])[0] if clauses else ""
    directions = [clause for clause in clauses if dose_in(clause)]
    directions += [opening] if formulary().mentions(opening) else []
    one_by_one = len(times_named(" ".join(clauses))) == typed.high > 1
    if one_by_one or not any(read_schedule(words).per_day for words in directions):
        return None
    return f"the typed frequency is {drug.frequency}, but the words give another"


def _other_course(drug: Instruction, clauses: list[str]) -> str | None:
    """The typed length may be one step's, or that of all the steps. A month may be 28 days or 31."""
    typed = drug.duration_days
    if not typed or not any(dose_in(clause) and duration_days(clause) for clause in clauses):
        return None
    lengths = [days for clause in clauses if (days := duration_days(clause))]
    if any(math.isclose(typed, days, rel_tol=0.07) for days in (*lengths, sum(lengths))):
        return None
    return f"the typed course is {typed:g} days, but the words say {lengths[0]:g}"


def _later_in_words(action: Action) -> str | None:
    if action.type not in ("follow_up", "monitoring") or not action.deadline_hours:
        return None
    written = deadline_hours(next(iter(sentences(action.details)), ""))
    # Business days, and "a month" for 28 days, make small differences innocent.
    if written and written > max(1.5 * action.deadline_hours, action.deadline_hours + 72):
        return (
            f"An action is typed as due in {action.deadline_hours:g} hours, but its words allow {written:g}."
        )
    return None


def wording(rule: Rule, reading: Reading) -> list[Result]:
    typed = [action.medication for action in reading.actions if action.medication]
    fields = [" ".join(filter(None, [m.dose, m.route, m.frequency])) for m in typed]
    patterns = tuple(rule.words)
    found = dict.fromkeys(
        words for line in [*reading.text.splitlines(), *fields] for words in _found(patterns, line)
    )
    faults = [Result("fail", f"The plan writes '{words}'.") for words in found]
    return or_passed(faults, "None of the listed wordings is used.")


@lru_cache(maxsize=8192)
def _found(patterns: tuple[str, ...], line: str) -> list[str]:
    return [
        match.group().strip() for pattern in patterns for match in re.finditer(pattern, line, re.IGNORECASE)
    ]


def reading_level(rule: Rule, reading: Reading) -> Iterator[Result]:
    """Flesch-Kincaid, with syllables counted as groups of vowels."""
    names = [drug.name for drug in reading.decisions] + [t for a in reading.actions for t in a.tests or []]
    unavoidable = set(plain(" ".join(names + [drug.label for drug in reading.decisions])).split())
    words = re.findall(r"[a-z]+", reading.text.lower())
    if len(words) < FEWEST_WORDS_TO_GRADE:
        return
    syllables = sum(
        n * (1 if word in unavoidable else _syllables(word)) for word, n in Counter(words).items()
    )
    grade = 0.39 * len(words) / len(sentences(reading.text)) + 11.8 * syllables / len(words) - 15.59
    yield Result(
        "fail" if grade > (rule.limit or 0) else "pass", f"The plan reads at grade {max(grade, 1):.0f}."
    )


@lru_cache(maxsize=8192)
def _syllables(word: str) -> int:
    return max(1, len(re.findall(r"[aeiouy]+", re.sub(r"(?<=[^l])es?$|(?<=[^td])ed$", "", word))))
