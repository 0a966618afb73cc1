"""How fast the console's pages answer with 10,000 stays stored, beside a route that does nothing.

python -m benchmarks.console ../shared/data/mimic [PATIENTS]

With PATIENTS, only so many are planned before their stays are copied.
"""

import asyncio
import statistics
import sys
import time
from collections.abc import Mapping
from ipaddress import ip_address
from itertools import islice
from pathlib import Path

import httpx2

from benchmarks.embedded import own_servers
from homeward.store.database import Db
from workers import sockets
from workers.cli.batch import plan_all
from workers.cli.inputs import open_export
from workers.cli.login import sign_in_link
from workers.client import Connected
from workers.planners import Planners
from workers.servers import Servers
from workers.settings import Settings
from workers.web.app import serving
from workers.worker import working

STAYS, TIMES = 10_000, 40
# A copy is a stay's own rows under a new id. It is stored as ready, so that no workflow is started for it.
_COPIED = {
    "stays": {"encounter_id": "encounter_id || n", "status": "replace(status, 'in_review', 'ready')"},
    "snapshots": {},
    "versions": {},
    "audits": {},
    "events": {},
}


async def multiply(db: Db, more: Mapping[str, Mapping[str, str]] | None = None) -> None:
    """`more` has other tables to copy, each with the columns that differ in a copy."""
    copies = STAYS // await db.fetchval("SELECT count(*) FROM stays")
    for table, changed in {**_COPIED, **(more or {})}.items():
        columns = await db.fetchval(
            "SELECT array_agg(column_name::text) FROM information_schema.columns "
            "WHERE table_name = $1 AND is_identity = 'NO'",
            table,
        )
        values = [{"stay_id": "stay_id || n", **changed}.get(column, column) for column in columns]
        await db.execute(
            f"INSERT INTO {table} ({', '.join(columns)}) "
            f"SELECT {', '.join(values)} FROM {table}, generate_series(1, {copies}) n"
        )
    await db.execute("ANALYZE")


async def admit_all(db: Db) -> None:
    """The board's worst case: every stay is in the hospital at once, on 40 units, and has an audit."""
    await db.execute(
        """UPDATE stays SET unit_key = 'unit ' || number % 40, team = 'Team ' || number % 3,
        banner = banner - 'discharged_at'
            || jsonb_build_object('unit', 'Unit ' || number % 40, 'team', 'Team ' || number % 3)"""
    )
    await db.execute("VACUUM ANALYZE stays")


async def timed(
    name: str, http: httpx2.AsyncClient, path: str, form: dict[str, str] | None = None, times: int = TIMES
) -> None:
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        (await http.request("POST" if form else "GET", path, data=form)).raise_for_status()
        taken.append(1000 * (time.perf_counter() - started))
    print(f"| {name} | {statistics.median(taken):.0f} | {statistics.quantiles(taken, n=20)[-1]:.0f} |")


async def measure(homeward: Connected, settings: Settings, data: Path, patients: int | None) -> None:
    db = homeward.db
    with sockets.bind(ip_address("127.0.0.1"), 0, "port") as bound:
        url = f"http://{sockets.address_of(bound)}"
        async with (
            serving(bound, homeward, settings) as site,
            httpx2.AsyncClient(base_url=url, trust_env=False) as http,
        ):
            with open_export([data], site.profile) as export:
                found = dict(islice(export.find_stays(site.profile.source, []).items(), patients))
                await plan_all(homeward, export, found, site.request)
            largest = await db.fetchval("SELECT stay_id FROM versions ORDER BY length(plan::text) DESC")
            await multiply(db)
            await http.get(await sign_in_link(homeward, settings, url))
            csrf = await db.fetchval("SELECT csrf FROM sessions")
            print(f"| With {await db.fetchval('SELECT count(*) FROM stays'):,} stays | Median, ms | 95th |")
            await timed("`/healthz`, which does nothing", http, "/healthz")
            await timed("The queue", http, "/")
            await timed("A search of every stay", http, "/", {"csrf": csrf, "view": "all", "search": "dose"})
            await timed("The stay with the longest plan", http, f"/stays/{largest}")
            await admit_all(db)
            await timed("The board", http, "/board")
            await timed("The board of one unit", http, "/board", {"csrf": csrf, "view": "Unit 7"})


async def main(settings: Settings, servers: Servers) -> None:
    async with working(settings, servers, Planners(settings)) as homeward:
        await measure(homeward, settings, Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None)


if __name__ == "__main__":
    with own_servers(profile="mimic") as own:
        asyncio.run(main(*own))
