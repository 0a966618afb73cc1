"""The moves that planning and review share: auditing a version, and giving it a lane."""

import hashlib

from activities.threads import off_the_loop
from activities.voiding import void_followings
from homeward.auditor import lanes
from homeward.auditor.audit import audit
from homeward.chart.text import why_no_plan
from homeward.events.course import ENDINGS
from homeward.store import buffer, inbox
from homeward.store.charts import Summary
from homeward.store.record import Record
from schemas.audit import Audit
from schemas.draft import Author
from schemas.plan import Plan
from schemas.stay import Origin, Status, Version


async def audit_against(plan: Plan, summary: Summary) -> Audit:
    return await off_the_loop(audit, plan, summary.snapshot, summary.profile)


async def copy_forward(record: Record, earlier: Version, origin: Origin, summary: Summary) -> Version:
    """The same plan as a new version, so that a version always names one plan and one audit."""
    number = await record.add_version(
        earlier.plan, origin, summary.snapshot_id, author=earlier.author, editor=earlier.editor
    )
    await record.add_audit(number, summary.snapshot_id, await audit_against(earlier.plan, summary))
    return await record.version(number)


async def route(record: Record, version: Version, summary: Summary) -> None:
    assert version.audit
    lane = lanes.lane(version.audit, version.plan.confidence, summary.profile.red_confidence)
    # Red is a verdict on a Planner's draft, and neither on a person nor on a chart that moved.
    if lane == "red" and version.origin != "draft":
        lane = "yellow"
    why = with_reopening(record, lanes.why(version.audit))
    if record.stay.reopening:  # No rule can judge what reopened a signed plan.
        lane = "yellow"
    await record.move("ready" if lane == "green" else "in_review", lane, why, version=version.version)
    if lane == "red":
        lace, failures = summary.snapshot.scores.get("lace"), len(version.audit.blocking("fail"))
        await buffer.add(
            record.db, record.stay_id, version.version, risk=lace.value if lace else 0, failures=failures
        )


def with_reopening(record: Record, why: str | None) -> str | None:
    if reopening := record.stay.reopening:
        return " ".join(dict.fromkeys(filter(None, ["Reopened.", reopening.words, why])))
    return why


async def void(record: Record, summary: Summary) -> str:
    """A death or a cancellation ends the plan, and any signature on it."""
    why = why_no_plan(summary.snapshot) or ""
    status: Status = "cancelled" if summary.snapshot.no_plan == "cancelled" else "not_applicable"
    await _end(record, status, why)
    return why


async def follow_course(record: Record) -> None:
    """A cancellation that is stored comes before any other work, whichever signal arrived first."""
    for row_id, change in (await inbox.course_changes(record.db, record.stay_id)).items():
        if ending := ENDINGS.get(change.course):
            await _end(record, *ending)
            await inbox.drop_requests_before(record.db, row_id, ending[1])
        elif record.stay.status in ("cancelled", "not_applicable"):
            await record.move("admitted", None, "No discharge is expected yet.")
        await record.finish(row_id, record.stay.reason or "Nothing has changed.")


async def _end(record: Record, status: Status, why: str) -> None:
    if (record.stay.status, record.stay.reason) != (status, why):
        await record.move(status, None, why, basis=None, signed_by=None, signed_at=None, reopening=None)
        await void_followings(record, why)


def basis_of(author: Author, summary: Summary) -> str:
    """Names all that a draft was made from. A new lesson is no reason to draft a stay again."""
    parts = (summary.snapshot.digest, summary.profile.rule_set, author.having(0).model_dump_json())
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()
