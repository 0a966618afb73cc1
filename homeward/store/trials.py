"""What the ablation reads from a database of its own."""

from collections.abc import Sequence

from homeward.auditor import lanes
from homeward.quality.ablation.figures import Spent, Trial
from homeward.store.database import Db
from schemas.audit import Audit
from schemas.draft import Usage
from schemas.inbox import Pending
from schemas.plan import Category, Plan

# A request that the model never answered measures nothing, and is made again.
_REQUESTS = """
    SELECT stay_id, row_id, row_number() OVER (PARTITION BY stay_id ORDER BY created_at) AS round FROM inbox
    WHERE kind = 'request' AND row_id NOT IN (SELECT row_id FROM drafts WHERE NOT answered)
"""
_DRAFTS = f"""
    SELECT d.*, round FROM drafts d JOIN inbox USING (row_id) LEFT JOIN ({_REQUESTS}) asked USING (row_id)
    WHERE round IS NOT NULL OR (kind = 'candidate' AND answered)
"""
_WHICH: dict[Spent, str] = {"first draft": "round = 1 AND attempt = 1", "all": "true", "repeat": "round = 2"}


async def requested(db: Db, times: int) -> set[tuple[str, str]]:
    """The patient and encounter of each stay that has been asked for this many times."""
    rows = await db.fetch(
        f"SELECT patient_id, encounter_id FROM stays JOIN ({_REQUESTS}) asked USING (stay_id) "
        "WHERE round = $1",
        times,
    )
    return {(row["patient_id"], row["encounter_id"]) for row in rows}


async def unanswered(db: Db) -> list[str]:
    """Why, for each stay whose latest draft got no answer."""
    rows = await db.fetch(
        "SELECT DISTINCT ON (stay_id) answered, failure FROM drafts ORDER BY stay_id, created_at DESC"
    )
    return [row["failure"] for row in rows if not row["answered"]]


async def under_way(db: Db) -> list[Pending]:
    rows = await db.fetch("SELECT row_id, stay_id, kind FROM inbox WHERE outcome IS NULL")
    return [Pending(**dict(row)) for row in rows]


async def trials(db: Db, spent: Spent, required: Sequence[Category]) -> list[Trial]:
    """Each stay's first draft, or else the plan that it has now, with the cost of the drafts `spent`."""
    version = "spent.version" if spent == "first draft" else "s.version"
    rows = await db.fetch(f"""
        SELECT patient_id, encounter_id, plan, audit,
            coalesce(usages, '[]') AS usages, coalesce(seconds, 0) AS seconds
        FROM stays s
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
            patient_id=row["patient_id"],
            encounter_id=row["encounter_id"],
            plan=plan,
            audit=audit,
        )
        found.append(trial)
    return found
