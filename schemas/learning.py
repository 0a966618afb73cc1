"""What reviewers do with findings and plans. Only a `Reason` holds anyone's own words."""

from datetime import datetime
from typing import Literal

from schemas.audit import Lane
from schemas.base import Contract
from schemas.plan import Decision

# What became of a question. docs/learning.md defines each. Where a rule asked several in one stay, the
# stay counts under the first of these that any had.
Response = Literal["changed", "rejected", "open", "unchanged", "overridden", "unanswered", "lapsed"]
ItemKind = Literal["medicine", "visit", "call", "test", "teaching", "other"]
Change = Literal["added", "removed", "changed"]
Aspect = Literal[Decision, "dose", "frequency", "route", "duration", "sooner", "later", "owner", "wording"]


class Edit(Contract):
    """A typed difference between two plans.

    `about` is an id of an ingredient, a specialty, a test or a topic, or for `other` a type of action. It is
    None for what the terminology does not know. `aspect` is what was changed, or a medicine's new decision.
    """

    change: Change
    kind: ItemKind
    about: str | None = None
    aspect: Aspect | None = None


class EditCount(Edit):
    stays: int


class EditLesson(Edit):
    """It is taught for stays of which `when` holds, or with None for all."""

    when: str | None = None


class Reason(Contract):
    """A reviewer's own words on leaving a finding as it was. They may be about the patient."""

    stay_id: str
    rule: str
    entry: str | None
    response: Response
    words: str
    by: str
    at: datetime


class Firings(Contract):
    """In stays. Those that were `asked` are divided among the `responses`."""

    rule: str
    entry: str | None = None
    asked: int
    advised: int
    responses: dict[Response, int]


class YellowCause(Contract):
    """In stays. It was the only cause in those that are `alone`. With no `rule`, the Planner failed."""

    rule: str | None
    failed: int
    unknown: int
    alone: int


class TimeToSign(Contract):
    signed: int
    median_minutes: float
    slowest_tenth_minutes: float


class PlannerEdits(Contract):
    """`edits` are those of signed plans, commonest first. Times are by the first lane, and for `all`."""

    planner: str
    model: str | None
    stays: int
    signed: int
    signed_unchanged: int
    time_to_sign: dict[Lane | Literal["all"], TimeToSign]
    edits: list[EditCount]


class Support(Contract):
    """`stays` of `among`, one for each patient. `at_least` is the lower end of the 95% interval."""

    stays: int
    among: int
    at_least: float
    reviewers: int


class Proposal(Contract):
    """`lines` are TOML for the site's profile. `rule` is the one that they change or add."""

    proposal_id: str
    kind: Literal["soften", "add"]
    rule: str
    entry: str | None = None
    when: str | None = None
    title: str
    why: str
    support: Support
    warnings: list[str]
    lines: str


class Learning(Contract):
    """Of the `stays` that were routed or reviewed in the last `days`. Those `not_counted` are to come."""

    days: int
    stays: int
    not_counted: int
    first_lanes: dict[Lane, int]
    why_yellow: list[YellowCause]
    rules: list[Firings]
    entries: list[Firings]
    planners: list[PlannerEdits]
    proposals: list[Proposal]
