"""An audit in the terms of `homeward.reliability`, which decides lanes and keeps the figures."""

from collections import Counter
from collections.abc import Iterable, Sequence

from homeward.reliability import Episode, Judgement, judgement
from schemas.audit import Audit, Finding, Lane
from schemas.plan import Category, Plan


def planners_faults(audit: Audit) -> list[Finding]:
    """The blocking failures that another draft could mend. The rest are for the prescriber."""
    return [finding for finding in audit.blocking("fail") if finding.fix_by == "planner"]


def best(audits: Sequence[Audit]) -> int:
    return judgement.best([_judged(audit) for audit in audits])


def lane(audit: Audit, confidence: float, red_confidence: float) -> Lane:
    return judgement.lane(_judged(audit), confidence, red_confidence=red_confidence)


def why(audit: Audit) -> str | None:
    """One line on what keeps a plan from green."""
    findings = audit.blocking("fail") or audit.blocking("unknown")
    more = len(audit.blocking("fail", "unknown")) - 1
    return findings[0].message + (f" (And {more} more.)" if more else "") if findings else None


def episode(plan: Plan | None, audit: Audit | None, required: Iterable[Category]) -> Episode:
    if plan is None or audit is None:
        return Episode(confidence=None, covers=dict.fromkeys(required, False))
    return Episode(
        confidence=plan.confidence,
        covers={category: category not in audit.missing for category in required},
        passed=audit.verdict == "pass",
        failures=len(audit.blocking("fail")),
        kinds=Counter(str(action.type) for action in plan.actions),
    )


def _judged(audit: Audit) -> Judgement:
    return Judgement(
        faults=[finding.rule for finding in planners_faults(audit)],
        others_faults=[finding.rule for finding in audit.blocking("fail") if finding.fix_by != "planner"],
        unknowns=[finding.rule for finding in audit.blocking("unknown")],
    )
