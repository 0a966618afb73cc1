"""One stay, locked for a transaction: its standing, and the append-only record behind it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from homeward.store import buffer, inbox
from homeward.store.database import Db, Pool
from homeward.store.reports import VERSIONS
from schemas.audit import Audit, Lane
from schemas.draft import Author, Draft
from schemas.events import Course
from schemas.execution import Reach
from schemas.following import Reopening
from schemas.inbox import Outcome
from schemas.plan import Plan
from schemas.stay import Event, Origin, Status, Stay, Version
from schemas.steps import Attempt, Summarized


class StoredStay(Stay):
    """`basis` names all that the plan was drafted from. `planning_for` is the inbox row in hand.

    `before_replay` is the version that replay replaced, until the stay next moves. `reach` is as of the
    last reading of the chart. `reopening` is set from a replan until the next signature.
    """

    chart_id: int | None
    live: bool
    course: Course | None
    profile_id: int | None
    author: Author | None
    basis: str | None
    planning_for: str | None
    before_replay: int | None
    revisions: int
    reach: Reach
    reopening: Reopening | None


@dataclass(frozen=True)
class StoredDraft:
    version: int | None
    failure: str | None


@asynccontextmanager
async def open_record(pool: Pool, stay_id: str) -> AsyncIterator["Record"]:
    async with pool.acquire() as db, db.transaction():
        yield await lock_record(db, stay_id)


async def lock_record(db: Db, stay_id: str) -> "Record":
    """Within a transaction that is already open."""
    (row,) = await db.fetch("SELECT * FROM stays WHERE stay_id = $1 FOR NO KEY UPDATE", stay_id)
    return Record(db, StoredStay.model_validate(dict(row)))


class Record:
    def __init__(self, db: Db, stay: StoredStay) -> None:
        self.db, self.stay, self.stay_id = db, stay, stay.stay_id

    async def update(self, **columns: object) -> None:
        assignments = ", ".join(f"{column} = ${number}" for number, column in enumerate(columns, 2))
        query = f"UPDATE stays SET {assignments} WHERE stay_id = $1 RETURNING *"
        (row,) = await self.db.fetch(query, self.stay_id, *columns.values())
        self.stay = StoredStay.model_validate(dict(row))

    async def move(self, status: Status, lane: Lane | None, reason: str | None, **columns: object) -> None:
        """Every change of status, lane or version comes here, so that the buffer and the clock follow it."""
        # A new version does not excuse a stay that has been waiting.
        if status == "in_review":
            columns["waiting_since"] = self.stay.waiting_since or datetime.now(UTC)
        elif status != "planning":
            columns |= {"waiting_since": None, "reminders": 0, "escalated_at": None}
        await self.update(status=status, lane=lane, reason=reason, **{"before_replay": None} | columns)
        await self.log(status, lane=lane, reason=reason)
        await buffer.close(self.db, self.stay_id)

    async def log(self, kind: str, actor: str | None = None, on: int | None = None, **detail: object) -> None:
        """`on` is the version that a reviewer read, if it may not be the current one."""
        await self.db.execute(
            "INSERT INTO events (stay_id, kind, version, actor, detail) VALUES ($1, $2, $3, $4, $5)",
            *(self.stay_id, kind, on or self.stay.version, actor, {k: v for k, v in detail.items() if v}),
        )

    async def finish(self, row_id: str, message: str, *, accepted: bool = True) -> None:
        await inbox.finish(self.db, row_id, Outcome(accepted=accepted, message=message))

    async def version(self, number: int) -> Version:
        (row,) = await self.db.fetch(f"{VERSIONS} AND v.version = $2", self.stay_id, number)
        return Version.model_validate(dict(row))

    async def approval(self, version: int) -> Event:
        query = "SELECT * FROM events WHERE (stay_id, version, kind) = ($1, $2, 'approve')"
        (row,) = await self.db.fetch(query, self.stay_id, version)
        return Event.model_validate(dict(row))

    async def tried_beside(self, draft: Version) -> list[Version]:
        """The drafts of the same planning run, and replay's since. All have been audited."""
        rows = await self.db.fetch(
            f"""{VERSIONS} AND audit IS NOT NULL AND v.snapshot_id = $3 AND (
                d.row_id = (SELECT row_id FROM drafts WHERE (stay_id, version) = ($1, $2))
                OR origin = 'replay' AND v.version > $2
            ) ORDER BY v.version""",
            *(self.stay_id, draft.version, draft.snapshot_id),
        )
        return [Version.model_validate(dict(row)) for row in rows]

    async def note_behind(self, draft: Version) -> str | None:
        """The reviewer's note, if the draft answers one."""
        note: str | None = await self.db.fetchval(
            "SELECT body ->> 'note' FROM drafts d JOIN inbox USING (row_id) "
            "WHERE (d.stay_id, version) = ($1, $2)",
            *(self.stay_id, draft.version),
        )
        return note

    async def was_rejected(self) -> bool:
        """Whether a person has rejected the stay's plan since its current version was written."""
        query = """SELECT true FROM events e JOIN versions v USING (stay_id)
            WHERE (stay_id, v.version, kind) = ($1, $2, 'reject') AND e.at > v.created_at"""
        return bool(await self.db.fetchval(query, self.stay_id, self.stay.version))

    async def passing_version(self, basis: str) -> Version | None:
        """The latest draft from this basis that passed, unless a person turned the plan down since."""
        row = await self.db.fetchrow(
            f"""{VERSIONS} AND basis = $2 AND audit ->> 'verdict' = 'pass' AND NOT EXISTS (
                SELECT FROM events e WHERE e.stay_id = $1 AND e.at > v.created_at
                AND e.kind IN ('reject', 'revise', 'edit')
            ) ORDER BY v.version DESC LIMIT 1""",
            self.stay_id,
            basis,
        )
        return Version.model_validate(dict(row)) if row else None

    async def add_version(
        self,
        plan: Plan,
        origin: Origin,
        snapshot_id: int,
        *,
        author: Author | None = None,
        editor: str | None = None,
        basis: str | None = None,
    ) -> int:
        number: int = await self.db.fetchval(
            "INSERT INTO versions (stay_id, version, origin, author, editor, snapshot_id, basis, plan) "
            "SELECT $1, coalesce(max(version), 0) + 1, $2, $3, $4, $5, $6, $7 FROM versions "
            "WHERE stay_id = $1 RETURNING version",
            *(self.stay_id, origin, author, editor, snapshot_id, basis, plan),
        )
        return number

    async def add_audit(
        self, version: int, snapshot_id: int, audit: Audit, *, at_signing: bool = False
    ) -> None:
        await self.db.execute(
            "INSERT INTO audits (stay_id, version, at_signing, snapshot_id, audit) "
            "VALUES ($1, $2, $3, $4, $5)",
            *(self.stay_id, version, at_signing, snapshot_id, audit),
        )

    async def drafts(self, work: Summarized) -> list[StoredDraft]:
        rows = await self.db.fetch(
            "SELECT version, failure FROM drafts WHERE row_id = $1 AND snapshot_id = $2 ORDER BY attempt",
            work.row.row_id,
            work.snapshot_id,
        )
        return [StoredDraft(**dict(row)) for row in rows]

    async def add_draft(
        self,
        attempt: Attempt,
        draft: Draft,
        author: Author,
        seconds: float | None = None,
        *,
        origin: Origin = "draft",
        basis: str | None = None,
    ) -> StoredDraft:
        """If two workers drafted the same attempt, the first to get here stands."""
        work, version = attempt.work, None
        if stored := (await self.drafts(work))[attempt.number - 1 :]:
            return stored[0]
        if draft.plan:
            version = await self.add_version(draft.plan, origin, work.snapshot_id, author=author, basis=basis)
        await self.db.execute(
            "INSERT INTO drafts "
            "(row_id, snapshot_id, attempt, stay_id, version, author, failure, answered, usage, seconds) "
            "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
            *(work.row.row_id, work.snapshot_id, attempt.number, self.stay_id),
            *(version, author, draft.failure, draft.answered, draft.usage, seconds),
        )
        await self.update(drafts=self.stay.drafts + 1)
        return StoredDraft(version, draft.failure)
