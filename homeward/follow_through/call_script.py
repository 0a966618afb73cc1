"""The script of the call after a discharge, made from this patient's signed plan.

Its five topics are those of AHRQ's Re-Engineered Discharge toolkit (tool 5).
"""

import hashlib
from collections.abc import Iterator
from typing import Literal

from homeward.auditor.parsed_plan import ParsedPlan
from homeward.auditor.prose import sentences
from homeward.auditor.unmet_needs import is_call
from homeward.documents.danger_signs import is_danger_sign, is_emergency
from homeward.documents.wording import dosing
from homeward.errors import InputError
from homeward.follow_through.concerns import urgency_without
from homeward.knowledge.rules.regimen import Instruction
from schemas.calls import Call, CallQuestion, Topic
from schemas.execution import ConcernKind, Urgency
from schemas.plan import Action

# Homeward policy. A later test needs no booking yet, and has its own item. A later visit does need one.
_SOON_HOURS = 31 * 24


def call_script(plan: ParsedPlan) -> list[CallQuestion]:
    asked = [
        _question(
            "health",
            "Do you feel worse than when you left?",
            "yes",
            "feeling_worse",
            "urgent",
            "Feels worse than at discharge.",
        ),
        *_medicines(plan),
        *_visits(plan),
        *_services(plan),
        *_warning_signs(plan),
    ]
    return list({question.id: question for question in asked}.values())


def worries(script: list[CallQuestion], call: Call) -> list[CallQuestion]:
    """The questions whose answer raises a concern. Raises InputError unless each has an answer."""
    if call.answers.keys() - {question.id for question in script}:
        raise InputError("An answer is to no question of this call. The plan may have changed.")
    missing = [question for question in script if question.id not in call.answers]
    if missing:
        raise InputError(f"Answer each question, or mark it as not asked. First: {missing[0].ask}")
    return [question for question in script if call.answers[question.id] == question.worrying]


def _medicines(plan: ParsedPlan) -> Iterator[CallQuestion]:
    by_name: dict[str, list[tuple[Action, Instruction]]] = {}
    for action, drug in plan.decided:
        by_name.setdefault(drug.name, []).append((action, drug))
    for name, decided in by_name.items():
        taken = [(action, drug) for action, drug in decided if drug.is_taken]
        if taken:
            yield from _to_take(name, taken, plan)
        elif _may_be_at_home(decided[0][1], plan):
            verb = "stopped" if decided[0][1].decision == "stop" else "held"
            says = f"Is still taking {name}, which was {verb}."
            yield _question(
                "medicines",
                f"Have you stopped taking {name}?",
                "no",
                "stopped_medicine_taken",
                "urgent",
                says,
            )


def _to_take(name: str, taken: list[tuple[Action, Instruction]], plan: ParsedPlan) -> Iterator[CallQuestion]:
    """Only what is new, changed or risky, so that the call stays short."""
    drug = taken[0][1]
    urgency = urgency_without(drug, plan)
    if plan.case.is_adjusted(drug) is False and urgency == "routine":
        return
    yield _question(
        "medicines", f"Do you have your {name}?", "no", "medicine_missing", urgency, f"Has not got {name}."
    )
    if not drug.schedule.as_needed:
        how = "; ".join(filter(None, (dosing(action) for action, _ in taken)))
        ask = f"Are you taking {name} as planned ({how})?" if how else f"Are you taking {name} as planned?"
        yield _question(
            "medicines", ask, "no", "medicine_not_taken", urgency, f"Is not taking {name} as planned."
        )


def _may_be_at_home(drug: Instruction, plan: ParsedPlan) -> bool:
    is_prescribed = drug.medicine is not None and bool(drug.medicine.in_force("discharge"))
    is_listed = drug.medicine is not None and any(each.source == "home" for each in drug.medicine.listings)
    return is_prescribed or is_listed or plan.case.is_new(drug) is not True


def _visits(plan: ParsedPlan) -> Iterator[CallQuestion]:
    visits = [action for action in plan.actions if action.type == "follow_up" and not is_call(action)]
    tests = [action for action in plan.actions if _is_a_test_due_soon(action, plan)]
    for action in (*visits, *tests):
        what = next(iter(sentences(action.details)), "")
        yield _question(
            "visits", f"Is this booked, or done? {what}", "no", "visit", "routine", f"Not booked: {what}"
        )
    if visits or tests:
        says = "Has no transport to visits or tests."
        yield _question("visits", "Do you have a way to get there?", "no", "visit", "routine", says)


def _is_a_test_due_soon(action: Action, plan: ParsedPlan) -> bool:
    if action.type != "monitoring" or not action.tests or not action.deadline_hours:
        return False
    is_drawn = any(result.name in action.tests for result in plan.snapshot.pending)
    return action.deadline_hours <= _SOON_HOURS and not is_drawn


def _services(plan: ParsedPlan) -> Iterator[CallQuestion]:
    snapshot = plan.snapshot
    ordered = [order.name for order in snapshot.arrangements.orders if order.kind in ("service", "equipment")]
    noted = [said.subject or said.quote for said in snapshot.from_notes if said.kind == "service"]
    names = [*ordered, *noted] or (["home health care"] if snapshot.destination == "home_health" else [])
    for name in names:
        urgency: Urgency = "urgent" if "oxygen" in name.lower() else "routine"
        yield _question(
            "services",
            f"Has this arrived, or begun: {name}?",
            "no",
            "service",
            urgency,
            f"Has not arrived: {name}.",
        )


def _warning_signs(plan: ParsedPlan) -> Iterator[CallQuestion]:
    taught = [each for action in plan.actions if not action.medication for each in sentences(action.details)]
    for sentence in filter(is_danger_sign, taught):
        urgency: Urgency = "emergency" if is_emergency(sentence) else "urgent"
        ask = f"Has any of this happened? {sentence}"
        yield _question(
            "warning_signs",
            ask,
            "yes",
            "warning_sign",
            urgency,
            f"Has had a warning sign. The plan says: {sentence}",
        )
    says = "Does not know whom to call if a problem arises."
    yield _question(
        "warning_signs", "Do you know whom to call if something goes wrong?", "no", "other", "routine", says
    )


def _question(
    topic: Topic, ask: str, worrying: Literal["yes", "no"], concern: ConcernKind, urgency: Urgency, says: str
) -> CallQuestion:
    # An id that follows from the words cannot put an answer to another question after a replan.
    question_id = hashlib.sha256(ask.encode()).hexdigest()[:6]
    return CallQuestion(
        id=question_id, topic=topic, ask=ask, worrying=worrying, concern=concern, urgency=urgency, says=says
    )
