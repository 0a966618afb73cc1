"""Checks on the words that the patient will read."""

import re
from collections.abc import Iterator
from functools import lru_cache

from homeward.auditor.prose import TAKING, Statement, sentences, statements
from homeward.auditor.reading import Reading, same_drug
from homeward.auditor.results import Result, or_passed
from homeward.guidelines.catalogue import Rule
from homeward.guidelines.regimen import Instruction
from homeward.terminology.doses import agree, amounts, dose_in
from homeward.terminology.drugs import plain
from homeward.terminology.schedules import deadline_hours, read_schedule
from schemas.plan import Action

FEWEST_WORDS_TO_GRADE = 30

# What the dose used to be, or must not exceed, is not the dose.
_ASIDE = re.compile(
    r"\bfrom\b.*?\bto\b|\b(was|old|used to|instead of|not|never|more than|up to|max\w*)\b[^.;,)]*", re.I
)


def text_agrees(_: Rule, reading: Reading) -> list[Result]:
    typed = [(action, drug) for action, drug in reading.decided if drug.typed]
    faults = [
        Result("fail", f"{drug.name}: {conflict}.", drug.evidence)
        for action, drug in typed
        if (conflict := _conflict(action, drug))
    ]
    faults += [Result("fail", late) for action in reading.actions if (late := _later_in_words(action))]
    return or_passed(faults, "The words agree with the typed fields." if typed else None)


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
    clauses = [
        clause for sentence in sentences(_ASIDE.sub(" ", words)) for clause in re.split(r"\bthen\b", sentence)
    ]
    doses = {dose: agree(drug.measure(dose), drug.dose) for clause in clauses if (dose := dose_in(clause))}
    if False in doses.values() and True not in doses.values():
        return f"the typed dose is {drug.dose_text}, but the words say {next(iter(doses))}"
    rates = [rate for clause in clauses if (rate := read_schedule(clause).per_day)]
    dosed = any(dose_in(clause) and read_schedule(clause).per_day for clause in clauses)
    if (
        (typed := drug.schedule.per_day)
        and dosed
        and not any(typed.holds(r) or r.holds(typed) for r in rates)
    ):
        return f"the typed frequency is {drug.frequency}, but the words give another"
    return None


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
    fields = [
        f"{a.medication.dose or ''} {a.medication.frequency or ''}" for a in reading.actions if a.medication
    ]
    text = "\n".join([reading.text, *fields])
    found = dict.fromkeys(
        match.group().strip() for pattern in rule.patterns for match in pattern.finditer(text)
    )
    faults = [Result("fail", f"The plan writes '{words}'.") for words in found]
    return or_passed(faults, "None of the listed wordings is used.")


def reading_level(rule: Rule, reading: Reading) -> Iterator[Result]:
    """Flesch-Kincaid, with syllables counted as groups of vowels."""
    names = [drug.name for drug in reading.decisions] + [t for a in reading.actions for t in a.tests or []]
    unavoidable = set(plain(" ".join(names + [drug.label for drug in reading.decisions])).split())
    words = re.findall(r"[a-z]+", reading.text.lower())
    if len(words) < FEWEST_WORDS_TO_GRADE:
        return
    syllables = sum(1 if word in unavoidable else _syllables(word) for word in words)
    grade = 0.39 * len(words) / len(sentences(reading.text)) + 11.8 * syllables / len(words) - 15.59
    yield Result(
        "fail" if grade > (rule.limit or 0) else "pass", f"The plan reads at grade {max(grade, 1):.0f}."
    )


@lru_cache(maxsize=8192)
def _syllables(word: str) -> int:
    return max(1, len(re.findall(r"[aeiouy]+", re.sub(r"(?<=[^l])es?$|(?<=[^td])ed$", "", word))))
