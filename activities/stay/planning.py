"""From a snapshot to a lane: draft, audit, route."""

import time
from dataclasses import replace

import structlog
from temporalio import activity

from activities.context import Activities
from activities.stay.episodes import note_episode
from activities.stay.versions import (
    audit_against,
    best_of,
    copy_forward,
    give_lane,
    inputs_of,
    with_peoples_edits,
)
from homeward.auditor import lanes
from homeward.lifecycle import moves
from homeward.planner.brief import Brief
from homeward.quality.lessons import Lessons
from homeward.store import followings, inbox, learning
from homeward.store.charts import StoredSnapshot, load_snapshot
from homeward.store.locked_stay import LockedStay, lock_stay
from schemas.draft import Author, Draft
from schemas.inbox import Review
from schemas.stay import Origin
from schemas.workflow import Attempt, Audited, Drafted, Routing, StayOverview, Summarized

log = structlog.get_logger("homeward")


class PlanningActivities(Activities):
    @activity.defn
    async def draft_plan(self, attempt: Attempt) -> Drafted:
        """A draft that is already stored is never asked for again."""
        stay_id, aids = attempt.work.row.stay_id, self.context.aids
        async with lock_stay(self.db, stay_id) as locked:
            if stored := await locked.draft_of(attempt):
                return Drafted(stay_id, stored.version)
            author = locked.stay.author
            assert author
            is_taught = aids.lessons and attempt.number == 1 and author.model is not None
            chart = await load_snapshot(locked.db, attempt.work.snapshot_id)
            brief = await _brief(locked, attempt.work, chart)
        lessons = await learning.current_lessons(self.db, author) if is_taught else Lessons()
        brief = replace(brief, lessons=lessons.rules, edit_lessons=lessons.edits)
        brief = replace(brief, guidelines="brief" if aids.recall else "none")
        planner = self.context.planner_for(author)
        started = time.monotonic()
        draft = await planner.draft(brief)
        seconds = time.monotonic() - started
        # This worker's prompt may be newer than the one that the request named.
        author = planner.author.having(lessons.version)
        async with lock_stay(self.db, stay_id) as locked:
            kept = await with_peoples_edits(locked, draft)
            origin: Origin = "draft" if kept == draft else "redraft"
            added = await locked.add_draft(
                attempt, kept, author, seconds, origin=origin, basis=inputs_of(author, chart).basis
            )
        return Drafted(stay_id, added.version)

    @activity.defn
    async def audit_plan(self, drafted: Drafted) -> Audited:
        assert drafted.version
        async with lock_stay(self.db, drafted.stay_id) as locked:
            version = await locked.version(drafted.version)
            audit = version.audit
            if audit is None:
                audit = await audit_against(
                    locked, version.plan, await load_snapshot(locked.db, version.snapshot_id)
                )
                await locked.add_audit(version.version, version.snapshot_id, audit)
        failed = {finding.rule for finding in audit.blocking("fail")}
        again = self.context.aids.regeneration and bool(lanes.planners_faults(audit))
        # Only the count: a rule's id can name a drug or a diagnosis.
        return Audited(audit.verdict, regenerate=again, failed_rules=len(failed))

    @activity.defn
    async def route_plan(self, routing: Routing) -> StayOverview:
        work = routing.last.work
        async with lock_stay(self.db, work.row.stay_id) as locked:
            asked = await inbox.read(locked.db, locked.stay_id, work.row.row_id)
            if asked:
                author = locked.stay.author
                assert author
                if routing.unreachable:
                    await locked.add_draft(routing.last, Draft.unreachable(routing.unreachable), author)
                await _route_best(locked, work, author, is_revision=isinstance(asked, Review))
                await locked.finish(work.row.row_id, _reply(locked))
        log.info("routed", stay_id=locked.stay_id, lane=locked.stay.lane, version=locked.stay.version)
        return self.overview(locked.stay)


def _reply(locked: LockedStay) -> str:
    stay = locked.stay
    return f"Version {stay.version} is {stay.lane}." if stay.basis else f"The Planner failed. {stay.reason}"


async def _brief(locked: LockedStay, work: Summarized, chart: StoredSnapshot) -> Brief:
    """With the plan to improve on, if there is one: this run's last draft, or the one that a person read."""
    asked = await inbox.read(locked.db, locked.stay_id, work.row.row_id)
    reopening = locked.stay.reopening
    notes: list[str] = []
    earlier_version = None
    if reopening:
        notes.append(f"This plan was signed, and is now reopened. {reopening.words}")
        earlier_version = locked.stay.version
    if isinstance(asked, Review) and asked.note:
        notes.append(asked.note)
        earlier_version = asked.version or earlier_version
    if drafts := await locked.drafts(work):
        earlier_version = drafts[-1].version

    reopenings = await followings.reopenings(locked.db, locked.stay_id) if reopening else []
    # One that was stored before results were kept has only the name of its test.
    late_results = [each for why in reopenings for each in why.results or filter(None, [why.test])]
    brief = Brief(chart.snapshot, chart.profile, note="\n".join(notes) or None, late_results=late_results)
    if not earlier_version:
        return brief
    earlier = await locked.version(earlier_version)
    faults = lanes.planners_faults(earlier.audit) if earlier.audit else []
    return replace(brief, earlier=earlier.plan, faults=faults)


async def _route_best(locked: LockedStay, work: Summarized, author: Author, *, is_revision: bool) -> None:
    chart = await load_snapshot(locked.db, work.snapshot_id)
    drafts = await locked.drafts(work)
    versions = [await locked.version(draft.version) for draft in drafts if draft.version]
    best = best_of(versions)
    if not is_revision:
        await note_episode(locked, author, "first", versions[0] if versions else None, chart.profile)
    await note_episode(locked, author, "routed", best, chart.profile)

    failure = drafts[-1].failure
    if best and not failure:
        await give_lane("route", locked, best, chart)
    elif not best and await locked.was_rejected():
        await locked.move(moves.revision_fails(failure))
    else:
        if not best and locked.stay.version:
            best = await copy_forward(locked, await locked.version(locked.stay.version), "carried", chart)
        await locked.move(moves.draft_fails(locked.stay, failure, best))
