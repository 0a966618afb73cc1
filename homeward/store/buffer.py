"""The discrepancy buffer: red stays that wait for replay.

An entry names a version, and so its snapshot, draft and audit. It closes whenever its stay moves.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from homeward.lifecycle.replay_limits import ReplayLimits
from homeward.store.database import Db
from schemas.draft import Author
from schemas.workflow import Bound

_MOST_URGENT = "risk DESC, failures DESC, id"


@dataclass(frozen=True)
class BufferEntry:
    stay_id: str
    version: int
    attempts: int


@dataclass(frozen=True)
class Claimed:
    """`row_id` is for the inbox row that this attempt will fill."""

    stay_id: str
    row_id: str
    planner: str
    past: Bound | None


async def add(db: Db, stay_id: str, version: int, *, risk: float, failures: int) -> None:
    await db.execute(
        "INSERT INTO discrepancies (stay_id, version, risk, failures, created_at) "
        "VALUES ($1, $2, $3, $4, $5)",
        *(stay_id, version, risk, failures, db.clock.now()),
    )


async def close(db: Db, stay_id: str) -> None:
    await db.execute(
        "UPDATE discrepancies SET closed_at = $2 WHERE stay_id = $1 AND closed_at IS NULL",
        stay_id,
        db.clock.now(),
    )


async def claimants(db: Db) -> list[str]:
    """The drains that hold an entry."""
    query = "SELECT DISTINCT claimed_by FROM discrepancies WHERE closed_at IS NULL AND row_id IS NOT NULL"
    return [row["claimed_by"] for row in await db.fetch(query)]


async def claim(
    db: Db, drain: str, bounds: ReplayLimits, most: int, spared: str | None = None, ended: Sequence[str] = ()
) -> list[Claimed]:
    """Entries past a bound, then the most urgent, but none that the planner `spared` drafted.

    A drain gets back only its unfinished claims, and takes over those of the drains that have `ended`.
    """
    rows = await db.fetch(
        f"""
        WITH ranked AS (
            SELECT id, row_number() OVER urgency AS place, CASE
                WHEN created_at < $2 THEN 'age'
                WHEN row_number() OVER urgency > $3 THEN 'size' END AS past
            FROM discrepancies WHERE closed_at IS NULL WINDOW urgency AS (ORDER BY {_MOST_URGENT})
        ), chosen AS (
            SELECT id, place, past FROM discrepancies d JOIN ranked USING (id)
            WHERE closed_at IS NULL AND CASE WHEN claimed_by = $1 THEN row_id IS NOT NULL
                                             ELSE row_id IS NULL OR claimed_by = ANY($5) END
            AND NOT EXISTS (SELECT FROM versions v WHERE (v.stay_id, v.version) = (d.stay_id, d.version)
                            AND v.author ->> 'planner' = $6)
            ORDER BY past IS NULL, place LIMIT $4 FOR UPDATE OF d SKIP LOCKED
        ), claimed AS (
            UPDATE discrepancies d SET claimed_by = $1,
                row_id = coalesce(row_id, replace(gen_random_uuid()::text, '-', ''))
            FROM chosen WHERE d.id = chosen.id RETURNING stay_id, version, row_id, place, past
        )
        SELECT stay_id, row_id, author ->> 'planner' AS planner, past
        FROM claimed JOIN versions USING (stay_id, version) ORDER BY past IS NULL, place
        """,
        *(drain, db.clock.now() - bounds.age, bounds.size, most, list(ended), spared),
    )
    return [Claimed(**dict(row)) for row in rows]


async def held(db: Db, row_id: str, drain: str) -> BufferEntry | None:
    """None unless the entry is still open, and still this drain's."""
    row = await db.fetchrow(
        "SELECT stay_id, version, attempts FROM discrepancies "
        "WHERE (row_id, claimed_by) = ($1, $2) AND closed_at IS NULL",
        *(row_id, drain),
    )
    return BufferEntry(**dict(row)) if row else None


async def release(db: Db, row_id: str, *, attempted: bool) -> BufferEntry | None:
    """None if the entry has closed."""
    row = await db.fetchrow(
        "UPDATE discrepancies SET row_id = NULL, attempts = attempts + $2 "
        "WHERE row_id = $1 AND closed_at IS NULL RETURNING stay_id, version, attempts",
        *(row_id, int(attempted)),
    )
    return BufferEntry(**dict(row)) if row else None


async def waiting(db: Db) -> dict[str, Author]:
    """Each stay in the buffer, the most urgent first, with the author of its red draft."""
    rows = await db.fetch(
        "SELECT stay_id, author FROM discrepancies JOIN versions USING (stay_id, version) "
        f"WHERE closed_at IS NULL ORDER BY {_MOST_URGENT}"
    )
    return {row["stay_id"]: Author.model_validate(row["author"]) for row in rows}
