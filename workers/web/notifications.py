"""The endpoint of a FHIR Subscription, or of Da Vinci notifications."""

import asyncio
import json

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from homeward.errors import InputError
from homeward.events.notifications import notices_in
from homeward.store import arrivals
from schemas.events import Notice
from workers.web.guard import Guarded, ThisCaller, only
from workers.web.site import ThisSite


class FhirResponse(JSONResponse):
    media_type = "application/fhir+json"


router = APIRouter(
    prefix="/fhir/notifications", route_class=Guarded, default_response_class=FhirResponse, tags=["Events"]
)

_SENDER = only("integration") | {
    "requestBody": {"content": {"application/fhir+json": {"schema": {"type": "object"}}}}
}
_STORED = {
    "resourceType": "OperationOutcome",
    "issue": [{"severity": "information", "code": "informational"}],
}


# HAPI adds the resource's type and id to the endpoint, and a Da Vinci sender adds $process-message.
@router.post("", openapi_extra=_SENDER)
@router.post("/{below:path}", openapi_extra=_SENDER, include_in_schema=False)
@router.put("", openapi_extra=_SENDER, operation_id="notify_by_put")
@router.put("/{below:path}", openapi_extra=_SENDER, include_in_schema=False)
async def notify(request: Request, site: ThisSite, caller: ThisCaller) -> object:
    """A notification is a hint. The Encounters that it names are read from the configured server."""
    notices = await asyncio.to_thread(_read, await request.body(), caller.name)
    async with site.pool.acquire() as db, db.transaction():
        for notice in notices:
            await arrivals.add(db, notice)
    return _STORED


def _read(body: bytes, sender: str) -> list[Notice]:
    try:
        sent = json.loads(body) if body.strip() else None
    except (RecursionError, ValueError):
        raise InputError("The body is not JSON. Subscribe with the payload application/fhir+json.") from None
    return notices_in(sent, sender)
