"""What a signature sets going: steps that code compiles from the plan, and what came of each."""

import hashlib
from datetime import datetime
from typing import Literal

from schemas.base import Contract

Effect = Literal["read", "internal_change", "outside_write", "notice"]
# A "question" is about the plan, and ends with it. A "review" is about what happened, and outlives it.
# A "concern" is something that a patient said, for a clinician to act on.
DutyKind = Literal["call", "visit", "test", "result", "task", "question", "review", "concern"]
Urgency = Literal["routine", "urgent", "emergency"]
ConcernKind = Literal[
    "medicine_missing",
    "medicine_not_taken",
    "stopped_medicine_taken",
    "warning_sign",
    "feeling_worse",
    "visit",
    "service",
    "not_reached",
    "other",
]
# What a "review" is of, where it is of a result.
ResultTopic = Literal["abnormal_result", "result_to_read"]
WriteOutcome = Literal["unknown", "written", "not_written"]
CheckName = Literal["tools", "permissions", "dependencies", "feasibility", "approval"]

PLAIN_TEXT = "text/plain; charset=utf-8"


class WritePermissions(Contract):
    """What a site lets Homeward do for a stay.

    `creates` has each type that the server takes, and whether it takes it conditionally. `updates` has
    those that it lets be changed. `scopes` is None where the server does not say what it granted.
    """

    server: str | None = None
    write_back: bool = False
    creates: dict[str, bool] = {}
    updates: list[str] = []
    scopes: list[str] | None = None
    note_type: str = ""
    note_content_type: str = PLAIN_TEXT
    webhook: bool = False


class Duty(Contract):
    """Something that a person must see to. Its `key` is the same in every version that asks for it."""

    key: str
    kind: DutyKind
    what: str
    owner: str | None = None
    due_hours: float | None = None
    tests: list[str] = []
    awaits: list[str] = []
    urgency: Urgency = "routine"
    topic: ConcernKind | ResultTopic | None = None


class Step(Contract):
    """`replaces` is what an earlier version of the plan wrote in this step's place.

    A CarePlan's `carried_tasks` are the Tasks of earlier versions that go on under it.
    """

    id: str
    tool: str
    effect: Effect
    needs: list[str] = []
    attempts: int
    expects: str
    duty: Duty | None = None
    text: str | None = None
    code: str | None = None
    replaces: str | None = None
    carried_tasks: list[str] = []


class ExecutionPlan(Contract):
    server: str | None = None
    steps: list[Step]

    @property
    def digest(self) -> str:
        """Defaults are left out, so that a field added later changes no digest that was signed."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]

    @property
    def side_effects(self) -> list[Step]:
        return [step for step in self.steps if step.effect in ("outside_write", "notice")]

    @property
    def notifies(self) -> bool:
        return any(step.effect == "notice" for step in self.steps)

    @property
    def duties(self) -> list[Duty]:
        return [step.duty for step in self.steps if step.duty and step.effect == "internal_change"]


class Obstacle(Contract):
    """With no `step`, it is the whole plan's."""

    check: CheckName
    step: str | None
    message: str


class LedgerEntry(Contract):
    """One try of a step. It is `unknown` from before the write until the reply is stored."""

    step: str
    at: datetime
    outcome: WriteOutcome
    why: str | None = None
    retry_at: datetime | None = None


class StepResult(Contract):
    """`reference` is what was created, if the server said."""

    state: Literal["done", "failed", "unknown"]
    reference: str | None = None
    why: str | None = None
