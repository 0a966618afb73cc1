"""A drain's steps. They only offer a candidate: the stay's own workflow decides what becomes of it."""

import time

from temporalio import activity

from activities.context import Activities
from homeward.auditor import lanes
from homeward.planner.brief import Brief
from homeward.quality.lessons import Lessons
from homeward.store import buffer, inbox, learning
from homeward.store.charts import load_snapshot
from homeward.store.locked_stay import LockedStay, lock_stay
from schemas.draft import Author, Draft
from schemas.inbox import Candidate, Pending
from schemas.stay import Version
from schemas.workflow import Claim, Drain, Offer, StayOverview

BATCH = 10


class ReplayActivities(Activities):
    @activity.defn
    async def claim_batch(self, drain: Drain) -> list[Claim]:
        context = self.context
        spared = "scripted" if drain.scheduled else None
        ended = [each for each in await buffer.claimants(self.db) if await self._has_ended(each)]
        entries = await buffer.claim(self.db, _this_drain(), context.replay_limits, BATCH, spared, ended)
        return [
            Claim(
                drain,
                entry.stay_id,
                entry.row_id,
                context.queue_for(drain.planner or entry.planner),
                context.draft_attempts,
                entry.past,
            )
            for entry in entries
        ]

    async def _has_ended(self, drain: str) -> bool:
        """A drain that crashes resumes, so only one that was terminated or lost leaves claims behind."""
        workflow_id, _, run_id = drain.rpartition(" ")
        return not workflow_id or await self.context.workflows.has_ended(workflow_id, run_id)

    @activity.defn
    async def draft_candidate(self, claim: Claim) -> None:
        """A candidate that is already stored is never asked for again."""
        async with lock_stay(self.db, claim.stay_id) as locked:
            entry = await buffer.held(locked.db, claim.row_id, _this_drain())
            if entry is None or await inbox.read(locked.db, claim.stay_id, claim.row_id):
                return
            red = await locked.version(entry.version)
            planner = self.context.planner_for(_author(claim.drain, red))
            lessons = await learning.lessons(locked.db, planner.author)
            brief = await _fuller_brief(locked, red, lessons)
        started = time.monotonic()
        draft = await planner.draft(brief)
        author = planner.author.having(lessons.version)
        candidate = Candidate(author=author, draft=draft, seconds=time.monotonic() - started)
        await inbox.add_candidate(self.db, claim.stay_id, claim.row_id, candidate)

    @activity.defn
    async def offer_candidate(self, offer: Offer) -> StayOverview:
        """Where no candidate was drafted, the stay is told why."""
        claim = offer.claim
        async with lock_stay(self.db, claim.stay_id) as locked:
            if entry := await buffer.held(locked.db, claim.row_id, _this_drain()):
                author = _author(claim.drain, await locked.version(entry.version))
                failure = Draft.unreachable(offer.unreachable)
                nothing = Candidate(author=author, draft=None if claim.past else failure, past=claim.past)
                await inbox.add_candidate(locked.db, claim.stay_id, claim.row_id, nothing)
            is_due = await inbox.read(locked.db, claim.stay_id, claim.row_id)
        if is_due:
            row = Pending(claim.row_id, claim.stay_id, "candidate")
            await self.context.workflows.signal(row)
            await anext(inbox.replies_as_stored(self.db, [row]))
        async with lock_stay(self.db, claim.stay_id) as locked:
            return self.overview(locked.stay)


def _this_drain() -> str:
    info = activity.info()
    return f"{info.workflow_id} {info.workflow_run_id}"


def _author(drain: Drain, red: Version) -> Author:
    assert red.author
    return Author(planner=drain.planner, model=drain.model) if drain.planner else red.author


async def _fuller_brief(locked: LockedStay, red: Version, lessons: Lessons) -> Brief:
    """From the best draft so far, with what every other draft of this chart got wrong."""
    chart, tried = await load_snapshot(locked.db, red.snapshot_id), await locked.tried_beside(red)
    audits = [version.audit for version in tried if version.audit]
    kept = lanes.best(audits)
    faults = lanes.planners_faults(audits[kept])
    others = [fault for audit in audits for fault in lanes.planners_faults(audit) if fault not in faults]
    return Brief(
        chart.snapshot,
        chart.profile,
        earlier=tried[kept].plan,
        faults=faults,
        note=await locked.note_behind(red),
        guidelines="full",
        earlier_faults=others,
        lessons=lessons.rules,
        edit_lessons=lessons.edits,
    )
