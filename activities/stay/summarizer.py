"""Making snapshots from stored charts, one at a time, which bounds memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache, partial
from typing import NamedTuple

from activities.context import Context
from activities.stay.turns import Turns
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
        self._turns = Turns()

    async def summary(self, chart_id: int, reading: Reading) -> Summary:
        packed = await charts.load_packed(self._context.db, chart_id)
        run = self._context.on_second_core if len(packed) > LARGE_CHART_BYTES else in_thread
        # One patient's stays come mixed with others', and would each unpack the chart again.
        async with self._turns.take(chart_id):
            return await run(partial(_summary, packed, reading))


_unpacked = lru_cache(maxsize=1)(charts.unpack)


def _summary(packed: bytes, reading: Reading) -> Summary:
    chart = _unpacked(packed)
    if reading.past_the_discharge and not chart.live:
        chart = replace(chart, live=True)
    snapshot = summarize(
        chart, reading.encounter_id, reading.source, reading.now, reading.pointers, reading.amendments
    )
    return Summary(snapshot, chart.live)
