"""One patient's chart, from a server. What cannot be had becomes a gap.

Every search is by patient, with no `_include`: that is all that Epic and Oracle Health have in common.
"""

import asyncio
from collections.abc import Awaitable, Collection, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

from homeward.chart.chart import CLINICAL_TYPES, OPTIONAL_TYPES, Chart, Shortfall
from homeward.chart.notes.attachments import binary_key, fill
from homeward.chart.notes.documents import is_worth_reading
from homeward.chart.references import (
    Json,
    attachments_of,
    key_in,
    keys_of,
    objects_in,
    participant_keys,
    patient_key,
    reference_to,
    without_narrative,
)
from homeward.chart.server_warnings import judged, shortfalls_in
from homeward.chart.source import Source
from homeward.chart.stay import StayChart
from homeward.errors import RefusedError
from homeward.fhir.files import identified
from homeward.fhir.server import FhirServer, resources_in

T = TypeVar("T")

MAX_CHART_BYTES = 512 * 2**20
MOST_REFERENCED = 5_000
MOST_ATTACHMENTS = 2_000
# Epic has no MedicationStatement. Home medicines are among its MedicationRequests.
OFTEN_NOT_OFFERED = ("MedicationStatement", "MedicationDispense")


async def read_encounter(server: FhirServer, encounter_id: str) -> tuple[Json, Json]:
    """The Encounter and its Patient."""
    encounter = await server.read("Encounter", encounter_id)
    return encounter, await patient_of(server, encounter)


async def patient_of(server: FhirServer, encounter: Json) -> Json:
    kind, _, patient_id = (patient_key(encounter) or "").partition("/")
    if kind != "Patient":
        raise RefusedError("the Encounter names no Patient by id")
    return await server.read("Patient", patient_id)


async def read_chart(
    server: FhirServer,
    encounter_id: str,
    source: Source,
    now: datetime,
    also: Collection[str] = OPTIONAL_TYPES,
) -> Chart:
    """A follow-through names its own types in `also`, and so spares the server those that planning adds."""
    encounter, patient = await read_encounter(server, encounter_id)
    reader = _ChartReader(server, source, patient)
    await together(map(reader.search, [*sorted(CLINICAL_TYPES), *also]))
    await reader.follow_references()
    found = reader.found | {reference_to(each): each for each in (patient, encounter)}
    if "DocumentReference" in also:
        await reader.fetch_notes(found, encounter, now)
    entries = [{"resource": without_narrative(found[key])} for key in sorted(found)]
    return Chart(patient["id"], entries, shortfalls=sorted(reader.shortfalls), live=True)


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but the first failure ends the rest."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


