"""What follows from an audit: whether to draft again, which draft to keep, and its lane."""

from collections.abc import Sequence

from schemas.audit import Audit, Finding, Lane

MOST_REGENERATIONS = 2


def planners_faults(audit: Audit) -> list[Finding]:
    """The blocking failures that another draft could mend. The rest are for the prescriber."""
    return [finding for finding in audit.blocking("fail") if finding.fix_by == "planner"]


def best(audits: Sequence[Audit]) -> int:
    """The index with the fewest blocking failures, then the fewest unknowns, then the latest."""
    return min(
        range(len(audits)),
        key=lambda index: (
            len(audits[index].blocking("fail")),
            len(audits[index].blocking("unknown")),
            -index,
        ),
    )


def lane(audit: Audit, confidence: float, red_confidence: float) -> Lane:
    """Red is for a Planner that was wrong and sure of itself: the case to learn from."""
    if audit.verdict == "pass":
        return "green"
    failures = audit.blocking("fail")
    all_the_planners = bool(failures) and all(finding.fix_by == "planner" for finding in failures)
    return "red" if all_the_planners and confidence >= red_confidence else "yellow"


def why(audit: Audit) -> str | None:
    """One line on what keeps a plan from green."""
    findings = audit.blocking("fail") or audit.blocking("unknown")
    more = len(audit.blocking("fail", "unknown")) - 1
    return findings[0].message + (f" (And {more} more.)" if more else "") if findings else None
