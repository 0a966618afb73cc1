"""Requesting plans, reading them, and reviewing them."""

import asyncio
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field, ValidationError

from homeward.auditor.submission import as_edit, from_json
from homeward.errors import InputError, NotFoundError, describe
from homeward.fhir.export import Export
from homeward.store import access, inbox, reports
from homeward.store.inbox import Pending
from schemas.audit import Lane
from schemas.base import ANY_CASE, Contract
from schemas.inbox import Outcome, Review, ReviewDecision
from schemas.stay import FullReport, Status, StayReport, Version
from workers.web.api.shapes import After, Bundle, FhirId, IdInPath, Limit, NumberInPath, Page, Sent, page_of
from workers.web.guard import Guarded, ThisCaller, only
from workers.web.site import Site, ThisSite

router = APIRouter(prefix="/stays", route_class=Guarded, tags=["Stays"])

_READERS = only("integration", "reviewer")
Wait = Annotated[float, Query(ge=0, le=120, description="Seconds to wait for the outcome.")]


class PlanRequest(Sent):
    """With no `chart`, the Encounter is read from the FHIR server. With no `encounter_id`, every stay."""

    encounter_id: FhirId | None = None
    chart: Bundle | None = None


class Requested(Contract):
    stay_ids: list[str]


class Decision(Sent):
    decision: Annotated[ReviewDecision, ANY_CASE]
    version: int = Field(ge=0, description="The version that was read.")
    overrides: dict[str, str] = Field({}, description="A reason for each blocking failure, by rule.")
    acknowledge: bool = Field(False, description="That the source lacks what `to_acknowledge` lists.")
    effects: str | None = Field(
        None, description="From the stay's follow-through. The approval is refused if they have changed."
    )
    note: str | None = None
    plan: dict[str, Any] | None = Field(None, description="For an edit: the whole new plan.")


class Receipt(Contract):
    review_id: str
    state: Literal["accepted", "refused", "pending"]
    message: str


@router.post("", status_code=202, openapi_extra=_READERS)
async def request_plan(asked: PlanRequest, site: ThisSite, response: Response, wait: Wait = 0) -> Requested:
    """It is stored before the answer, which is 200 if planning ended within `wait`. It is safe to repeat."""
    if asked.chart is not None:
        rows = await _import(site, asked.chart, asked.encounter_id)
    elif asked.encounter_id:
        rows = [await site.homeward.request_live_plan(asked.encounter_id, site.profile.source, site.request)]
    else:
        raise InputError("Send an encounter_id, a chart, or both.")
    if wait and await site.homeward.all_done(rows, wait):
        response.status_code = 200
    return Requested(stay_ids=[row.stay_id for row in rows])


@router.get("", openapi_extra=_READERS)
async def list_stays(
    site: ThisSite,
    caller: ThisCaller,
    lane: Lane | None = None,
    status: Status | None = None,
    patient_id: FhirId | None = None,
    encounter_id: FhirId | None = None,
    after: After = 0,
    limit: Limit = 50,
) -> Page[StayReport]:
    """Oldest first."""
    wanted = {"lane": lane, "status": status, "patient_id": patient_id, "encounter_id": encounter_id}
    page = page_of(await reports.page(site.pool, wanted, after, limit + 1), limit)
    await access.note_read(site.pool, caller, "list", [stay.stay_id for stay in page.items])
    return page


@router.get("/{stay_id}", openapi_extra=_READERS)
async def show_stay(stay_id: IdInPath, site: ThisSite, caller: ThisCaller) -> FullReport:
    """With the chart's summary, every version with its audit, and the history."""
    stay = await reports.stay(site.pool, stay_id)
    await access.note_read(site.pool, caller, "stay", [stay.stay_id])
    return stay


@router.get("/{stay_id}/versions/{version}", openapi_extra=_READERS)
async def show_version(
    stay_id: IdInPath, version: NumberInPath, site: ThisSite, caller: ThisCaller
) -> Version:
    for each in (await show_stay(stay_id, site, caller)).versions:
        if each.version == version:
            return each
    raise NotFoundError("The stay has no such version.")


@router.post(
    "/{stay_id}/reviews",
    openapi_extra=only("reviewer"),
    responses={
        202: {"model": Receipt, "description": "Pending"},
        409: {"model": Receipt, "description": "Refused"},
    },
)
async def review(
    stay_id: IdInPath, sent: Decision, site: ThisSite, caller: ThisCaller, response: Response, wait: Wait = 30
) -> Receipt:
    """The reviewer is whoever holds the credential."""
    plan = None if sent.plan is None else as_edit(from_json(sent.plan, "plan"), "plan")
    try:
        decided = Review.by(caller, **dict(sent) | {"plan": plan})
    except ValidationError as error:
        raise InputError(f"{describe(error)}.") from None
    row = await site.homeward.review((await reports.stay(site.pool, stay_id)).stay_id, decided)
    receipt = _receipt(row.row_id, await site.homeward.outcome(row, wait))
    response.status_code = {"accepted": 200, "pending": 202, "refused": 409}[receipt.state]
    return receipt


@router.get("/{stay_id}/reviews/{review_id}", openapi_extra=only("reviewer"))
async def show_review(stay_id: IdInPath, review_id: IdInPath, site: ThisSite, caller: ThisCaller) -> Receipt:
    if not await inbox.has_row(site.pool, stay_id, review_id):
        raise NotFoundError("The stay has no review with this id.")
    await access.note_read(site.pool, caller, "review", [stay_id])
    return _receipt(review_id, (await inbox.outcomes(site.pool, [review_id])).get(review_id))


def _receipt(review_id: str, outcome: Outcome | None) -> Receipt:
    if outcome is None:
        return Receipt(review_id=review_id, state="pending", message="It is stored, and will be applied.")
    state: Literal["accepted", "refused"] = "accepted" if outcome.accepted else "refused"
    return Receipt(review_id=review_id, state=state, message=outcome.message)


async def _import(site: Site, chart: Bundle, encounter_id: str | None) -> list[Pending]:
    rows = []
    with await asyncio.to_thread(Export, [], sent=chart) as export:
        named = [encounter_id] if encounter_id else []
        for owner, stays in (await asyncio.to_thread(export.find_stays, site.profile.source, named)).items():
            own = await asyncio.to_thread(export.chart, owner)
            rows += await site.homeward.request_plans(own, stays, site.request)
    return rows