class _ChartReader:
    def __init__(self, server: FhirServer, source: Source, patient: Json) -> None:
        self.server, self.source = server, source
        self.patient_id, self.own_keys = patient["id"], set(keys_of(patient))
        self.found: dict[str, Json] = {}
        self.shortfalls: set[Shortfall] = set()
        self._bytes = 0

    async def search(self, kind: str) -> None:
        parts, at_once = self.source.search_parts.get(kind), kind in self.source.always_in_parts
        refusal = None if at_once else await self._search(kind, {})
        if parts and (at_once or (refusal and refusal.status in (400, 422))):
            refusals = await together(self._search(kind, part) for part in parts)
            refusal = next(filter(None, refusals), None)
        if refusal is None:
            return
        if refusal.status and await self._is_not_offered(kind):
            so = ", so no note was read" if kind == "DocumentReference" else ""
            self.shortfalls.add(
                Shortfall(kind, f"The server does not offer {kind} records{so}.", partial=False)
            )
        else:
            self._lacks(kind, str(refusal))

    async def follow_references(self) -> None:
        """Medications, the Medications that those are mixed from, and the Specimens of results."""
        asked: set[str] = set()
        if any(key.startswith("Specimen/") for key in self._wanted()):
            await self._specimens()
        while wanted := sorted(set(self._wanted()) - asked - self.found.keys()):
            asked.update(wanted)
            if len(asked) > MOST_REFERENCED:
                self._lacks("Medication", f"the chart points to over {MOST_REFERENCED:,} records")
                return
            await together(map(self._follow, wanted))

    async def fetch_notes(self, found: dict[str, Json], encounter: Json, now: datetime) -> None:
        """The Binaries of this stay's notes and reports. The text of other visits' notes is not kept."""
        chart = Chart(self.patient_id, [{"resource": each} for each in found.values()], live=True)
        stay = StayChart(chart, encounter, self.source, now)
        wanted = []
        for key, record in found.items():
            if is_worth_reading(stay, record):
                wanted += [each for each in attachments_of(record) if binary_key(each)]
            elif key.startswith("DocumentReference/"):
                for attachment in attachments_of(record):
                    attachment.pop("data", None)
        await together(map(self._fill, wanted[:MOST_ATTACHMENTS]))

    async def _fill(self, attachment: Json) -> None:
        """A note that stays empty is listed as unread."""
        kind, _, binary_id = (binary_key(attachment) or "").partition("/")
        if kind == "Binary" and self.server.is_own(attachment["url"]) and self._bytes <= MAX_CHART_BYTES:
            with suppress(RefusedError):
                fill(attachment, await self.server.read(kind, binary_id))
                self._bytes += len(str(attachment["data"]))

    async def _search(self, kind: str, part: dict[str, str]) -> RefusedError | None:
        seen: set[str] = set()
        total, outcomes = None, 0
        asked = part | {"patient": self.patient_id, "_count": str(self.source.page_size(kind))}
        try:
            async for page in self.server.pages(kind, asked):
                self._bytes += page.size
                if self._bytes > MAX_CHART_BYTES:
                    raise RefusedError(f"the chart is over {MAX_CHART_BYTES >> 20} MB")
                total = total or page.body.get("total")
                for resource in resources_in(page.body, kind):
                    seen.add(self._keep(identified(resource, None)["resource"]))
                for outcome in resources_in(page.body, "OperationOutcome"):
                    outcomes += 1  # Some servers count them in the total.
                    self._warned(kind, outcome)
        except RefusedError as refusal:
            # Only a refusal of the first page says anything of how to ask.
            return RefusedError(str(refusal)) if seen else refusal
        if isinstance(total, int) and total > len(seen) + outcomes:
            return RefusedError("the server counted more than it sent")
        return None

    def _keep(self, resource: Json) -> str:
        """Servers ignore parameters that they do not know, so whose record it is gets checked here."""
        if self.own_keys & {patient_key(resource), *participant_keys(resource)}:
            self.found[reference_to(resource)] = resource
        elif resource["resourceType"] != "Specimen":
            self._lacks(resource["resourceType"], "some named another patient, or none, and were left out")
        return reference_to(resource)

    def _warned(self, kind: str, outcome: Json) -> None:
        message = f"{kind} records may be missing: the server warned that the results may be incomplete."
        for warning in shortfalls_in(outcome, kind, message, partial=kind not in OPTIONAL_TYPES):
            if lack := judged(warning, self.source):
                self.shortfalls.add(lack)

    async def _is_not_offered(self, kind: str) -> bool:
        if kind in OPTIONAL_TYPES:
            return True
        offered = await self.server.capabilities() if kind in OFTEN_NOT_OFFERED else None
        return offered is not None and kind not in offered

    async def _specimens(self) -> None:
        """One search saves a read for each. If it fails, they are read."""
        before = set(self.shortfalls)
        await self._search("Specimen", {})
        self.shortfalls = before

    async def _follow(self, key: str) -> None:
        kind, _, resource_id = key.partition("/")
        try:
            resource = await self.server.read(kind, resource_id)
        except RefusedError:
            return  # The record that points to it is read by its display name, or else becomes a gap.
        if patient_key(resource) in (None, *self.own_keys):
            self.found[key] = resource

    def _wanted(self) -> Iterator[str]:
        for resource in self.found.values():
            mixed_from = objects_in(resource.get("ingredient"))
            references: list[tuple[str, Any]] = [
                ("Specimen", resource.get("specimen")),
                ("Medication", resource.get("medicationReference")),
                *(("Medication", part.get("itemReference")) for part in mixed_from),
            ]
            for kind, reference in references:
                key = key_in(reference, kind) or ""
                if key.startswith(f"{kind}/") and self.server.is_own(reference["reference"]):
                    yield key

    def _lacks(self, kind: str, why: str) -> None:
        message = f"{kind} records may be missing: {why}."
        self.shortfalls.add(Shortfall(kind, message, partial=kind not in OPTIONAL_TYPES))
