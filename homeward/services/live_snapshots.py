"""Reading a stay's snapshot from the FHIR server. Nothing is stored."""

import asyncio
from datetime import datetime

from homeward.chart.banner import unit_in
from homeward.chart.chart import is_stay
from homeward.chart.references import Json
from homeward.chart.source import Source
from homeward.chart.summarize import summarize
from homeward.errors import InputError, NotFoundError, RefusedError
from homeward.fhir.live import read_chart, read_encounter
from homeward.fhir.server import FhirServer
from homeward.fhir.slots import Priority
from schemas.access import Caller
from schemas.snapshot import Snapshot


async def from_server(
    server: FhirServer | None, encounter_id: str, source: Source, now: datetime, caller: Caller | None = None
) -> Snapshot:
    await read_stay(server, encounter_id, source, caller)
    assert server
    chart = await read_chart(server.with_share(Priority.PLANNING), encounter_id, source, now)
    return await asyncio.to_thread(summarize, chart, encounter_id, source, now)


async def read_stay(
    server: FhirServer | None, encounter_id: str, source: Source, caller: Caller | None = None
) -> tuple[Json, Json]:
    """The Encounter and its Patient. One outside the units of a `caller` is not found."""
    if server is None:
        raise InputError("HOMEWARD_FHIR_URL is not set, so there is no server to read the chart from.")
    try:
        encounter, patient = await read_encounter(server, encounter_id)
    except RefusedError as refusal:
        if refusal.status in (404, 410):
            raise _no_such_encounter() from None
        raise
    if caller and not caller.sees(unit_in(encounter)):
        raise _no_such_encounter()
    if not is_stay(encounter, source):
        raise InputError("By the site's profile, this Encounter is no hospital stay.")
    return encounter, patient


def _no_such_encounter() -> NotFoundError:
    return NotFoundError("The FHIR server has no Encounter with this id, or not its Patient.")
