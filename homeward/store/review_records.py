"""Each stay's review record. It is a cache of the append-only history, so no review waits for it."""

import asyncio
from collections.abc import Sequence
from datetime import datetime

import structlog

from homeward.errors import whereabouts
from homeward.quality.reviews.history import EVENTS, ROUTED, Chart, History, record_of
from homeward.quality.reviews.record import FORMAT, Record
from homeward.store import charts, reports
from homeward.store.database import UNAVAILABLE, Db
from homeward.store.units import keys_of, of_stay_on_units
from schemas.access import Units
from schemas.draft import Author
from schemas.learning import Reason

MOST_STAYS = 10_000

_COLUMNS = "last_event, format, planner, model, at, signed, record, reasons"

log = structlog.get_logger("homeward")


async def out_of_date(db: Db, since: datetime, units: Units = None) -> list[str]:
    """The stays with something new since then that their records lack, latest first."""
    rows = await db.fetch(
        f"""SELECT stay_id FROM (
                SELECT stay_id, max(id) AS latest FROM events
                WHERE at >= $1 AND kind = ANY($2) AND {of_stay_on_units(3)}
                GROUP BY stay_id ORDER BY latest DESC LIMIT {MOST_STAYS}
            ) recent LEFT JOIN review_records USING (stay_id)
            WHERE CASE WHEN last_event IS NULL
                THEN EXISTS (SELECT FROM events WHERE stay_id = recent.stay_id AND kind = ANY($5))
                ELSE last_event < latest OR format != $4 END
            ORDER BY latest DESC""",
        *(since, EVENTS, keys_of(units), FORMAT, ROUTED),
    )
    return [row["stay_id"] for row in rows]


async def signed_and_out_of_date(db: Db, author: Author, among: int) -> list[str]:
    """Of this author's latest signed stays."""
    rows = await db.fetch(
        """SELECT stay_id FROM (
                SELECT stay_id FROM stays WHERE signed_at IS NOT NULL
                AND author ->> 'planner' = $1 AND coalesce(author ->> 'model', '') = $2
                ORDER BY signed_at DESC LIMIT $3
            ) latest LEFT JOIN review_records USING (stay_id) WHERE signed IS NOT true OR format != $4""",
        *(author.planner, author.model or "", among, FORMAT),
    )
    return [row["stay_id"] for row in rows]


async def refresh(db: Db, stay_ids: Sequence[str]) -> int:
    """Returns how many could not be worked out. One such history must not stop the counting of the rest."""
    failed = 0
    for stay_id in stay_ids:
        try:
            await _refresh(db, stay_id)
        except UNAVAILABLE:
            raise
        except Exception as error:
            failed += 1
            log.warning(
                "review not counted", stay_id=stay_id, error=type(error).__name__, at=whereabouts(error)
            )
    return failed


async def _refresh(db: Db, stay_id: str) -> None:
    """Two may do this at once. The later history wins, and an erased stay gets no record."""
    async with db.transaction(isolation="repeatable_read") as reading:
        history = await _history(reading, stay_id)
        last = await reading.fetchrow(
            "SELECT id, at FROM events WHERE stay_id = $1 AND kind = ANY($2) ORDER BY id DESC LIMIT 1",
            *(stay_id, EVENTS),
        )
    if history is None or last is None:
        return
    record, reasons = await asyncio.to_thread(record_of, history)
    await db.execute(
        f"""INSERT INTO review_records (stay_id, {_COLUMNS})
        SELECT stay_id, $2, $3, $4, $5, $6, $7, $8, $9 FROM stays WHERE stay_id = $1 FOR KEY SHARE
        ON CONFLICT (stay_id) DO UPDATE
        SET ({_COLUMNS}) = ($2, $3, $4, $5, $6, $7, $8, $9)
        WHERE review_records.last_event <= $2""",
        *(stay_id, last["id"], FORMAT, record.planner, record.model or "", last["at"]),
        *(record.signature is not None, record, reasons),
    )


async def _history(db: Db, stay_id: str) -> History | None:
    stay = await reports.stay(db, stay_id)
    if stay is None:
        return None
    used = {}
    for snapshot_id in {version.snapshot_id for version in stay.versions}:
        stored = await charts.load_snapshot(db, snapshot_id)
        used[snapshot_id] = Chart(stored.snapshot, stored.profile)
    rows = await db.fetch(
        "SELECT version, coalesce(based_on, version - 1) AS based_on FROM versions "
        "WHERE stay_id = $1 AND origin IN ('edit', 'answer')",
        stay_id,
    )
    return History(stay, used, {row["version"]: row["based_on"] for row in rows})


async def latest(db: Db, since: datetime, units: Units) -> list[Record]:
    rows = await db.fetch(
        f"""SELECT record::text FROM review_records WHERE at >= $1 AND format = $2 AND {of_stay_on_units(3)}
        ORDER BY last_event DESC LIMIT {MOST_STAYS}""",
        *(since, FORMAT, keys_of(units)),
    )
    return await asyncio.to_thread(lambda: [Record.model_validate_json(row["record"]) for row in rows])


async def latest_signed(db: Db, author: Author, most: int) -> list[Record]:
    rows = await db.fetch(
        "SELECT record::text FROM review_records WHERE (planner, model, format) = ($1, $2, $3) AND signed "
        "ORDER BY last_event DESC LIMIT $4",
        *(author.planner, author.model or "", FORMAT, most),
    )
    return [Record.model_validate_json(row["record"]) for row in rows]


async def reasons(
    db: Db, rule: str, entry: str | None, since: datetime, units: Units, most: int
) -> list[Reason]:
    """Latest first. With no `entry`, a reason that was given for several is listed for each."""
    wanted = {"rule": rule} | ({"entry": entry} if entry else {})
    rows = await db.fetch(
        f"""SELECT reason FROM review_records, jsonb_array_elements(reasons) reason
        WHERE at >= $1 AND reason @> $2 AND {of_stay_on_units(3)}
        ORDER BY (reason ->> 'at')::timestamptz DESC, last_event DESC LIMIT $4""",
        *(since, wanted, keys_of(units), most),
    )
    return [Reason.model_validate(row["reason"]) for row in rows]
