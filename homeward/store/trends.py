"""Counts over the last days, for the quality page. A day is a UTC day."""

from dataclasses import dataclass
from datetime import date

from homeward.store.database import Db

DAYS = 30
MOST_RULES = 12
_FROM = f"date_trunc('day', now(), 'UTC') - interval '{DAYS - 1} days'"


@dataclass(frozen=True)
class Day:
    """Stays by the lane that they were first given that day, and the buffer's size as the day ended."""

    day: date
    green: int
    yellow: int
    red: int
    buffered: int


@dataclass(frozen=True)
class RuleCount:
    """In stays."""

    rule: str
    failed: int
    overridden: int


async def days(db: Db) -> list[Day]:
    rows = await db.fetch(
        f"""WITH routed AS (
            SELECT DISTINCT ON (stay_id, day) date_trunc('day', at, 'UTC') AS day, detail ->> 'lane' AS lane
            FROM events WHERE at >= {_FROM} AND kind IN ('ready', 'in_review') ORDER BY stay_id, day, id
        )
        SELECT (day AT TIME ZONE 'UTC')::date AS day, count(*) FILTER (WHERE lane = 'green') AS green,
            count(*) FILTER (WHERE lane = 'yellow') AS yellow, count(*) FILTER (WHERE lane = 'red') AS red,
            (SELECT count(*) FROM discrepancies WHERE created_at < day + interval '24 hours'
                AND coalesce(closed_at, 'infinity') >= day + interval '24 hours') AS buffered
        FROM generate_series({_FROM}, now(), interval '24 hours') day LEFT JOIN routed USING (day)
        GROUP BY day ORDER BY day"""
    )
    return [Day(**dict(row)) for row in rows]


async def rules(db: Db) -> list[RuleCount]:
    """Those that blocked the most stays, in any version."""
    rows = await db.fetch(
        f"""SELECT rule, count(DISTINCT stay_id) AS failed,
            count(DISTINCT stay_id) FILTER (WHERE at_signing) AS overridden
        FROM audits, jsonb_array_elements_text(jsonb_path_query_array(
            audit, '$.findings[*] ? (@.severity == "block" && @.outcome == "fail").rule'
        )) rule
        WHERE created_at >= {_FROM} GROUP BY rule ORDER BY failed DESC, rule LIMIT {MOST_RULES}"""
    )
    return [RuleCount(**dict(row)) for row in rows]
