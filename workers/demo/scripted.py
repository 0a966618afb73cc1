"""The protocol planner's draft, with a fault put in on purpose. It is no model, and measures nothing."""

from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from schemas.draft import Author, Draft
from schemas.plan import Action, Plan


class ScriptedPlanner:
    author = Author(planner="scripted", prompt_version="demo-v1")

    async def draft(self, brief: Brief) -> Draft:
        actions = [action for action in protocol_plan(brief).actions if not _forgets(action, brief)]
        reasoning = "Written by the demo's scripted planner, which makes mistakes on purpose. It is no model."
        return Draft(plan=Plan(actions=actions, confidence=0.9, reasoning=reasoning))


def _forgets(action: Action, brief: Brief) -> bool:
    if brief.note or brief.guidelines == "full":
        return False
    drug = action.medication.name.lower() if action.medication else ""
    return ("apixaban" in drug and brief.earlier is None) or "INR" in (action.tests or [])
