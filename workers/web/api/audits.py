"""Auditing a plan that was written elsewhere. Nothing of it is stored."""

import asyncio
import json
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from homeward.auditor.audit import audit
from homeward.auditor.submission import parse
from homeward.chart.source import Source
from homeward.chart.summarize import summarize
from homeward.chart.text import why_no_plan
from homeward.errors import InputError
from homeward.fhir.export import Export
from homeward.profile import Profile
from homeward.store import access, charts, registry
from schemas.access import Caller
from schemas.audit import Audit
from schemas.snapshot import Snapshot
from workers.hospital import read_snapshot
from workers.planners import Planners
from workers.web.api.shapes import Bundle, FhirId, OurId, Sent
from workers.web.guard import Guarded, ThisCaller, only
from workers.web.site import Site, ThisSite

router = APIRouter(route_class=Guarded, tags=["Audits"])


class AuditRequest(Sent):
    """The chart is the one that is sent, a stored stay's, or else an Encounter's on the FHIR server."""

    plan: dict[str, Any] | str = Field(description="A plan, or discharge instructions as plain text.")
    chart: Bundle | None = None
    stay_id: OurId | None = None
    encounter_id: FhirId | None = None


@router.post("/audits", openapi_extra=only("integration", "reviewer"))
async def audit_plan(asked: AuditRequest, site: ThisSite, caller: ThisCaller) -> Audit:
    read = parse(asked.plan if isinstance(asked.plan, str) else json.dumps(asked.plan), "plan")
    snapshot, profile = await _chart(asked, site, caller)
    if why := why_no_plan(snapshot):
        raise InputError(f"{why} There is no discharge to audit.")
    submission = await Planners(site.settings).in_actions(read, snapshot)
    return await asyncio.to_thread(audit, submission, snapshot, profile)


async def _chart(asked: AuditRequest, site: Site, caller: Caller) -> tuple[Snapshot, Profile]:
    source = site.profile.source
    if bool(asked.stay_id) == (asked.chart is not None or bool(asked.encounter_id)):
        raise InputError("Send either a stay_id, or else a chart or an encounter_id.")
    if asked.chart is not None:
        return await asyncio.to_thread(_in_bundle, asked.chart, asked.encounter_id, source), site.profile
    if asked.encounter_id:
        snapshot = await read_snapshot(site.homeward.fhir, asked.encounter_id, source)
        known = await registry.by_encounter(site.pool, asked.encounter_id)
        await access.note_read(site.pool, caller, f"audit of Encounter/{asked.encounter_id}", known)
        return snapshot, site.profile
    stay_id = asked.stay_id or ""
    summary = await charts.latest_summary(site.pool, stay_id)
    await access.note_read(site.pool, caller, "audit", [stay_id])
    return summary.snapshot, summary.profile


def _in_bundle(bundle: Bundle, encounter_id: str | None, source: Source) -> Snapshot:
    with Export([], sent=bundle) as export:
        found = export.find_stays(source, [encounter_id] if encounter_id else [])
        (owner, stay), *others = ((owner, stay) for owner, stays in found.items() for stay in stays)
        if others:
            raise InputError(f"The chart holds {len(others) + 1} stays. Name one with encounter_id.")
        return summarize(export.chart(owner), stay, source, datetime.now(UTC))
