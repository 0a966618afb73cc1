"""Auditing a plan that was written elsewhere. Nothing of it is stored."""

import asyncio
import json
from functools import partial
from typing import Any

from fastapi import APIRouter
from pydantic import Field

from homeward.errors import InputError
from homeward.services import audits, offline_audits, snapshots
from schemas.audit import Audit
from workers.free_text import in_actions
from workers.web.api.shapes import Bundle, FhirId, OurId, Sent
from workers.web.authentication import AuthenticatedRoute, ThisCaller, only
from workers.web.site import ThisSite

router = APIRouter(route_class=AuthenticatedRoute, tags=["Audits"])


class AuditRequest(Sent):
    """The chart is the one that is sent, a stored stay's, or else an Encounter's on the FHIR server."""

    plan: dict[str, Any] | str = Field(description="A plan, or discharge instructions as plain text.")
    chart: Bundle | None = None
    stay_id: OurId | None = None
    encounter_id: FhirId | None = None


@router.post("/audits", openapi_extra=only("integration", "reviewer"))
async def audit_plan(asked: AuditRequest, site: ThisSite, caller: ThisCaller) -> Audit:
    plan = offline_audits.read_plan(
        asked.plan if isinstance(asked.plan, str) else json.dumps(asked.plan), "plan"
    )
    homeward, split = site.homeward, partial(in_actions, site.settings)
    if asked.stay_id and asked.chart is None and not asked.encounter_id:
        return await audits.against_stay(homeward, caller, plan, asked.stay_id, split)
    if asked.chart is not None and not asked.stay_id:
        snapshot = await asyncio.to_thread(
            snapshots.in_bundle, asked.chart, asked.encounter_id, site.profile.source, homeward.clock.now()
        )
        return await offline_audits.against(plan, snapshot, site.profile, split)
    if asked.encounter_id and not asked.stay_id:
        return await audits.against_encounter(homeward, caller, plan, asked.encounter_id, site.profile, split)
    raise InputError("Send either a stay_id, or else a chart or an encounter_id.")
