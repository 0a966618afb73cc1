"""Work that holds the interpreter lock, shared among the cores."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from workers.child_process import serve_the_parent

In = TypeVar("In")
Out = TypeVar("Out")

# Each holds a chart, of up to a few hundred MB.
_MOST_PROCESSES = 4
_work: Callable[[Any], Any]


def in_parallel(work: Callable[[In], Out], items: Sequence[In]) -> Iterator[Out]:
    """Like `map`. The processes are forked, so `work` may read what this one has open, but not change it."""
    # A fork copies the locks of other threads, and not the threads that would release them.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    processes = min(len(os.sched_getaffinity(0)), len(items), _MOST_PROCESSES) if can_fork else 1
    if processes < 2:
        yield from map(work, items)
        return
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _begin, (work,))
    try:
        yield from pool.map(_do, items)
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    serve_the_parent()


def _do(item: object) -> Any:
    return _work(item)
