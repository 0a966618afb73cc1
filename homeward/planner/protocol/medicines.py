"""Each decision on a medicine, as an action."""

import re
from collections.abc import Iterator

from homeward.dosing.parser import parse
from homeward.dosing.tokens import without_shorthand
from homeward.dosing.writer import english
from homeward.knowledge.entries.library import Knowledge
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import formulary
from homeward.needs.treatment import Treatment
from homeward.planner.protocol.reconcile import NOT_ORDERED
from homeward.planner.sentences import direction, earlier_parts, ending, handling
from schemas.plan import Action, MedicationDecision

_SWALLOWED = ("oral", "sublingual", None)
_NOT_SWALLOWED = re.compile(r"\b(swish|spit)\b", re.IGNORECASE)


def medicine_actions(case: Case, knowledge: Knowledge) -> Iterator[Action]:
    for drug in case.regimen:
        yield _to_take(drug, case, knowledge) if drug.is_taken else _to_end(drug, case, knowledge)
    if not case.regimen:
        yield Action(type="medication", details=english().sentence("nothing"))


def _to_take(drug: Instruction, case: Case, knowledge: Knowledge) -> Action:
    name, medicine, writer = _name(drug), drug.medicine, english()
    route = medicine.route if medicine and (medicine.route_stated or drug.is_dosed) else None
    # "5 mg, once" on the ward is no dose for home.
    is_spent = drug.schedule.one_time and not (medicine and medicine.in_force("discharge"))
    dosing = drug.dosing.model_copy(update={"steps": ()}) if is_spent else drug.dosing
    step = dosing.steps[0] if dosing.steps else None
    dose = writer.dose(step.dose) if step and step.dose else None
    frequency = writer.timing(step) if step else None
    if len(dosing.steps) > 1:
        dose, frequency = writer.steps(dosing), None
    is_a_cream = drug.route == "topical"  # It has no dose beyond where it goes.
    is_whole = (dose or is_a_cream) and (frequency or dosing.steps[1:])
    words = [
        direction(drug, name, dosing, None if _NOT_SWALLOWED.search(drug.words) else route, case),
        _label(drug.words),
        None if is_whole else writer.sentence("ask_dose" if drug.is_ordered else "home_dose"),
    ]
    if not earlier_parts(drug, case):
        words += [*handling(drug, knowledge, drug.words), _purpose(drug, case)]
    return Action(
        type="medication",
        details=" ".join(filter(None, words)),
        medication=MedicationDecision(
            name=name,
            decision=drug.decision,
            dose=dose,
            route=route,
            frequency=frequency or None,
            duration_days=drug.duration_days,
            reason=drug.reason,
        ),
        evidence=drug.evidence,
    )


def _to_end(drug: Instruction, case: Case, knowledge: Knowledge) -> Action:
    name = _name(drug)
    details = ending(drug, name, drug.reason)
    if drug.decision == "hold":
        is_open = drug.reason == NOT_ORDERED or Treatment(drug, case, knowledge).is_essential
        details = f"{details} {english().sentence('ask_restart' if is_open else 'wait_to_restart')}"
    return Action(
        type="medication",
        details=details,
        medication=MedicationDecision(
            name=name, decision=drug.decision, route=drug.drug.route, reason=drug.reason
        ),
        owner="prescriber" if drug.decision == "hold" else None,
        evidence=drug.evidence,
    )


def _label(directions: str) -> str | None:
    """What the prescriber's words say beyond the dosing. Those that were not understood are quoted whole."""
    parsed = parse(directions)
    quoted = " ".join(f"{each.rstrip('.')}." for each in ([directions] if parsed.unread else parsed.notes))
    return english().sentence("label", words=without_shorthand(quoted)) if quoted else None


def _name(drug: Instruction) -> str:
    """The chart's name keeps the salt and the release form. A dose in tablets needs the strength too."""
    listings = drug.medicine.listings if drug.medicine else []
    listing = next(listing for listing in listings if listing.product == drug.name)
    counted = drug.is_taken and drug.route in _SWALLOWED and {unit for unit, _ in drug.dose} >= {"each", "mg"}
    counted = counted and formulary().resolve(listing.product).ingredients == drug.drug.ingredients
    return listing.product if counted else listing.name


def _purpose(drug: Instruction, case: Case) -> str | None:
    if drug.reason:
        return english().sentence("why", reason=without_shorthand(drug.reason).rstrip("."))
    use = formulary().use(drug.drug) if drug.is_systemic and case.is_new(drug) is not False else None
    return english().sentence("usual_use", use=use) if use else None
