"""Two audits of one plan, compared."""

from collections import Counter
from dataclasses import dataclass, field

from schemas.audit import Audit, Finding, Lane
from schemas.what_if import ChartUsed, Effect, FindingChange, LaneMove, RuleMove, Standing, StayChange


def finding_changes(before: Audit, after: Audit) -> list[FindingChange]:
    """Of findings that are no pass. One that keeps its rule and its subject is changed, and is not new."""
    old, new = _raised(before), _raised(after)
    gone = [finding for said, finding in old.items() if said not in new]
    come = [finding for said, finding in new.items() if said not in old]
    pairs: list[tuple[Finding | None, Finding | None]] = []
    for finding in gone:
        alike = [each for each in come if (each.rule, each.subject) == (finding.rule, finding.subject)]
        successor = max(alike, key=lambda each: each.message == finding.message, default=None)
        if successor:
            come.remove(successor)
        pairs.append((finding, successor))
    pairs += [(None, finding) for finding in come]
    return [
        FindingChange(rule=either.rule, was=_standing(was), would_be=_standing(now), before=was, after=now)
        for was, now in pairs
        if (either := was or now)
    ]


def _raised(audit: Audit) -> dict[tuple[str, ...], Finding]:
    return {
        (f.rule, f.outcome, f.severity, f.fix_by, f.message): f for f in audit.findings if f.outcome != "pass"
    }


def _standing(finding: Finding | None) -> Standing:
    if finding is None:
        return "absent"
    return "blocks" if finding.severity == "block" else "advises"


@dataclass
class Tally:
    """Adds up stays as they come, so that none need be kept."""

    changed: int = 0
    lanes: Counter[tuple[Lane, Lane | None]] = field(default_factory=Counter)
    findings: Counter[tuple[str, Standing, Standing]] = field(default_factory=Counter)
    charts: Counter[ChartUsed] = field(default_factory=Counter)

    def add(self, stay: StayChange) -> None:
        self.changed += stay.differs
        self.charts[stay.chart] += 1
        if stay.lane_before != stay.lane_after:
            self.lanes[stay.lane_before, stay.lane_after] += 1
        self.findings.update(dict.fromkeys(((f.rule, f.was, f.would_be) for f in stay.findings), 1))

    @property
    def effect(self) -> Effect:
        return Effect(
            audited=self.charts.total(),
            changed=self.changed,
            lanes=[LaneMove(before=was, after=now, stays=n) for (was, now), n in self.lanes.most_common()],
            findings=[
                RuleMove(rule=rule, was=was, would_be=now, stays=n)
                for (rule, was, now), n in self.findings.most_common()
            ],
            charts=dict(self.charts),
        )
