"""A need, and how a rule or a fact in an entry becomes one."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal, cast

from homeward.knowledge.entries.facts import Care, Treatment
from homeward.knowledge.entries.specialties import SPECIALTIES
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.logic import Answer, Fact
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.labs import LABS
from schemas.notes import Statement
from schemas.plan import Category

# "include" is a medicine. "teach" is whatever words must cover: teaching, a scan, a service at home.
Kind = Literal["include", "visit", "call", "test", "teach"]
# By the first word of a rule's check, the kind of entry that it reads.
_ENTRIES = {
    "drug": "drugs",
    "condition": "conditions",
    "operation": "operations",
    "device": "devices",
    "result": "results",
    "report": "findings",
}


@dataclass(frozen=True)
class Need:
    """`id` is the same in every version of a plan. `rule` is the one under which the Auditor reports it."""

    id: str
    rule: Rule
    kind: Kind
    must: bool
    source: str
    because: tuple[Fact, ...]
    # Not if the chart cannot say whether it applies.
    certain: bool = True
    # For a need from an entry: what it is about, what a clinician would call it, and why it matters.
    subject: str | None = None
    called: str = ""
    why: str = ""
    within_days: float | None = None
    at_latest: float | None = None
    owner: str | None = None
    # Others whose visit would do as well as the owner's.
    or_with: tuple[str, ...] = ()
    # What the protocol planner tells the patient, with `{days}` for the deadline.
    say: str | None = None
    tests: tuple[str, ...] = ()
    # All must be found, in actions of the types in `where`, or of any type.
    patterns: tuple[re.Pattern[str], ...] = ()
    where: tuple[Category, ...] = ()
    ingredients: frozenset[str] = frozenset()
    any_route: bool = False
    # The team has ordered or booked it, so it keeps its own date.
    is_arranged: bool = False
    # What a note says, if that is why it is needed. No model is told of such a need.
    noted: Statement | None = None
    # What other notes say of the same thing, once their needs are merged into this one.
    also_noted: tuple[Statement, ...] = ()
    # The type of the action that answers it, where its kind does not settle that.
    category: Category | None = None
    # The entry that asks for it, as a profile names it.
    entry: str | None = None

    @property
    def evidence(self) -> list[str]:
        return [reference for fact in self.because for reference in fact.evidence]

    def medicines_in(self, case: Case) -> list[Instruction]:
        """What meets a need for a medicine."""
        if self.subject:
            return case.taking(self.ingredients, local_too=self.any_route)
        return self.rule.included(case)


def from_rule(rule: Rule, applies: Answer) -> Need:
    return Need(
        id=rule.id,
        rule=rule,
        kind=cast(Kind, rule.check),
        must=rule.severity == "block",
        source=rule.source,
        because=applies.facts,
        certain=bool(applies.value),
        within_days=rule.within_days,
        owner=rule.owner,
        say=rule.write,
        tests=tuple(rule.tests),
        patterns=tuple(rule.patterns),
        where=tuple(rule.where),
    )


def from_fact(rule: Rule, fact: Fact, subject: str) -> Need:
    """Words that a plan must have because of one thing in the chart. The caller says which words."""
    must = rule.severity == "block"
    return Need(rule.id, rule, "teach", must, rule.source, because=(fact,), subject=subject)


def from_care(rule: Rule, key: str, subject: str, because: tuple[Fact, ...], care: Care) -> Need:
    """`key` is the id of the entry that asks for it, and `subject` its name in this chart."""
    kind: Kind = "visit" if care.visit else "test" if care.tests else "teach"
    owner = care.owner or next(iter(care.visit), None)
    called = name_of(care)
    return Need(
        id=f"{rule.id}/{key}/{called}",
        rule=rule,
        kind=kind,
        must=care.must and rule.severity == "block",
        source=care.source,
        because=because,
        subject=subject,
        called=called,
        within_days=care.within_days,
        at_latest=care.at_latest,
        owner=SPECIALTIES[owner].owner if owner else None,
        or_with=tuple(SPECIALTIES[name].owner for name in care.visit[1:]),
        say=care.say or (f"See {SPECIALTIES[care.visit[0]].who} within {{days}}." if care.visit else None),
        tests=tuple(care.tests),
        patterns=_patterns(care.words, tuple(care.visit)),
        entry=_entry(rule, key),
    )


def from_treatment(rule: Rule, key: str, subject: str, because: tuple[Fact, ...], wanted: Treatment) -> Need:
    return Need(
        id=f"{rule.id}/{key}/{wanted.drugs[0]}",
        rule=rule,
        kind="include",
        must=not wanted.advise and rule.severity == "block",
        source=wanted.source,
        because=because,
        subject=subject,
        called=wanted.called,
        why=wanted.why,
        ingredients=wanted.ingredients,
        any_route=wanted.any_route,
        entry=_entry(rule, key),
    )


def _entry(rule: Rule, key: str) -> str | None:
    kind = _ENTRIES.get(rule.check.partition("-")[0])
    return kind and f"{kind}.{key}"


def name_of(care: Care) -> str:
    """What a clinician would call it."""
    if care.called:
        return care.called
    if care.visit:
        return f"a visit with {SPECIALTIES[care.visit[0]].owner}"
    return f"a check of {', '.join(LABS[test].label for test in care.tests)}"


@cache
def _patterns(words: str | None, specialties: tuple[str, ...]) -> tuple[re.Pattern[str], ...]:
    either = words or "|".join(SPECIALTIES[name].words.pattern for name in specialties)
    return (re.compile(either, re.IGNORECASE),) if either else ()
