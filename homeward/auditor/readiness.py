"""Is the patient well enough to leave? Vital signs, and results that are critical, worsening or unknown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from homeward.auditor import answers
from homeward.auditor.check import Check, CheckResult, count, or_passed
from homeward.auditor.parsed_plan import ParsedPlan
from homeward.knowledge.entries.result_entries import Stop
from homeward.knowledge.entries.subjects import DrugEntry
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import formulary
from homeward.knowledge.terminology.labs import LABS
from homeward.knowledge.terminology.result_words import describe_reading, on_day, with_unit
from homeward.needs.levels import any_holds, describe_level, first_reached, is_current
from schemas.results import Reading, Result, UnreadResult

_ANSWERS = (answers.DELAY, answers.CONFIRM, answers.INTENDED)
_HALM = "Halm et al., Arch Intern Med 2002;162:1278; Nguyen et al., J Gen Intern Med 2017;32:42"
# A laboratory's "critical" from longer ago has had its answer on the ward.
_CRITICAL_FLAG_DAYS = 2
# These are asked about in one question.
_MOVE_TOGETHER = {"AST": "ALT", "neutrophil count": "white cell count", "anion gap": "bicarbonate"}
# What else is computed from a test, as the entries' conditions name it.
_DERIVED = {
    "creatinine": "egfr|crcl|clearance",
    "egfr": "creatinine|crcl|clearance",
}


def _question(subject: str, evidence: Sequence[str], message: str, source: str | None = None) -> CheckResult:
    cause = _MOVE_TOGETHER.get(subject, subject)
    return CheckResult(
        "fail", message, evidence, "prescriber", source=source, subject=subject, answers=_ANSWERS, cause=cause
    )


@dataclass(frozen=True)
class _Sign:
    """A vital sign that was abnormal in the last 24 hours. With a `stop`, it is enough for a question."""

    vital: Result
    worst: Reading
    stop: Stop | None = None

    @property
    def has_settled(self) -> bool:
        return self.worst != self.vital.readings[0]

    def __str__(self) -> str:
        since = f" (now {self.vital.readings[0].value:g})" if self.has_settled else ""
        return f"{self.vital.name} {with_unit(self.worst, self.vital.unit)}{since}"


def vital_signs(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    """One question for them all. A sign that is mildly abnormal, and alone, is advice."""
    vitals = parsed.snapshot.vitals
    signs = [sign for vital in vitals if (sign := _abnormal(vital, parsed))]
    if not vitals:
        message = "Vital signs were not checked: the chart has none from the last 24 hours."
        yield CheckResult("unknown", message, fix_by="prescriber", advice=True, subject="vital signs")
    elif not signs:
        yield CheckResult(
            "pass", f"Stable in the last 24 hours: {', '.join(vital.name for vital in vitals)}."
        )
    else:
        yield _about_signs(signs)


def _about_signs(signs: list[_Sign]) -> CheckResult:
    listed = ", ".join(map(str, signs))
    ask = partial(_question, "vital signs", [sign.worst.reference for sign in signs])
    stop = next((sign.stop for sign in signs if sign.stop), None)
    if len(signs) > 1 and (stop or not all(sign.has_settled for sign in signs)):
        return ask(f"Vital signs are unstable: {listed}. Is the patient ready to leave?", _HALM)
    if stop:
        return ask(f"A vital sign is unstable: {listed}. {stop.why}", stop.source)
    message = f"Vital signs in the last 24 hours: {listed}. Check again before the patient leaves."
    return replace(ask(message, _HALM), advice=True)


def _abnormal(vital: Result, parsed: ParsedPlan) -> _Sign | None:
    entry, latest = parsed.knowledge.results[vital.test or ""], vital.readings[0]
    of_the_day = [each for each in (latest, vital.highest, vital.lowest) if each]
    for stop in entry.stops:
        for value in of_the_day if stop.even_if_settled else [latest]:
            if stop.holds_for(value) and stop.applies(parsed.case).value and _is_unanswered(stop, parsed):
                return _Sign(vital, value, stop)
    # A low saturation on room air is the very reason for the oxygen that the plan arranges.
    if any(stop.holds_for(latest) and not _is_unanswered(stop, parsed) for stop in entry.stops):
        return None
    for value in of_the_day:
        if any(level.holds_for(value) and level.applies(parsed.case).value for level in entry.unstable):
            return _Sign(vital, value)
    return None


def _is_unanswered(stop: Stop, parsed: ParsedPlan) -> bool:
    if stop.unless_plan_says and re.search(stop.unless_plan_says, parsed.text, re.IGNORECASE):
        return False
    return not stop.drugs or bool(_going_on(stop, parsed.case))


def _going_on(stop: Stop, case: Case) -> list[Instruction]:
    return [drug for drug in case.taking(formulary().members(*stop.drugs)) if drug.decision != "change"]


def unsafe_results(_: Rule, parsed: ParsedPlan) -> list[CheckResult]:
    results = parsed.snapshot.results
    faults = [fault for result in results if (fault := _stopped(result, parsed) or _flagged(result, parsed))]
    checked = count(sum(bool(parsed.knowledge.results[each.test or ""].stops) for each in results), "result")
    return or_passed(faults, checked and f"Checked for a critical or worsening value: {checked}.")


def _stopped(result: Result, parsed: ParsedPlan) -> CheckResult | None:
    stops = parsed.knowledge.results[result.test or ""].stops
    reached = [stop for stop in stops if stop.is_reached_by(result) and _is_unanswered(stop, parsed)]
    stop = first_reached(reached, result, parsed.case)
    if stop is None:
        return None
    fact = describe_level(stop, result)
    message = f"{fact.words}. {stop.why}"
    drug = next(iter(_going_on(stop, parsed.case)), None)
    entry = f"results.{result.test}"
    if drug is None:
        return replace(_question(result.name, fact.evidence, message, stop.source), entry=entry)
    question = _question(
        drug.label, [*drug.evidence, *fact.evidence], f"{drug.label}: {message}", stop.source
    )
    return replace(question, answers=(answers.HOLD, answers.DOSE, *_ANSWERS), entry=entry)


def _flagged(result: Result, parsed: ParsedPlan) -> CheckResult | None:
    """The laboratory's own word counts for any test, even one that we have no entry for."""
    entry, latest = parsed.knowledge.results[result.test or ""], result.readings[0]
    is_news = latest.critical and is_current(latest, parsed.case, _CRITICAL_FLAG_DAYS)
    if not is_news or any_holds(entry.expected_when, parsed.case):
        return None
    value = describe_reading(latest, result.unit)
    message = f"{result.name} is {value}, which the laboratory calls critical. The chart has no later value."
    return _question(result.name, [latest.reference], message)


