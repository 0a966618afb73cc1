"""Each signed version's follow-through, with its ledger. It is changed only under its stay's lock."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypedDict, Unpack

from homeward.store import worklist
from homeward.store.database import Db, assignments
from schemas.execution import ExecutionPlan, StepResult, WriteOutcome
from schemas.following import OPEN_STATES, Ending, Following, FollowingState, Reopening, Sightings
from schemas.stay import EventKind
from schemas.workflow import StayVersion

_OF = "(stay_id, version) = ($1, $2)"
_OPEN = f"state IN {OPEN_STATES}"


class FollowingFields(TypedDict, total=False):
    state: FollowingState
    left_at: datetime | None
    left_is_pretended: bool
    looked_at: datetime | None
    observed_at: datetime | None
    seen: Sightings
    unread: str | None
    behind: bool
    asked: str | None
    reopening: Reopening | None
    ending: Ending | None
    summary: str | None
    wake_at: datetime | None


@dataclass(frozen=True)
class News:
    """What has come for the Observer: from the chart, from the hospital's events, and from a person."""

    seen: Sightings
    told: Ending | None
    asked: str | None


async def add(
    db: Db, of: StayVersion, plan: ExecutionPlan, left_at: datetime | None, reopened: Following | None
) -> None:
    await db.execute(
        "INSERT INTO followings (stay_id, version, state, plan, left_at, replans, left_is_pretended) "
        "VALUES ($1, $2, 'not_followed', $3, $4, $5, $6)",
        *(of.stay_id, of.version, plan, left_at),
        *((reopened.replans + 1, reopened.left_is_pretended) if reopened else (0, False)),
    )


async def begin(db: Db, of: StayVersion, counts_from: datetime | None) -> None:
    await db.execute(
        "UPDATE followings SET state = 'following', began_at = $4, wake_at = $4, counts_from = $3 "
        f"WHERE {_OF}",
        *(of.stay_id, of.version, counts_from, db.clock.now()),
    )


async def of_stay(db: Db, stay_id: str) -> list[Following]:
    """Oldest first."""
    versions = await db.fetch("SELECT version FROM followings WHERE stay_id = $1 ORDER BY version", stay_id)
    return [await load(db, StayVersion(stay_id, row["version"])) for row in versions]


async def load(db: Db, of: StayVersion) -> Following:
    """Its `effects` are those in the record of the approval, which cannot be changed."""
    (row,) = await db.fetch(
        f"""SELECT *,
            (SELECT coalesce(json_object_agg(step, result), '{{}}') FROM step_results WHERE {_OF}) AS results,
            (SELECT coalesce(json_agg(ledger ORDER BY entry_id), '[]') FROM ledger WHERE {_OF}) AS ledger,
            (SELECT detail ->> 'effects' FROM events WHERE {_OF} AND kind = $3) AS effects
        FROM followings WHERE {_OF}""",
        *(of.stay_id, of.version, EventKind.APPROVE),
    )
    return Following.model_validate(dict(row) | {"items": await worklist.of_version(db, of)})


async def is_open(db: Db, stay_id: str) -> bool:
    return bool(await db.fetchval(f"SELECT true FROM followings WHERE stay_id = $1 AND {_OPEN}", stay_id))


async def reopenings(db: Db, stay_id: str) -> list[Reopening]:
    """Why each signed version was reopened, oldest first."""
    query = "SELECT reopening FROM followings WHERE stay_id = $1 AND reopening IS NOT NULL ORDER BY version"
    return [Reopening.model_validate(row["reopening"]) for row in await db.fetch(query, stay_id)]


async def open_of_patient(db: Db, patient_id: str) -> list[StayVersion]:
    rows = await db.fetch(
        f"""SELECT stay_id, version FROM followings
        WHERE {_OPEN} AND stay_id IN (SELECT stay_id FROM stays WHERE patient_id = $1)""",
        patient_id,
    )
    return [StayVersion(**dict(row)) for row in rows]


