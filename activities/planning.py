"""From a snapshot to a lane: draft, audit, route."""

import time
from dataclasses import replace

import structlog
from temporalio import activity

from activities.context import Context
from activities.learning import note_episode
from activities.routing import audit_against, basis_of, copy_forward, route, void, with_reopening
from activities.signing import carry_for_signing, reopen
from homeward.auditor import lanes
from homeward.lessons import Lessons
from homeward.planner.brief import Brief
from homeward.review import what_changed
from homeward.store import inbox, learning
from homeward.store.charts import Summary, load_summary
from homeward.store.record import Record, open_record
from schemas.draft import Author, Draft
from schemas.inbox import Request, Review
from schemas.stay import Version
from schemas.steps import Attempt, Audited, Drafted, Routing, Standing, Summarized

log = structlog.get_logger("homeward")


class PlanningSteps:
    def __init__(self, context: Context) -> None:
        self.context, self.pool = context, context.pool

    @activity.defn
    async def begin_planning(self, work: Summarized) -> Standing:
        """Leaves the stay in `planning` only if a Planner must be asked."""
        row, summary = work.row, await load_summary(self.pool, work.snapshot_id)
        async with open_record(self.pool, row.stay_id) as record:
            asked = await inbox.read(record.db, row.stay_id, row.row_id)
            if isinstance(asked, Request) and (settled := await _without_drafting(record, asked, summary)):
                await record.finish(row.row_id, settled)
            elif asked and summary.snapshot.no_plan:
                await record.finish(row.row_id, await void(record, summary), accepted=False)
            elif isinstance(asked, Request | Review):
                await _begin(record, row.row_id, asked, summary)
        return self.context.standing(record.stay)

    @activity.defn
    async def draft_plan(self, attempt: Attempt) -> Drafted:
        """A draft that is already stored is never asked for again."""
        stay_id = attempt.work.row.stay_id
        async with open_record(self.pool, stay_id) as record:
            if stored := (await record.drafts(attempt.work))[attempt.number - 1 :]:
                return Drafted(stay_id, stored[0].version)
            method, author = self.context.method, record.stay.author
            assert author
            taught = method.lessons and attempt.number == 1 and author.model
            lessons = await learning.lessons(record.db, author) if taught else Lessons()
            summary = await load_summary(record.db, attempt.work.snapshot_id)
            brief = await _brief(record, attempt.work, summary)
        brief = replace(brief, lessons=lessons.rules, guidelines="brief" if method.recall else "none")
        planner, started = self.context.planner_for(author), time.monotonic()
        draft = await planner.draft(brief)
        # This worker's prompt may be newer than the one that the request named.
        seconds, author = time.monotonic() - started, planner.author.having(lessons.version)
        async with open_record(self.pool, stay_id) as record:
            added = await record.add_draft(attempt, draft, author, seconds, basis=basis_of(author, summary))
        return Drafted(stay_id, added.version)

    @activity.defn
    async def audit_plan(self, drafted: Drafted) -> Audited:
        assert drafted.version
        async with open_record(self.pool, drafted.stay_id) as record:
            version = await record.version(drafted.version)
            audit = version.audit
            if audit is None:
                audit = await audit_against(version.plan, await load_summary(record.db, version.snapshot_id))
                await record.add_audit(version.version, version.snapshot_id, audit)
        failed = sorted({finding.rule for finding in audit.blocking("fail")})
        again = self.context.method.regeneration and bool(lanes.planners_faults(audit))
        # Only the count: a rule's id can name a drug or a diagnosis.
        return Audited(audit.verdict, regenerate=again, failed_rules=len(failed))

    @activity.defn
    async def route_plan(self, routing: Routing) -> Standing:
        work = routing.last.work
        async with open_record(self.pool, work.row.stay_id) as record:
            if asked := await inbox.read(record.db, record.stay_id, work.row.row_id):
                assert record.stay.author
                if routing.unreachable:
                    await record.add_draft(
                        routing.last, Draft.unreachable(routing.unreachable), record.stay.author
                    )
                await _route_best(record, work, record.stay.author, is_revision=isinstance(asked, Review))
                await record.finish(work.row.row_id, _outcome(record))
        log.info("routed", stay_id=record.stay_id, lane=record.stay.lane, version=record.stay.version)
        return self.context.standing(record.stay)


def _outcome(record: Record) -> str:
    stay = record.stay
    return f"Version {stay.version} is {stay.lane}." if stay.basis else f"The Planner failed. {stay.reason}"


