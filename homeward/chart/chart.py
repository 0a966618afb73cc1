"""One patient's resources, and which of their encounters are hospital stays."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, get_args

from homeward.chart.concepts import codes_or_words
from homeward.chart.contained import with_contained
from homeward.chart.references import (
    Json,
    aliases_of,
    encounter_key,
    is_alias,
    key_in,
    keys_of,
    keys_of_urls,
    objects_in,
    patient_key,
    reference_to,
    urls_of,
)
from homeward.chart.source import ANY, EncounterKind, Source
from homeward.chart.timeline import DATED_BY, Dated, dated
from homeward.chart.validation import MALFORMED

# What belongs to a patient. Medications and Specimens come in by reference.
CLINICAL_TYPES = frozenset(
    {
        "AllergyIntolerance",
        "Condition",
        "DiagnosticReport",
        "Encounter",
        "MedicationDispense",
        "MedicationRequest",
        "MedicationStatement",
        "Observation",
        "Procedure",
        "ServiceRequest",
    }
)
# These add detail. A server that does not give them still gives a whole chart, notes apart.
OPTIONAL_TYPES = frozenset(
    {
        "Appointment",
        "CareTeam",
        "ClaimResponse",
        "Consent",
        "Coverage",
        "Device",
        "DeviceRequest",
        "DeviceUseStatement",
        "DocumentReference",
        "Flag",
        "MedicationAdministration",
        "NutritionOrder",
        "RelatedPerson",
    }
)
# These are read if a file holds them. No server is asked for them.
FILE_TYPES = frozenset({"Communication", "Composition", "Task"})

_NO_CLASS = ("", "UNK", "NI", "NA", "OTH", "UNKNOWN")


class Shortfall(NamedTuple):
    """Records of one kind that a server did not give.

    `codes`, `diagnostics` and `severity` are those of its warning, if it gave one. The diagnostics may name a
    patient, so no message quotes them.
    """

    kind: str
    message: str
    partial: bool = True
    codes: tuple[str, ...] = ()
    diagnostics: str = ""
    severity: str = ""


@dataclass
class Chart:
    """`entries` are Bundle entries. `unplaced` names records of the same source that name no patient.

    A `live` chart was read from a server just now. `others` are outlines of the patient's records of types
    that no reader takes, which are kept so that they can be counted.
    """

    patient_id: str
    entries: list[Json]
    unplaced: list[str] = field(default_factory=list)
    shortfalls: list[Shortfall] = field(default_factory=list)
    live: bool = False
    others: list[Json] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.records: list[Json] = []
        self._by_type: dict[str, list[Json]] = defaultdict(list)
        self._by_key: dict[str, Json] = {}
        self._readable: list[Json] = []
        for entry in self.entries:
            resource, *inside = with_contained(entry["resource"])
            self._index(resource)
            if entry.get("fullUrl") or "link" in entry:
                for key in keys_of_urls(urls_of(entry)):
                    self._by_key.setdefault(key, resource)
            for record in inside:
                self._index(record)
        for other in self.others:
            outline, *inside = with_contained(other)
            self.records.append(outline)
            for record in inside:
                self._index(record)
        # Servers send records in any order, and the snapshot must not depend on it.
        for kind in self._by_type.keys() - {"Encounter"}:
            self._by_type[kind].sort(key=lambda resource: resource["id"])
        self._patient = self.get(f"Patient/{self.patient_id}")

    def _index(self, record: Json) -> None:
        self.records.append(record)
        self._by_type[record["resourceType"]].append(record)
        self._by_key.setdefault(reference_to(record), record)
        self._readable.append(record)

    @cached_property
    def _by_alias(self) -> dict[str, Json]:
        """Most sources never refer to a record in these ways."""
        return {key: record for record in reversed(self._readable) for key in aliases_of(record)}

    def all(self, kind: str) -> list[Json]:
        return self._by_type.get(kind, [])

    def get(self, key: str | None) -> Json | None:
        if not key:
            return None
        found = self._by_key.get(key)
        return self._by_alias.get(key) if found is None and is_alias(key) else found

    def encounter_of(self, resource: Json) -> Json | None:
        return (self._ties.get(id(resource)) or self._tie(resource))[0]

    def names_another_patient(self, resource: Json) -> bool:
        return (self._ties.get(id(resource)) or self._tie(resource))[1]

    @cached_property
    def timeline(self) -> dict[str, list[Dated]]:
        return {kind: dated((each, self.encounter_of(each)) for each in self.all(kind)) for kind in DATED_BY}

    @cached_property
    def listing(self) -> list[tuple[str, str, Json]]:
        """Each record, after its type and its reference."""
        return [(record["resourceType"], reference_to(record), record) for record in self.records]

    @cached_property
    def _ties(self) -> dict[int, tuple[Json | None, bool]]:
        """Every stay asks these of every record, several times."""
        return {id(record): self._tie(record) for record in self.records}

    def _tie(self, resource: Json) -> tuple[Json | None, bool]:
        own, named = self._patient, patient_key(resource)
        return self.get(encounter_key(resource)), bool(own and named and self.get(named) is not own)

    def follow(self, reference: Json | None, kind: str, *, within: Json | None = None) -> Json | None:
        """The resource of this kind that a Reference points to, in the chart or contained `within`."""
        key = key_in(reference, kind)
        if key and key.startswith("#"):
            found = next((r for r in (within or {}).get("contained", []) if f"#{r.get('id')}" == key), None)
        else:
            found = self.get(key)
        return found if found and found.get("resourceType") == kind else None

    def pointed_to(self, record: Json) -> list[Json]:
        """A record's Medication, with those that it is mixed from, and its Specimen."""
        if "medicationReference" not in record and "specimen" not in record:
            return []
        found = []
        if drug := self.get(key_in(record.get("medicationReference"), "Medication")):
            items = [part.get("itemReference") for part in objects_in(drug.get("ingredient"))]
            found += [drug, *(self.get(key_in(item, "Medication")) for item in items)]
        found.append(self.get(key_in(record.get("specimen"), "Specimen")))
        return [each for each in found if each]

    def stays(self, source: Source) -> list[Json]:
        """A transfer to intensive care is part of a stay, not another one."""
        return [
            encounter
            for encounter in self.all("Encounter")
            if is_stay(encounter, source)
            and not is_stay(self.follow(encounter.get("partOf"), "Encounter") or {}, source)
        ]


