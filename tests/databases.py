"""Making and emptying the databases that tests use."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import asyncpg

DROP_TABLES = "DROP SCHEMA public CASCADE; CREATE SCHEMA public"


async def run_sql(url, script):
    connection = await asyncpg.connect(url)
    await connection.execute(script)
    await connection.close()


def run_apart(coroutine):
    """On a thread of its own, so that the test's event loop is left alone."""
    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, coroutine).result()


def new_database(servers, name, template):
    run_apart(run_sql(servers.database_url, f"CREATE DATABASE {name} TEMPLATE {template}"))
    return servers.database_url.replace("/postgres?", f"/{name}?")
