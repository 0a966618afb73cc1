"""What each transition does to a stay: its status, its lane, and the fields that go with them."""

from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict

from homeward.auditor import lanes
from homeward.lifecycle.transitions import Trigger, check
from schemas.audit import Audit, Lane
from schemas.following import Reopening
from schemas.stay import Status, StoredStay, Version


class MovedFields(TypedDict, total=False):
    """Fields that only a move may set. `StoredStay` explains them."""

    version: int
    basis: str | None
    planning_for: str
    before_replay: int
    revisions: int
    signed_by: str | None
    signed_at: datetime | None
    reopening: Reopening | None


@dataclass(frozen=True)
class Move:
    trigger: Trigger
    status: Status
    lane: Lane | None
    reason: str | None
    fields: MovedFields


def after(stay: StoredStay, move: Move, now: datetime) -> StoredStay:
    """Raises TransitionError unless the table allows the move."""
    check(move.trigger, stay.status, move.status)
    changed: dict[str, object] = {"status": move.status, "lane": move.lane, "reason": move.reason}
    changed["before_replay"] = None
    # A new version does not excuse a stay that has been waiting, so drafting keeps the time.
    if move.status == "in_review":
        changed["waiting_since"] = stay.waiting_since or now
    elif move.status != "planning":
        changed |= {"waiting_since": None, "reminders": 0, "escalated_at": None}
    return stay.model_copy(update={**changed, **move.fields})


def draft(stay: StoredStay, row_id: str, basis: str, *, is_new_revision: bool) -> Move:
    revisions = stay.revisions + 1 if is_new_revision else stay.revisions
    fields = MovedFields(basis=basis, planning_for=row_id, revisions=revisions)
    return Move("draft", "planning", None, "The plan is being drafted.", fields)


def to_lane(
    trigger: Trigger, stay: StoredStay, version: Version, red_confidence: float, fields: MovedFields
) -> Move:
    """An audited version becomes the stay's plan."""
    assert version.audit
    lane = lane_of(version, version.audit, red_confidence, is_reopened=stay.reopening is not None)
    status: Status = "ready" if lane == "green" else "in_review"
    reason = _with_reopening(stay, lanes.why(version.audit))
    return Move(trigger, status, lane, reason, fields | MovedFields(version=version.version))


def lane_of(version: Version, audit: Audit, red_confidence: float, *, is_reopened: bool) -> Lane:
    if is_reopened:  # No rule can judge what reopened a signed plan.
        return "yellow"
    lane = lanes.lane(audit, version.plan.confidence, red_confidence)
    # Red is a verdict on a Planner's draft, and neither on a person nor on a chart that moved.
    return "yellow" if lane == "red" and version.origin != "draft" else lane


def draft_fails(stay: StoredStay, failure: str | None, fallback: Version | None) -> Move:
    """With no basis on record, the next request asks the Planner again."""
    fields = MovedFields(version=fallback.version if fallback else 0, basis=None)
    return Move("draft_fails", "in_review", "yellow", _with_reopening(stay, failure), fields)


def revision_fails(failure: str | None) -> Move:
    reason = f"The rejection stands. {failure}"
    return Move("revision_fails", "rejected", "yellow", reason, MovedFields(basis=None))


def replay_gives_up(red: Version, kept: Version, why: str) -> Move:
    assert kept.audit
    fields = MovedFields(version=kept.version, before_replay=red.version)
    return Move("replay", "in_review", "yellow", f"{why} {lanes.why(kept.audit)}", fields)


def reject(stay: StoredStay, reviewer: str) -> Move:
    return Move("reject", "rejected", stay.lane, f"Rejected by {reviewer}.", MovedFields())


def sign(stay: StoredStay, reviewer: str, now: datetime) -> Move:
    fields = MovedFields(signed_by=reviewer, signed_at=now, reopening=None)
    return Move("sign", "signed", stay.lane, None, fields)


def reopen(why: Reopening) -> Move:
    fields = MovedFields(reopening=why, signed_by=None, signed_at=None, revisions=0)
    return Move("reopen", "planning", None, why.words, fields)


def chart_fails(why: str) -> Move:
    return Move("chart_fails", "failed", None, why, MovedFields(basis=None))


def void(status: Status, why: str) -> Move:
    fields = MovedFields(basis=None, signed_by=None, signed_at=None, reopening=None)
    return Move("void", status, None, why, fields)


def resume() -> Move:
    return Move("resume", "admitted", None, "No discharge is expected yet.", MovedFields())


def _with_reopening(stay: StoredStay, reason: str | None) -> str | None:
    if stay.reopening is None:
        return reason
    sentences = ["Reopened.", stay.reopening.words]
    if reason and reason != stay.reopening.words:
        sentences.append(reason)
    return " ".join(sentences)
