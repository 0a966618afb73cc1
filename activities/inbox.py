"""Taking up an inbox row, and giving one up."""

from pydantic import ValidationError
from temporalio import activity

from activities.candidates import to_a_person
from activities.context import Context
from homeward.errors import describe
from homeward.review import refusal
from homeward.store import buffer, inbox
from homeward.store.record import Record, open_record
from schemas.inbox import Candidate, Request, Review
from schemas.steps import Failure, Row, Standing, Task

# Anything else in a signal is ignored. A plan or a note would put patient data in Temporal.
_INLINE_FIELDS = ("decision", "version", "reviewer", "acknowledge", "overrides")


class InboxSteps:
    def __init__(self, context: Context) -> None:
        self.context = context

    @activity.defn
    async def read_inbox(self, row: Row) -> Task:
        """What the row asks for. A review that needs no chart, or cannot apply, is settled here."""
        async with open_record(self.context.pool, row.stay_id) as record:
            if row.inline is not None:
                await _store_inline(record, row)
            asked = await inbox.read(record.db, row.stay_id, row.row_id)
            if isinstance(asked, Review) and await _settle(record, row, asked):
                asked = None
        standing = self.context.standing(record.stay)
        if asked is None:
            return Task("nothing", standing)
        if isinstance(asked, Candidate):
            return Task("candidate", standing)
        if isinstance(asked, Review) and asked.decision != "revise":
            return Task("edit" if asked.plan else "approve", standing)
        author = record.stay.author if isinstance(asked, Review) else asked.author
        assert author
        return Task("plan", standing, self.context.queue_for(author.planner), self.context.draft_attempts)

    @activity.defn
    async def give_up(self, failure: Failure) -> Standing:
        row = failure.row
        async with open_record(self.context.pool, row.stay_id) as record:
            asked = await inbox.read(record.db, row.stay_id, row.row_id)
            message = f"The chart could not be processed ({failure.cause}). Run `homeward plan` on it again."
            if isinstance(asked, Review):
                await refuse(record, row, asked, message)
            elif asked:
                await record.finish(row.row_id, message, accepted=False)
            if isinstance(asked, Candidate) and (
                entry := await buffer.release(record.db, row.row_id, attempted=True)
            ):
                await to_a_person(record, await record.version(entry.version), "Replay failed.")
            if isinstance(asked, Request) and record.stay.status == "signed":
                await record.update(
                    reason=f"The signed plan was not checked against a newer chart. {message}"
                )
                await record.log("chart changed", reason=record.stay.reason)
            # An unsigned plan cannot be trusted once a newer chart has proved unreadable.
            outdated = isinstance(asked, Request) and record.stay.status != "signed"
            if outdated or (asked and record.stay.status == "planning"):
                await record.move("failed", None, message, basis=None)
        return self.context.standing(record.stay)


async def refuse(record: Record, row: Row, review: Review, why: str) -> None:
    await record.log("review refused", review.reviewer, decision=review.decision, why=why)
    await record.finish(row.row_id, why, accepted=False)


async def _settle(record: Record, row: Row, review: Review) -> bool:
    if record.stay.planning_for == row.row_id:
        return False  # A revision that an earlier run began.
    if why := refusal(review, record.stay, record.stay.revisions, record.stay.before_replay):
        await refuse(record, row, review, why)
    elif review.decision == "reject":
        await record.log("reject", review.reviewer, review.version, account=review.account, note=review.note)
        await record.move("rejected", record.stay.lane, f"Rejected by {review.reviewer}.")
        await record.finish(row.row_id, f"Version {review.version} is rejected.")
    return bool(why) or review.decision == "reject"


async def _store_inline(record: Record, row: Row) -> None:
    sent = row.inline if isinstance(row.inline, dict) else {}
    try:
        review = Review.model_validate({field: sent[field] for field in _INLINE_FIELDS if field in sent})
    except ValidationError as error:
        if not await inbox.outcomes(record.db, [row.row_id]):
            why = f"The review signal could not be read: {describe(error)}."
            await inbox.add_review(record.db, row.stay_id, None, row.row_id)
            await record.log("review refused", why=why)
            await record.finish(row.row_id, why, accepted=False)
    else:
        await inbox.add_review(record.db, row.stay_id, review, row.row_id)
