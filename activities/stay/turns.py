"""One job at a time, and those that share a key in a row."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Turns:
    """Keys are served in the order of their first waiting job."""

    def __init__(self) -> None:
        self._queues: dict[int, list[asyncio.Event]] = {}

    @asynccontextmanager
    async def take(self, key: int) -> AsyncIterator[None]:
        mine = asyncio.Event()
        queue = self._queues.setdefault(key, [])
        queue.append(mine)
        try:
            self._call_the_first()
            await mine.wait()
            yield
        finally:
            queue.remove(mine)
            if not queue:
                del self._queues[key]
            self._call_the_first()

    def _call_the_first(self) -> None:
        if queue := next(iter(self._queues.values()), None):
            queue[0].set()
