"""Auditing the stored plans under another profile. No plan, audit or lane is stored."""

import asyncio
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, replace

from homeward.auditor.audit import audit
from homeward.chart.chart import Chart
from homeward.chart.source import Source
from homeward.chart.summarize import summarize
from homeward.edits.questions import settled
from homeward.lifecycle.moves import lane_of
from homeward.profile import Profile
from homeward.quality.what_if import Tally, finding_changes
from homeward.services.connections import Homeward
from homeward.services.permissions import READERS, permitted_stay, require
from homeward.store import access, amendments, answers, charts, followings, note_readings, stored_plans
from homeward.store.charts import StoredSnapshot
from homeward.store.database import Db
from homeward.store.stored_plans import StoredPlan
from schemas.access import Caller, Units
from schemas.answers import StoredAnswer
from schemas.audit import Audit
from schemas.snapshot import Snapshot
from schemas.stay import Version
from schemas.what_if import ChartUsed, Effect, StayChange


@dataclass(frozen=True)
class Trial:
    """`profile` is compared with `against`, or else with the profile that each plan was audited under.

    Both sides are audited afresh, so that what an upgrade has changed is not put down to the profile.
    """

    profile: Profile
    against: Profile | None = None
    as_first_routed: bool = False


@dataclass(frozen=True)
class _Snapshots:
    """`after` is None if the other profile would not have planned the encounter."""

    used: ChartUsed
    before: Snapshot
    after: Snapshot | None


async def stay_by_stay(
    homeward: Homeward, caller: Caller, trial: Trial, typed_ids: Collection[str] = ()
) -> AsyncIterator[StayChange]:
    """Every stay that has a plan, or those that are named, whether it would change or not."""
    require(caller, *READERS)
    only = [await permitted_stay(homeward, caller, typed, *READERS) for typed in typed_ids]
    plans = await stored_plans.find(
        homeward.db, caller.units, only or None, as_first_routed=trial.as_first_routed
    )
    if plans:
        await access.note_read(homeward.db, caller, "what-if", [plan.stay_id for plan in plans])
    async for change in _changes(homeward.db, trial, plans):
        yield change


async def effect_on(db: Db, trial: Trial, stay_ids: Collection[str], units: Units) -> Effect:
    """For another service, which has checked its caller."""
    tally = Tally()
    plans = await stored_plans.find(db, units, stay_ids, as_first_routed=trial.as_first_routed)
    async for change in _changes(db, trial, plans):
        tally.add(change)
    return tally.effect


async def _changes(db: Db, trial: Trial, plans: list[StoredPlan]) -> AsyncIterator[StayChange]:
    reader = _Reader(db)
    for plan in plans:
        async with db.transaction(isolation="repeatable_read") as reading:
            version = await stored_plans.version(reading, plan)
            if version is None:
                continue
            stored = await charts.load_snapshot(reading, version.snapshot_id)
            answered = [] if trial.as_first_routed else await answers.of_stay(reading, plan.stay_id)
        baseline = trial.against or stored.profile
        snapshots = await reader.snapshots(plan, version, stored, baseline.source, trial.profile.source)
        yield await asyncio.to_thread(_compare, plan, version, answered, snapshots, baseline, trial.profile)


def _compare(
    plan: StoredPlan,
    version: Version,
    answered: list[StoredAnswer],
    snapshots: _Snapshots,
    baseline: Profile,
    other: Profile,
) -> StayChange:
    def audited(snapshot: Snapshot, profile: Profile) -> Audit:
        return settled(audit(version.plan, snapshot, profile), answered)

    before = audited(snapshots.before, baseline)
    after = audited(snapshots.after, other) if snapshots.after else None
    return StayChange(
        stay_id=plan.stay_id,
        status=plan.status,
        version=version.version,
        chart=snapshots.used,
        lane_before=lane_of(version, before, baseline.red_confidence, is_reopened=plan.is_reopened),
        lane_after=after and lane_of(version, after, other.red_confidence, is_reopened=plan.is_reopened),
        findings=finding_changes(before, after) if after else [],
    )


class _Reader:
    """Reads a chart again where two profiles would read it differently. It holds one chart at a time."""

    def __init__(self, db: Db) -> None:
        self._db = db
        self._held: dict[int, Chart] = {}

    async def snapshots(
        self, plan: StoredPlan, version: Version, stored: StoredSnapshot, old: Source, new: Source
    ) -> _Snapshots:
        snapshot = stored.snapshot
        if old == new:
            return _Snapshots("stored", snapshot, snapshot)
        chart = await self._chart(plan)
        if chart is None or chart.get(f"Encounter/{snapshot.encounter_id}") is None:
            return _Snapshots("not_kept", snapshot, snapshot)
        pointers = await note_readings.of_patient(self._db, snapshot.patient_id) or None
        standing = await amendments.of_stay(self._db, plan.stay_id)
        amended = [each for each in standing if each.at <= version.created_at]

        def read(source: Source) -> Snapshot:
            return summarize(chart, snapshot.encounter_id, source, snapshot.as_of, pointers, amended)

        before, after = await asyncio.to_thread(read, old), await asyncio.to_thread(read, new)
        if after.no_plan or snapshot.encounter_id not in [stay["id"] for stay in chart.stays(new)]:
            return _Snapshots("no_stay", snapshot, None)
        has_moved = old == stored.profile.source and before.digest != snapshot.digest
        return _Snapshots("newer" if has_moved else "read_again", before, after)

    async def _chart(self, plan: StoredPlan) -> Chart | None:
        if plan.chart_id is None:
            return None
        if plan.chart_id not in self._held:
            async with self._db.transaction(isolation="repeatable_read") as reading:
                if not await stored_plans.has_chart(reading, plan.chart_id):
                    return None
                self._held = {plan.chart_id: await charts.load_chart(reading, plan.chart_id)}
        chart = self._held[plan.chart_id]
        # As when it was planned, a reopened stay's chart is read past the discharge.
        return replace(chart, live=True) if await followings.reopenings(self._db, plan.stay_id) else chart
