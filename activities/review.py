"""A person's decision, and the wait for it."""

from dataclasses import replace
from datetime import UTC, datetime

import structlog
from temporalio import activity

from activities.context import Context
from activities.inbox import refuse
from activities.routing import audit_against, copy_forward, follow_course, route, void
from activities.signing import set_going
from homeward.follow_through.compiler import compile_plan
from homeward.review import overrides, refusal, unanswered, what_changed
from homeward.store import followings, inbox
from homeward.store.charts import Summary, load_summary
from homeward.store.record import Record, open_record
from schemas.inbox import Review
from schemas.steps import Standing, StayId, Summarized

_OVERTAKEN = "A newer chart arrived during the check. Approve again, to check the plan against it."

log = structlog.get_logger("homeward")


class ReviewSteps:
    def __init__(self, context: Context) -> None:
        self.context, self.pool = context, context.pool

    @activity.defn
    async def sign_plan(self, work: Summarized) -> Standing:
        """The row lock and the check of status and version make this a compare-and-set."""
        async with open_record(self.pool, work.row.stay_id) as record:
            summary = await load_summary(record.db, work.snapshot_id)
            if review := await _still_open(record, work, summary):
                overtaken = work.chart_id != record.stay.chart_id
                if why := _OVERTAKEN if overtaken else await _sign(record, review, summary):
                    await refuse(record, work.row, review, why)
                else:
                    await record.finish(work.row.row_id, f"Version {review.version} is signed.")
            to_follow = record.stay.status == "signed" and await followings.is_open(record.db, record.stay_id)
        return replace(self.context.standing(record.stay), to_follow=to_follow)

    @activity.defn
    async def save_edit(self, work: Summarized) -> Standing:
        async with open_record(self.pool, work.row.stay_id) as record:
            summary = await load_summary(record.db, work.snapshot_id)
            if (review := await _still_open(record, work, summary)) and review.plan:
                await record.log(
                    "edit", review.reviewer, review.version, account=review.account, note=review.note
                )
                number = await record.add_version(
                    review.plan, "edit", work.snapshot_id, editor=review.reviewer
                )
                await record.add_audit(number, work.snapshot_id, await audit_against(review.plan, summary))
                await route(record, await record.version(number), summary)
                await record.finish(
                    work.row.row_id, f"The edit is version {number}, and is {record.stay.lane}."
                )
        return self.context.standing(record.stay)

    @activity.defn
    async def remind(self, stay: StayId) -> Standing:
        """Records a reminder or the escalation, if one is due by the stored clock."""
        patience, now = self.context.patience, datetime.now(UTC)
        async with open_record(self.pool, stay.stay_id) as record:
            due, since = patience.next_due(record.stay), record.stay.waiting_since
            if due and since and due <= now:
                if now - since >= patience.escalate_after:
                    await record.update(escalated_at=now)
                else:
                    await record.update(reminders=(now - since) // patience.remind_every)
                kind = "escalation" if record.stay.escalated_at else "reminder"
                await record.log(kind)
                log.warning(f"review {kind}", stay_id=stay.stay_id, lane=record.stay.lane)
        return self.context.standing(record.stay)


async def _still_open(record: Record, work: Summarized, summary: Summary) -> Review | None:
    await follow_course(record)
    review = await inbox.read(record.db, record.stay_id, work.row.row_id)
    if not isinstance(review, Review):
        return None
    why = refusal(review, record.stay, record.stay.revisions, record.stay.before_replay)
    if summary.snapshot.no_plan:
        why = await void(record, summary)
    if why:
        await refuse(record, work.row, review, why)
    return None if why else review


async def _sign(record: Record, review: Review, summary: Summary) -> str | None:
    """Signs, or says why not."""
    version = await record.version(review.version)
    assert version.audit
    read = (await load_summary(record.db, version.snapshot_id)).snapshot
    audit = await audit_against(version.plan, summary)
    if changed := what_changed((read, version.audit), (summary.snapshot, audit)):
        carried = await copy_forward(record, version, "carried", summary)
        await route(record, carried, summary)
        return (
            f"The {changed} changed since version {version.version} was audited. The same plan, with a new "
            f"audit, is now version {carried.version}. Read it, then review that version."
        )
    if why := unanswered(review, audit, summary.snapshot):
        return why
    earlier = await followings.of_stay(record.db, record.stay_id)
    steps = compile_plan(version, read, record.stay.reach, earlier)
    if review.effects not in (None, steps.digest):
        return "What a signature would write has changed since you read it. Read that, then approve again."
    await record.add_audit(version.version, summary.snapshot_id, audit, at_signing=True)
    await record.log(
        *("approve", review.reviewer, review.version),
        account=review.account,
        note=review.note,
        overrides=overrides(review, audit),
        acknowledged=summary.snapshot.source_lacks,
        effects=steps.digest,
    )
    await set_going(record, steps, earlier, summary.snapshot.banner)
    signature = {"signed_by": review.reviewer, "signed_at": datetime.now(UTC), "reopening": None}
    await record.move("signed", record.stay.lane, None, **signature)
    return None
