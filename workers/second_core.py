"""A process beside a worker's own, for work that would hold the interpreter lock for long."""

import asyncio
import gc
import logging
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

import structlog

from activities.threads import in_thread
from homeward.errors import BusyError, whereabouts
from homeward.store.code_digest import code_digest
from workers import logs
from workers.child_process import serve_the_parent

T = TypeVar("T")

log = structlog.get_logger("homeward")


class SecondCore:
    """The process starts when it is first needed, and again if it has died."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    async def run(self, work: Callable[[], T]) -> T:
        """`work` and its result must pickle."""
        # An upgrade may have replaced the files before the process read them.
        is_the_same_code = await self._in_the_process(code_digest) == code_digest()
        return await (self._in_the_process(work) if is_the_same_code else in_thread(work))

    async def _in_the_process(self, work: Callable[[], T]) -> T:
        if self._pool is None:
            # A worker has threads, so it cannot fork.
            spawning = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(1, spawning, _begin, (gc.get_threshold(),))
        pool = self._pool
        try:
            return await asyncio.get_running_loop().run_in_executor(pool, _do, work)
        except BrokenProcessPool:
            if self._pool is pool:
                self.close()
            raise BusyError("the process that reads large charts was stopped") from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self._pool = None


def _begin(gc_threshold: tuple[int, int, int]) -> None:
    serve_the_parent()
    logs.configure(logging.WARNING)
    gc.set_threshold(*gc_threshold)


def _do(work: Callable[[], T]) -> T:
    try:
        return work()
    except Exception as error:  # Its place would be lost on the way back, and its message may quote a chart.
        log.error("step failed", error=type(error).__name__, at=whereabouts(error))
        raise RuntimeError(type(error).__name__) from None
