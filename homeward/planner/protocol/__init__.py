"""The Planner with no model. It drafts from the snapshot and the recalled guidelines, like an order set."""

from homeward.knowledge.rules.case import Case
from homeward.planner.brief import Brief
from homeward.planner.late_results import with_late_results
from homeward.planner.protocol.follow_up import duties
from homeward.planner.protocol.medicines import medicine_actions
from homeward.planner.protocol.reconcile import reconcile
from schemas.draft import Author, Draft
from schemas.plan import Plan

_REASONING = (
    "Drafted by the protocol planner, with no model, from the orders and the rules. It is audited against "
    "those same rules, so a pass is no independent evidence."
)


class ProtocolPlanner:
    author = Author(planner="protocol", prompt_version="protocol-v1")

    async def draft(self, brief: Brief) -> Draft:
        return Draft(plan=protocol_plan(brief))


def protocol_plan(brief: Brief) -> Plan:
    profile = brief.profile
    case = Case(brief.snapshot, reconcile(brief.snapshot, profile.active_rules, profile.knowledge))
    actions = [*medicine_actions(case, profile.knowledge), *duties(case, profile, brief.late_results)]
    plan = Plan(actions=actions, confidence=_share_resolved(case), reasoning=_REASONING)
    return with_late_results(plan, brief.late_results)


def _share_resolved(case: Case) -> float:
    """Of the chart items that a plan rests on. It is no forecast, and is never scored as one."""
    resolved = [
        *(bool(drug.drug.parts) and (drug.is_dosed or not drug.is_taken) for drug in case.regimen),
        *(allergy.understood for allergy in case.snapshot.allergies),
        *(False for gap in case.snapshot.gaps if gap.partial),
    ]
    return round(sum(resolved) / len(resolved), 2) if resolved else 1
