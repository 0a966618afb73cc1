"""What the ablation reads from a database of its own."""

from collections.abc import Sequence
from typing import Literal

from homeward.ablation.figures import Trial
from homeward.auditor import lanes
from homeward.store.database import Db
from homeward.store.inbox import Pending
from schemas.audit import Audit
from schemas.draft import Usage
from schemas.plan import Category, Plan

Spent = Literal["first draft", "all", "repeat"]

# Each draft, with the number of the request that it answers. Replay's have none.
_DRAFTS = """
    SELECT d.*, asked.round FROM drafts d LEFT JOIN (
        SELECT row_id, row_number() OVER (PARTITION BY stay_id ORDER BY created_at) AS round
        FROM inbox WHERE kind = 'request'
    ) asked USING (row_id)
"""
_WHICH: dict[Spent, str] = {"first draft": "round = 1 AND attempt = 1", "all": "true", "repeat": "round = 2"}


async def requested(db: Db, times: int) -> set[tuple[str, str]]:
    """The patient and encounter of each stay that has been asked for this many times."""
    rows = await db.fetch(
        "SELECT patient_id, encounter_id FROM stays JOIN inbox USING (stay_id) WHERE kind = 'request' "
        "GROUP BY 1, 2 HAVING count(*) >= $1",
        times,
    )
    return {(row["patient_id"], row["encounter_id"]) for row in rows}


async def under_way(db: Db) -> list[Pending]:
    rows = await db.fetch("SELECT row_id, stay_id, kind FROM inbox WHERE outcome IS NULL")
    return [Pending(**dict(row)) for row in rows]


async def trials(db: Db, spent: Spent, required: Sequence[Category]) -> list[Trial]:
    """Each stay's first draft, or else the plan that it has now, with the cost of the drafts `spent`."""
    version = "spent.version" if spent == "first draft" else "s.version"
    rows = await db.fetch(f"""
        SELECT plan, audit, coalesce(usages, '[]') AS usages, coalesce(seconds, 0) AS seconds FROM stays s
        LEFT JOIN (
            SELECT stay_id, min(version) AS version, json_agg(usage) AS usages, sum(seconds) AS seconds
            FROM ({_DRAFTS}) drafts WHERE {_WHICH[spent]} GROUP BY stay_id
        ) spent USING (stay_id)
        LEFT JOIN versions v ON (v.stay_id, v.version) = (s.stay_id, {version})
        LEFT JOIN audits a ON (a.stay_id, a.version) = (v.stay_id, v.version)
        ORDER BY patient_id, encounter_id
    """)
    found = []
    for row in rows:
        plan = Plan.model_validate(row["plan"]) if row["plan"] else None
        audit = Audit.model_validate(row["audit"]) if row["audit"] else None
        trial = Trial(
            episode=lanes.episode(plan, audit, required),
            failed_rules=sorted({finding.rule for finding in audit.blocking("fail")}) if audit else [],
            usage=sum(map(Usage.model_validate, row["usages"]), Usage()),
            seconds=row["seconds"],
        )
        found.append(trial)
    return found
