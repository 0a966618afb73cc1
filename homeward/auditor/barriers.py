"""Is there a barrier that makes the discharge unsafe?"""

import re
from collections.abc import Hashable

from homeward.auditor import answers
from homeward.auditor.check import Check, CheckResult
from homeward.auditor.parsed_plan import ParsedPlan
from homeward.auditor.questions import LONGEST_QUESTION
from homeward.knowledge.entries.barriers import barriers
from homeward.knowledge.rules.catalogue import Rule
from homeward.needs.barriers import is_a_question, open_barriers
from schemas.notes import Statement

# These name no barrier of their own, so they join the question that their note raises, if it raises one.
_SIGNS_OF_TROUBLE = ("unanswered", "late-note")
_ENOUGH_TO_MATCH = 40


def unsafe_discharge(_: Rule, parsed: ParsedPlan) -> list[CheckResult]:
    """One question for each thing that is in the way, however many notes speak of it."""
    unsafe = [said for said, barrier in open_barriers(parsed.case) if is_a_question(said, barrier)]
    by_cause: dict[Hashable, list[Statement]] = {}
    cause_in_note: dict[str, Hashable] = {}
    quoted = set()
    for said in sorted(unsafe, key=_rank):
        if said.quote in quoted or _is_told_by_the_plan(said, parsed):
            continue
        cause: Hashable = tuple(said.ingredients) or said.about or barriers()[said.subject].called
        if said.owner or said.subject == "addendum":
            cause = said.reference
        elif said.subject in _SIGNS_OF_TROUBLE:
            cause = cause_in_note.get(said.reference, said.reference)
        quoted.add(said.quote)
        cause_in_note.setdefault(said.reference, cause)
        by_cause.setdefault(cause, []).append(said)
    return [_question(found, parsed) for found in by_cause.values()]


def _rank(said: Statement) -> int:
    """A named barrier leads its question. Signs of trouble follow, the gravest first."""
    if said.subject not in _SIGNS_OF_TROUBLE:
        return -1
    gravest = barriers()["late-note"].gravest
    matched = (at for at, words in enumerate(gravest) if re.search(words, said.quote, re.IGNORECASE))
    return next(matched, len(gravest))


def _is_told_by_the_plan(said: Statement, parsed: ParsedPlan) -> bool:
    """A finding that the patient has not heard of has an action for that."""
    findings = [each for each in parsed.snapshot.from_notes if each.kind == "finding"]
    is_of_one = any(each.quote in said.quote and not each.pointed_out_by_model for each in findings)
    return said.subject == "not-told" and is_of_one


def _is_a_known_finding(said: Statement, parsed: ParsedPlan) -> bool:
    """Then the question about that finding quotes the sentence already."""
    reports = [each for each in parsed.snapshot.reports if each.reference == said.reference]
    return any(said.quote[:_ENOUGH_TO_MATCH] in each.words for report in reports for each in report.findings)


def _question(found: list[Statement], parsed: ParsedPlan) -> CheckResult:
    said = found[0]
    barrier = barriers()[said.subject]
    subject = f"{barrier.called} ({said.about})" if said.about else barrier.called
    ending = f"({said.origin}). {barrier.ask} Owner: {said.owner or barrier.owner}."
    room = LONGEST_QUESTION - len(f"{subject}: ... {ending}")
    quotations = said.quotation(room)
    for more in (each for each in found[1:] if each.reference == said.reference):
        is_new = more.quote not in quotations and said.quote not in more.quote
        if is_new and len(quotations) + len(more.quote) + 3 <= room:
            quotations += f" {more.quotation()}"
    is_an_addendum = said.subject == "addendum"
    rest = [each.quotation() for each in found if not _is_a_known_finding(each, parsed)]
    in_brief = " ".join(["No later note takes up this addendum.", *rest])
    return CheckResult(
        "fail",
        f"{subject}: {quotations} {ending}",
        [each.reference for each in found],
        "prescriber",
        subject=said.about or barrier.called,
        answers=(answers.ARRANGE, answers.DELAY, answers.CONFIRM),
        cause=said.reference if is_an_addendum else "-".join(said.ingredients) or None,
        in_brief=in_brief if is_an_addendum else None,
    )


CHECKS: dict[str, Check] = {"barrier": unsafe_discharge}
