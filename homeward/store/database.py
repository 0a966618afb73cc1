"""Connecting, and bringing the schema up to date."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import asyncpg
from pydantic_core import to_json

from homeward.errors import InputError

if TYPE_CHECKING:
    Pool: TypeAlias = asyncpg.Pool[asyncpg.Record]
    Db: TypeAlias = Pool | asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
else:
    Pool = Db = asyncpg.Pool

_MIGRATIONS = Path(__file__).parent / "migrations"

# Faults that pass: the server is away, restarting or busy.
UNAVAILABLE = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,  # A dying server has said goodbye, and its socket is still open.
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,
    asyncpg.ReadOnlySQLTransactionError,
)


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[Pool]:
    try:
        pool = await asyncpg.create_pool(url, min_size=1, max_size=10, init=_speak_json, timeout=10)
    except (*UNAVAILABLE, asyncpg.PostgresError, ValueError) as error:
        # The driver's own message may quote the URL, and so the password.
        raise InputError(
            f"Cannot connect to Postgres ({type(error).__name__}). Check HOMEWARD_DATABASE_URL, "
            "which looks like postgresql://user:password@host:5432/database."
        ) from None
    try:
        await _migrate(pool, url)
        yield pool
    finally:
        pool.terminate()


def containing(search: str) -> list[str]:
    """For `ILIKE ALL`: a pattern for each of the first ten words."""
    return [f"%{word}%" for word in re.sub(r"[\\%_]", r"\\\g<0>", search).replace(",", " ").split()[:10]]


async def _speak_json(connection: "asyncpg.Connection[asyncpg.Record]") -> None:
    for kind in ("json", "jsonb"):
        await connection.set_type_codec(
            kind, schema="pg_catalog", encoder=lambda value: to_json(value).decode(), decoder=json.loads
        )


async def _migrate(pool: Pool, url: str) -> None:
    known = sorted(file.name.partition("_")[0] for file in _MIGRATIONS.glob("versions/*.py"))
    exists = await pool.fetchval("SELECT to_regclass('alembic_version')")
    stored = exists and await pool.fetchval("SELECT version_num FROM alembic_version")
    if stored and stored not in known:
        raise InputError(
            f"The database is at format {stored}, which this Homeward does not know. Upgrade Homeward."
        )
    if stored != known[-1]:
        from homeward.store.schema import upgrade

        await upgrade(url, _MIGRATIONS)
