"""Asking the Observer, storing what it found, and saying what comes next."""

from datetime import UTC, datetime, timedelta

import structlog
from temporalio import activity

from activities.context import Context
from homeward.follow_through.executor import failure, may_be_written, runnable
from homeward.follow_through.observer import Facts, Observation, observe
from homeward.follow_through.validator import validate
from homeward.store import followings, inbox, notices, worklist
from homeward.store.record import Record, open_record
from schemas.following import Following
from schemas.inbox import Request
from schemas.steps import StayVersion, Turn

# After this, the sweeper makes sure that the workflow is still there.
_TIME_FOR_A_STEP = timedelta(minutes=2)
_WARNINGS = ("item.escalated", "plan.behind", "plan.reopened", "plan.handed_over")
_HISTORY = {
    "item.due": "due soon",
    "item.escalated": "overdue, and escalated",
    "plan.behind": "over half of the due items are overdue",
    "plan.handed_over": "handed over to a clinician",
    "plan.closed": "follow-through closed",
}

log = structlog.get_logger("homeward")


class ObserverSteps:
    def __init__(self, context: Context) -> None:
        self.context, self.clock = context, context.clock

    @activity.defn
    async def observe(self, of: StayVersion) -> Turn:
        async with open_record(self.context.pool, of.stay_id) as record:
            db, now = record.db, datetime.now(UTC)
            before, news = await followings.load(db, of), await followings.news(db, of)
            if not before.is_open:
                await followings.update(db, of, wake_at=None)
                return Turn("respond")
            obstacles = validate(before.plan, record.stay.reach, before.effects)
            raised = await worklist.keys_of(db, of.stay_id)
            observed = observe(
                Facts(before, news.seen, obstacles, raised, news.told, news.asked), self.clock, now
            )
            await followings.save(db, before, observed.following)
            await self._act_on(record, of, observed, now)
            if observed.answer == "respond":
                return Turn("respond")
            turn, wake_at = self._next(await followings.load(db, of), observed, record.stay.live, now)
            await followings.update(db, of, wake_at=wake_at)
        return turn

    async def _act_on(self, record: Record, of: StayVersion, observed: Observation, now: datetime) -> None:
        told: list[tuple[str, int | None]] = []
        for duty in observed.new_items.values():
            told.append(
                ("item.added", await worklist.add(record.db, of, duty, now, self.clock.due(duty, now)))
            )
        for kind, item in observed.notices:
            told.append((kind, item.item_id if item else None))
            if kind in _HISTORY:
                what = item.what if item else observed.following.summary
                await record.log(_HISTORY[kind], None, of.version, what=what)
            if kind in _WARNINGS:
                log.warning(kind, stay_id=of.stay_id, item_id=told[-1][1])
        following = observed.following
        if following.ending != "stopped" and following.plan.notifies:
            for each in told:
                await notices.add(record.db, of, *each)
        if observed.answer == "replan":
            await _give_up_unanswered(record, of, following)
            stay = record.stay
            assert stay.author and stay.profile_id
            again = Request(author=stay.author, profile_id=stay.profile_id, is_update=True)
            await inbox.add_request(record.db, of.stay_id, again)

    def _next(
        self, following: Following, observed: Observation, live: bool, now: datetime
    ) -> tuple[Turn, datetime]:
        if observed.answer == "replan":
            # The Observer goes again at once, since it has yet to see the writes that were given up.
            return Turn("replan"), now + _TIME_FOR_A_STEP
        queue = self.context.chart_queue if live else ""
        waiting = list(runnable(following))
        for step, not_before in waiting:
            if not_before is None or not_before <= now:
                return Turn(observed.answer, step.effect, step.id, queue), now + _TIME_FOR_A_STEP
        look_at = self.clock.next_look(following)
        if look_at <= now:
            return Turn(observed.answer, "read", queue=queue), now + _TIME_FOR_A_STEP
        wake_at = min([look_at, *(at for _, at in waiting if at)])
        return Turn(observed.answer, wait_seconds=(wake_at - now).total_seconds()), wake_at


async def _give_up_unanswered(record: Record, of: StayVersion, following: Following) -> None:
    """A replan withdraws the writes that are left. One that may have gone through is for a person."""
    for step in following.plan.side_effects:
        if step.id not in following.results and may_be_written(step, following.ledger):
            unknown = failure(step, following.ledger, "The plan was reopened before it could be tried again.")
            await followings.checkpoint(record.db, of, step.id, unknown)
