"""What is asked of a stay's workflow, stored before it is signalled. A reply ends a row."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Collection
from datetime import timedelta

from homeward.store.database import Db
from schemas.draft import Author
from schemas.inbox import Candidate, CourseChange, InboxReply, Look, Pending, Request, Review, RowKind

Asked = Request | Review | Candidate | CourseChange | Look
_KINDS: dict[RowKind, type[Asked]] = {
    "request": Request,
    "review": Review,
    "candidate": Candidate,
    "course": CourseChange,
    "look": Look,
}

_POLL_SECONDS = 0.1
# No look-alike characters, since people read these aloud and type them.
_ID_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"


def new_id() -> str:
    """Random, so that it says nothing of the patient."""
    return "".join(secrets.choice(_ID_CHARACTERS) for _ in range(12))


async def add_request(db: Db, stay_id: str, request: Request, after: timedelta = timedelta()) -> Pending:
    return await _add(db, Pending(new_id(), stay_id, "request", after), request)


async def add_look(db: Db, stay_id: str, look: Look, after: timedelta = timedelta()) -> Pending:
    return await _add(db, Pending(new_id(), stay_id, "look", after), look)


async def add_course_change(db: Db, stay_id: str, change: CourseChange) -> Pending:
    return await _add(db, Pending(new_id(), stay_id, "course"), change)


async def add_review(db: Db, stay_id: str, review: Review | None, row_id: str | None = None) -> Pending:
    """A review that could not be read is stored as None, so that its refusal is on record."""
    return await _add(db, Pending(row_id or new_id(), stay_id, "review"), review)


async def add_candidate(db: Db, stay_id: str, row_id: str, candidate: Candidate) -> Pending:
    return await _add(db, Pending(row_id, stay_id, "candidate"), candidate)


async def _add(db: Db, row: Pending, body: Asked | None) -> Pending:
    """The first body that is stored under an id stands."""
    await db.execute(
        "INSERT INTO inbox (row_id, stay_id, kind, body, due_at) "
        "VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
        *(row.row_id, row.stay_id, row.kind, body or {}, db.clock.now() + row.delay),
    )
    return row


async def read(db: Db, stay_id: str, row_id: str) -> Asked | None:
    """None unless the row is this stay's, and still to be done."""
    row = await db.fetchrow(
        "SELECT kind, body FROM inbox WHERE row_id = $1 AND stay_id = $2 AND outcome IS NULL", row_id, stay_id
    )
    return _KINDS[row["kind"]].model_validate(row["body"]) if row else None


async def review(db: Db, stay_id: str, row_id: str) -> tuple[Review, InboxReply | None] | None:
    row = await db.fetchrow(
        "SELECT body, outcome FROM inbox WHERE (stay_id, row_id, kind) = ($1, $2, 'review') AND body != '{}'",
        *(stay_id, row_id),
    )
    if row is None:
        return None
    return Review.model_validate(row["body"]), row["outcome"] and InboxReply.model_validate(row["outcome"])


async def count_pending(db: Db, stay_id: str) -> int:
    count: int = await db.fetchval(
        "SELECT count(*) FROM inbox WHERE stay_id = $1 AND outcome IS NULL", stay_id
    )
    return count


async def has_pending_review(db: Db, stay_id: str) -> bool:
    query = "SELECT true FROM inbox WHERE stay_id = $1 AND kind = 'review' AND outcome IS NULL"
    return bool(await db.fetchval(query, stay_id))


async def has_unaudited_amendment(db: Db, stay_id: str) -> bool:
    query = """SELECT true FROM inbox WHERE stay_id = $1 AND outcome IS NULL
        AND body -> 'follows_amendment' = 'true'"""
    return bool(await db.fetchval(query, stay_id))


async def has_later(db: Db, stay_id: str, kind: RowKind, within: timedelta) -> bool:
    query = """SELECT true FROM inbox WHERE stay_id = $1 AND kind = $4 AND outcome IS NULL
        AND due_at BETWEEN $2 AND $3"""
    now = db.clock.now()
    return bool(await db.fetchval(query, stay_id, now, now + within, kind))


async def course_changes(db: Db, stay_id: str) -> dict[str, CourseChange]:
    """Those still to be done, oldest first."""
    rows = await db.fetch(
        "SELECT row_id, body FROM inbox WHERE stay_id = $1 AND kind = 'course' AND outcome IS NULL "
        "ORDER BY number",
        stay_id,
    )
    return {row["row_id"]: CourseChange.model_validate(row["body"]) for row in rows}


async def drop_requests_before(db: Db, row_id: str, why: str) -> None:
    await db.execute(
        "UPDATE inbox i SET outcome = $2 FROM inbox later WHERE later.row_id = $1 AND i.outcome IS NULL "
        "AND i.stay_id = later.stay_id AND i.kind = 'request' AND i.number < later.number",
        *(row_id, InboxReply(accepted=False, message=why)),
    )


async def has_row(db: Db, stay_id: str, row_id: str) -> bool:
    return bool(
        await db.fetchval("SELECT true FROM inbox WHERE (stay_id, row_id) = ($1, $2)", stay_id, row_id)
    )


async def authors_awaited(db: Db, encounter_ids: Collection[str]) -> list[Author]:
    """The Planners that unfinished requests and revisions of these stays wait for."""
    rows = await db.fetch(
        "SELECT DISTINCT coalesce(body -> 'author', author) AS author FROM inbox JOIN stays USING (stay_id) "
        "WHERE outcome IS NULL AND (kind = 'request' OR row_id = planning_for) AND encounter_id = ANY($1)",
        list(encounter_ids),
    )
    return [Author.model_validate(row["author"]) for row in rows]


async def finish(db: Db, row_id: str, outcome: InboxReply) -> None:
    await db.execute("UPDATE inbox SET outcome = $2 WHERE row_id = $1 AND outcome IS NULL", row_id, outcome)


async def replies(db: Db, row_ids: Collection[str]) -> dict[str, InboxReply]:
    rows = await db.fetch(
        "SELECT row_id, outcome FROM inbox WHERE row_id = ANY($1) AND outcome IS NOT NULL", list(row_ids)
    )
    return {row["row_id"]: InboxReply.model_validate(row["outcome"]) for row in rows}


async def replies_as_stored(db: Db, rows: Collection[Pending]) -> AsyncIterator[InboxReply]:
    """A signal has no answer, so this watches the rows until each has its reply."""
    waiting = {row.row_id for row in rows}
    while waiting:
        for row_id, reply in (await replies(db, waiting)).items():
            waiting.remove(row_id)
            yield reply
        if waiting:
            await asyncio.sleep(_POLL_SECONDS)


async def mark_signalled(db: Db, row_id: str) -> None:
    await db.execute("UPDATE inbox SET signalled_at = $2 WHERE row_id = $1", row_id, db.clock.now())


async def left_pending(db: Db, running: Collection[str], grace: timedelta) -> list[Pending]:
    """Rows that no run may know of. One queued behind slow work is signalled again too, but seldom."""
    now = db.clock.now()
    rows = await db.fetch(
        """
        SELECT row_id, stay_id, kind FROM inbox
        WHERE outcome IS NULL AND coalesce(signalled_at, due_at) < $2
          AND (signalled_at IS NULL OR stay_id != ALL($1) OR signalled_at < $3)
        ORDER BY number
        """,
        *(list(running), now - grace, now - timedelta(minutes=10)),
    )
    return [Pending(**dict(row)) for row in rows]
