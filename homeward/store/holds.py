"""For each stay that a reported death or merge may be about: whether it is. Changed under the stay's lock."""

from homeward.store.database import Db
from homeward.store.units import keys_of, on_units
from schemas.access import Units
from schemas.events import Hold, HoldState

# To select from. One that a person has confirmed counts until a worker has applied it.
UNSETTLED_DEATHS = """holds JOIN arrivals USING (event_id)
    WHERE holds.state IN ('open', 'confirmed') AND arrivals.state = 'waiting' AND notice -> 'died' = 'true'"""


async def of_event(db: Db, event_id: int) -> dict[str, HoldState]:
    """By stay."""
    rows = await db.fetch("SELECT stay_id, state FROM holds WHERE event_id = $1", event_id)
    return {row["stay_id"]: row["state"] for row in rows}


async def put(db: Db, event_id: int, stay_id: str, state: HoldState) -> None:
    await db.execute(
        "INSERT INTO holds (event_id, stay_id, state) VALUES ($1, $2, $3) "
        "ON CONFLICT (event_id, stay_id) DO UPDATE SET state = excluded.state",
        *(event_id, stay_id, state),
    )


async def with_same_patient(db: Db, event_id: int, stay_id: str) -> list[str]:
    """Among the stays of the event, those of this stay's patient. In the order in which they are locked."""
    rows = await db.fetch(
        """SELECT stay_id FROM holds JOIN stays USING (stay_id)
        WHERE event_id = $1 AND patient_id = (SELECT patient_id FROM stays WHERE stay_id = $2)
        ORDER BY stay_id""",
        *(event_id, stay_id),
    )
    return [row["stay_id"] for row in rows]


async def keep_waiting(db: Db, event_id: int) -> bool:
    """Whether a person has yet to answer, or the answer has yet to be applied."""
    query = "SELECT true FROM holds WHERE event_id = $1 AND state IN ('open', 'confirmed')"
    return bool(await db.fetchval(query, event_id))


async def still_open(db: Db, units: Units = None, stay_id: str | None = None) -> list[Hold]:
    """Oldest first."""
    rows = await db.fetch(
        f"""SELECT event_id, received_at, notice, stay_id, patient_id, banner
        FROM holds JOIN arrivals USING (event_id) JOIN stays USING (stay_id)
        WHERE holds.state = 'open' AND arrivals.state = 'waiting' AND {on_units(1)}
            AND ($2::text IS NULL OR stay_id = $2)
        ORDER BY event_id, stay_id""",
        *(keys_of(units), stay_id),
    )
    return [Hold.model_validate(dict(row)) for row in rows]
