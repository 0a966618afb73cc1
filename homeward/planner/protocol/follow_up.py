"""Visits, tests and teaching, from the needs of the stay."""

from collections.abc import Iterator, Sequence

from homeward.knowledge.rules.case import Case
from homeward.knowledge.terminology.drugs import formulary
from homeward.needs import subjects
from homeward.needs.need import Need
from homeward.needs.recall import needs
from homeward.planner.protocol.care import actions_for
from homeward.planner.protocol.repeats import (
    warnings_by_urgency,
    with_notes_merged,
    without_repeated_teaching,
)
from homeward.profile import Profile
from schemas.plan import Action

# Homeward policy, for a category that no rule fills.
_PENDING_REVIEW_HOURS = 72
_AT_HOME = [
    Action(
        type="follow_up", details="See your doctor within 2 weeks.", deadline_hours=336, owner="primary care"
    ),
    Action(
        type="monitoring",
        details="Each day until your visit, check for a fever and note how you feel. Bring your notes.",
        owner="patient",
    ),
    Action(type="education", details="Call your care team if you feel worse, or are not sure what to do."),
]
_IN_A_FACILITY = [
    Action(
        type="follow_up",
        details="The doctor at your care facility will see you within 3 days, and go over this plan.",
        deadline_hours=72,
        owner="facility physician",
    ),
    Action(
        type="monitoring",
        details="Your nurses will check your vital signs each day, and tell the doctor of any change.",
        owner="facility nurse",
    ),
    Action(type="education", details="Tell your nurse if you feel worse, or are not sure what to do."),
]
_IN_HOSPICE = [
    Action(
        type="follow_up",
        details="Your hospice nurse will visit within 2 days.",
        deadline_hours=48,
        owner="hospice",
    ),
    Action(
        type="monitoring",
        details="At each visit, your hospice nurse will check your pain, breathing and comfort.",
        owner="hospice",
    ),
    Action(type="education", details="Call your hospice team first, day or night, for pain or any worry."),
]


def duties(case: Case, profile: Profile, late_results: Sequence[str] = ()) -> list[Action]:
    found = needs(case, profile.active_rules, profile.knowledge)
    due = [need for need in found if _is_for_the_plan(need, case)]
    due = [need for need in due if not _reviews_a_late_result(need, case, late_results)]
    actions = [
        *actions_for(with_notes_merged(without_repeated_teaching(due))),
        *_pending(case),
        *_pain_relief(case),
        *_warning_signs(case, profile),
    ]
    usual = _usual_care(case)
    covered = {action.type for action in actions}
    actions += [
        a for a in usual if a.type not in covered or (usual is not _AT_HOME and a.type != "monitoring")
    ]
    return sorted(actions, key=lambda action: ("follow_up", "monitoring", "education").index(action.type))


def _reviews_a_late_result(need: Need, case: Case, late_results: Sequence[str]) -> bool:
    """A culture that reopened the plan has an action of its own, which is due sooner."""
    if need.rule.check != "culture-care":
        return False
    names = [each.name for each in case.snapshot.cultures if each.reference in need.evidence]
    return any(name in result for name in names for result in late_results)


def _usual_care(case: Case) -> list[Action]:
    if case.in_hospice:
        return _IN_HOSPICE
    return _IN_A_FACILITY if case.snapshot.destination == "facility" else _AT_HOME


def _is_for_the_plan(need: Need, case: Case) -> bool:
    if need.kind == "include":
        return not need.medicines_in(case)
    # In a facility, its own doctor is the patient's primary care.
    in_a_facility = case.snapshot.destination == "facility"
    return not (in_a_facility and need.kind == "visit" and need.owner == "primary care")


def _warning_signs(case: Case, profile: Profile) -> Iterator[Action]:
    """Not in hospice, where the patient calls the hospice team first."""
    knowledge = profile.knowledge
    present = [
        *subjects.operations(case, knowledge),
        *(device for device in subjects.devices(case, knowledge) if device.certain),
        *(each for each in subjects.conditions(case, knowledge) if each.key in case.treated_for),
    ]
    warnings = [each.entry.warning for each in present if each.entry.warning and not case.in_hospice]
    for paragraph in warnings_by_urgency(warnings):
        yield Action(type="education", details=paragraph)


def _pending(case: Case) -> Iterator[Action]:
    for name in dict.fromkeys(result.name for result in case.snapshot.pending):
        yield Action(
            type="monitoring",
            details=f"This result is not back yet: {name}. Your hospital team will review it and tell you.",
            tests=[name],
            deadline_hours=_PENDING_REVIEW_HOURS,
            owner="discharging physician",
            evidence=[result.reference for result in case.snapshot.pending if result.name == name],
        )


def _pain_relief(case: Case) -> Iterator[Action]:
    """The ward's as-needed opioid stops, and only a prescriber can say if something must follow it."""
    opioids = formulary().members("opioid")
    if any(opioids & set(drug.drug.parts) for drug in case.regimen) and not case.taking(opioids):
        details = "If you still have pain, tell us before you leave. We will make a plan for it."
        yield Action(type="education", details=details, owner="prescriber")
