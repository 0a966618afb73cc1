"""What is learned from reviewers."""

from typing import Annotated

from fastapi import APIRouter, Query

from homeward.services import learning
from schemas.learning import Learning, Reason
from schemas.what_if import TriedProposal
from workers.web.authentication import AuthenticatedRoute, ThisCaller, only
from workers.web.site import ThisSite

router = APIRouter(route_class=AuthenticatedRoute, tags=["Learning"])

Days = Annotated[int, Query(ge=1, le=learning.MOST_DAYS, description="How far back to count.")]


@router.get("/learning", openapi_extra=only("reviewer", "operator"))
async def show_learning(site: ThisSite, caller: ThisCaller, days: Days = learning.DAYS) -> Learning:
    """Why stays are yellow, what became of each rule's questions, what reviewers change, and proposals."""
    return await learning.overview(site.homeward, caller, site.request.profile_id, days)


@router.get("/learning/proposals/{proposal_id}", openapi_extra=only("reviewer", "operator"))
async def show_proposal(
    proposal_id: str, site: ThisSite, caller: ThisCaller, days: Days = learning.DAYS
) -> TriedProposal:
    """With what it would have changed in past stays, which are audited again to find that out."""
    return await learning.tried_proposal(site.homeward, caller, site.request.profile_id, proposal_id, days)


@router.get("/learning/reasons", openapi_extra=only("integration", "reviewer"))
async def list_reasons(
    site: ThisSite,
    caller: ThisCaller,
    rule: Annotated[str, Query(max_length=200)],
    entry: Annotated[str | None, Query(max_length=200, examples=["drugs.gabapentin"])] = None,
    days: Days = learning.DAYS,
) -> list[Reason]:
    """The latest 200 that reviewers gave for leaving a finding as it was. They may hold patient data."""
    return await learning.reasons(site.homeward, caller, rule, entry, days)
