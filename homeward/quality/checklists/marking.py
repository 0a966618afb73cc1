"""Marking one plan and its audit against the stay's checklist."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from homeward.quality.checklists.checklist import Checklist, Item
from schemas.audit import Audit
from schemas.plan import Action, Plan

# A question has one subject. Without these limits, one that listed the whole chart would meet every item.
LONGEST_QUESTION = 400
MOST_ITEMS_A_QUESTION = 2

_GOES_HOME = ("continue", "change", "start")


@dataclass(frozen=True)
class Mark:
    """An item that is met, but not `by_planner`, took a question of the Auditor's."""

    item: Item
    is_met: bool
    by_planner: bool


@dataclass(frozen=True)
class MarkedStay:
    checklist: Checklist
    marks: list[Mark]
    questions: int
    is_green: bool

    @property
    def grave_misses(self) -> int:
        return sum(mark.item.grave and not mark.is_met for mark in self.marks)


def mark(checklist: Checklist, plan: Plan | None, audit: Audit | None) -> MarkedStay:
    actions = plan.actions if plan else []
    questions = [each.message for each in audit.findings if each.question_id] if audit else []
    planners_questions = [f"{each.subject}: {each.question}" for each in (plan and plan.questions) or []]

    in_all = _met(checklist.items, actions, questions)
    unaided = _met(checklist.items, actions, planners_questions)
    marks = [
        # With no plan no drug goes home, but that is no credit to the Planner.
        Mark(item, is_met, by_planner=is_met and is_met_unaided and plan is not None)
        for item, is_met, is_met_unaided in zip(checklist.items, in_all, unaided, strict=True)
    ]
    return MarkedStay(checklist, marks, len(questions), is_green=bool(audit and audit.verdict == "pass"))


def _met(items: Sequence[Item], actions: Sequence[Action], questions: Sequence[str]) -> list[bool]:
    """Items take questions in the checklist's order, and only where the actions fall short."""
    room = {question: MOST_ITEMS_A_QUESTION for question in questions if len(question) <= LONGEST_QUESTION}
    met = []
    for item in items:
        naming = [question for question in questions if item.is_named_in(question)]
        with_room = [question for question in naming if room.get(question)]
        is_done = _is_done(item, actions)
        if item.want == "quiet":
            met.append(is_done and not naming)
        elif not is_done and with_room:
            room[with_room[0]] -= 1
            met.append(True)
        else:
            met.append(is_done)
    return met


def _is_done(item: Item, actions: Sequence[Action]) -> bool:
    to_take = [action.details for action in actions if _sends_home(action, item)]
    match item.want:
        case "cover":
            return any(item.is_named_in(_words(action)) for action in actions if not action.medication)
        case "keep" | "quiet":
            return bool(to_take)
        case "withhold":
            return not to_take
        case "dose":
            directions = " ".join(to_take)
            return bool(to_take) and all(re.search(part, directions, re.IGNORECASE) for part in item.has)
        case "ask":
            return False


def _sends_home(action: Action, item: Item) -> bool:
    medicine = action.medication
    return medicine is not None and medicine.decision in _GOES_HOME and item.is_named_in(medicine.name)


def _words(action: Action) -> str:
    return " ".join([action.details, action.owner or "", *(action.tests or [])])
