"""Who is signed in to the console. As with keys, only a digest of each secret is stored."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from homeward.store.access import digest
from homeward.store.database import Db
from schemas.access import Caller

LONGEST = timedelta(hours=12)


@dataclass(frozen=True)
class Session:
    caller: Caller
    csrf: str


async def make_link(db: Db, caller: Caller) -> str:
    secret = secrets.token_urlsafe(32)
    await db.execute(
        "INSERT INTO links VALUES ($1, $2, now() + $3::interval)", digest(secret), caller, LONGEST
    )
    return secret


async def use_link(db: Db, secret: str) -> Caller | None:
    row = await db.fetchrow(
        "DELETE FROM links WHERE digest = $1 AND ends_at > now() RETURNING caller", digest(secret)
    )
    return Caller.model_validate(row["caller"]) if row else None


async def begin(db: Db, caller: Caller, replacing: str) -> str:
    """The same person keeps their CSRF token, so that a form that they had begun can still be sent."""
    csrf = await db.fetchval(
        "DELETE FROM sessions WHERE digest = $1 RETURNING CASE caller ->> 'account' WHEN $2 THEN csrf END",
        *(digest(replacing), caller.account),
    )
    await db.execute("DELETE FROM sessions WHERE began_at < now() - 2 * $1::interval", LONGEST)
    secret = secrets.token_urlsafe(32)
    await db.execute(
        "INSERT INTO sessions (digest, caller, csrf) VALUES ($1, $2, $3)",
        *(digest(secret), caller, csrf or secrets.token_urlsafe(32)),
    )
    return secret


async def find(db: Db, secret: str, idle: timedelta, *, is_use: bool) -> Session | None:
    """A page that refreshes itself is no use, or an unwatched screen would stay signed in."""
    row = await db.fetchrow(
        """UPDATE sessions SET used_at = CASE WHEN $4 THEN now() ELSE used_at END
        WHERE digest = $1 AND used_at > now() - $2::interval AND began_at > now() - $3::interval
        RETURNING caller, csrf""",
        *(digest(secret), idle, LONGEST, is_use),
    )
    return Session(Caller.model_validate(row["caller"]), row["csrf"]) if row else None


async def end(db: Db, secret: str) -> None:
    await db.execute("DELETE FROM sessions WHERE digest = $1", digest(secret))
