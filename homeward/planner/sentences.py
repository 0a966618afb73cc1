"""Each medicine's sentence, written from its fields, so that the two cannot disagree."""

from collections.abc import Iterator

from homeward.auditor.parsed_plan import read, same_drug
from homeward.auditor.prose import is_conditional, sentences, statements
from homeward.auditor.submission import Submission
from homeward.dosing.mentions import doses_in
from homeward.dosing.parser import parse
from homeward.dosing.tokens import without_shorthand
from homeward.dosing.totals import take_turns
from homeward.dosing.writer import english
from homeward.knowledge.entries.handling import handling_of, ways
from homeward.knowledge.entries.library import Knowledge
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.regimen import Instruction, as_ordered
from homeward.planner.brief import Brief
from schemas.dosing import Dosing
from schemas.listing import Route
from schemas.plan import Action, Decision, Plan

_SWALLOWED = ("oral", "sublingual", None)
_LONGEST_DETAILS = 5_000


def direction(
    drug: Instruction,
    name: str,
    dosing: Dosing,
    route: Route | None,
    case: Case,
    decision: Decision | None = None,
) -> str:
    """What to take and when, with its limits. `decision` takes the place of the drug's own."""
    writer = english()
    opening = writer.opening(
        _opening(drug, decision or drug.decision, case), name, swallowed=drug.route in _SWALLOWED
    )
    if dosing.site == "mouth or feeding tube" and not case.has_feeding_tube:
        dosing = dosing.model_copy(update={"site": None})  # Wards write "PO/NG" for everybody.
    how = writer.steps(dosing, route if dosing.steps else None)
    is_dosed = any(step.dose for step in dosing.steps)
    key = "take" if is_dosed else "take_undosed" if how else "take_somehow"
    first = writer.sentence(key, opening=opening, how=how)
    apart = [writer.sentence("not_on_one_day")] if takes_turns(drug, case) else []
    return " ".join([first, *apart, *writer.cautions(dosing)])


def ending(drug: Instruction, name: str, because: str | None) -> str:
    key = f"{drug.decision}_because" if because else drug.decision
    return english().sentence(key, name=name, reason=because)


def handling(drug: Instruction, knowledge: Knowledge, said: str) -> Iterator[str]:
    """What the prescriber says of food, or of a feeding tube, overrules the drug's entry."""
    names_a_meal = any(time.relation for step in drug.dosing.steps for time in step.times)
    is_by_tube = "tube" in (drug.dosing.site or "")
    for way in handling_of(drug, knowledge):
        say = ways()[way].say
        is_overruled = names_a_meal and ("food" in say or "stomach" in say)
        if not is_overruled and not (is_by_tube and way == "swallow-whole") and say not in said:
            yield say


def earlier_parts(drug: Instruction, case: Case) -> list[Instruction]:
    before = case.regimen[: case.regimen.index(drug)]
    return [other for other in before if other.is_taken and drug.medicine and other.medicine is drug.medicine]


def takes_turns(drug: Instruction, case: Case) -> bool:
    """Whether it is for the days that the parts before it leave free. "Also" would have them added up."""
    earlier = [other for other in earlier_parts(drug, case) if not other.schedule.as_needed]
    if not earlier or drug.schedule.as_needed or drug.step.start or drug.comes_after(earlier[-1]):
        return False
    if any(drug.is_at_other_times(other) for other in earlier):
        return False
    return take_turns([each.parts[0] for each in (*earlier, drug)])


def _opening(drug: Instruction, decision: Decision, case: Case) -> str:
    if earlier := earlier_parts(drug, case):
        if drug.comes_after(earlier[-1]):
            return "next"
        if takes_turns(drug, case):
            return "other_days"
        return "take" if drug.step.weekdays or drug.step.start or drug.step.alternates else "also"
    # With no home list, nobody knows whether the patient keeps it or starts it.
    return "take" if decision == "continue" and case.is_new(drug) is None else decision


def with_written_sentences(plan: Plan, brief: Brief) -> Plan:
    """A model's plan, with its directions replaced by ours. Its teaching stays, and is audited."""
    reading = read(Submission(plan), brief.snapshot, brief.profile)
    written = {
        id(action): _rewritten(action, drug, reading.case, brief.profile.knowledge)
        for action, drug in reading.decided
        if action.medication
    }
    return plan.model_copy(update={"actions": [written.get(id(action), action) for action in plan.actions]})


def _rewritten(action: Action, drug: Instruction, case: Case, knowledge: Knowledge) -> Action:
    directions = [each for each in sentences(action.details) if is_direction(each, drug)]
    teaching = [each for each in sentences(action.details) if each not in directions]
    if drug.is_taken:
        fields = [parse(text or "") for text in (drug.dose_text, drug.frequency)]
        said = parse(" ".join(directions))
        if any(each.unread or each.notes for each in fields) or said.unread:
            return action  # Our sentence would say less than the model did.
        dosing = drug.dosing.model_copy(update={"steps": tuple(part.step for part in drug.parts_in_words)})
        dosing = _with_ordered_cautions(dosing, drug)
        reason = drug.reason or said.dosing.purpose
        words = [
            direction(drug, drug.name, dosing, drug.route, case),
            *(_as_sentence(note) for note in said.notes if not is_direction(note, drug)),
            *(each for each in teaching if not _is_only_a_caution(each)),
            *handling(drug, knowledge, action.details),
            *_why(reason, teaching),
        ]
    elif any(map(_says_for_how_long, directions)):
        return action
    else:
        words = [ending(drug, drug.name, None), *_why(drug.reason, teaching), *teaching]
    details = without_shorthand(" ".join(words))
    return action.model_copy(update={"details": details}) if len(details) <= _LONGEST_DETAILS else action


def _with_ordered_cautions(dosing: Dosing, drug: Instruction) -> Dosing:
    """A model may leave out a prescription's limit, or when to skip a dose."""
    orders = as_ordered(drug.medicine) if drug.medicine and drug.medicine.in_force("discharge") else []
    if len(orders) != 1:
        return dosing
    ordered = orders[0].dosing
    return dosing.model_copy(
        update={"limits": dosing.limits or ordered.limits, "holds": dosing.holds or ordered.holds}
    )


def is_direction(sentence: str, drug: Instruction) -> bool:
    said = statements(sentence)
    if is_conditional(sentence) or not all(same_drug(each.drug, drug.drug) for each in said):
        return False
    if not drug.is_taken:
        return any(each.stance in ("stop", "hold") for each in said)
    is_dosed = doses_in(sentence) and parse(sentence).dosing.steps
    return bool(is_dosed) or any(each.stance not in (None, "avoid") for each in said)


def _is_only_a_caution(sentence: str) -> bool:
    parsed = parse(sentence)
    return bool(english().cautions(parsed.dosing)) and not (
        parsed.notes or parsed.unread or parsed.dosing.steps
    )


def _says_for_how_long(sentence: str) -> bool:
    """The fields of a hold have no place for its end."""
    parsed = parse(sentence)
    return "until" in sentence.lower() or bool(parsed.dosing.steps) or any(map(str.isdigit, sentence))


def _why(reason: str | None, teaching: list[str]) -> list[str]:
    reason = (reason or "").rstrip(". ")
    is_new = reason and reason.lower() not in " ".join(teaching).lower()
    return [english().sentence("why", reason=reason)] if is_new else []


def _as_sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:].rstrip('.')}."
