"""All that a stay's snapshot is made from, apart from the clock."""

from dataclasses import dataclass

from homeward.store import amendments, followings, note_readings
from homeward.store.code_digest import digest_with_code
from homeward.store.database import Db
from schemas.amendments import StoredAmendment
from schemas.notes import Pointer
from schemas.stay import StoredStay


@dataclass(frozen=True)
class SnapshotInputs:
    """`pointers` is None where no model reads notes."""

    chart_id: int
    profile_id: int
    pointers: dict[str, list[Pointer]] | None
    amendments: list[StoredAmendment]
    was_reopened: bool

    @property
    def digest(self) -> bytes:
        return digest_with_code(self)


async def inputs_of_snapshot(
    db: Db, stay: StoredStay, chart_id: int, profile_id: int, *, model_reads_notes: bool
) -> SnapshotInputs:
    readings = await note_readings.of_patient(db, stay.patient_id)
    return SnapshotInputs(
        chart_id,
        profile_id,
        pointers=readings if model_reads_notes else readings or None,
        amendments=await amendments.of_stay(db, stay.stay_id),
        was_reopened=bool(await followings.reopenings(db, stay.stay_id)),
    )