async def _without_drafting(record: Record, request: Request, summary: Summary) -> str | None:
    """Settles the request if no draft is needed, and says how."""
    stay, basis = record.stay, basis_of(request.author, summary)
    if summary.snapshot.no_plan:
        return await void(record, summary)
    current = await record.version(stay.version) if stay.version else None
    if stay.status == "signed" and current:
        if not await reopen(record):
            return await _keep_signed(record, current, summary)
        return "The plan is to be signed anew." if await carry_for_signing(record, current, summary) else None
    audited_on_it = current and current.snapshot_digest == summary.snapshot.digest
    if stay.basis == basis and audited_on_it and stay.status != "planning":
        return "Nothing has changed."
    if current and current.editor and stay.status not in ("rejected", "planning"):
        audited_under = current.snapshot_digest, current.audit and current.audit.rule_set
        if stay.lane and audited_under == (summary.snapshot.digest, summary.profile.rule_set):
            return "A person's edit stands."
        kept = await copy_forward(record, current, "carried", summary)
    elif not stay.reopening and (passing := await record.passing_version(basis)):
        kept = await copy_forward(record, passing, "reused", summary)
    else:
        return None
    await record.update(author=request.author, profile_id=request.profile_id, basis=basis)
    await route(record, kept, summary)
    return f"Version {kept.version} is an earlier plan, audited again."


async def _keep_signed(record: Record, signed: Version, summary: Summary) -> str:
    assert signed.audit
    then = (await load_summary(record.db, signed.snapshot_id)).snapshot, signed.audit
    changed = what_changed(then, (summary.snapshot, await audit_against(signed.plan, summary)))
    warning = changed and f"The {changed} changed after the plan was signed. A clinician must look at it."
    if warning != record.stay.reason:
        await record.update(reason=warning)
        await record.log("chart changed", reason=warning)
    return warning or "The plan is signed."


async def _begin(record: Record, row_id: str, asked: Request | Review, summary: Summary) -> None:
    stay = record.stay
    if isinstance(asked, Request):
        await record.update(author=asked.author, profile_id=asked.profile_id)
    elif stay.planning_for != row_id:
        await record.log("revise", asked.reviewer, asked.version, account=asked.account, note=asked.note)
        await record.update(revisions=stay.revisions + 1)
    assert record.stay.author
    basis = basis_of(record.stay.author, summary)
    await record.move("planning", None, "The plan is being drafted.", basis=basis, planning_for=row_id)


async def _brief(record: Record, work: Summarized, summary: Summary) -> Brief:
    asked = await inbox.read(record.db, record.stay_id, work.row.row_id)
    note, reviewed = (asked.note, asked.version) if isinstance(asked, Review) else (None, None)
    new_result = None
    if reopening := record.stay.reopening:
        note = "\n".join(
            filter(None, [f"This plan was signed, and is now reopened. {reopening.words}", note])
        )
        reviewed, new_result = reviewed or record.stay.version, reopening.test
    drafts = await record.drafts(work)
    number = drafts[-1].version if drafts else reviewed
    if not number:
        return Brief(summary.snapshot, summary.profile, note=note, new_result=new_result)
    earlier = await record.version(number)
    faults = lanes.planners_faults(earlier.audit) if earlier.audit else []
    return Brief(summary.snapshot, summary.profile, earlier.plan, faults, note, new_result=new_result)


async def _route_best(record: Record, work: Summarized, author: Author, *, is_revision: bool) -> None:
    summary, drafts = await load_summary(record.db, work.snapshot_id), await record.drafts(work)
    versions = [await record.version(draft.version) for draft in drafts if draft.version]
    audited = [(version, version.audit) for version in versions if version.audit]
    best = audited[lanes.best([audit for _, audit in audited])][0] if audited else None
    if not is_revision:
        await note_episode(record, author, "first", next(iter(versions), None), summary.profile)
    await note_episode(record, author, "routed", best, summary.profile)
    if best and not drafts[-1].failure:
        await route(record, best, summary)
        return
    if not best and await record.was_rejected():
        await record.move("rejected", "yellow", f"The rejection stands. {drafts[-1].failure}", basis=None)
        return
    if not best and record.stay.version:
        best = await copy_forward(record, await record.version(record.stay.version), "carried", summary)
    # With no basis on record, the next request asks the Planner again.
    why = with_reopening(record, drafts[-1].failure)
    await record.move("in_review", "yellow", why, version=best.version if best else 0, basis=None)
