"""A Planner that asks a language model."""

from dataclasses import dataclass

from homeward.planner.brief import Brief
from homeward.planner.model import Answer, Model, T, ask
from homeward.planner.prompt import PLAN, plan_question, prompt
from homeward.planner.short import SHORT_PLAN, TypedPlan, short_question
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
        if self.short:
            typed = await ask(self.model, short_question(brief), TypedPlan)
            return _draft(typed.value.as_plan() if typed.value else None, typed)
        answer = await ask(self.model, plan_question(brief), Plan)
        return _draft(answer.value, answer)


def _draft(plan: Plan | None, answer: Answer[T]) -> Draft:
    return Draft(plan=plan, failure=answer.failure, usage=answer.usage, answered=answer.answered)
