"""The worklist: its views, the actions on an item, and the call."""

from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import Field

from homeward.services import calls, worklist
from schemas.calls import Call, CallQuestion
from schemas.following import Item, Punctuality
from schemas.item_actions import ItemAction
from schemas.lists import ItemFilter, ListedItem, WorklistView
from workers.web.api.shapes import After, IdempotencyKey, Limit, NumberInPath, OurId, Page, Sent, page_of
from workers.web.authentication import AuthenticatedRoute, ThisCaller, only
from workers.web.site import ThisSite

router = APIRouter(route_class=AuthenticatedRoute, tags=["Follow-through"])

_READERS = only("integration", "reviewer")


class Closing(Sent):
    done: bool = True
    note: str = Field("", description="Needed if it is not done.")


@router.get("/worklist", openapi_extra=_READERS)
async def list_items(
    site: ThisSite,
    caller: ThisCaller,
    show: WorklistView = "open",
    stay_id: OurId | None = None,
    owner: Annotated[str, Query(max_length=200)] = "",
    after: After = 0,
    limit: Limit = 50,
) -> Page[ListedItem]:
    """Oldest first."""
    wanted = ItemFilter(show, stay_id, owner, zone=site.profile.time_zone)
    return page_of(await worklist.page_by_number(site.homeward, caller, wanted, after, limit), limit)


@router.get("/worklist/figures", openapi_extra=only("reviewer", "operator"))
async def show_figures(site: ThisSite, caller: ThisCaller) -> Punctuality:
    return await worklist.figures(site.homeward, caller)


@router.post("/worklist/{item_id}/close", openapi_extra=only("reviewer"))
async def close_item(item_id: NumberInPath, sent: Closing, site: ThisSite, caller: ThisCaller) -> Item:
    return await worklist.close_item(site.homeward, caller, item_id, done=sent.done, note=sent.note)


@router.post("/worklist/{item_id}/actions", openapi_extra=only("reviewer"))
async def act(
    item_id: NumberInPath,
    action: Annotated[ItemAction, Body()],
    site: ThisSite,
    caller: ThisCaller,
    idempotency_key: IdempotencyKey = None,
) -> Item:
    """Log an attempt, add a note, defer, take over, assign, give a new date, close, or undo a close."""
    return await worklist.act(site.homeward, caller, item_id, action, idempotency_key)


@router.get("/worklist/{item_id}/call", openapi_extra=only("reviewer"))
async def show_script(item_id: NumberInPath, site: ThisSite, caller: ThisCaller) -> list[CallQuestion]:
    return await calls.script(site.homeward, caller, item_id)


@router.post("/worklist/{item_id}/call", openapi_extra=only("reviewer"))
async def record_call(
    item_id: NumberInPath,
    call: Call,
    site: ThisSite,
    caller: ThisCaller,
    idempotency_key: IdempotencyKey = None,
) -> list[Item]:
    """Closes the item. The answer is the concerns that were raised."""
    return await calls.record_call(site.homeward, caller, item_id, call, idempotency_key)
