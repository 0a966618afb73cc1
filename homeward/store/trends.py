"""Counts over the last days, for the quality page. A day is a UTC day."""

from homeward.lifecycle.transitions import AWAITING_SIGNATURE
from homeward.store.database import Db
from homeward.store.units import keys_of, of_stay_on_units
from schemas.access import Units
from schemas.trends import Day

DAYS = 30
_FROM = f"date_trunc('day', $1::timestamptz, 'UTC') - interval '{DAYS - 1} days'"


async def days(db: Db, units: Units) -> list[Day]:
    rows = await db.fetch(
        f"""WITH routed AS (
            SELECT DISTINCT ON (stay_id, day) date_trunc('day', at, 'UTC') AS day, detail ->> 'lane' AS lane
            FROM events WHERE at >= {_FROM} AND kind = ANY($2) AND {of_stay_on_units(3)}
            ORDER BY stay_id, day, id
        )
        SELECT (day AT TIME ZONE 'UTC')::date AS day, count(*) FILTER (WHERE lane = 'green') AS green,
            count(*) FILTER (WHERE lane = 'yellow') AS yellow, count(*) FILTER (WHERE lane = 'red') AS red,
            (SELECT count(*) FROM discrepancies WHERE created_at < day + interval '24 hours'
                AND coalesce(closed_at, 'infinity') >= day + interval '24 hours'
                AND {of_stay_on_units(3)}) AS buffered
        FROM generate_series({_FROM}, $1, interval '24 hours') day LEFT JOIN routed USING (day)
        GROUP BY day ORDER BY day""",
        db.clock.now(),
        AWAITING_SIGNATURE,
        keys_of(units),
    )
    return [Day(**dict(row)) for row in rows]
