"""Requesting plans, reading them, and reviewing them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field, ValidationError

from homeward.errors import InputError, describe
from homeward.services import planning, reviews, stays
from schemas.answers import GivenAnswer
from schemas.audit import Lane
from schemas.base import ANY_CASE, Contract
from schemas.inbox import InboxReply, Review, ReviewDecision
from schemas.lists import StayFilter
from schemas.stay import FullReport, Status, StayReport, Version
from workers.web.api.shapes import (
    After,
    Bundle,
    FhirId,
    IdempotencyKey,
    IdInPath,
    Limit,
    NumberInPath,
    Page,
    Sent,
    page_of,
)
from workers.web.authentication import AuthenticatedRoute, ThisCaller, only
from workers.web.site import ThisSite

router = APIRouter(prefix="/stays", route_class=AuthenticatedRoute, tags=["Stays"])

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
    answers: list[GivenAnswer] = Field([], description="For the decision `answer`. All are taken, or none.")


class Receipt(Contract):
    review_id: str
    state: Literal["accepted", "refused", "pending"]
    message: str


@router.post("", status_code=202, openapi_extra=_READERS)
async def request_plan(
    asked: PlanRequest, site: ThisSite, caller: ThisCaller, response: Response, wait: Wait = 0
) -> Requested:
    """It is stored before the answer, which is 200 if planning ended within `wait`. It is safe to repeat."""
    homeward, source = site.homeward, site.profile.source
    if asked.chart is not None:
        rows = await planning.plan_bundle(
            homeward, caller, asked.chart, asked.encounter_id, source, site.request
        )
    elif asked.encounter_id:
        rows = [await planning.plan_from_server(homeward, caller, asked.encounter_id, source, site.request)]
    else:
        raise InputError("Send an encounter_id, a chart, or both.")
    if wait and await planning.all_done(homeward, rows, wait):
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
    wanted = StayFilter(lane, status, patient_id, encounter_id)
    return page_of(await stays.page(site.homeward, caller, wanted, after, limit), limit)


@router.get("/{stay_id}", openapi_extra=_READERS)
async def show_stay(stay_id: IdInPath, site: ThisSite, caller: ThisCaller) -> FullReport:
    """With the chart's summary, every version with its audit, and the history."""
    return await stays.show(site.homeward, caller, stay_id)


@router.get("/{stay_id}/versions/{version}", openapi_extra=_READERS)
async def show_version(
    stay_id: IdInPath, version: NumberInPath, site: ThisSite, caller: ThisCaller
) -> Version:
    return await stays.show_version(site.homeward, caller, stay_id, version)


@router.post(
    "/{stay_id}/reviews",
    openapi_extra=only("reviewer"),
    responses={
        202: {"model": Receipt, "description": "Pending"},
        409: {"model": Receipt, "description": "Refused"},
    },
)
async def review(
    stay_id: IdInPath,
    sent: Decision,
    site: ThisSite,
    caller: ThisCaller,
    response: Response,
    wait: Wait = 30,
    idempotency_key: IdempotencyKey = None,
) -> Receipt:
    """The reviewer is whoever holds the credential."""
    plan = None if sent.plan is None else reviews.read_edit(sent.plan, "plan")
    try:
        decided = Review.by(caller, **dict(sent) | {"plan": plan})
    except ValidationError as error:
        raise InputError(f"{describe(error)}.") from None
    stored = await reviews.send(site.homeward, caller, stay_id, decided, wait, idempotency_key)
    receipt = _receipt(stored.review_id, stored.reply)
    response.status_code = {"accepted": 200, "pending": 202, "refused": 409}[receipt.state]
    return receipt


@router.get("/{stay_id}/reviews/{review_id}", openapi_extra=only("reviewer"))
async def show_review(stay_id: IdInPath, review_id: IdInPath, site: ThisSite, caller: ThisCaller) -> Receipt:
    return _receipt(review_id, await reviews.reply_to(site.homeward, caller, stay_id, review_id))


def _receipt(review_id: str, reply: InboxReply | None) -> Receipt:
    if reply is None:
        return Receipt(review_id=review_id, state="pending", message="It is stored, and will be applied.")
    state: Literal["accepted", "refused"] = "accepted" if reply.accepted else "refused"
    return Receipt(review_id=review_id, state=state, message=reply.message)
