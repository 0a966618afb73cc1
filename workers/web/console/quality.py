"""Quality, in pictures. It shows no patient."""

import asyncio

from fastapi import Request, Response

from homeward.metrics import BASELINE_EPISODES, Track, metrics
from homeward.reliability.episodes import kinds_in
from homeward.store import learning, trends
from workers.web.console.guard import pages
from workers.web.console.rendering import render
from workers.web.guard import only
from workers.web.site import ThisSite

router = pages()


@router.get("/quality", openapi_extra=only("reviewer", "operator"))
async def show_quality(request: Request, site: ThisSite) -> Response:
    tracks = [await learning.track(site.pool, author) for author in await learning.authors(site.pool)]
    return await asyncio.to_thread(
        _page, request, tracks, await trends.days(site.pool), await trends.rules(site.pool)
    )


def _page(
    request: Request, tracks: list[Track], days: list[trends.Day], rules: list[trends.RuleCount]
) -> Response:
    from workers.web.console import pictures  # Matplotlib is slow to import.

    planners = [(metrics(track), track.baseline, kinds_in(track.since_baseline)) for track in tracks]
    shown = {"planners": planners, "days": days, "rules": rules, "baseline_episodes": BASELINE_EPISODES}
    return render(request, "quality", pictures=pictures, **shown)
