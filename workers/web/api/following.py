"""After the signature: each stay's progress, and the worklist."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from homeward.store import access, progress, reports, worklist
from homeward.store.worklist import ListedItem, View, Wanted
from schemas.base import one_line
from schemas.following import Following, Item, Punctuality
from workers.web.api.shapes import After, IdInPath, Limit, NumberInPath, OurId, Page, Sent, page_of
from workers.web.guard import Guarded, ThisCaller, only
from workers.web.site import ThisSite

router = APIRouter(route_class=Guarded, tags=["Follow-through"])

_READERS = only("integration", "reviewer")


class Closing(Sent):
    done: bool = True
    note: str = Field("", description="Needed if it is not done.")


class Start(Sent):
    from_now: bool = Field(False, description="Count the deadlines from now, and not from the discharge.")


class Replan(Sent):
    note: str = Field(description="Why the signed plan no longer fits.")


@router.get("/worklist", openapi_extra=_READERS)
async def list_items(
    site: ThisSite,
    caller: ThisCaller,
    show: View = "open",
    stay_id: OurId | None = None,
    owner: Annotated[str, Query(max_length=200)] = "",
    after: After = 0,
    limit: Limit = 50,
) -> Page[ListedItem]:
    """Oldest first."""
    found = await worklist.find(
        site.pool, Wanted(show, stay_id, one_line(owner)), most=limit + 1, after=after
    )
    page = page_of({item.item_id: item for item in found}, limit)
    await access.note_read(site.pool, caller, "worklist", {item.stay_id for item in page.items})
    return page


@router.get("/worklist/figures", openapi_extra=only("reviewer", "operator"))
async def show_figures(site: ThisSite) -> Punctuality:
    return await worklist.punctuality(site.pool)


@router.post("/worklist/{item_id}/close", openapi_extra=only("reviewer"))
async def close_item(item_id: NumberInPath, sent: Closing, site: ThisSite, caller: ThisCaller) -> Item:
    item = await progress.tick(site.pool, item_id, caller.name, done=sent.done, note=sent.note)
    await access.note_read(site.pool, caller, "item", [item.stay_id])
    return item


@router.get("/stays/{stay_id}/follow-through", openapi_extra=_READERS)
async def show_progress(stay_id: IdInPath, site: ThisSite, caller: ThisCaller) -> list[Following]:
    """Each signed version, oldest first. Last is what a signature would set going, if one is awaited."""
    stay = await reports.stay(site.pool, stay_id)
    await access.note_read(site.pool, caller, "follow-through", [stay.stay_id])
    return await progress.of_stay(site.pool, stay)


@router.post("/stays/{stay_id}/follow-through", status_code=204, openapi_extra=only("reviewer"))
async def start(stay_id: IdInPath, sent: Start, site: ThisSite, caller: ThisCaller) -> None:
    """For a past stay from a file. Every other is followed from its signature."""
    stay = await reports.stay(site.pool, stay_id)
    await site.homeward.wake(
        await progress.start(site.pool, stay.stay_id, caller.name, from_now=sent.from_now)
    )


@router.post("/stays/{stay_id}/replan", status_code=204, openapi_extra=only("reviewer"))
async def replan(stay_id: IdInPath, sent: Replan, site: ThisSite, caller: ThisCaller) -> None:
    """The stay returns to review, and the new version must be signed."""
    stay = await reports.stay(site.pool, stay_id)
    await site.homeward.wake(await progress.ask_to_replan(site.pool, stay.stay_id, caller.name, sent.note))
