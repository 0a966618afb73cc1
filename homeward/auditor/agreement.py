"""Do the words that the patient reads say the same as the typed fields?"""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, reduce

from homeward.auditor.check import Check, CheckResult, or_passed
from homeward.auditor.parsed_plan import ParsedPlan, same_drug
from homeward.auditor.prose import TAKING, Statement, sentences, statements
from homeward.auditor.unclear_words import unclear_words
from homeward.dosing.measures import PILLS, added, agree, is_wrong_volume, strength_of_pill
from homeward.dosing.mentions import (
    amounts,
    deadline_hours,
    dose_in,
    doses_in,
    duration_days,
    first_step,
    read_schedule,
)
from homeward.dosing.parser import parse
from homeward.dosing.rates import per_day, slots, slots_of
from homeward.dosing.totals import same_regimen
from homeward.dosing.writer import english
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.regimen import Instruction, as_listed
from homeward.knowledge.terminology.drugs import formulary, plain
from schemas.dosing import Dose
from schemas.plan import Action

# What the dose used to be, or must not exceed, is not the dose.
_ASIDE = re.compile(
    r"\bfrom\b.*?\bto\b|\b(was|old|used to|instead of|not|never|more than|up to|max\w*)\b[^.;,)]*", re.I
)
_OPENING_ENDS = re.compile(r"[,;(]|\b(?:and|but|for|if|to|so|as|with|while|because)\b", re.IGNORECASE)
_TAKE_IT = re.compile(r"\W*(?:take|use|inject|apply) (?:it|them|this)\b", re.IGNORECASE)
_EACH_DAY = re.compile(r"\b(?:every|each|nightly)\b", re.IGNORECASE)
# Only a bare order. With any more words it may be "stop it if you get a rash", which contradicts nothing.
_BARE_STOP = re.compile(
    r"(?P<later>then,? |(?:after|in) (?:that|\w+ (?:days?|weeks?)),? )?"
    r"(?:please )?(?:stop|discontinue|do not|don't)(?: (?:take|taking|use|using))?"
    r" (?P<what>.+?)(?: now| today| any ?more)?[.!]?",
    re.IGNORECASE,
)
_BETWEEN_NAMES = re.compile(r"(?:[\s,()]|\b(?:both|your|the|and|or)\b)*", re.IGNORECASE)
_NOT_YET = re.compile(r"[^.]*\b(?:until|before) (?:(?:\w+ )?\d|\w+day\b|tomorrow)", re.IGNORECASE)
_RESTART = re.compile(
    r"\b(?:restart\w*|resum\w+|again|go(?:ing)? back (?:to|on)(?= \d| tak| it\b))\b", re.IGNORECASE
)
# Such a sentence is about another day, a total, or what may happen.
_NOT_FOR_NOW = re.compile(
    r"\b(?:if|when|whenever|unless|until|before|after|later|then|extra|miss\w*|forg[eo]t(?! to)|total|in all"
    r"|limit|restart|resume|again|tomorrow|tonight|today|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:in|on) (?:day )?\d+|you (?:take|use|are))\b",
    re.IGNORECASE,
)


def text_agrees(_: Rule, parsed: ParsedPlan) -> list[CheckResult]:
    typed = [(action, drug) for action, drug in parsed.decided if drug.typed]
    faults = [
        CheckResult("fail", f"{drug.name}: {conflict}.", drug.evidence)
        for action, drug in typed
        if (conflict := _conflict(action, drug))
    ]
    faults += [CheckResult("fail", late) for action in parsed.actions if (late := _later_in_words(action))]
    teaching = [
        s for action in parsed.actions if action.type != "medication" for s in sentences(action.details)
    ]
    faults += [*_stopped_elsewhere(parsed), *_taken_otherwise_elsewhere(parsed, teaching)]
    contradicted = {fault.message.partition(":")[0] for fault in faults}
    faults += [each for each in unclear_words(parsed) if each.message.partition(":")[0] not in contradicted]
    return or_passed(faults, "No direction in the words differs from the typed fields." if typed else None)


def _stopped_elsewhere(parsed: ParsedPlan) -> Iterator[CheckResult]:
    """A drug that one action has the patient take, and that another action's words stop."""
    for action in parsed.actions:
        own = [drug.drug.ingredients for deciding, drug in parsed.decided if deciding is action]
        for ingredients, later in _stopped_in(action.details):
            alike = [d for d in parsed.decisions if d.drug.ingredients == ingredients]
            goes_on = all(drug.is_taken and not (later and drug.has_end) for drug in alike)
            if alike and goes_on and ingredients not in own:
                message = f"{alike[0].name}: the decision is to {alike[0].decision}, but other words stop it."
                yield CheckResult("fail", message, alike[0].evidence)


