"""What another profile would have made of stored plans."""

from typing import Literal

from schemas.audit import Finding, Lane
from schemas.base import Contract
from schemas.learning import Proposal
from schemas.stay import Status

# Which snapshot a plan was audited against. docs/learning.md explains each.
ChartUsed = Literal["stored", "read_again", "newer", "not_kept", "no_stay"]
Standing = Literal["blocks", "advises", "absent"]


class FindingChange(Contract):
    """A side is None where the rule passed, or did not apply."""

    rule: str
    was: Standing
    would_be: Standing
    before: Finding | None
    after: Finding | None


class StayChange(Contract):
    """`lane_after` is None if the other profile would not have planned the stay."""

    stay_id: str
    status: Status
    version: int
    chart: ChartUsed
    lane_before: Lane
    lane_after: Lane | None
    findings: list[FindingChange]

    @property
    def differs(self) -> bool:
        return self.lane_before != self.lane_after or bool(self.findings)


class LaneMove(Contract):
    before: Lane
    after: Lane | None
    stays: int


class RuleMove(Contract):
    """If `was` and `would_be` are the same, the finding says something else."""

    rule: str
    was: Standing
    would_be: Standing
    stays: int


class Effect(Contract):
    """Counts alone, so it names no patient."""

    audited: int
    changed: int
    lanes: list[LaneMove]
    findings: list[RuleMove]
    charts: dict[ChartUsed, int]


class TriedProposal(Proposal):
    """The `effect` is on the latest of the stays that it `concerns`, as they were first routed."""

    concerns: int
    effect: Effect
