"""A Planner that asks a language model."""

from dataclasses import dataclass

from homeward.planner.brief import Brief
from homeward.planner.model import Model, ask
from homeward.planner.prompt import PLAN, SHORT_PLAN, plan_question, prompt
from schemas.draft import Author, Draft
from schemas.plan import Plan


@dataclass(frozen=True)
class ModelPlanner:
    name: str
    model: Model
    short: bool = False

    @property
    def author(self) -> Author:
        return Author(
            planner=self.name,
            model=self.model.name,
            prompt_version=prompt(SHORT_PLAN if self.short else PLAN).version,
        )

    async def draft(self, brief: Brief) -> Draft:
        answer = await ask(self.model, plan_question(brief, short=self.short), Plan)
        return Draft(plan=answer.value, failure=answer.failure, usage=answer.usage)
