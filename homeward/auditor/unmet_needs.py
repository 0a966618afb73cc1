"""Whether an action answers each need: a drug, a visit, a call, a test, a piece of teaching."""

import math
import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from homeward.auditor.answers import ADD, ARRANGE, INTENDED
from homeward.auditor.check import Check, CheckResult
from homeward.auditor.hazards import describe
from homeward.auditor.parsed_plan import ParsedPlan
from homeward.auditor.prose import sentences
from homeward.dosing.mentions import deadline_hours
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.regimen import as_listed
from homeward.knowledge.terminology.labs import LABS, labs_in
from homeward.needs.need import Need
from homeward.needs.recall import SOURCES
from schemas.plan import Action

_CONTACT = re.compile(
    r"\b(?:(?P<call>will (?:call|phone|ring|text|contact)|(?:tele)?phones?(?! (?:your|the|us)\b)"
    r"|(?:follow.up|nurse|a) call|calls? (?:from|you|the patient)|portal|chat.?bot)"
    r"|(?P<visit>visit|appointment|see (?:your|the|an?|dr)|go to|come|seen|clinic within|follow.up with))\b",
    re.IGNORECASE,
)
_BY_PHONE = re.compile(r"(?:follow.up|check.in)[^.,;]*\b(?:by|via|over the) (?:tele)?phone\b", re.IGNORECASE)
_OPENS_WITH_A_CALL = re.compile(r"\W*(?:[a-z-]+ ){0,3}calls?\b", re.IGNORECASE)
_AUTOMATED = re.compile(r"\b(chat.?bot|automated|robo.?call)\b", re.IGNORECASE)
# A test that is waived, a result from the past, and a goal order nothing. "Do not miss your INR" does.
_NOT_ORDERED = re.compile(
    r"\bno\b(?! later)|(\b(not|never)|n['\u2019]t)\b(?! (miss|skip|forget|eat|take|later))"
    r"|\b(was|were|(goal|target) (is|of))\b(?!.*\b(test|check|recheck|repeat))",
    re.IGNORECASE,
)

# "No scan is needed" names the scan, and arranges nothing.
_WAIVED = re.compile(
    r"\bno\b[^.,;]{0,60}\b(?:needed|necessary|required)|(?:\bnot|n['\u2019]t) (?:need|necessary|required)"
    r"|\bno need\b|nothing (?:more )?to (?:do|worry)",
    re.IGNORECASE,
)


class Found(NamedTuple):
    """Whether a need is answered, and what the plan has for it."""

    met: bool
    words: str


