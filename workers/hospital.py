"""The site's FHIR server, and the planner and profile that its stays get."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

from homeward.chart.chart import is_stay
from homeward.chart.references import Json
from homeward.chart.source import Source
from homeward.chart.summarize import summarize
from homeward.errors import InputError, NotFoundError
from homeward.fhir.auth import BackendServices, FixedToken, read_key
from homeward.fhir.faults import RefusedError
from homeward.fhir.live import read_chart, read_encounter
from homeward.fhir.server import FhirServer
from homeward.profile import read_profile
from homeward.store import charts
from homeward.store.database import Db
from schemas.draft import Author
from schemas.inbox import Request
from schemas.snapshot import Snapshot
from workers.settings import Settings


@asynccontextmanager
async def fhir_server(settings: Settings) -> AsyncIterator[FhirServer | None]:
    if settings.fhir_url is None:
        yield None
        return
    server = FhirServer(
        str(settings.fhir_url),
        _credentials(settings),
        concurrency=settings.fhir_concurrency,
        timeout_seconds=settings.fhir_timeout_seconds,
    )
    try:
        yield server
    finally:
        await server.close()


def _credentials(settings: Settings) -> FixedToken | BackendServices | None:
    if settings.fhir_client_id and settings.fhir_key_file:
        return BackendServices(
            str(settings.fhir_url),
            settings.fhir_client_id,
            read_key(settings.fhir_key_file),
            settings.fhir_scopes,
            str(settings.fhir_token_url) if settings.fhir_token_url else None,
        )
    if settings.fhir_token is None:
        return None
    *_, token = settings.fhir_token.get_secret_value().split() or [""]  # It may be pasted with its "Bearer".
    if not (token.isascii() and token.isprintable()):
        raise InputError("HOMEWARD_FHIR_TOKEN has a character that no token has.")
    return FixedToken(token)


async def site_request(db: Db, settings: Settings, author: Author) -> Request:
    profile_id = await charts.save_profile(db, Path(settings.profile).stem, read_profile(settings.profile))
    return Request(author=author, profile_id=profile_id)


async def read_stay(server: FhirServer | None, encounter_id: str, source: Source) -> tuple[Json, Json]:
    """The Encounter and its Patient."""
    if server is None:
        raise InputError("HOMEWARD_FHIR_URL is not set, so there is no server to read the chart from.")
    try:
        encounter, patient = await read_encounter(server, encounter_id)
    except RefusedError as refusal:
        if refusal.status in (404, 410):
            raise NotFoundError(
                "The FHIR server has no Encounter with this id, or not its Patient."
            ) from None
        raise
    if not is_stay(encounter, source):
        raise InputError("By the site's profile, this Encounter is no hospital stay.")
    return encounter, patient


async def read_snapshot(server: FhirServer | None, encounter_id: str, source: Source) -> Snapshot:
    await read_stay(server, encounter_id, source)
    assert server
    chart = await read_chart(server, encounter_id, source)
    return await asyncio.to_thread(summarize, chart, encounter_id, source, datetime.now(UTC))
