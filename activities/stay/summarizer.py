"""Making snapshots from stored charts, one at a time, which bounds memory."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache, partial
from typing import NamedTuple

from activities.context import Context
from activities.threads import in_thread
from homeward.chart.notes.gathering import Pointers
from homeward.chart.source import Source
from homeward.chart.summarize import summarize
from homeward.store import charts
from schemas.amendments import StoredAmendment
from schemas.snapshot import Snapshot

# Compressed. That is some 500 records, and fewer are not worth starting a process for.
LARGE_CHART_BYTES = 40_000


@dataclass(frozen=True)
class Reading:
    """`past_the_discharge` has a chart from a file read as a live one is."""

    encounter_id: str
    source: Source
    now: datetime
    pointers: Pointers | None
    amendments: Sequence[StoredAmendment]
    past_the_discharge: bool


class Summary(NamedTuple):
    snapshot: Snapshot
    is_live: bool


class Summarizer:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._turns = asyncio.Condition()
        self._waiting: Counter[int] = Counter()
        self._last_chart_id = 0

    async def summary(self, chart_id: int, reading: Reading) -> Summary:
        packed = await charts.load_packed(self._context.db, chart_id)
        run = self._context.on_second_core if len(packed) > LARGE_CHART_BYTES else in_thread
        async with self._turn(chart_id):
            return await run(partial(_summary, packed, reading))

    @asynccontextmanager
    async def _turn(self, chart_id: int) -> AsyncIterator[None]:
        """The unpacked chart's stays go first, since one patient's stays come mixed with others'."""
        self._waiting[chart_id] += 1
        try:
            async with self._turns:
                await self._turns.wait_for(
                    lambda: chart_id == self._last_chart_id or self._last_chart_id not in self._waiting
                )
                self._last_chart_id = chart_id
                yield
        finally:
            self._waiting -= Counter([chart_id])
            async with self._turns:
                self._turns.notify_all()


_unpacked = lru_cache(maxsize=1)(charts.unpack)


def _summary(packed: bytes, reading: Reading) -> Summary:
    chart = _unpacked(packed)
    if reading.past_the_discharge and not chart.live:
        chart = replace(chart, live=True)
    snapshot = summarize(
        chart, reading.encounter_id, reading.source, reading.now, reading.pointers, reading.amendments
    )
    return Summary(snapshot, chart.live)
