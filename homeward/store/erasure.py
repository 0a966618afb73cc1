"""Erasing all that is stored of one patient."""

from dataclasses import dataclass

from homeward.store.database import Db
from schemas.workflow import StayVersion

# Each comes before the tables that it refers to.
BY_STAY = (
    *("told", "filed"),
    *("notices", "items", "step_results", "ledger", "followings", "critiques", "episodes", "discrepancies"),
    *("answers", "amendments"),
    "holds",
    "review_records",
    *("events", "audits", "drafts", "versions", "snapshots", "inbox", "happenings", "numbers", "stays"),
)
# An event that was ignored, or still waits, belongs to no stay and has only its numbers.
_ARRIVALS = """
    SELECT event_id FROM happenings WHERE stay_id = ANY($1)
    UNION SELECT event_id FROM arrivals JOIN stays ON notice ->> 'encounter_id' = encounter_id
        WHERE stay_id = ANY($1)
    UNION SELECT event_id FROM arrivals,
        (VALUES ('patient', 'patient'), ('patient', 'retired'), ('visit', 'visit')) AS listed (kind, field),
        jsonb_to_recordset(notice -> field) AS sent (value text, authority text), numbers n
        WHERE stay_id = ANY($1) AND n.kind = listed.kind
        AND n.value IN (sent.value, ltrim(upper(sent.value), '0'))
        AND (n.authority = sent.authority OR '' IN (n.authority, sent.authority))
"""


@dataclass(frozen=True)
class Held:
    stay_ids: list[str]
    signed: list[StayVersion]
    open_items: int


async def held(db: Db, patient_id: str) -> Held:
    rows = await db.fetch(
        "SELECT stay_id FROM stays WHERE patient_id = $1 ORDER BY stay_id FOR UPDATE", patient_id
    )
    stay_ids = [row["stay_id"] for row in rows]
    signed = await db.fetch("SELECT stay_id, version FROM followings WHERE stay_id = ANY($1)", stay_ids)
    open_items = await db.fetchval(
        "SELECT count(*) FROM items WHERE stay_id = ANY($1) AND state = 'open'", stay_ids
    )
    return Held(stay_ids, [StayVersion(**dict(row)) for row in signed], open_items)


async def erase(db: Db, patient_id: str) -> Held:
    """The record of reads stays. It has only our own ids, which now lead nowhere."""
    async with db.transaction() as db:
        erased = await held(db, patient_id)
        await db.execute("SET LOCAL homeward.erasing = 'on'")
        event_ids = [row["event_id"] for row in await db.fetch(_ARRIVALS, erased.stay_ids)]
        for table in BY_STAY:
            await db.execute(f"DELETE FROM {table} WHERE stay_id = ANY($1)", erased.stay_ids)
        await db.execute("DELETE FROM charts WHERE patient_id = $1", patient_id)
        await db.execute("DELETE FROM note_readings WHERE patient_id = $1", patient_id)
        # A merge is also an event of the other record's stays, and must go on counting there.
        await db.execute(
            """UPDATE arrivals SET digest = NULL, next_try_at = NULL, reason = 'Erased.', state = 'done',
            notice = notice - '{visit, patient, retired, encounter_id, control_id}'::text[]
            WHERE event_id = ANY($1)""",
            event_ids,
        )
    return erased