def answered(rule: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    for need in SOURCES[rule.check](rule, parsed.case, parsed.knowledge):
        found = answer_to(need, parsed)
        yield CheckResult(
            "pass" if found.met else "fail" if need.certain else "unknown",
            _about_an_entry(need, found) if need.subject else _about_a_rule(need, found),
            need.evidence,
            "prescriber" if need.kind == "include" else "planner",
            omission=True,
            advice=not need.must or (not found.met and _is_only_late(need, parsed)),
            source=need.source,
            subject=need.subject,
            answers=(ADD if need.kind == "include" else ARRANGE, INTENDED),
            cause=_cause(need, parsed.case),
            entry=need.entry,
            in_brief=None
            if need.is_arranged or need.noted
            else need.subject and f"{need.subject} needs {need.called} too.",
        )


def answer_to(need: Need, parsed: ParsedPlan) -> Found:
    return _LOOKS[need.kind](need, parsed)


def _is_only_late(need: Need, parsed: ParsedPlan) -> bool:
    return bool(need.at_latest) and answer_to(replace(need, within_days=need.at_latest), parsed).met


def _about_a_rule(need: Need, found: Found) -> str:
    return f"{describe(need.because)}: {found.words}." if need.because else f"{found.words}."


def _about_an_entry(need: Need, found: Found) -> str:
    if need.kind == "include":
        lacks = f"the plan has no {re.sub(r'^an? ', '', need.called)}. {need.why}"
        return f"{need.subject}: {f'{found.words}.' if found.met else lacks}"
    due = f" within {need.within_days:g} days" if need.within_days else ""
    if need.is_arranged:
        return (
            f"{need.subject}: the team has {need.called} it{due}. {found.words[0].upper()}{found.words[1:]}."
        )
    return f"{need.subject}: needs {need.called}{due}. {found.words[0].upper()}{found.words[1:]}."


def _cause(need: Need, case: Case) -> Hashable:
    """One visit, one test or one prescription settles every need that asks for it."""
    if need.kind == "include":
        wanted = need.ingredients or need.rule.ingredients
        ended = [drug for drug in case.regimen if not drug.is_taken and wanted.intersection(drug.drug.parts)]
        left = [
            m for m in case.snapshot.medications if m.hospital_only and wanted.intersection(m.ingredients)
        ]
        labels = [*(drug.label for drug in ended), *(as_listed(m, m.listings[0]).label for m in left)]
        return labels[0] if labels else (need.kind, wanted)
    if need.kind == "test":
        return need.kind, need.tests[0]
    return (need.kind, need.owner) if need.kind == "visit" else need.subject and (need.kind, need.subject)


def _medicine(need: Need, parsed: ParsedPlan) -> Found:
    case = parsed.case
    if drugs := need.medicines_in(case):
        return Found(True, f"the plan has {drugs[0].label}")
    # A hold is a decision about the treatment. Whether it has a restart is another check's to say.
    for held in case.regimen:
        if held.decision == "hold" and not need.ingredients.isdisjoint(held.drug.parts):
            return Found(True, f"the plan holds {held.label}")
    if need.patterns and all(pattern.search(parsed.text) for pattern in need.patterns):
        return Found(True, "the plan offers it")
    return Found(False, "the plan has none")


def _visit(need: Need, parsed: ParsedPlan) -> Found:
    visits = [
        due_hours(action)
        for action in parsed.actions
        if action.type == "follow_up"
        if all(pattern.search(f"{action.details} {action.owner}") for pattern in need.patterns)
        if not is_call(action) and not _is_today(action)
    ]
    return _in_time(need, visits, "such visit" if need.patterns else "visit")


def _call(need: Need, parsed: ParsedPlan) -> Found:
    contacts = [a for a in parsed.actions if a.type == "follow_up" and not _AUTOMATED.search(a.details)]
    return _in_time(need, [due_hours(action) for action in contacts], "call or visit")


def _test(need: Need, parsed: ParsedPlan) -> Found:
    ordered = [order for action in parsed.actions for order in tests_ordered(action)]
    each = [
        _in_time(need, [hours for labs, hours in ordered if lab in labs], f"{LABS[lab].label} test")
        for lab in need.tests
    ]
    met = all(found.met for found in each)
    return Found(met, " and ".join(found.words for found in each if found.met == met))


def _words(need: Need, parsed: ParsedPlan) -> Found:
    text = _without_waivers(parsed.text_of(need.where) if need.where else parsed.text)
    met = all(pattern.search(text) for pattern in need.patterns)
    return Found(met, "the plan covers this" if met else "the plan does not cover this")


@lru_cache(maxsize=64)
def _without_waivers(text: str) -> str:
    if not _WAIVED.search(text):
        return text
    lines = [" ".join(s for s in sentences(line) if not _WAIVED.search(s)) for line in text.splitlines()]
    return "\n".join(lines)


def _is_today(action: Action) -> bool:
    """A visit on the day of discharge is no follow-up (NCQA, HEDIS measures TRC and FUH)."""
    return (hours := due_hours(action)) is not None and hours < 12


def is_call(action: Action) -> bool:
    """Whichever comes first decides: "a nurse will phone to book a visit" is a call."""
    if _BY_PHONE.search(action.details):
        return True
    if first := _CONTACT.search(action.details):
        return bool(first["call"])
    return bool(_OPENS_WITH_A_CALL.match(action.details))


def due_hours(action: Action) -> float | None:
    return deadline_hours(action.details) if action.deadline_hours is None else action.deadline_hours


def tests_ordered(action: Action) -> Iterator[tuple[frozenset[str], float | None]]:
    """Tests, with the hours in which they are due. In prose, a sentence's own deadline comes first."""
    if action.tests:
        yield labs_in("; ".join(action.tests)), due_hours(action)
    elif action.type in ("monitoring", "follow_up"):
        for sentence in sentences(action.details):
            if not _NOT_ORDERED.search(sentence):
                yield labs_in(sentence), deadline_hours(sentence) or due_hours(action)


def _in_time(need: Need, deadlines: list[float | None], what: str) -> Found:
    if not deadlines:
        return Found(False, f"the plan has no {what}")
    first = min((hours for hours in deadlines if hours is not None), default=math.inf)
    what = what.removeprefix("such ")
    found = (
        f"the {what} has no deadline"
        if first == math.inf
        else f"the first {what} is due in {first / 24:.3g} days"
    )
    return Found(need.within_days is None or first <= need.within_days * 24, found)


_LOOKS = {"include": _medicine, "visit": _visit, "call": _call, "test": _test, "teach": _words}

CHECKS: dict[str, Check] = dict.fromkeys(SOURCES, answered)
