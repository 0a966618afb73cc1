"""Visits, tests and teaching, from the rules that apply."""

import math
from collections.abc import Iterable, Iterator, Sequence

from homeward.guidelines.case import Case
from homeward.guidelines.catalogue import Rule
from homeward.guidelines.recall import ACTION_CHECKS, recall
from homeward.terminology.drugs import formulary
from homeward.terminology.labs import LABS
from schemas.plan import Action, Category

_CATEGORIES: dict[str, Category] = {"visit": "follow_up", "call": "follow_up", "test": "monitoring"}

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


def duties(case: Case, rules: Sequence[Rule]) -> list[Action]:
    recalled = [guidance.rule for guidance in recall(case, [r for r in rules if r.check in ACTION_CHECKS])]
    due = distinct(rule for rule in recalled if _needs_an_action(rule, case))
    actions = [*map(action_for, due), *_pending(case), *_pain_relief(case)]
    usual = _usual_care(case)
    covered = {action.type for action in actions}
    actions += [
        a for a in usual if a.type not in covered or (usual is not _AT_HOME and a.type != "monitoring")
    ]
    return sorted(actions, key=lambda action: ("follow_up", "monitoring", "education").index(action.type))


def _usual_care(case: Case) -> list[Action]:
    if case.in_hospice:
        return _IN_HOSPICE
    return _IN_A_FACILITY if case.snapshot.destination == "facility" else _AT_HOME


def distinct(rules: Iterable[Rule]) -> list[Rule]:
    """Soonest first, and without those that an earlier one's action would meet."""
    due: list[Rule] = []
    for rule in sorted(rules, key=lambda rule: (rule.within_days or math.inf, -len(rule.tests))):
        if not any(_covers(earlier, rule) for earlier in due):
            due.append(rule)
    return due


def _needs_an_action(rule: Rule, case: Case) -> bool:
    """A missing drug is the prescriber's to add. The plan can only ask, if the rule has words for that."""
    return rule.check != "include" or bool(rule.write and not rule.included(case))


def _covers(earlier: Rule, rule: Rule) -> bool:
    """One visit to a clinic, or one blood test, serves every later rule that asks for it."""
    if (earlier.check, earlier.owner) != (rule.check, rule.owner):
        return False
    if rule.check == "test":
        return set(rule.tests) <= set(earlier.tests)
    return earlier.write == rule.write if rule.words else rule.check in ("visit", "call")


def action_for(rule: Rule) -> Action:
    days = rule.within_days
    return Action(
        type=_CATEGORIES.get(rule.check, "education"),
        details=(rule.write or rule.says).replace("{days}", _in_words(days) if days else "the time advised"),
        tests=[LABS[test].label for test in rule.tests] or None,
        deadline_hours=days and days * 24,
        owner=rule.owner or ("primary care" if rule.check in _CATEGORIES else None),
    )


def _in_words(days: float) -> str:
    for length, unit in ((7, "week"), (30.5, "month"), (1, "day")):
        count = round(days / length)
        if count and abs(days - count * length) <= (0.5 if unit == "month" else 0):
            return f"{count} {unit}{'s' * (count != 1)}"
    return f"{days:g} days"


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


def call_about(test: str) -> Action:
    details = f"Your doctor will call you within 1 day about a new finding: {test}."
    return Action(type="follow_up", details=details, deadline_hours=24, owner="discharging physician")


def _pain_relief(case: Case) -> Iterator[Action]:
    """The ward's as-needed opioid stops, and only a prescriber can say if something must follow it."""
    opioids = formulary().members("opioid")
    if any(opioids & set(drug.drug.parts) for drug in case.regimen) and not case.taking(opioids):
        details = "If you still have pain, tell us before you leave. We will make a plan for it."
        yield Action(type="education", details=details, owner="prescriber")