def unread_results(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    """A question where the value could change the plan, and else advice."""
    for unread in parsed.snapshot.unread_results:
        says = f' reads "{unread.says}", and' if unread.says else ""
        message = f"The latest {unread.name}{on_day(unread.day)}{says} gives no value that can be used."
        why = _why_it_matters(unread, parsed)
        yield CheckResult(
            "fail" if unread.critical else "unknown",
            f"{message} {why or 'It was not checked.'}",
            [unread.reference],
            "prescriber",
            advice=not why,
            subject=unread.name,
            answers=(answers.CONFIRM, answers.DELAY),
            cause=unread.name,
            entry=f"results.{unread.test}",
        )


def _why_it_matters(unread: UnreadResult, parsed: ParsedPlan) -> str | None:
    entry, earlier = parsed.knowledge.results[unread.test], unread.earlier
    if unread.critical:
        return "It is marked as critical, or as beyond what can be measured."
    if unread.day is not None and unread.day < 0:
        return None
    watched = [
        drug for drug in parsed.case.taken if drug.is_systemic and _depends_on(drug, unread.test, parsed)
    ]
    if watched:
        return f"Whether {watched[0].label} is safe depends on it."
    grave = [level for level in (*entry.stops, *(r for r in entry.rechecks if r.must)) if not level.is_change]
    if earlier and any(level.holds_for(earlier) for level in grave):
        return f"The one before was {with_unit(earlier, LABS[unread.test].unit)}."
    lab = LABS[unread.test]
    could_stop = entry.stops and (lab.always_shown or lab.vital)
    return "Look at it before the patient leaves." if could_stop and not unread.failed else None


def _depends_on(drug: Instruction, test: str, parsed: ParsedPlan) -> bool:
    named = re.compile(rf"(?<![\w-])(?:{test}|{_DERIVED.get(test, test)})\s?[<>=]")
    entries = parsed.knowledge.of(drug.drug.parts)
    return test == f"{drug.label}-level" or any(
        named.search(when) for e in entries for when in _conditions(e)
    )


def _conditions(entry: DrugEntry) -> list[str]:
    limits = (*entry.kidney, *entry.liver, *entry.results)
    needed = [f"{test} =" for care in entry.care if care.must for test in care.tests]
    return [when for limit in limits if not limit.advise for when in limit.when] + needed


CHECKS: dict[str, Check] = {
    "vital-signs": vital_signs,
    "unsafe-result": unsafe_results,
    "unread-result": unread_results,
}
