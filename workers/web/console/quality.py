"""Quality, in pictures and tables. Only the page of reviewers' reasons shows anything of a patient."""

import asyncio

from fastapi import Request, Response

from homeward.quality.metrics import BASELINE_EPISODES, metrics
from homeward.reliability.episodes import kinds_in
from homeward.services import learning, quality
from schemas.learning import Learning
from schemas.outcomes import Outcomes
from workers.web.authentication import ThisCaller, only
from workers.web.console.rendering import render
from workers.web.console.sessions import pages
from workers.web.site import ThisSite

router = pages()


@router.get("/quality", openapi_extra=only("reviewer", "operator"))
async def show_quality(request: Request, site: ThisSite, caller: ThisCaller) -> Response:
    homeward = site.homeward
    overview, outcomes, learned = await asyncio.gather(
        quality.overview(homeward, caller),
        quality.patient_outcomes(homeward, caller, site.profile.time_zone),
        learning.overview(homeward, caller, site.request.profile_id),
    )
    return await asyncio.to_thread(_page, request, overview, outcomes, learned)


@router.get("/quality/proposals/{proposal_id}", openapi_extra=only("reviewer", "operator"))
async def show_proposal(proposal_id: str, request: Request, site: ThisSite, caller: ThisCaller) -> Response:
    tried = await learning.tried_proposal(site.homeward, caller, site.request.profile_id, proposal_id)
    return render(request, "proposal", proposal=tried)


@router.get("/quality/reasons", openapi_extra=only("reviewer"))
async def show_reasons(
    request: Request, site: ThisSite, caller: ThisCaller, rule: str = "", entry: str = ""
) -> Response:
    reasons = await learning.reasons(site.homeward, caller, rule, entry)
    shown = {"rule": rule, "entry": entry, "days": learning.DAYS, "most": learning.MOST_REASONS}
    return render(request, "reasons", reasons=reasons, rules=site.profile.rules, **shown)


def _page(request: Request, overview: quality.Overview, outcomes: Outcomes, learned: Learning) -> Response:
    from workers.web.console import pictures  # Matplotlib is slow to import.

    planners = [(metrics(track), track.baseline, kinds_in(track.since_baseline)) for track in overview.tracks]
    shown = {
        "outcomes": outcomes,
        "planners": planners,
        "days": overview.days,
        "learned": learned,
        "rules": request.app.state.site.profile.rules,
        "baseline_episodes": BASELINE_EPISODES,
    }
    return render(request, "quality", pictures=pictures, **shown)
