"""How fast the console's pages answer with 10,000 stays stored, beside a route that does nothing.

python benchmarks/console.py ../shared/data/mimic
"""

import statistics
import sys
import tempfile
import time
from ipaddress import ip_address
from pathlib import Path

import httpx2

from homeward.store.database import Pool
from workers import sockets
from workers.cli.batch import plan_all
from workers.cli.inputs import open_export
from workers.cli.login import sign_in_link
from workers.cli.session import with_worker
from workers.client import Homeward
from workers.settings import Settings
from workers.web.app import serving

STAYS, TIMES = 10_000, 40
# A copy is a stay's own rows under a new id. It is stored as ready, so that no workflow is started for it.
_COPIED = {
    "stays": {"encounter_id": "encounter_id || n", "status": "replace(status, 'in_review', 'ready')"},
    "snapshots": {},
    "versions": {},
    "audits": {},
    "events": {},
}


async def multiply(pool: Pool) -> None:
    copies = STAYS // await pool.fetchval("SELECT count(*) FROM stays")
    for table, changed in _COPIED.items():
        columns = await pool.fetchval(
            "SELECT array_agg(column_name::text) FROM information_schema.columns "
            "WHERE table_name = $1 AND is_identity = 'NO'",
            table,
        )
        values = [({"stay_id": "stay_id || n"} | changed).get(column, column) for column in columns]
        await pool.execute(
            f"INSERT INTO {table} ({', '.join(columns)}) "
            f"SELECT {', '.join(values)} FROM {table}, generate_series(1, {copies}) n"
        )
    await pool.execute("ANALYZE")


async def timed(name: str, http: httpx2.AsyncClient, path: str, form: dict[str, str] | None = None) -> None:
    times = []
    for _ in range(TIMES):
        started = time.perf_counter()
        (await http.request("POST" if form else "GET", path, data=form)).raise_for_status()
        times.append(1000 * (time.perf_counter() - started))
    print(f"| {name} | {statistics.median(times):.0f} | {statistics.quantiles(times, n=20)[-1]:.0f} |")


async def measure(homeward: Homeward, settings: Settings, data: Path) -> None:
    pool = homeward.pool
    with sockets.bind(ip_address("127.0.0.1"), 0, "port") as bound:
        url = f"http://{sockets.address_of(bound)}"
        async with (
            serving(bound, homeward, settings) as site,
            httpx2.AsyncClient(base_url=url, trust_env=False) as http,
        ):
            with open_export([data], site.profile) as export:
                await plan_all(homeward, export, export.find_stays(site.profile.source, []), site.request)
            largest = await pool.fetchval("SELECT stay_id FROM versions ORDER BY length(plan::text) DESC")
            await multiply(pool)
            await http.get(await sign_in_link(pool, settings, url))
            csrf = await pool.fetchval("SELECT csrf FROM sessions")
            print(f"| With {await pool.fetchval('SELECT count(*) FROM stays'):,} stays | Median, ms | 95th |")
            await timed("`/healthz`, which does nothing", http, "/healthz")
            await timed("The queue", http, "/")
            await timed("A search of every stay", http, "/", {"csrf": csrf, "view": "all", "search": "dose"})
            await timed("The stay with the longest plan", http, f"/stays/{largest}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        own = Settings(data_dir=Path(folder), profile="mimic", database_url=None, temporal_address=None)
        with_worker(own, lambda homeward, _: measure(homeward, own, Path(sys.argv[1])))
