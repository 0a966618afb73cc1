"""A Planner that asks a language model."""

from dataclasses import dataclass
from typing import Literal

from homeward.planner.brief import Brief
from homeward.planner.checklist import CHECKLIST_PLAN, TypedPlan, checklist_question
from homeward.planner.late_results import with_late_results
from homeward.planner.model import Answer, Model, T, ask
from homeward.planner.noted import with_noted_actions
from homeward.planner.prompt import PLAN, plan_question, prompt
from homeward.planner.reply import DraftedPlan
from homeward.planner.sentences import with_written_sentences
from schemas.draft import Author, Draft
from schemas.plan import Plan

Style = Literal["full", "checklist"]
PROMPTS: dict[Style, str] = {"full": PLAN, "checklist": CHECKLIST_PLAN}
# Settings and stored requests may still name these.
_RETIRED: dict[str, Style] = {"short": "checklist"}


def style_named(name: str) -> Style:
    """`name` is a setting, or a prompt's version such as "plan-checklist-v1+0a1b2c3d"."""
    styles: dict[str, Style] = {style: style for style in PROMPTS} | _RETIRED
    return next((style for word, style in styles.items() if word in name), "full")


@dataclass(frozen=True)
class ModelPlanner:
    name: str
    model: Model
    style: Style = "full"

    @property
    def author(self) -> Author:
        return Author(
            planner=self.name,
            model=self.model.name,
            prompt_version=prompt(PROMPTS[self.style]).version,
        )

    async def draft(self, brief: Brief) -> Draft:
        if self.style == "checklist":
            typed = await ask(self.model, checklist_question(brief), TypedPlan)
            return _draft(typed.value.as_plan() if typed.value else None, typed, brief)
        answer = await ask(self.model, plan_question(brief), DraftedPlan)
        return _draft(answer.value.as_plan() if answer.value else None, answer, brief)


def _draft(plan: Plan | None, answer: Answer[T], brief: Brief) -> Draft:
    plan = plan and with_noted_actions(with_written_sentences(plan, brief), brief)
    plan = plan and with_late_results(plan, brief.late_results)
    return Draft(plan=plan, failure=answer.failure, usage=answer.usage, answered=answer.answered)
