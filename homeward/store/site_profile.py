"""The profile that the last resident worker was started with."""

from typing import Any

from homeward.store.database import Db


async def record(db: Db, profile_id: int | None) -> None:
    await db.execute(
        "INSERT INTO site_profile (profile_id) VALUES ($1) "
        "ON CONFLICT (only_row) DO UPDATE SET profile_id = $1",
        profile_id,
    )


async def recorded(db: Db) -> int | None:
    profile_id: int | None = await db.fetchval("SELECT profile_id FROM site_profile")
    return profile_id


async def written(db: Db, profile_id: int | None = None) -> dict[str, Any]:
    """The profile with this id, or else the site's, or else that of the newest stay."""
    found: dict[str, Any] | None = await db.fetchval(
        """SELECT written FROM profiles WHERE id = coalesce(
            $1, (SELECT profile_id FROM site_profile),
            (SELECT profile_id FROM stays WHERE profile_id IS NOT NULL ORDER BY number DESC LIMIT 1)
        )""",
        profile_id,
    )
    return found or {"extends": "default"}
