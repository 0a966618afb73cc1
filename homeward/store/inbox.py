"""Requests, reviews and replay's candidates, stored before they are signalled. An outcome ends a row."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from homeward.store.database import Db
from schemas.draft import Author
from schemas.inbox import Candidate, Outcome, Request, Review

Asked = Request | Review | Candidate
_KINDS: dict[str, type[Asked]] = {"request": Request, "review": Review, "candidate": Candidate}

# No look-alike characters, since people read these aloud and type them.
_ID_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"


@dataclass(frozen=True)
class Pending:
    row_id: str
    stay_id: str
    kind: str


def new_id() -> str:
    """Random, so that it says nothing of the patient."""
    return "".join(secrets.choice(_ID_CHARACTERS) for _ in range(12))


async def add_request(db: Db, patient_id: str, encounter_id: str, chart_id: int, request: Request) -> Pending:
    """Registers the stay too, if it is new."""
    (row,) = await db.fetch(
        """
        WITH stay AS (
            INSERT INTO stays (stay_id, patient_id, encounter_id, chart_id, status, reason)
            VALUES ($1, $2, $3, $4, 'planning', 'The plan is being drafted.')
            ON CONFLICT (patient_id, encounter_id) DO UPDATE SET chart_id = $4 RETURNING stay_id
        )
        INSERT INTO inbox (row_id, stay_id, kind, body) SELECT $5, stay_id, 'request', $6 FROM stay
        RETURNING row_id, stay_id, kind
        """,
        *(new_id(), patient_id, encounter_id, chart_id, new_id(), request),
    )
    return Pending(**dict(row))


async def add_review(db: Db, stay_id: str, review: Review | None, row_id: str | None = None) -> Pending:
    """A review that could not be read is stored as None, so that its refusal is on record."""
    return await _add(db, Pending(row_id or new_id(), stay_id, "review"), review)


async def add_candidate(db: Db, stay_id: str, row_id: str, candidate: Candidate) -> Pending:
    return await _add(db, Pending(row_id, stay_id, "candidate"), candidate)


async def _add(db: Db, row: Pending, body: Asked | None) -> Pending:
    """The first body that is stored under an id stands."""
    await db.execute(
        "INSERT INTO inbox (row_id, stay_id, kind, body) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
        *(row.row_id, row.stay_id, row.kind, body or {}),
    )
    return row


async def read(db: Db, stay_id: str, row_id: str) -> Asked | None:
    """None unless the row is this stay's, and still to be done."""
    row = await db.fetchrow(
        "SELECT kind, body FROM inbox WHERE row_id = $1 AND stay_id = $2 AND outcome IS NULL", row_id, stay_id
    )
    return _KINDS[row["kind"]].model_validate(row["body"]) if row else None


async def has_pending_review(db: Db, stay_id: str) -> bool:
    query = "SELECT true FROM inbox WHERE stay_id = $1 AND kind = 'review' AND outcome IS NULL"
    return bool(await db.fetchval(query, stay_id))


async def authors_awaited(db: Db, encounter_ids: Collection[str]) -> list[Author]:
    """The Planners that unfinished requests and revisions of these stays wait for."""
    rows = await db.fetch(
        "SELECT DISTINCT coalesce(body -> 'author', author) AS author FROM inbox JOIN stays USING (stay_id) "
        "WHERE outcome IS NULL AND (kind = 'request' OR row_id = planning_for) AND encounter_id = ANY($1)",
        list(encounter_ids),
    )
    return [Author.model_validate(row["author"]) for row in rows]


async def finish(db: Db, row_id: str, outcome: Outcome) -> None:
    await db.execute("UPDATE inbox SET outcome = $2 WHERE row_id = $1 AND outcome IS NULL", row_id, outcome)


async def outcomes(db: Db, row_ids: Collection[str]) -> dict[str, Outcome]:
    rows = await db.fetch(
        "SELECT row_id, outcome FROM inbox WHERE row_id = ANY($1) AND outcome IS NOT NULL", list(row_ids)
    )
    return {row["row_id"]: Outcome.model_validate(row["outcome"]) for row in rows}


async def mark_signalled(db: Db, row_id: str) -> None:
    await db.execute("UPDATE inbox SET signalled_at = now() WHERE row_id = $1", row_id)


async def left_pending(db: Db, running: Collection[str], grace: timedelta) -> list[Pending]:
    """Rows that no run may know of. One queued behind slow work is signalled again too, but seldom."""
    rows = await db.fetch(
        """
        SELECT row_id, stay_id, kind FROM inbox
        WHERE outcome IS NULL AND coalesce(signalled_at, created_at) < now() - $2::interval
          AND (signalled_at IS NULL OR stay_id != ALL($1) OR signalled_at < now() - interval '10 minutes')
        ORDER BY created_at
        """,
        list(running),
        grace,
    )
    return [Pending(**dict(row)) for row in rows]
