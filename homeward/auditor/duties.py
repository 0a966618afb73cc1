"""Rules about what a plan must hold: a drug, a visit, a call, a test, a piece of teaching."""

import math
import re
from collections.abc import Callable, Iterator

from homeward.auditor.hazards import describe
from homeward.auditor.prose import sentences
from homeward.auditor.reading import Reading
from homeward.auditor.results import Check, Result
from homeward.guidelines.catalogue import Rule
from homeward.terminology.labs import LABS, labs_in
from homeward.terminology.schedules import deadline_hours
from schemas.audit import FixBy, Outcome
from schemas.plan import Action

_CONTACT = re.compile(
    r"\b(?:(?P<call>will (?:call|phone|ring|text|contact)|(?:tele)?phones?"
    r"|(?:follow.up|nurse|a) call|calls? (?:from|you|the patient)|portal|chatbot)"
    r"|(?P<visit>visit|appointment|see (?:your|the|an?|dr)|go to|come|seen|clinic within|follow.up with))\b",
    re.IGNORECASE,
)
_NOT_ORDERED = re.compile(
    r"\b(no|not|never)\b|n't\b|\b(goal|target) (is|of)\b(?!.*\b(test|check))", re.IGNORECASE
)

# Whether the duty is met, and what the plan has.
_Met = tuple[bool, str]


def _duty(fix_by: FixBy = "planner") -> Callable[[Callable[[Rule, Reading], _Met]], Check]:
    def wrap(is_met: Callable[[Rule, Reading], _Met]) -> Check:
        def check(rule: Rule, reading: Reading) -> Iterator[Result]:
            applies = rule.applies(reading.case)
            met, found = is_met(rule, reading)
            message = (
                f"{describe(applies.facts)}: {found}." if applies.facts else f"{found[0].upper()}{found[1:]}."
            )
            evidence = [reference for fact in applies.facts for reference in fact.evidence]
            outcome: Outcome = "pass" if met else "fail" if applies.value else "unknown"
            yield Result(outcome, message, evidence, fix_by, omission=True)

        return check

    return wrap


@_duty("prescriber")
def include(rule: Rule, reading: Reading) -> _Met:
    if drugs := reading.case.taking(rule.ingredients, local_too=True):
        return True, f"the plan has {drugs[0].label}"
    if rule.patterns and all(pattern.search(reading.text) for pattern in rule.patterns):
        return True, "the plan offers it"
    return False, "the plan has none"


@_duty()
def visit(rule: Rule, reading: Reading) -> _Met:
    visits = [
        action
        for action in reading.actions
        if action.type == "follow_up" and not is_call(action) and due_hours(action) != 0
        if all(pattern.search(f"{action.details} {action.owner}") for pattern in rule.patterns)
    ]
    return _in_time(rule, visits, "such visit" if rule.patterns else "visit")


@_duty()
def call(rule: Rule, reading: Reading) -> _Met:
    return _in_time(
        rule, [action for action in reading.actions if action.type == "follow_up"], "call or visit"
    )


@_duty()
def test(rule: Rule, reading: Reading) -> _Met:
    each = [
        _in_time(
            rule,
            [action for action in reading.actions if lab in tests_ordered(action)],
            f"{LABS[lab].label} test",
        )
        for lab in rule.tests
    ]
    met = all(met for met, _ in each)
    return met, " and ".join(found for one_met, found in each if one_met == met)


@_duty()
def teach(rule: Rule, reading: Reading) -> _Met:
    met = all(pattern.search(reading.text) for pattern in rule.patterns)
    return met, "the plan covers this" if met else "the plan does not cover this"


def is_call(action: Action) -> bool:
    """Whichever comes first decides: "a nurse will phone to book a visit" is a call."""
    if first := _CONTACT.search(action.details):
        return bool(first["call"])
    return bool(re.match(r"\W*call\b", action.details, re.IGNORECASE))


def due_hours(action: Action) -> float | None:
    return deadline_hours(action.details) if action.deadline_hours is None else action.deadline_hours


def tests_ordered(action: Action) -> set[str]:
    if action.tests:
        return labs_in("; ".join(action.tests))
    if action.type not in ("monitoring", "follow_up"):
        return set()
    return labs_in(
        " ".join(sentence for sentence in sentences(action.details) if not _NOT_ORDERED.search(sentence))
    )


def _in_time(rule: Rule, actions: list[Action], what: str) -> _Met:
    if not actions:
        return False, f"the plan has no {what}"
    first = min((hours for action in actions if (hours := due_hours(action)) is not None), default=math.inf)
    what = what.removeprefix("such ")
    found = (
        f"the {what} has no deadline"
        if first == math.inf
        else f"the first {what} is due in {first / 24:.3g} days"
    )
    return rule.within_days is None or first <= rule.within_days * 24, found
