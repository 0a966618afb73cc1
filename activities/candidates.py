"""What a red stay does with replay's candidate."""

from temporalio import activity

from activities.context import Context
from activities.learning import note_episode
from activities.routing import audit_against, basis_of, route
from homeward.auditor import lanes
from homeward.store import buffer, inbox
from homeward.store.charts import load_summary
from homeward.store.record import Record, open_record
from schemas.draft import Draft
from schemas.inbox import Candidate
from schemas.stay import Version
from schemas.steps import Attempt, Bound, Row, Standing, Summarized

_PAST: dict[Bound, str] = {
    "attempts": "Replay could not mend it.",
    "age": "Replay did not mend it in time.",
    "size": "The replay buffer was full.",
}
_DROPPED = "Replay's draft was dropped: a person or a newer chart came first."


class CandidateSteps:
    def __init__(self, context: Context) -> None:
        self.context = context

    @activity.defn
    async def weigh_candidate(self, row: Row) -> Standing:
        async with open_record(self.context.pool, row.stay_id) as record:
            candidate = await inbox.read(record.db, row.stay_id, row.row_id)
            if isinstance(candidate, Candidate):
                outcome = await _weigh(record, row, candidate, self.context.replay_bounds.attempts)
                await record.finish(row.row_id, outcome, accepted=outcome != _DROPPED)
        return self.context.standing(record.stay)


async def _weigh(record: Record, row: Row, candidate: Candidate, most_attempts: int) -> str:
    """The stay's version moves only when it leaves red, so no reviewer chases drafts that fail."""
    # A review that is stored and not yet applied was made first, whichever signal arrived first.
    contested = await inbox.has_pending_review(record.db, record.stay_id)
    # An outage costs no attempt. The deadline still bounds the wait.
    attempted = bool(candidate.draft and candidate.draft.answered) and not contested
    entry = await buffer.release(record.db, row.row_id, attempted=attempted)
    if entry is None or contested:
        return await _drop(record, row, candidate)
    red = await record.version(entry.version)
    version = await _audited(record, row, candidate, red)
    if version and version.audit and not lanes.planners_faults(version.audit):
        await route(record, version, await load_summary(record.db, red.snapshot_id))
        await record.update(before_replay=red.version, author=candidate.author.having(0))
    elif past := candidate.past or ("attempts" if entry.attempts >= most_attempts else None):
        await to_a_person(record, red, _PAST[past])
    else:
        failure = candidate.draft.failure if candidate.draft else None
        await record.log("replay failed", why=failure)
        assert red.audit
        await record.update(reason=f"{lanes.why(red.audit)}{f' Replay failed: {failure}' if failure else ''}")
    return f"Version {record.stay.version} is {record.stay.lane}."


async def to_a_person(record: Record, red: Version, why: str) -> None:
    """With a replayed draft only if it is better than the one that a reviewer may be reading."""
    tried = [*(version for version in await record.tried_beside(red) if version.origin == "replay"), red]
    kept = tried[lanes.best([version.audit for version in tried if version.audit])]
    assert kept.audit
    reason = f"{why} {lanes.why(kept.audit)}"
    await record.move("in_review", "yellow", reason, version=kept.version, before_replay=red.version)


async def _audited(record: Record, row: Row, candidate: Candidate, red: Version) -> Version | None:
    if candidate.draft is None:
        return None
    summary, version = await load_summary(record.db, red.snapshot_id), None
    attempt = Attempt(Summarized(row, red.snapshot_id), 1)
    stored = await record.add_draft(
        attempt,
        candidate.draft,
        candidate.author,
        candidate.seconds,
        origin="replay",
        basis=basis_of(candidate.author, summary),
    )
    if stored.version and candidate.draft.plan:
        await record.add_audit(
            stored.version, red.snapshot_id, await audit_against(candidate.draft.plan, summary)
        )
        version = await record.version(stored.version)
    await note_episode(record, candidate.author, "replayed", version, summary.profile)
    return version


async def _drop(record: Record, row: Row, candidate: Candidate) -> str:
    """Its tokens were spent, so they go on record."""
    if candidate.draft and record.stay.version:
        attempt = Attempt(Summarized(row, (await record.version(record.stay.version)).snapshot_id), 1)
        spent = Draft(failure=_DROPPED, usage=candidate.draft.usage)
        await record.add_draft(attempt, spent, candidate.author, candidate.seconds)
        await record.log("replay dropped")
    return _DROPPED