@lru_cache(maxsize=4096)
def _stopped_in(text: str) -> list[tuple[tuple[str, ...], bool]]:
    """The drugs that bare orders stop, and whether that is for later."""
    stopped = []
    for order in filter(None, map(_BARE_STOP.fullmatch, sentences(text))):
        if _BETWEEN_NAMES.fullmatch(formulary().without_drugs(order["what"])):
            named = formulary().mentions(order["what"])
            stopped += [(mention.meaning.ingredients, bool(order["later"])) for mention in named]
    return list(dict.fromkeys(stopped))


def _taken_otherwise_elsewhere(parsed: ParsedPlan, teaching: list[str]) -> Iterator[CheckResult]:
    """The plan's other words have the patient take a drug that is held, or at another dose or rate."""
    for said in (said for s in teaching if not _NOT_FOR_NOW.search(s) for said in statements(s)):
        alike = [d for d in parsed.decisions if d.drug.ingredients == said.drug.ingredients]
        if not alike or said.stance not in TAKING:
            continue
        conflicts = [_other_teaching(drug, said.words) for drug in alike if drug.is_taken]
        if all(drug.decision == "hold" for drug in alike):
            conflicts = ["the decision is to hold, but the words say to take it"]
        if conflicts and all(conflicts):
            yield CheckResult(
                "fail", f"{alike[0].name}: {conflicts[0]}, in another action.", alike[0].evidence
            )


def _other_teaching(drug: Instruction, words: str) -> str | None:
    """The words "every day" are true of a drug that is taken twice a day, and fatal of methotrexate."""
    is_daily = drug.schedule.per_day and drug.schedule.per_day.low >= 1
    return _other_dosing(drug, re.sub(r"\b(every|each) day\b", "", words) if is_daily else words)


def _conflict(action: Action, drug: Instruction) -> str | None:
    if too_much := _restarts_higher(drug):
        return too_much
    if not (action.medication and action.medication.dose):
        drug = replace(drug, dose_text=None)  # It was read from these very words.
    if not (action.medication and action.medication.frequency):
        drug = replace(drug, frequency=None)
    said = statements(action.details)
    own = [statement for statement in said if same_drug(statement.drug, drug.drug)]
    if not own:
        other = next((statement for statement in said if statement.stance in (*TAKING, "stop")), None)
        if other and drug.drug.parts and plain(drug.name) not in plain(action.details):
            return f"the words are about {other.name}"
        if said or not drug.is_taken:
            return None
        return _other_dosing(drug, action.details)
    stances = {statement.stance in TAKING for statement in own if statement.stance}
    resumed = drug.decision == "hold" and _RESTART.search(action.details)
    put_off = drug.is_taken and any(_NOT_YET.match(each.words) and dose_in(each.words) for each in own)
    if stances and drug.is_taken not in stances and not (resumed or put_off):
        return f"the decision is to {drug.decision}, but the words say {'not ' * drug.is_taken}to take it"
    if not drug.is_taken:
        return None
    return _other_dosing(drug, _current(own))


def _restarts_higher(drug: Instruction) -> str | None:
    """A held drug may come back at a lower dose, but not at more than the chart ever had."""
    if drug.decision != "hold" or not drug.medicine or len(drug.drug.parts) != 1:
        return None
    (ingredient,) = drug.drug.parts
    charted = [as_listed(drug.medicine, each).daily_milligrams(ingredient) for each in drug.medicine.listings]
    for sentence in sentences(drug.words):
        named = formulary().mentions(sentence)
        is_dosed = any(re.match(r"\W*\d", sentence[each.end :]) for each in named)
        if (is_dosed or _RESTART.search(sentence)) and all(
            same_drug(each.meaning, drug.drug) for each in named
        ):
            words = _ASIDE.sub(" ", _RESTART.split(sentence)[-1])
            resumed = replace(drug, dose_text=dose_in(words), frequency=words).daily_milligrams(ingredient)
            if resumed and all(most and resumed > most * 1.01 for most in charted):
                return "the words restart it at more than the chart has"
    return None


def _current(own: list[Statement]) -> str:
    return " ".join(statement.words for statement in own if statement.stance not in ("stop", "hold", "avoid"))


def _other_dosing(drug: Instruction, words: str) -> str | None:
    """A text may give several doses, as a taper does. It conflicts only if none of them is the typed one."""
    if len(drug.parts) > 1 and drug.dose_text:
        written = drug.measured(parse(words).dosing.steps)
        differs = same_regimen(written, drug.parts, with_lengths=True) is False
        return f"the typed doses are {drug.dose_text}, but the words give others" if differs else None
    if amounts(drug.name):
        words = re.sub(re.escape(drug.name), " ", words, flags=re.IGNORECASE)  # A strength is no dose.
    clauses = _clauses(words)
    checks = (_other_dose, _other_count, _other_frequency, _other_times, _other_course)
    conflict = next(filter(None, (check(drug, clauses) for check in checks)), None)
    return conflict or _other_volume(drug, words)


def _other_volume(drug: Instruction, words: str) -> str | None:
    """A parent pours the volume, whatever weight stands beside it."""
    products = [drug.name, *(each.product for each in (drug.medicine.listings if drug.medicine else []))]
    for step in (*parse(words).dosing.steps, drug.step):
        if step.dose and is_wrong_volume(step.dose, drug.drug.parts, *products):
            return f"it gives {english().dose(step.dose)}, but that volume holds another dose"
    return None


