"""Notices for the care team's webhook. Each is stored with the change that it tells of, and sent later."""

from datetime import datetime

from homeward.store.database import Db
from homeward.store.inbox import new_id
from schemas.base import Contract
from schemas.steps import StayVersion

MOST_TRIES = 12  # They span about a day and a half.


class TeamNotice(Contract):
    notice_id: str
    kind: str
    stay_id: str
    version: int
    item_id: int | None
    created_at: datetime
    tries: int


async def add(db: Db, of: StayVersion, kind: str, item_id: int | None = None) -> None:
    await db.execute(
        "INSERT INTO notices (notice_id, stay_id, version, kind, item_id) VALUES ($1, $2, $3, $4, $5)",
        *(new_id(), of.stay_id, of.version, kind, item_id),
    )


async def claim(db: Db, most: int) -> list[TeamNotice]:
    """Each comes due again, later every time, until it is marked as sent."""
    rows = await db.fetch(
        """UPDATE notices SET tries = tries + 1,
            next_try_at = CASE WHEN tries + 1 < $2 THEN now() + interval '1 minute' * 2 ^ tries END
        WHERE notice_id IN (
            SELECT notice_id FROM notices WHERE next_try_at <= now()
            ORDER BY created_at LIMIT $1 FOR UPDATE SKIP LOCKED
        ) RETURNING *""",
        *(most, MOST_TRIES),
    )
    return sorted((TeamNotice.model_validate(dict(row)) for row in rows), key=lambda each: each.created_at)


async def mark_sent(db: Db, notice_id: str) -> None:
    await db.execute("UPDATE notices SET sent_at = now(), next_try_at = NULL WHERE notice_id = $1", notice_id)


async def count_unsent(db: Db) -> int:
    """Those that have failed, and will be tried again."""
    count: int = await db.fetchval("SELECT count(*) FROM notices WHERE next_try_at IS NOT NULL AND tries > 1")
    return count
