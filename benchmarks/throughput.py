"""Stays planned in a second, beside an empty workflow and beside LangGraph, all on the same servers.

uv sync --inexact --group benchmarks && python -m benchmarks.throughput ../shared/data/mimic
"""

import asyncio
import gc
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict

import psutil
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import START, StateGraph
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool
from temporalio.worker import Worker

from activities.context import Context
from activities.stay.chart import ChartActivities
from activities.stay.inbox import InboxActivities
from activities.stay.planning import PlanningActivities
from activities.stay.requests import RequestActivities
from benchmarks.embedded import own_servers
from benchmarks.empty_workflow import EmptySteps, EmptyWorkflow
from homeward import load_profile
from homeward.dosing.parser import parse
from homeward.fhir.export import Export
from homeward.services.planning import all_done, request_under
from homeward.store import charts, inbox, registry
from schemas.inbox import Pending, Request
from schemas.workflow import Attempt, Drafted, Fetched, InboxRow, Routing, Summarized
from workers.client import Connected
from workers.planners import Planners
from workers.second_core import SecondCore
from workers.servers import Servers
from workers.settings import Settings
from workers.worker import context_for, working

AT_ONCE = 20
PARTS = ("Python", "Temporal", "Postgres")
_SIZES = """SELECT sum(pg_total_relation_size(relid)) FILTER (WHERE relname = 'charts')::float AS chart,
    sum(pg_total_relation_size(relid)) FILTER (WHERE relname != 'charts')::float AS rest
    FROM pg_stat_user_tables"""
Node = Callable[["State"], Awaitable[dict[str, Any]]]


class State(TypedDict, total=False):
    stay_id: str
    row_id: str
    chart_id: int
    snapshot_id: int
    status: str
    version: int | None


async def stored(
    homeward: Connected, export: Export, request: Request, copy: str, patients: int | None = None
) -> list[Pending]:
    """Every stay, imported under a patient id of this copy's own, and not yet signalled."""
    rows = []
    for owner, encounter_ids in islice(export.find_stays(load_profile("mimic").source).items(), patients):
        chart = export.chart(owner)
        chart_id = await charts.save_chart(homeward.db, chart)
        for each in encounter_ids:
            patient = {"id": f"{copy}-{chart.patient_id}"}
            stay_id = await registry.register(homeward.db, patient, {"id": each}, chart_id=chart_id)
            rows.append(await inbox.add_request(homeward.db, stay_id, request))
    return rows


def real_steps(context: Context) -> list[Node]:
    """Homeward's own activities, as plain functions. The protocol planner never needs a second draft."""
    inbox_steps, chart, planning = (
        InboxActivities(context),
        ChartActivities(context),
        PlanningActivities(context),
    )

    def row(state: State) -> InboxRow:
        return InboxRow(state["stay_id"], state["row_id"])

    def work(state: State) -> Summarized:
        return Summarized(row(state), state["snapshot_id"], state["chart_id"])

    def node(step: Callable[[State], Awaitable[Any]], keeps: str = "") -> Node:
        async def run(state: State) -> dict[str, Any]:
            if state.get("status", "planning") != "planning":  # The patient died.
                return {}
            result = await step(state)
            return {keeps: getattr(result, keeps)} if keeps else {}

        return run

    return [
        node(lambda s: inbox_steps.read_inbox(row(s))),
        node(lambda s: chart.fetch_chart(row(s)), "chart_id"),
        node(lambda s: chart.summarize(Fetched(row(s), s["chart_id"])), "snapshot_id"),
        node(lambda s: RequestActivities(context).begin_planning(work(s)), "status"),
        node(lambda s: planning.draft_plan(Attempt(work(s), 1)), "version"),
        node(lambda s: planning.audit_plan(Drafted(s["stay_id"], s["version"]))),
        node(lambda s: planning.route_plan(Routing(Attempt(work(s), 1)))),
    ]


async def nothing(_: State) -> dict[str, Any]:
    return {}


async def in_langgraph(url: str, steps: Sequence[Node], rows: Sequence[Pending]) -> None:
    options = {"autocommit": True, "row_factory": dict_row}
    async with AsyncConnectionPool(url, max_size=10, kwargs=options, open=False) as pool:
        await (saver := AsyncPostgresSaver(pool)).setup()
        graph = StateGraph(State).add_sequence([(f"step{n}", step) for n, step in enumerate(steps)])
        compiled = graph.add_edge(START, "step0").compile(checkpointer=saver)
        threads = [{"configurable": {"thread_id": inbox.new_id()}, "max_concurrency": AT_ONCE} for _ in rows]
        await compiled.abatch(
            [{"stay_id": r.stay_id, "row_id": r.row_id} for r in rows], threads, durability="sync"
        )


