"""The queue. A search is posted, since a name in a URL would reach a proxy's log."""

from typing import Annotated

from fastapi import Form, Request, Response

from homeward.store import access
from homeward.store.queue import PAGE_SIZE, View, queue
from schemas.base import one_line
from workers.web.console.guard import pages
from workers.web.console.rendering import render
from workers.web.guard import ThisCaller, only
from workers.web.site import ThisSite

router = pages()

Search = Annotated[str, Form(max_length=200)]
PageNumber = Annotated[int, Form(ge=0, le=10**6)]


@router.get("/", openapi_extra=only("reviewer"))
async def show_queue(request: Request, site: ThisSite, caller: ThisCaller) -> Response:
    return await search_queue(request, site, caller)


@router.post("/", openapi_extra=only("reviewer"))
async def search_queue(
    request: Request,
    site: ThisSite,
    caller: ThisCaller,
    view: Annotated[View, Form()] = "open",
    search: Search = "",
    page: PageNumber = 0,
) -> Response:
    found = await queue(site.pool, view, one_line(search), page)
    await access.note_glance(site.pool, caller, "queue", [each.stay_id for each in found.entries])
    return render(request, "queue", queue=found, view=view, search=search, page=page, page_size=PAGE_SIZE)
