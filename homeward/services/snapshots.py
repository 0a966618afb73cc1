"""Reading a stay's snapshot from files, or from a Bundle that was sent. Nothing is stored."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from homeward.chart.chart import is_stay
from homeward.chart.references import Json
from homeward.chart.source import Source
from homeward.chart.summarize import summarize
from homeward.errors import InputError
from homeward.fhir.export import Export
from homeward.profile import Profile, load_profile
from schemas.snapshot import Snapshot


def in_export(
    export: Export, found: Mapping[str, list[str]], source: Source, now: datetime
) -> Iterator[Snapshot]:
    """`found` is from `Export.find_stays`."""
    for owner, encounter_ids in found.items():
        chart = export.chart(owner)
        for encounter_id in encounter_ids:
            yield summarize(chart, encounter_id, source, now)


def in_bundle(bundle: Json, encounter_id: str | None, source: Source, now: datetime) -> Snapshot:
    with Export([], sent=bundle) as export:
        found = export.find_stays(source, [encounter_id] if encounter_id else [])
        count = sum(map(len, found.values()))
        if count > 1:
            raise InputError(f"The chart holds {count} stays. Name one with encounter_id.")
        (snapshot,) = in_export(export, found, source, now)
        return snapshot


def needs_mimic_profile(export: Export, profile: Profile) -> bool:
    if profile.source.stay_identifier_system:
        return False
    mimic = load_profile("mimic").source
    return any(is_stay(encounter, mimic) for encounter in export.encounters())