async def empty_on_temporal(homeward: Connected, count: int) -> None:
    client = homeward.workflows.temporal
    limits = {"max_concurrent_activities": AT_ONCE, "max_concurrent_workflow_tasks": AT_ONCE}
    async with Worker(
        client, task_queue="empty", workflows=[EmptyWorkflow], activities=[EmptySteps().nothing], **limits
    ):
        start = partial(client.start_workflow, EmptyWorkflow.run, "stay", task_queue="empty")
        for handle in [await start(id=inbox.new_id()) for _ in range(count)]:
            await handle.result()


async def on_temporal(homeward: Connected, rows: Sequence[Pending]) -> None:
    await homeward.workflows.announce(rows)
    await all_done(homeward, rows)


def cpu_seconds() -> Counter[str]:
    """Of this process and its children, which are the two servers and the second core's process."""
    spent: Counter[str] = Counter(Python=time.process_time())
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            part = {"temporal": "Temporal", "postgres": "Postgres"}.get(child.name(), "Python")
            spent[part] += sum(child.cpu_times()[:4])
    return spent


def forget_what_was_read() -> None:
    """Or the second engine would find every sentence of these stays already parsed."""
    for each in gc.get_objects():
        if type(each) is type(parse) and each.cache_info().maxsize and each.__module__.startswith("homeward"):
            each.cache_clear()


async def timed(name: str, count: int, work: Awaitable[None]) -> float:
    forget_what_was_read()
    started, before = time.perf_counter(), cpu_seconds()
    await work
    rate, spent = count / (time.perf_counter() - started), cpu_seconds() - before
    costs = " | ".join(f"{1000 * spent[part] / count:.0f}" for part in PARTS)
    print(f"| {name} | {rate:.1f} | {costs} |", flush=True)
    return rate


async def main(settings: Settings, servers: Servers, export: Export) -> None:
    planners = Planners(settings)
    async with working(settings, servers, planners) as homeward:
        request = await request_under(homeward, settings.profile, planners.chosen().author)
        await on_temporal(homeward, await stored(homeward, export, request, "warm-up", patients=3))
        rows = await stored(homeward, export, request, "temporal")
        count, url = len(rows), servers.database_url
        print(f"| {count} stays | Stays a second | CPU ms a stay: {' | '.join(PARTS)} |")
        empty = await timed("Temporal, empty steps", count, empty_on_temporal(homeward, count))
        real = await timed("Temporal, Homeward's steps", count, on_temporal(homeward, rows))
        sizes = await homeward.db.fetchrow(_SIZES)
        await timed("LangGraph, empty steps", count, in_langgraph(url, [nothing] * 7, rows))
        again = await stored(homeward, export, request, "langgraph")
        with closing(SecondCore()) as core:  # A new one, which has not yet parsed these stays' sentences.
            steps = real_steps(replace(context_for(homeward, settings, planners), on_second_core=core.run))
            await in_langgraph(url, steps, await stored(homeward, export, request, "warm-again", patients=3))
            await timed("LangGraph, Homeward's steps", count, in_langgraph(url, steps, again))
        assert len(await inbox.replies(homeward.db, [row.row_id for row in again])) == count
        print(f"Homeward runs at {real / empty:.2f} of the empty workflow's rate.")
        print(
            "In Postgres, for a stay:", {name: f"{size / count / 1e3:.0f} KB" for name, size in sizes.items()}
        )
        green = await homeward.db.fetch(
            "SELECT stay_id FROM stays WHERE lane = 'green' AND patient_id ^@ 'temporal'"
        )
        runs = [
            await homeward.workflows.temporal.get_workflow_handle(stay_id).describe() for (stay_id,) in green
        ]
        largest = max(run.raw_info.history_size_bytes for run in runs)
        print(f"The largest history of a green stay has {largest:,} bytes.")


if __name__ == "__main__":
    with own_servers(profile="mimic", sweep_seconds=3_600) as own, Export([Path(sys.argv[1])]) as data:
        asyncio.run(main(*own, data))