@lru_cache(maxsize=4096)
def _clauses(words: str) -> list[str]:
    return [
        clause for sentence in sentences(_ASIDE.sub(" ", words)) for clause in re.split(r"\bthen\b", sentence)
    ]


def _other_dose(drug: Instruction, clauses: list[str]) -> str | None:
    doses = _doses(clauses)
    verdicts = [agree(drug.measure(each), drug.dose) for dose in doses for each in _meanings(dose)]
    if False not in verdicts or True in verdicts or _add_up(drug, doses):
        return None
    return f"the typed dose is {drug.dose_text}, but the words say {english().dose(doses[0])}"


def _doses(clauses: list[str]) -> list[Dose]:
    return [dose for clause in clauses for dose in doses_in(clause)]


def _meanings(dose: Dose) -> list[Dose]:
    """In "50 mg, 2 tablets" the weight may be that of each."""
    if dose.weight_may_be_strength and dose.same_as:
        return [dose, Dose(amount=dose.same_as, strength=dose.amount)]
    return [dose]


def _add_up(drug: Instruction, doses: list[Dose]) -> bool:
    """Whether tablets of two strengths make the dose."""
    return len(doses) > 1 and bool(agree(reduce(added, map(drug.measure, doses)), drug.dose))


def _other_count(drug: Instruction, clauses: list[str]) -> str | None:
    """Pills that do not add up to the dose: "25 mg (two 50 mg tablets)"."""
    listings = drug.medicine.listings if drug.medicine else []
    has_strength = any(strength_of_pill(each.product) for each in listings)
    for doses in map(doses_in, (*clauses[:1], drug.dose_text or "")):
        if len(doses) != 1 or len(drug.drug.parts) != 1 or doses[0].weight_may_be_strength:
            continue
        (dose,) = doses
        count = next((each for each in (dose.amount, dose.same_as) if each and each.unit in PILLS), None)
        if count and (dose.strength or has_strength):
            pills = drug.measure(Dose(amount=count, strength=dose.strength))
            weight = pills.get(("mg", drug.drug.parts[0]))
            if weight and agree(pills, drug.dose) is False:
                return f"the typed dose is {drug.dose_text}, but the pills come to {weight.high:g} mg"
    return None


def _directions(clauses: list[str]) -> list[str]:
    """A time is the drug's if it comes with a dose, straight after the name, or after "take it"."""
    opening = _OPENING_ENDS.split(clauses[0])[0] if clauses else ""
    directions = [clause for clause in clauses if dose_in(clause) or _TAKE_IT.match(clause)]
    return [*directions, opening] if formulary().mentions(opening) else directions


def _other_frequency(drug: Instruction, clauses: list[str]) -> str | None:
    typed = drug.schedule.per_day
    rates = (rate for clause in clauses if (rate := read_schedule(clause).per_day))
    if typed is None or any(map(typed.nests_with, rates)):
        return None
    steps = [step for clause in clauses for step in parse(clause).dosing.steps]
    if any(typed.nests_with(rate) for step in steps if (rate := per_day(step))) and _add_up(
        drug, _doses(clauses)
    ):
        return None
    times = [time for step in steps for time in step.times]
    one_by_one = len(slots_of(times)) == typed.high > 1
    if one_by_one or not any(_gives_a_rate(words, drug) for words in _directions(clauses)):
        return None
    return f"the typed frequency is {drug.frequency}, but the words give another"


def _gives_a_rate(words: str, drug: Instruction) -> bool:
    """ "Take it with meals" and "take it in the morning" only say when. "Every morning" says how often."""
    step = first_step(words)
    if _TAKE_IT.match(words) and not step.dose and not step.frequency:
        is_daily = drug.schedule.per_day and drug.schedule.per_day.low >= 1
        return bool(step.times and not is_daily and _EACH_DAY.search(words))
    return read_schedule(words).per_day is not None


def _other_times(drug: Instruction, clauses: list[str]) -> str | None:
    steps = [step for words in _directions(clauses) for step in parse(words).dosing.steps]
    days = {day for step in steps for day in step.weekdays}
    if days and drug.step.weekdays and not days.issuperset(drug.step.weekdays):
        return f"the typed frequency is {drug.frequency}, but the words give other days"
    typed, written = slots(drug.step), {slot for step in steps for slot in slots(step)}
    if len(typed) == len(written) == 1 and ("morning" in typed) != ("morning" in written):
        return f"the typed frequency is {drug.frequency}, but the words give another time of day"
    return None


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
        due, allowed = (f"{hours / 24:.3g} days" for hours in (action.deadline_hours, written))
        return f"An action is typed as due in {due}, but its words allow {allowed}: '{action.details[:80]}'"
    return None


CHECKS: dict[str, Check] = {
    "text-agrees": text_agrees,
}
