"""For those who run Homeward: metrics, events that wait, and who read what."""

from fastapi import APIRouter

from homeward.errors import NotFoundError
from homeward.metrics import Metrics, metrics
from homeward.store import access, arrivals, learning
from schemas.access import Read
from schemas.events import Arrival, ArrivalState
from workers.web.api.shapes import After, Limit, NumberInPath, OurId, Page, page_of
from workers.web.guard import Guarded, ThisCaller, only
from workers.web.site import ThisSite

router = APIRouter(route_class=Guarded, tags=["Operations"])

_INTERFACE = only("integration", "operator")


@router.get("/metrics", openapi_extra=only("reviewer", "operator"))
async def show_metrics(site: ThisSite) -> list[Metrics]:
    """For each planner and model."""
    return [metrics(await learning.track(site.pool, author)) for author in await learning.authors(site.pool)]


@router.get("/events", openapi_extra=_INTERFACE)
async def list_events(
    site: ThisSite, caller: ThisCaller, state: ArrivalState = "waiting", after: After = 0, limit: Limit = 50
) -> Page[Arrival]:
    """Those that are `waiting` have not been matched to a stay, and `reason` says why."""
    found = await arrivals.page(site.pool, state, after, limit + 1)
    page = page_of({each.event_id: each for each in found}, limit)
    if page.items:
        span = f"{page.items[0].event_id} to {page.items[-1].event_id}"
        await access.note_read(site.pool, caller, f"{state} events {span}")
    return page


@router.post("/events/{event_id}/retry", status_code=204, openapi_extra=_INTERFACE)
async def retry_event(event_id: NumberInPath, site: ThisSite) -> None:
    if not await arrivals.try_again(site.pool, event_id):
        raise NotFoundError("No waiting or ignored event has this id.")


@router.post("/events/{event_id}/dismiss", status_code=204, openapi_extra=only("operator"))
async def dismiss_event(event_id: NumberInPath, site: ThisSite, caller: ThisCaller) -> None:
    if not await arrivals.settle(site.pool, event_id, "ignored", f"Dismissed by {caller.name}."):
        raise NotFoundError("No waiting event has this id.")


@router.get("/reads", openapi_extra=only("operator"))
async def list_reads(
    site: ThisSite, stay_id: OurId | None = None, after: After = 0, limit: Limit = 50
) -> Page[Read]:
    """Who read patient data from the web service, oldest first."""
    found = await access.reads(site.pool, stay_id, after, limit + 1)
    return page_of({each.read_id: each for each in found}, limit)
