"""What waits for a person, who has been told of it, and the digests that tell them."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from homeward.store.database import Db
from homeward.store.holds import UNSETTLED_DEATHS
from homeward.store.inbox import new_id
from homeward.store.units import keys_of, of_stay_on_units
from schemas.access import Units
from schemas.escalation import Digest, Matter, Reason, Recipient

# They span about a quarter of an hour. Then a fresh digest takes its place, with the counts of that time.
MOST_TRIES = 6

_UNSENT = "sent_at IS NULL AND NOT given_up"
_IS_URGENT = "coalesce(topic = 'abnormal_result' OR kind = 'concern' AND urgency != 'routine', false)"
_REOPENED_AT = """(
    SELECT max((entry ->> 'at')::timestamptz) FROM jsonb_array_elements(log) entry
    WHERE entry ->> 'action' = 'reopen'
)"""
# While a plan is followed, its Observer reads the chart before it calls an item late.
_MATTERS = f"""
    SELECT CASE kind WHEN 'concern' THEN 'urgent_concern' ELSE 'abnormal_result' END AS reason,
        stay_id, greatest(created_at, {_REOPENED_AT}) AS since, item_id, assignee, owner
    FROM items WHERE state = 'open' AND {_IS_URGENT}
    UNION ALL
    SELECT 'overdue_item', stay_id, greatest(due_at, escalated_at, {_REOPENED_AT}), item_id, assignee, owner
    FROM items JOIN followings f USING (stay_id, version)
    WHERE items.state = 'open' AND NOT {_IS_URGENT} AND due_at <= $1
        AND (escalated_at IS NOT NULL OR f.state = 'closed')
    UNION ALL
    SELECT 'waiting_review', stay_id, waiting_since + $2::interval, NULL, NULL, NULL
    FROM stays WHERE waiting_since <= $1 - $2::interval
    UNION ALL
    SELECT 'held_death', stay_id, received_at, NULL, NULL, NULL
    FROM {UNSETTLED_DEATHS} AND holds.state = 'open'
"""
# A digest that keeps failing is tried far more often than this.
_LATELY = timedelta(minutes=30)
_KEPT = timedelta(days=90)


async def lock(db: Db) -> None:
    """Until the transaction ends, so that two workers cannot both tell of one matter."""
    await db.execute("SELECT pg_advisory_xact_lock(hashtext('escalations'))")


async def matters(db: Db, review_within: timedelta) -> list[Matter]:
    return [Matter(**dict(row)) for row in await db.fetch(_MATTERS, db.clock.now(), review_within)]


async def told(db: Db, stay_ids: Collection[str]) -> set[tuple[Recipient, str]]:
    query = "SELECT channel, recipient, key FROM told JOIN digests USING (digest_id) WHERE stay_id = ANY($1)"
    rows = await db.fetch(query, list(stay_ids))
    return {(Recipient(row["channel"], row["recipient"]), row["key"]) for row in rows}


async def last_digests(db: Db) -> dict[Recipient, datetime]:
    rows = await db.fetch(
        "SELECT channel, recipient, max(sent_at) AS at FROM digests WHERE sent_at IS NOT NULL GROUP BY 1, 2"
    )
    return {Recipient(row["channel"], row["recipient"]): row["at"] for row in rows}


async def unsent(db: Db) -> dict[Recipient, str]:
    """The id of the one digest that is on its way to each recipient."""
    rows = await db.fetch(f"SELECT channel, recipient, digest_id FROM digests WHERE {_UNSENT}")
    return {Recipient(row["channel"], row["recipient"]): row["digest_id"] for row in rows}


async def add_digest(
    db: Db, to: Recipient, waiting: dict[Reason, int], new: dict[Reason, int], news: Mapping[str, Matter]
) -> None:
    digest_id = new_id()
    await db.execute(
        "INSERT INTO digests (digest_id, channel, recipient, waiting, new, created_at) "
        "VALUES ($1, $2, $3, $4, $5, $6)",
        *(digest_id, to.channel, to.name, waiting, new, db.clock.now()),
    )
    await db.executemany(
        "INSERT INTO told (digest_id, key, stay_id) VALUES ($1, $2, $3)",
        [(digest_id, key, matter.stay_id) for key, matter in news.items()],
    )


async def begin_try(db: Db, digest_id: str) -> Digest | None:
    """None if it was sent or given up."""
    query = f"UPDATE digests SET tries = tries + 1 WHERE digest_id = $1 AND {_UNSENT} RETURNING *"
    row = await db.fetchrow(query, digest_id)
    return Digest.model_validate(dict(row)) if row else None


async def mark_sent(db: Db, digest_id: str) -> None:
    await db.execute("UPDATE digests SET sent_at = $2 WHERE digest_id = $1", digest_id, db.clock.now())


async def mark_failed(db: Db, digest_id: str) -> None:
    await db.execute("UPDATE digests SET failed_at = $2 WHERE digest_id = $1", digest_id, db.clock.now())


async def give_up(db: Db, digest_id: str) -> None:
    """Its recipient counts as never told."""
    async with db.transaction() as db:
        await db.execute("UPDATE digests SET given_up = true WHERE digest_id = $1", digest_id)
        await db.execute("DELETE FROM told WHERE digest_id = $1", digest_id)


async def forget_old(db: Db, waiting_stay_ids: Collection[str]) -> None:
    """Old digests, except those about a stay that still has something waiting."""
    await db.execute(
        """DELETE FROM digests WHERE created_at < $1
        AND digest_id NOT IN (SELECT digest_id FROM told WHERE stay_id = ANY($2))""",
        *(db.clock.now() - _KEPT, list(waiting_stay_ids)),
    )


async def are_failing(db: Db) -> bool:
    """Whether a digest has lately failed, and its recipient has had none since."""
    query = """SELECT true FROM digests failed WHERE failed_at > $1 AND NOT EXISTS (
        SELECT FROM digests WHERE (channel, recipient) = (failed.channel, failed.recipient)
        AND sent_at IS NOT NULL AND created_at >= failed.created_at AND sent_at >= failed.failed_at)"""
    return bool(await db.fetchval(query, db.clock.now() - _LATELY))


async def counts(db: Db, review_within: timedelta, units: Units) -> dict[str, int]:
    """As the worklist's own views count them, so an urgent item may be overdue too."""
    (row,) = await db.fetch(
        f"""SELECT count(*) FILTER (WHERE {_IS_URGENT}) AS urgent,
            count(*) FILTER (WHERE due_at < $1) AS overdue,
            (SELECT count(*) FROM stays WHERE waiting_since <= $1 - $2::interval AND {of_stay_on_units(3)})
                AS waiting_review
        FROM items WHERE state = 'open' AND {of_stay_on_units(3)}""",
        *(db.clock.now(), review_within, keys_of(units)),
    )
    return dict(row)
