"""The stored plans, to be audited again."""

from collections.abc import Collection
from dataclasses import dataclass

from homeward.lifecycle.transitions import AWAITING_SIGNATURE
from homeward.store.database import Db
from homeward.store.reports import VERSIONS
from homeward.store.units import keys_of, on_units
from schemas.access import Units
from schemas.stay import Status, Version


@dataclass(frozen=True)
class StoredPlan:
    stay_id: str
    status: Status
    version: int
    chart_id: int | None
    is_reopened: bool


async def find(
    db: Db, units: Units, only: Collection[str] | None, *, as_first_routed: bool
) -> list[StoredPlan]:
    """One for each stay that has a plan. A patient's stays come together, since they share a chart."""
    first = "(SELECT min(version) FROM events WHERE stay_id = s.stay_id AND kind = ANY($4) AND version > 0)"
    rows = await db.fetch(
        f"""SELECT stay_id, status, CASE WHEN $3 THEN {first} ELSE version END AS version, chart_id,
            reopening IS NOT NULL AND NOT $3 AS is_reopened
        FROM stays s WHERE lane IS NOT NULL AND version > 0
        AND ($1::text[] IS NULL OR stay_id = ANY($1)) AND {on_units(2)} ORDER BY patient_id, number""",
        *(None if only is None else list(only), keys_of(units), as_first_routed, AWAITING_SIGNATURE),
    )
    return [StoredPlan(**dict(row)) for row in rows]


async def version(db: Db, plan: StoredPlan) -> Version | None:
    """None if the stay has been erased since it was found."""
    row = await db.fetchrow(f"{VERSIONS} AND v.version = $2", plan.stay_id, plan.version)
    return Version.model_validate(dict(row)) if row else None


async def has_chart(db: Db, chart_id: int | None) -> bool:
    return bool(await db.fetchval("SELECT true FROM charts WHERE id = $1", chart_id))
