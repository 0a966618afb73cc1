"""A medicine that a person edits by its fields. Its sentence is written from them, so the two agree."""

from dataclasses import dataclass

from homeward.auditor.parsed_plan import read
from homeward.auditor.prose import sentences
from homeward.auditor.submission import Submission
from homeward.dosing.parser import parse
from homeward.dosing.writer import english
from homeward.errors import InputError
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import formulary
from homeward.planner.sentences import direction, ending, handling, is_direction
from homeward.profile import Profile
from schemas.dosing import DoseStep
from schemas.plan import Action, Decision, MedicationDecision, Plan
from schemas.snapshot import Snapshot

# Sentences that say what the fields lack, or that repeat one. Each is written anew with the rest.
_FROM_THE_FIELDS = (
    "ask_dose",
    "ask_days",
    "not_on_one_day",
    "home_dose",
    "ask_restart",
    "wait_to_restart",
    "then_restart",
    "then_ask",
)


@dataclass(frozen=True)
class EditedMedicine:
    """`teaching` is all that the patient is told beyond the fields. `was` is the action before the edit."""

    fields: MedicationDecision
    teaching: str = ""
    was: Action | None = None
    # What the fields have no place for: "left eye", "feeding tube". With none, it is as it `was`.
    site: str | None = None


def teaching_in(action: Action) -> str:
    """The sentences that no field says, and that so outlive a change of the fields."""
    fields = action.medication
    assert fields
    writer = english()
    rewritten = {writer.sentence(key) for key in _FROM_THE_FIELDS}
    why = writer.sentence("why", reason="").rstrip(" .")
    drug = Instruction(fields.name, formulary().resolve(fields.name), fields.decision)
    first, *rest = sentences(action.details) or [""]
    said = rest if fields.name.lower() in first.lower() else [first, *rest]
    kept = [each for each in said if each not in rewritten and not each.startswith(why)]
    return " ".join(each for each in kept if not is_direction(each, drug) or _is_a_caution(each))


def with_sentences(
    parts: list[Action | EditedMedicine], snapshot: Snapshot, profile: Profile
) -> list[Action]:
    """A whole plan's actions, since a sentence may follow from the one before: "After that, take"."""
    blank = [each if isinstance(each, Action) else _without_words(each) for each in parts]
    parsed = read(Submission(Plan(actions=blank, confidence=0)), snapshot, profile)
    drugs = {id(action): drug for action, drug in parsed.decided}
    return [
        action if isinstance(part, Action) else _written(part, drugs[id(action)], parsed.case, profile)
        for part, action in zip(parts, blank, strict=True)
    ]


def fields_of(name: str, directions: str, route: str | None, days: float | None) -> EditedMedicine:
    """From a prescriber's words. `days` is the length of the course, unless they give another."""
    writer, parsed = english(), parse(directions)
    steps = parsed.dosing.steps
    if parsed.unread or parsed.notes or not steps or not all(step.dose for step in steps):
        raise InputError('Write how much and how often, and no more, as in "5 mg once a day for 7 days".')
    if len(steps) > 1:
        dose, frequency, days = writer.steps(parsed.dosing), None, None
    else:
        assert steps[0].dose
        dose, frequency = writer.dose(steps[0].dose), writer.timing(steps[0])
        days = steps[0].days or days
        if not frequency:
            raise InputError('Say how often too, as in "5 mg once a day".')
    fields = MedicationDecision(
        name=name, decision="continue", dose=dose, route=route, frequency=frequency, duration_days=days
    )
    return EditedMedicine(fields, " ".join(writer.cautions(parsed.dosing)), site=parsed.dosing.site)


def _without_words(edited: EditedMedicine) -> Action:
    return Action(type="medication", details="", medication=edited.fields)


def _written(edited: EditedMedicine, drug: Instruction, case: Case, profile: Profile) -> Action:
    fields, was = edited.fields, edited.was
    is_same_drug = bool(was and was.medication and was.medication.name.lower() == fields.name.lower())
    if drug.is_taken:
        site = edited.site or (parse(was.details).dosing.site if was and is_same_drug else None)
        fields = fields.model_copy(update={"decision": _true_decision(drug, case)})
        words = _to_take(fields, drug, site, case)
        words += [edited.teaching, *handling(drug, profile.knowledge, edited.teaching)]
    else:
        fields = fields.model_copy(update={"dose": None, "frequency": None})
        if fields.decision == "stop":
            fields = fields.model_copy(update={"duration_days": None})
        words = [*_to_end(fields, drug), edited.teaching]
    if fields.reason:
        words.append(english().sentence("why", reason=fields.reason.rstrip(". ")))
    evidence = drug.evidence or None
    return Action(
        type="medication", details=" ".join(filter(None, words)), medication=fields, evidence=evidence
    )


def _true_decision(drug: Instruction, case: Case) -> Decision:
    """ "Keep taking" must not introduce a new medicine, or another dose than the chart has."""
    if drug.decision != "continue":
        return drug.decision
    if drug.medicine is None or case.is_new(drug):
        return "start"
    usual = drug.medicine.in_force("home") or drug.medicine.orders
    dosed = [listing for listing in usual if listing.dose]
    return "change" if dosed and all(drug.follows(listing) is False for listing in dosed) else "continue"


def _to_take(fields: MedicationDecision, drug: Instruction, site: str | None, case: Case) -> list[str]:
    writer = english()
    typed = [text for text in (fields.dose, fields.frequency) if text]
    if any(parse(text).unread or parse(text).notes for text in typed):
        # Our sentence would say less than the person did. The audit asks about words that it cannot read.
        opening = writer.opening(fields.decision, fields.name, swallowed=drug.route in ("oral", None))
        length = writer.length(DoseStep(days=fields.duration_days))
        return [writer.sentence("take", opening=opening, how=" ".join(filter(None, [*typed, length])))]
    dosing = drug.dosing.model_copy(update={"site": site or drug.dosing.site})
    words = [direction(drug, fields.name, dosing, drug.drug.route, case, decision=fields.decision)]
    return words if drug.is_dosed else [*words, writer.sentence("ask_dose")]


def _to_end(fields: MedicationDecision, drug: Instruction) -> list[str]:
    writer = english()
    if fields.decision == "stop":
        return [ending(drug, fields.name, None)]
    if not fields.duration_days:
        return [ending(drug, fields.name, None), writer.sentence("wait_to_restart")]
    length = writer.length(DoseStep(days=fields.duration_days))
    knows_the_dose = drug.medicine is not None and bool(drug.medicine.in_force("home"))
    then = writer.sentence("then_restart" if knows_the_dose else "then_ask")
    return [writer.sentence("hold_for", name=fields.name, length=length), then]


def _is_a_caution(sentence: str) -> bool:
    """A limit or a reason to skip a dose. It names an amount, and is no direction."""
    dosing = parse(sentence).dosing
    return bool(dosing.limits or dosing.holds) and not dosing.steps