def is_stay(encounter: Json, source: Source) -> bool:
    if str(encounter.get("status")).strip().lower() == "entered-in-error":
        return False
    if source.stay_identifier_system:
        prefix = f"Encounter?{source.stay_identifier_system}|"
        return bool(encounter) and any(key.startswith(prefix) for key in keys_of(encounter))
    if by_type := _kind_by_type(encounter, source):
        return by_type == "stay"
    if _kind_by_class(encounter, source) == "stay":
        return True
    if class_of(encounter) in _NO_CLASS:
        return "hospitalization" in encounter  # C-CDA has no class for converters to copy.
    return class_of(encounter) in {code.upper() for code in source.stay_classes}


def is_day_case(encounter: Json, source: Source) -> bool:
    return class_of(encounter) in {code.upper() for code in source.day_case_classes}


def is_emergency(encounter: Json, source: Source) -> bool:
    return listed_kind(encounter, source) == "emergency"


def listed_kind(encounter: Json, source: Source) -> EncounterKind | None:
    """What the profile's `encounters` call it. Only `is_stay` knows all that makes a stay."""
    return _kind_by_type(encounter, source) or _kind_by_class(encounter, source)


def _kind_by_class(encounter: Json, source: Source) -> EncounterKind | None:
    return source.encounters.get(class_of(encounter), {}).get(ANY)


def _kind_by_type(encounter: Json, source: Source) -> EncounterKind | None:
    listed = source.encounters.get(class_of(encounter), {})
    found: set[EncounterKind] = set()
    with suppress(*MALFORMED):
        found = {listed[name] for name in codes_or_words(*encounter.get("type") or []) if name in listed}
    return min(found, key=get_args(EncounterKind).index, default=None)


def class_of(encounter: Json) -> str:
    coding = encounter.get("class")
    return str(coding.get("code", "")).strip().upper() if isinstance(coding, dict) else ""
