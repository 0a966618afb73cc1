"""Auditing a plan that was written elsewhere, against a stay of this site. Nothing of the plan is stored."""

from homeward.auditor.submission import Submission
from homeward.errors import NotFoundError
from homeward.profile import Profile
from homeward.services import live_snapshots
from homeward.services.connections import Homeward
from homeward.services.offline_audits import Splitter, against
from homeward.services.permissions import READERS, permitted_stay, require
from homeward.store import access, charts, registry
from schemas.access import Caller
from schemas.audit import Audit


async def against_stay(
    homeward: Homeward, caller: Caller, plan: Submission | str, stay_id: str, split: Splitter
) -> Audit:
    stay_id = await permitted_stay(homeward, caller, stay_id, *READERS)
    chart = await charts.latest_snapshot(homeward.db, stay_id)
    if chart is None:
        raise NotFoundError("No stay with this id has had its chart read.")
    await access.note_read(homeward.db, caller, "audit", [stay_id])
    return await against(plan, chart.snapshot, chart.profile, split)


async def against_encounter(
    homeward: Homeward,
    caller: Caller,
    plan: Submission | str,
    encounter_id: str,
    profile: Profile,
    split: Splitter,
) -> Audit:
    require(caller, *READERS)
    snapshot = await live_snapshots.from_server(
        homeward.fhir, encounter_id, profile.source, homeward.clock.now(), caller
    )
    known = await registry.by_encounter(homeward.db, encounter_id)
    await access.note_read(homeward.db, caller, f"audit of Encounter/{encounter_id}", known)
    return await against(plan, snapshot, profile, split)
