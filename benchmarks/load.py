"""Workers as processes of their own: with a slow model, under a rate limit, and with many stays waiting.

python -m benchmarks.load
"""

import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import psutil

from benchmarks.embedded import own_servers
from homeward.store.inbox import new_id
from tests.anthropic_server import message
from tests.harness import CLAUDE, PROTOCOL, Ward
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE, sound_chart, sound_plan
from tests.wire import Asked, Wire
from workers.client import connected
from workers.servers import Servers
from workers.settings import Settings

CALL_SECONDS, CALLS_A_SECOND = 5, 2


class SlowModel(Wire):
    """It answers from a script. `calls` has when each began."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[float] = []

    def answer(self, asked: Asked) -> Any:
        self.calls.append(time.monotonic())
        time.sleep(CALL_SECONDS)
        return 200, message(json.dumps(sound_plan())).body

    @property
    def most_at_once(self) -> int:
        return max(sum(start <= other < start + CALL_SECONDS for other in self.calls) for start in self.calls)


@asynccontextmanager
async def workers(
    count: int, settings: Settings, servers: Servers, model: SlowModel, **more: object
) -> AsyncIterator[tuple[Ward, list[psutil.Popen]]]:
    own = {"database_url": servers.database_url, "temporal_address": servers.temporal_address}
    environment = {f"HOMEWARD_{name.upper()}": str(value) for name, value in (own | more).items()}
    environment |= {
        "ANTHROPIC_BASE_URL": model.origin,
        "ANTHROPIC_API_KEY": "none",
        "PATH": os.environ["PATH"],
    }
    command = [Path(sys.executable).with_name("homeward"), "worker"]
    started = [psutil.Popen(command, env=environment, stderr=subprocess.DEVNULL) for _ in range(count)]
    try:
        async with connected(settings, servers) as homeward:
            await (ward := Ward(homeward)).plan(sound_chart(), CLAUDE, name=new_id())  # Until one is up.
            model.calls.clear()
            yield ward, started
    finally:
        for process in started:
            process.terminate()
            process.wait()


async def plan(ward: Ward, count: int, *asked: Any) -> float:
    started = time.monotonic()
    await ward.homeward.all_done([await ward.request(*asked, name=new_id()) for _ in range(count)])
    return time.monotonic() - started


async def main(settings: Settings, servers: Servers, model: SlowModel) -> None:
    async with workers(1, settings, servers, model, model_concurrency=100) as (ward, _):
        seconds = await plan(ward, 300, sound_chart(), CLAUDE)
        print(f"One worker, a slow model: 300 stays in {seconds:.0f} s; {model.most_at_once} calls at once.")
    async with workers(
        3, settings, servers, model, model_concurrency=100, model_calls_per_second=CALLS_A_SECOND
    ) as (ward, _):
        await plan(ward, 60, sound_chart(), CLAUDE)
        rate = (len(model.calls) - 1) / (model.calls[-1] - model.calls[0])
        print(f"Three workers, limited to {CALLS_A_SECOND} calls a second: {rate:.2f}.")
    async with workers(1, settings, servers, model) as (ward, (worker,)):
        for more in (200, 1_800):
            seconds = await plan(ward, more, sound_chart(*METFORMIN_IN_KIDNEY_FAILURE), PROTOCOL)
            waiting = await ward.pool.fetchval("SELECT count(*) FROM stays WHERE status = 'in_review'")
            size = worker.memory_info().rss / 1e6
            print(f"{waiting:,} wait, in a worker of {size:.0f} MB. Planned: {more / seconds:.1f} a second.")


if __name__ == "__main__":
    with own_servers() as own, SlowModel() as slow:
        asyncio.run(main(*own, slow))