async def are_busy(db: Db, stay_ids: Collection[str]) -> bool:
    """Whether a chart is still to be read or observed, or a plan that it reopened to be drafted."""
    query = f"""SELECT true FROM followings f JOIN stays s USING (stay_id) WHERE stay_id = ANY($1) AND {_OPEN}
        AND (f.looked_at IS NULL OR observed_at IS DISTINCT FROM f.looked_at
            OR state = 'replanning' AND s.status IN ('signed', 'planning'))"""
    return bool(await db.fetchval(query, list(stay_ids)))


async def news(db: Db, of: StayVersion) -> News:
    (row,) = await db.fetch(f"SELECT seen, told, asked FROM followings WHERE {_OF}", of.stay_id, of.version)
    return News(Sightings.model_validate(row["seen"]), row["told"], row["asked"])


async def update(db: Db, of: StayVersion, **fields: Unpack[FollowingFields]) -> None:
    query = f"UPDATE followings SET {assignments(fields, 3)} WHERE {_OF}"
    await db.execute(query, of.stay_id, of.version, *fields.values())


async def save(db: Db, before: Following, after: Following) -> None:
    """What the Observer has changed."""
    await update(
        db,
        StayVersion(after.stay_id, after.version),
        state=after.state,
        left_at=after.left_at,
        behind=after.behind,
        reopening=after.reopening,
        ending=after.ending,
        summary=after.summary,
        observed_at=after.looked_at,
        wake_at=None,
        asked=None,
    )
    await worklist.save(db, [new for old, new in zip(before.items, after.items, strict=True) if new != old])


async def tell(db: Db, stay_id: str, ending: Ending) -> None:
    query = f"UPDATE followings SET told = coalesce(told, $2), wake_at = $3 WHERE stay_id = $1 AND {_OPEN}"
    await db.execute(query, stay_id, ending, db.clock.now())


async def look_again(db: Db, stay_id: str, left_at: datetime | None) -> None:
    await db.execute(
        "UPDATE followings SET looked_at = NULL, looks_asked = looks_asked + 1, wake_at = $3, "
        f"left_at = coalesce(left_at, $2) WHERE stay_id = $1 AND {_OPEN}",
        *(stay_id, left_at, db.clock.now()),
    )


async def looks_asked(db: Db, of: StayVersion) -> int:
    count: int = await db.fetchval(f"SELECT looks_asked FROM followings WHERE {_OF}", of.stay_id, of.version)
    return count


async def overslept(db: Db, grace: timedelta) -> list[StayVersion]:
    """Those that have news, or whose workflow is lost. Each is given a minute before it is named again."""
    now = db.clock.now()
    rows = await db.fetch(
        """UPDATE followings SET wake_at = $2 WHERE (stay_id, version) IN (
            SELECT stay_id, version FROM followings WHERE wake_at <= $1
            LIMIT 500 FOR NO KEY UPDATE SKIP LOCKED
        ) RETURNING stay_id, version""",
        *(now - grace, now + timedelta(minutes=1)),
    )
    return [StayVersion(**dict(row)) for row in rows]


async def enter(db: Db, of: StayVersion, step: str) -> int:
    """Before the write."""
    entry_id: int = await db.fetchval(
        "INSERT INTO ledger (stay_id, version, step, at) VALUES ($1, $2, $3, $4) RETURNING entry_id",
        *(of.stay_id, of.version, step, db.clock.now()),
    )
    return entry_id


async def settle(
    db: Db, entry_id: int, outcome: WriteOutcome, why: str | None, wait: timedelta | None = None
) -> None:
    query = "UPDATE ledger SET outcome = $2, why = $3, retry_at = $4 WHERE entry_id = $1"
    await db.execute(query, entry_id, outcome, why, None if wait is None else db.clock.now() + wait)


async def checkpoint(db: Db, of: StayVersion, step: str, result: StepResult) -> None:
    """The first result stands, unless it was `unknown` and the reply has come after all."""
    await db.execute(
        """INSERT INTO step_results (stay_id, version, step, result) VALUES ($1, $2, $3, $4)
        ON CONFLICT (stay_id, version, step) DO UPDATE SET result = excluded.result
        WHERE step_results.result ->> 'state' = 'unknown'""",
        *(of.stay_id, of.version, step, result),
    )
