"""The worklist, and what a person can do about a signed plan."""

from typing import Annotated

from fastapi import Form, Request, Response
from fastapi.responses import RedirectResponse

from homeward.errors import InputError
from homeward.store import access, progress, reports, worklist
from homeward.store.queue import PAGE_SIZE
from homeward.store.worklist import View, Wanted
from schemas.base import one_line
from workers.web.api.shapes import IdInPath, NumberInPath
from workers.web.console.guard import ThisForm, pages
from workers.web.console.opened import open_stay
from workers.web.console.queue import PageNumber, Search
from workers.web.console.rendering import render
from workers.web.console.stay import stay_page
from workers.web.guard import ThisCaller, only
from workers.web.site import ThisSite

router = pages()


@router.get("/worklist", openapi_extra=only("reviewer"))
async def show_worklist(request: Request, site: ThisSite, caller: ThisCaller) -> Response:
    return await search_worklist(request, site, caller)


@router.post("/worklist", openapi_extra=only("reviewer"))
async def search_worklist(
    request: Request,
    site: ThisSite,
    caller: ThisCaller,
    view: Annotated[View, Form()] = "open",
    search: Search = "",
    page: PageNumber = 0,
) -> Response:
    wanted = Wanted(view, search=one_line(search))
    found = await worklist.find(site.pool, wanted, most=PAGE_SIZE + 1, skip=page * PAGE_SIZE)
    items, figures = found[:PAGE_SIZE], await worklist.punctuality(site.pool)
    await access.note_glance(site.pool, caller, "worklist", {item.stay_id for item in items})
    asked = {"view": view, "search": search, "page": page}
    return render(request, "worklist", items=items, more=len(found) > PAGE_SIZE, figures=figures, **asked)


@router.post("/stays/{stay_id}/follow-through", openapi_extra=only("reviewer"))
async def act(
    request: Request, stay_id: IdInPath, site: ThisSite, caller: ThisCaller, form: ThisForm
) -> Response:
    stay_id = (await reports.stay(site.pool, stay_id)).stay_id
    try:
        if "start" in form:
            signed = await progress.start(site.pool, stay_id, caller.name, from_now="from_now" in form)
        else:
            signed = await progress.ask_to_replan(site.pool, stay_id, caller.name, form.get("why", ""))
    except InputError as error:
        return await _not_done(request, site, caller, stay_id, error, form.get("why"))
    await site.homeward.wake(signed)
    return RedirectResponse(f"/stays/{stay_id}#after", 303)


@router.post("/stays/{stay_id}/items/{item_id}", openapi_extra=only("reviewer"))
async def tick(
    request: Request,
    stay_id: IdInPath,
    item_id: NumberInPath,
    site: ThisSite,
    caller: ThisCaller,
    form: ThisForm,
) -> Response:
    try:
        item = await progress.tick(
            site.pool, item_id, caller.name, done="done" in form, note=form.get("why", "")
        )
    except InputError as error:
        return await _not_done(request, site, caller, stay_id, error, form.get("why"))
    return RedirectResponse(f"/stays/{item.stay_id}#after", 303)


async def _not_done(
    request: Request, site: ThisSite, caller: ThisCaller, stay_id: str, error: InputError, typed: str | None
) -> Response:
    fault = f"{error} You wrote: {typed}" if typed else str(error)
    return stay_page(request, site, await open_stay(site, caller, stay_id, "stay"), {}, fault=fault)
