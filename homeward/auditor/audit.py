"""The audit: every rule that applies, and the verdict that follows from them."""

from collections.abc import Iterator
from dataclasses import replace

from homeward.auditor import (
    agreement,
    barriers,
    completeness,
    drug_limits,
    harmful_words,
    hazards,
    indications,
    interactions,
    lost_treatment,
    notes,
    open_orders,
    orders,
    pending,
    planners_questions,
    readiness,
    readiness_cultures,
    readiness_reports,
    reconciliation,
    stated_results,
    unmet_needs,
    wording,
)
from homeward.auditor.check import Check, CheckResult
from homeward.auditor.parsed_plan import ParsedPlan, read
from homeward.auditor.questions import Raised, merged
from homeward.auditor.submission import Submission
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.catalogue import Rule
from homeward.profile import Profile
from schemas.audit import Audit, Finding, Verdict
from schemas.plan import Plan
from schemas.snapshot import Snapshot

CHECKS: dict[str, Check] = {
    **agreement.CHECKS,
    **barriers.CHECKS,
    **completeness.CHECKS,
    **drug_limits.CHECKS,
    **unmet_needs.CHECKS,
    **harmful_words.CHECKS,
    **hazards.CHECKS,
    **indications.CHECKS,
    **interactions.CHECKS,
    **lost_treatment.CHECKS,
    **notes.CHECKS,
    **open_orders.CHECKS,
    **orders.CHECKS,
    **pending.CHECKS,
    **planners_questions.CHECKS,
    **readiness.CHECKS,
    **readiness_cultures.CHECKS,
    **readiness_reports.CHECKS,
    **reconciliation.CHECKS,
    **stated_results.CHECKS,
    **wording.CHECKS,
}
# The kinds of check whose rules name their own drugs, tests or words.
_SPECIFIC = frozenset({"drug", "same-class", "include", "visit", "call", "test", "teach"})


def audit(plan: Plan | Submission, snapshot: Snapshot, profile: Profile) -> Audit:
    submission = plan if isinstance(plan, Submission) else Submission(plan)
    parsed = read(submission, snapshot, profile)
    overruled = [each for each in _raised(profile.changed_rules, parsed) if each.finding.outcome == "fail"]
    findings = merged(_raised(profile.active_rules, parsed), overruled)
    findings.sort(key=lambda f: (f.outcome == "pass", f.severity != "block", f.outcome != "fail"))
    missing = completeness.missing_categories(parsed.actions, parsed.required)
    return Audit(
        verdict=_verdict(findings),
        coverage_all=not missing,
        missing=missing,
        findings=findings,
        rule_set=profile.rule_set,
    )


def _raised(rules: list[Rule], parsed: ParsedPlan) -> list[Raised]:
    relevant = [rule for rule in rules if _is_relevant(rule, parsed.case)]
    return [raised for rule in relevant for raised in _findings(rule, parsed)]


def _verdict(findings: list[Finding]) -> Verdict:
    outcomes = {finding.outcome for finding in findings if finding.severity == "block"}
    return "rejected" if "fail" in outcomes else "flagged" if "unknown" in outcomes else "pass"


def _is_relevant(rule: Rule, case: Case) -> bool:
    # A drug rule's conditions may speak of the drug, so it asks them itself, once for each.
    if rule.check == "drug":
        return not case.ingredients.isdisjoint(rule.ingredients)
    return rule.applies(case).value is not False


def _findings(rule: Rule, parsed: ParsedPlan) -> Iterator[Raised]:
    for found in CHECKS[rule.check](rule, parsed):
        if _is_for_others(rule, parsed) and rule.check in _SPECIFIC and found.outcome == "pass":
            continue  # It vouches for nothing in a child, and would warn of a hazard that is absent.
        result = _tempered(found, rule, parsed)
        message = f"{result.message[0].upper()}{result.message[1:]}"
        finding = Finding(
            rule=rule.id,
            outcome=result.outcome,
            severity="advise" if result.advice else rule.severity,
            fix_by=rule.fix_by or result.fix_by,
            message=f"{message} {rule.says}" if _needs_its_rule(result, rule) else message,
            evidence=list(dict.fromkeys(result.evidence)),
            threshold=rule.threshold,
            source=result.source or rule.source,
            subject=result.subject,
            answers=[] if result.outcome == "pass" else list(result.answers),
            entry=result.entry,
        )
        yield Raised(finding, result.cause, specific=rule.check in _SPECIFIC, in_brief=result.in_brief)


def _needs_its_rule(result: CheckResult, rule: Rule) -> bool:
    """A general check's question is whole in itself. Other findings end with what their rule says."""
    return result.outcome != "pass" and (not result.subject or rule.check in _SPECIFIC)


def _is_for_others(rule: Rule, parsed: ParsedPlan) -> bool:
    return parsed.case.is_child and not rule.all_ages


def _tempered(result: CheckResult, rule: Rule, parsed: ParsedPlan) -> CheckResult:
    if _is_for_others(rule, parsed):
        is_only_unchecked = result.outcome == "unknown" and rule.check == "drug"
        return replace(
            result,
            outcome="unknown",
            message=f"{result.message} This rule is for adults.",
            fix_by="prescriber",
            # One question already says that a child's medicines need a pediatric check.
            advice=result.advice or result.outcome == "pass" or is_only_unchecked,
        )
    if result.outcome == "fail" and result.omission and parsed.is_partial:
        return replace(
            result, outcome="unknown", message=f"{result.message} It may be in what could not be read."
        )
    return result
