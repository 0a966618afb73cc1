"""Running a command's work with the servers that it needs, and no others."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from activities.context import Method
from homeward.store.database import Pool, connect
from workers.planners import Planners
from workers.servers import Servers, database, servers
from workers.settings import Settings

if TYPE_CHECKING:
    from workers.client import Homeward

T = TypeVar("T")


def with_database(settings: Settings, work: Callable[[Pool], Awaitable[T]]) -> T:
    async def run(url: str) -> T:
        async with connect(url) as pool:
            return await work(pool)

    with database(settings) as url:
        return asyncio.run(run(url))


def with_client(settings: Settings, work: Callable[["Homeward", Servers], Awaitable[T]]) -> T:
    from workers.client import connected

    async def run(running: Servers) -> T:
        async with connected(settings, running) as homeward:
            return await work(homeward, running)

    with servers(settings) as running:
        return asyncio.run(run(running))


def with_worker(
    settings: Settings,
    work: Callable[["Homeward", Servers], Awaitable[T]],
    *,
    method: Method | None = None,
    resident: bool = False,
    drafts: bool = True,
) -> T:
    # Temporal's SDK is slow to import, and most commands do without it.
    from workers.temporal import giving_up_without
    from workers.worker import working

    async def run(running: Servers) -> T:
        async with working(
            settings, running, Planners(settings), method=method, resident=resident, drafts=drafts
        ) as homeward:
            if resident:
                return await work(homeward, running)
            async with giving_up_without(homeward.temporal, ask_every=settings.sweep_seconds):
                return await work(homeward, running)

    with servers(settings) as running:
        return asyncio.run(run(running))
