"""Each drug against the limits in its entry: its dose, the kidney, the liver, conditions, results, age."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from homeward.auditor.answers import DOSE, END, HOLD, INTENDED, STOP
from homeward.auditor.bounds import breach
from homeward.auditor.check import Check, CheckResult, count, or_passed
from homeward.auditor.hazards import describe, shared_cause, who_mends
from homeward.auditor.parsed_plan import ParsedPlan
from homeward.knowledge.entries.facts import Limit
from homeward.knowledge.entries.library import Knowledge
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.language import Subject
from homeward.knowledge.rules.logic import YES, Answer, Fact, all_of
from homeward.knowledge.rules.regimen import Instruction

# Each kind of check, with the field of the entry that it reads.
FIELDS = {
    "dose-limits": "dose",
    "kidney-limits": "kidney",
    "liver-limits": "liver",
    "condition-limits": "barred_by",
    "result-limits": "results",
    "age-limits": "older",
    "pair-limits": "pairs",
}


@dataclass(frozen=True)
class Judged:
    """`applies` is whether the limit is for this patient, and `broken` whether the regimen passes it."""

    subject: Subject
    limit: Limit
    applies: Answer
    broken: Answer

    @property
    def is_hazard(self) -> bool:
        return bool(self.applies.value and self.broken.value)


def judge(field: str, case: Case, knowledge: Knowledge) -> Iterator[Judged]:
    for drug in case.taken:
        for ingredient in drug.drug.parts:
            subject = Subject(drug, ingredient)
            for limit in getattr(knowledge.drugs[ingredient], field):
                if not _is_for(limit, drug) or not (partners := _partners(limit, subject, case)).value:
                    continue
                applies = all_of([partners, limit.applies(case, subject)])
                broken = YES if applies.value is False else breach(limit, subject, case)
                yield Judged(subject, limit, applies, broken)


def limits(field: str, _: Rule, parsed: ParsedPlan) -> list[CheckResult]:
    judged = list(judge(field, parsed.case, parsed.knowledge))
    faults = [*map(_question, _gravest(judged)), *_not_checked(judged)]
    if field == "dose":
        faults += _unweighed(judged, parsed.knowledge)
    checked = count(len({each.subject.ingredient for each in judged}), "drug")
    return or_passed(faults, checked and f"No limit is passed, for {checked}.")


def hazards_in_entries(case: Case, rules: Iterable[Rule], knowledge: Knowledge) -> Iterator[CheckResult]:
    """Those that block, for a Planner to read before it drafts."""
    return map(_question, _blocking(case, rules, knowledge))


def barred_sets(case: Case, rules: Iterable[Rule], knowledge: Knowledge) -> Iterator[list[Instruction]]:
    """Each drug whose hazard blocks, with any others that make it one."""
    return map(_drugs, _blocking(case, rules, knowledge))


def _blocking(case: Case, rules: Iterable[Rule], knowledge: Knowledge) -> Iterator[Judged]:
    for rule in rules:
        if rule.check in FIELDS and rule.severity == "block" and rule.applies(case).value:
            yield from (x for x in _gravest(judge(FIELDS[rule.check], case, knowledge)) if not x.limit.advise)


def is_barred(drug: Instruction, case: Case, knowledge: Knowledge) -> bool:
    """Whether its entry would speak against a drug, if the patient took it beside the rest."""
    with_it = Case(case.snapshot, [*case.taken, drug])
    judged = (each for field in FIELDS.values() for each in judge(field, with_it, knowledge))
    return any(each.is_hazard and not each.limit.bounds and drug in _drugs(each) for each in judged)


def is_over_a_limit(drug: Instruction, case: Case, knowledge: Knowledge) -> bool:
    """Whether a limit that is set for this patient, and not for everyone, would block this dose."""
    alone = Case(case.snapshot, [drug])
    judged = (each for field in ("dose", "kidney", "liver") for each in judge(field, alone, knowledge))
    return any(each.is_hazard and each.limit.when and not each.limit.advise for each in judged)


def _gravest(judged: Iterable[Judged]) -> list[Judged]:
    """One hazard for each drug or pair. A drug that is barred needs no word on its dose too."""
    gravest: dict[frozenset[str], Judged] = {}
    for each in sorted(judged, key=lambda each: (each.limit.advise, bool(each.limit.bounds))):
        if each.is_hazard:
            gravest.setdefault(frozenset(drug.label for drug in _drugs(each)), each)
    return list(gravest.values())


def _is_for(limit: Limit, drug: Instruction) -> bool:
    if limit.release and (limit.release == "extended") != drug.drug.extended:
        return False
    return limit.is_for_route(drug)


def _partners(limit: Limit, subject: Subject, case: Case) -> Answer:
    if not limit.with_drugs:
        return YES
    others = [drug for drug in case.taking(limit.partners) if subject.ingredient not in drug.drug.parts]
    return Answer(bool(others), tuple(Fact(f"with {d.label}", tuple(d.evidence), d) for d in others))


def _drugs(judged: Judged) -> list[Instruction]:
    return [judged.subject.instruction, *(fact.drug for fact in judged.applies.facts if fact.drug)]


def _question(judged: Judged) -> CheckResult:
    own, limit, drugs = judged.subject.instruction, judged.limit, _drugs(judged)
    facts = [*judged.applies.facts, *judged.broken.facts]
    mend = (END,) if limit.bounds.keys() & {"most_days", "least_days"} else (DOSE,) if limit.bounds else ()
    return CheckResult(
        "fail",
        f"{own.label}: {describe(facts)}. {limit.why}" if facts else f"{own.label}: {limit.why}",
        own.evidence + [reference for fact in facts for reference in fact.evidence],
        who_mends(drugs),
        advice=limit.advise,
        source=limit.source,
        subject=own.label,
        answers=(*mend, STOP, HOLD, INTENDED),
        cause=shared_cause(drugs),
        entry=f"drugs.{judged.subject.ingredient}",
    )


def _unweighed(judged: list[Judged], knowledge: Knowledge) -> Iterator[CheckResult]:
    """A high-alert liquid comes in strengths that differ tenfold, so its volume alone is no dose."""
    risky = [each.subject for each in judged if knowledge.drugs[each.subject.ingredient].high_alert]
    for drug in dict.fromkeys(subject.instruction for subject in risky):
        if set(drug.dose) == {("mL", "")} and drug.is_systemic:
            yield CheckResult(
                "unknown",
                f"{drug.label}: the dose is a volume, and no strength was read, so it cannot be checked.",
                drug.evidence,
                who_mends([drug]),
                source="ISMP, Guidelines for Safe Electronic Communication of Medication Information, 2019",
                subject=drug.label,
                answers=(DOSE, INTENDED),
                cause=shared_cause([drug]),
            )


def _not_checked(judged: list[Judged]) -> Iterator[CheckResult]:
    """Advice, in one finding: most charts lack some result that some limit speaks of."""
    open_ones = [
        each for each in judged if not each.limit.advise and all_of([each.applies, each.broken]).value is None
    ]
    if open_ones:
        names = ", ".join(dict.fromkeys(each.subject.instruction.label for each in open_ones))
        doubts = [each.applies if each.applies.value is None else each.broken for each in open_ones]
        why = describe(fact for doubt in doubts for fact in doubt.facts if not fact.evidence)
        message = f"Not checked in full: {names}" + (f" ({why})." if why else ".")
        yield CheckResult("unknown", message, fix_by="prescriber", advice=True, subject=names)


CHECKS: dict[str, Check] = {check: partial(limits, field) for check, field in FIELDS.items()}
