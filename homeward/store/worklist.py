"""The items that people must see to after a discharge."""

from collections.abc import Collection
from datetime import datetime, timedelta

from homeward.business_days import start_of
from homeward.store.database import Db, assignments, containing
from homeward.store.holds import UNSETTLED_DEATHS
from homeward.store.units import keys_of as unit_keys
from homeward.store.units import of_stay_on_units, on_units
from schemas.access import Units
from schemas.execution import Duty
from schemas.following import Item, Punctuality
from schemas.lists import Contact, ItemFilter, ListedItem, WorklistView
from schemas.workflow import StayVersion

_OVERDUE = "state = 'open' AND due_at < $1"
_NOT_DEFERRED = "coalesce(deferred_until <= $1, true)"
_VIEWS: dict[WorklistView, str] = {
    "open": "state = 'open'",
    "mine": "state = 'open' AND lower(assignee) = lower($9)",
    "calls": "state = 'open' AND kind = 'call'",
    "today": f"state = 'open' AND {_NOT_DEFERRED} AND (due_at < $10 OR deferred_until IS NOT NULL)",
    "overdue": _OVERDUE,
    "clinician": "state = 'open' AND (kind = 'concern' OR topic = 'abnormal_result')",
    "closed": "state != 'open'",
    "all": "true",
}
_CHANGEABLE = (
    *("owner", "assignee", "due_at", "first_due_at", "moved_to", "deferred_until"),
    *("state", "under_way_at", "reminded_at", "escalated_at", "final", "kept_open"),
    *("closed_at", "closed_by", "note", "evidence", "repeat", "log"),
)
_MOST_PRESSING = (
    "state != 'open', closed_at DESC, urgency != 'emergency', urgency != 'urgent', due_at, item_id"
)
# For a row called `shown` that has its stay's id and latest snapshot.
_CONTACT = f"""CASE WHEN EXISTS (SELECT FROM {UNSETTLED_DEATHS} AND holds.stay_id = shown.stay_id)
    THEN json_build_object('death_is_reported', true)
    ELSE (
        SELECT json_build_object('phone', facts #> '{{arrangements, phone}}', 'language', facts -> 'language',
            'caregiver', facts #> '{{arrangements, caregiver}}')
        FROM (SELECT snapshot AS facts FROM snapshots WHERE id = shown.snapshot_id) parsed
    ) END"""
_SEARCHED = "concat_ws(' ', owner, assignee, what, stay_id, banner ->> 'name', banner ->> 'record_number')"


async def add(
    db: Db, of: StayVersion, duty: Duty, counts_from: datetime | None, due_at: datetime | None
) -> int:
    """One that was carried over from an earlier version takes the new words and date, and keeps its state."""
    item_id: int = await db.fetchval(
        """INSERT INTO items (stay_id, version, key, kind, what, owner, due_hours, tests, awaits,
            urgency, topic, counts_from, due_at, first_due_at, created_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $13, $14)
        ON CONFLICT (stay_id, version, key) DO UPDATE SET what = excluded.what,
            owner = coalesce(items.owner, excluded.owner),
            due_hours = coalesce(items.due_hours, excluded.due_hours),
            moved_to = CASE WHEN items.state = 'open' AND items.due_hours != excluded.due_hours
                THEN coalesce(excluded.due_at, items.moved_to) ELSE items.moved_to END
        RETURNING item_id""",
        *(of.stay_id, of.version, duty.key, duty.kind, duty.what, duty.owner, duty.due_hours),
        *(duty.tests, duty.awaits, duty.urgency, duty.topic, counts_from, due_at, db.clock.now()),
    )
    return item_id


async def of_version(db: Db, of: StayVersion) -> list[Item]:
    query = "SELECT * FROM items WHERE (stay_id, version) = ($1, $2) ORDER BY due_at, item_id"
    return [Item.model_validate(dict(row)) for row in await db.fetch(query, of.stay_id, of.version)]


async def get(db: Db, item_id: int) -> Item | None:
    row = await db.fetchrow("SELECT * FROM items WHERE item_id = $1", item_id)
    return Item.model_validate(dict(row)) if row else None


async def keys_of(db: Db, stay_id: str) -> set[str]:
    return {row["key"] for row in await db.fetch("SELECT key FROM items WHERE stay_id = $1", stay_id)}


async def save(db: Db, items: Collection[Item]) -> None:
    values = [(item.item_id, *(getattr(item, column) for column in _CHANGEABLE)) for item in items]
    await db.executemany(f"UPDATE items SET {assignments(_CHANGEABLE, 2)} WHERE item_id = $1", values)


async def carry(db: Db, items: Collection[Item], version: int) -> None:
    query = "UPDATE items SET version = $2 WHERE item_id = ANY($1)"
    await db.execute(query, [item.item_id for item in items], version)


async def find(
    db: Db,
    wanted: ItemFilter,
    units: Units = None,
    *,
    most: int | None = None,
    skip: int = 0,
    after: int | None = None,
) -> list[ListedItem]:
    """The most pressing first. With `after`, in order of id, which a closing does not shift."""
    order = _MOST_PRESSING if after is None else "item_id"
    now = db.clock.now()
    midnight = start_of(now.astimezone(wanted.zone).date() + timedelta(days=1), wanted.zone)
    # Postgres must be told the type of a parameter that a view does not use.
    rows = await db.fetch(
        f"""SELECT *, {_CONTACT} AS contact FROM (
            SELECT items.*, patient_id, encounter_id, banner, snapshot_id
            FROM items JOIN stays USING (stay_id)
            WHERE ($1::timestamptz, $9::text, $10::timestamptz) IS NOT NULL AND {_VIEWS[wanted.view]}
            AND item_id > $7 AND {on_units(8)} AND ($2::text IS NULL OR stay_id = $2)
            AND coalesce(owner, '') ILIKE ALL($3)
            AND (cardinality($4::text[]) = 0 OR {_SEARCHED} ILIKE ALL($4))
            ORDER BY {order} LIMIT $5 OFFSET $6
        ) shown ORDER BY {order}""",
        *(now, wanted.stay_id, containing(wanted.owner), containing(wanted.search)),
        *(most, skip, after or 0, unit_keys(units), wanted.assignee, midnight),
    )
    return [ListedItem.model_validate(dict(row)) for row in rows]


async def contact(db: Db, stay_id: str) -> Contact:
    """From the latest chart, since a number may have been corrected after the signature."""
    found = await db.fetchval(f"SELECT {_CONTACT} FROM stays shown WHERE stay_id = $1", stay_id)
    return Contact.model_validate(found or {})


async def punctuality(db: Db, units: Units = None) -> Punctuality:
    """By each item's first deadline, so that neither a new date nor a new plan can hide a late one."""
    planned = "kind NOT IN ('question', 'review', 'concern') AND first_due_at IS NOT NULL"
    is_late = "first_due_at < coalesce(closed_at, $1)"
    (row,) = await db.fetch(
        f"""SELECT count(*) FILTER (WHERE state = 'open') AS open,
            count(*) FILTER (WHERE {_OVERDUE}) AS overdue,
            count(*) FILTER (WHERE {planned} AND (state IN ('done', 'not_done') OR {is_late})) AS counted,
            count(*) FILTER (WHERE {planned} AND state = 'done' AND closed_at <= first_due_at) AS on_time
        FROM items WHERE {of_stay_on_units(2)}""",
        *(db.clock.now(), unit_keys(units)),
    )
    return Punctuality(**dict(row), on_time_rate=row["on_time"] / row["counted"] if row["counted"] else None)
