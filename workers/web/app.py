"""The routes, put together and served."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from homeward.profile import load_profile
from homeward.services.connections import Homeward
from homeward.services.planning import request_under
from workers import sockets
from workers.planners import Planners
from workers.settings import Settings
from workers.web import health, notifications, security_headers
from workers.web.api import amendments, audits, follow_through, learning, operations, stays
from workers.web.api import board as board_api
from workers.web.api import transitional_care as transitional_care_api
from workers.web.api import worklist as worklist_api
from workers.web.api.shapes import Problem
from workers.web.console import (
    amending,
    answering,
    board,
    calls,
    editing,
    holds,
    launch,
    notes,
    papers,
    quality,
    queue,
    signin,
    stay,
    transitional_care,
    worklist,
)
from workers.web.errors import explain_errors
from workers.web.oidc import Provider
from workers.web.site import Site
from workers.web.smart import listed_ehrs

MAX_BODY_BYTES = 64 * 2**20
MOST_CONNECTIONS = 1_000


class _Service(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Built when it is first asked for, since that takes longer than all the rest of the start."""
        spec = super().openapi()
        spec["components"]["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
        return spec


def application(site: Site) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another origin.
    app = _Service(title="Homeward", version=version("homeward"), docs_url=None, redoc_url=None)
    app.state.site = site
    for router in (
        stays.router,
        amendments.router,
        board_api.router,
        follow_through.router,
        worklist_api.router,
        transitional_care_api.router,
        audits.router,
        learning.router,
        operations.router,
    ):
        app.include_router(router, prefix="/api/v1", responses={"4XX": {"model": Problem}})
    app.include_router(notifications.router, responses={"4XX": {"model": Problem}})
    for router in (
        health.router,
        signin.router,
        signin.signed_in,
        launch.router,
        queue.router,
        board.router,
        stay.router,
        answering.router,
        amending.router,
        editing.router,
        holds.router,
        notes.router,
        papers.router,
        worklist.router,
        calls.router,
        transitional_care.router,
        quality.router,
    ):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("workers.web.console", "static")]))
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    explain_errors(app)
    return app


@asynccontextmanager
async def serving(
    bound: socket.socket, homeward: Homeward, settings: Settings, temporal_ui: str | None = None
) -> AsyncIterator[Site]:
    request = await request_under(homeward, settings.profile, Planners(settings).chosen().author)
    provider = Provider(settings.oidc_issuer) if settings.oidc_issuer else None
    profile, ehrs = load_profile(settings.profile), listed_ehrs(settings)
    site = Site(settings, homeward, profile, request, provider, ehrs, temporal_ui)
    config = uvicorn.Config(
        security_headers.with_policy(application(site)),
        lifespan="off",
        log_config=None,
        access_log=False,  # A query may hold a patient's id.
        server_header=False,
        headers=list(security_headers.ALWAYS.items()),
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=5,
    )
    config.load()
    config.ssl = sockets.tls(settings.http_cert_file, settings.http_key_file)
    server = _Server(config)
    running = asyncio.create_task(server.serve([bound]))
    try:
        yield site
    finally:
        server.should_exit = True
        await running


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """The command takes the signals, since it has more to stop than this."""
        return nullcontext()
