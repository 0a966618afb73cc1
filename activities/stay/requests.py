"""Beginning to plan. Most requests find the chart unchanged, and are settled here with no draft."""

from temporalio import activity

from activities.context import Activities
from activities.stay.review import log_review
from activities.stay.versions import copy_forward, give_lane, inputs_of, then_and_now
from activities.stay.voiding import void_by_chart
from homeward.lifecycle import moves
from homeward.lifecycle.requests import NOTHING_HAS_CHANGED, decide_request, reopening_needs_a_draft
from homeward.lifecycle.reviews import AuditedChart, what_changed
from homeward.store import followings, inbox
from homeward.store.charts import StoredSnapshot, load_snapshot
from homeward.store.locked_stay import LockedStay, lock_stay
from schemas.inbox import Request, Review
from schemas.stay import EventKind, Origin, Version
from schemas.workflow import StayOverview, StayVersion, Summarized


class RequestActivities(Activities):
    @activity.defn
    async def begin_planning(self, work: Summarized) -> StayOverview:
        """Leaves the stay in `planning` only if a Planner must be asked."""
        row = work.row
        chart = await load_snapshot(self.db, work.snapshot_id)
        async with lock_stay(self.db, row.stay_id) as locked:
            asked = await inbox.read(locked.db, row.stay_id, row.row_id)
            if asked and chart.snapshot.no_plan:
                why = await void_by_chart(locked, chart.snapshot)
                await locked.finish(row.row_id, why, accepted=isinstance(asked, Request))
            elif isinstance(asked, Review):
                await _begin_revision(locked, row.row_id, asked, chart)
            elif isinstance(asked, Request) and locked.stay.status == "signed":
                await _on_signed_plan(locked, row.row_id, asked, chart)
            elif isinstance(asked, Request):
                await _on_unsigned_plan(locked, row.row_id, asked, chart)
        return self.overview(locked.stay)


async def _on_unsigned_plan(locked: LockedStay, row_id: str, request: Request, chart: StoredSnapshot) -> None:
    stay, inputs = locked.stay, inputs_of(request.author, chart)
    current = await locked.version(stay.version) if stay.version else None
    match decide_request(stay, current, inputs, follows_amendment=request.follows_amendment):
        case "unchanged":
            await locked.finish(row_id, NOTHING_HAS_CHANGED)
        case "edit_stands":
            await locked.finish(row_id, "A person's edit stands.")
        case "carry_edit":
            assert current
            await _offer_again(locked, row_id, request, current, "carried", chart)
        case "draft":
            passed = None if stay.reopening else await locked.passing_version(inputs.basis)
            if passed:
                await _offer_again(locked, row_id, request, passed, "reused", chart)
            else:
                await _begin_draft(locked, row_id, request, chart)


async def _on_signed_plan(locked: LockedStay, row_id: str, request: Request, chart: StoredSnapshot) -> None:
    """It is planned again only if its Observer has asked. Any other change draws a warning."""
    signed = await locked.version(locked.stay.version)
    followed = await followings.of_stay(locked.db, locked.stay_id)
    reopening = followed[-1].reopening if followed and followed[-1].state == "replanning" else None
    if reopening is None:
        then, now = await then_and_now(locked, signed, chart)
        await _warn_of_changes(locked, then, now)
        if request.follows_amendment and followed and followed[-1].state in ("following", "handed_over"):
            await _replan_if_unsafe(locked, then, now)
        await locked.finish(row_id, locked.stay.reason or "The plan is signed.")
        return
    await locked.move(moves.reopen(reopening))
    assert locked.stay.author
    if reopening_needs_a_draft(reopening, signed, locked.stay.author):
        await _begin_draft(locked, row_id, request, chart)
    else:
        await give_lane("audit_again", locked, await copy_forward(locked, signed, "carried", chart), chart)
        await locked.finish(row_id, "The plan is to be signed anew.")


async def _warn_of_changes(locked: LockedStay, then: AuditedChart, now: AuditedChart) -> None:
    changed = what_changed(then, now)
    warning = (
        f"The {changed} changed after the plan was signed. A clinician must look at it." if changed else None
    )
    if warning != locked.stay.reason:
        await locked.update(reason=warning)
        await locked.log(EventKind.CHART_CHANGED, reason=warning)


async def _replan_if_unsafe(locked: LockedStay, then: AuditedChart, now: AuditedChart) -> None:
    """An allergy that is learned of after the signature must not be left to a warning."""
    known = {each.question_id for each in then.audit.findings}
    new = [each.message for each in now.audit.blocking("fail") if each.question_id not in known]
    if new:
        signed = StayVersion(locked.stay_id, locked.stay.version)
        asked = f"The chart was amended. {' '.join(new)}"
        await followings.update(locked.db, signed, asked=asked, wake_at=locked.db.clock.now())


async def _offer_again(
    locked: LockedStay, row_id: str, request: Request, earlier: Version, origin: Origin, chart: StoredSnapshot
) -> None:
    kept = await copy_forward(locked, earlier, origin, chart)
    await locked.update(author=request.author, profile_id=request.profile_id)
    await give_lane("audit_again", locked, kept, chart, {"basis": inputs_of(request.author, chart).basis})
    await locked.finish(row_id, f"Version {kept.version} is an earlier plan, audited again.")


async def _begin_draft(locked: LockedStay, row_id: str, request: Request, chart: StoredSnapshot) -> None:
    await locked.update(author=request.author, profile_id=request.profile_id)
    basis = inputs_of(request.author, chart).basis
    await locked.move(moves.draft(locked.stay, row_id, basis, is_new_revision=False))


async def _begin_revision(locked: LockedStay, row_id: str, review: Review, chart: StoredSnapshot) -> None:
    assert locked.stay.author
    is_new = locked.stay.planning_for != row_id
    if is_new:
        await log_review(locked, EventKind.REVISE, review)
    basis = inputs_of(locked.stay.author, chart).basis
    await locked.move(moves.draft(locked.stay, row_id, basis, is_new_revision=is_new))
