"""The day of each record of the kinds that make a chart long.

Most of a long chart is of other visits and years. With their days at hand, a stay passes over those unparsed.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from homeward.chart.references import Json, reference_to

DATED_BY = {
    "MedicationAdministration": "effectiveDateTime",
    "MedicationRequest": "authoredOn",
    "Observation": "effectiveDateTime",
}
_DAY = re.compile(r"(19|2\d)\d\d-(0\d|1[0-2])-[0-3]\d")


class Dated(NamedTuple):
    """`day` is as ISO 8601 writes it, in the record's own zone. `visit` is its Encounter's id."""

    record: Json
    reference: str
    day: str | None
    visit: str | None


def dated(records: Iterable[tuple[Json, Json | None]]) -> list[Dated]:
    """Of records, each with its Encounter."""
    return [
        Dated(record, reference_to(record), _day_of(record), visit["id"] if visit else None)
        for record, visit in records
    ]


def _day_of(record: Json) -> str | None:
    written = record.get(DATED_BY[record["resourceType"]])
    day = _DAY.match(written) if isinstance(written, str) else None
    return day.group() if day else None
