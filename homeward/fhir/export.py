"""Sorting the resources in a set of files into charts.

A bulk export is ordered by resource type, not by patient, and may be larger than memory. So resources
wait in a spool, a private SQLite database says whose each is, and charts come out one by one.
"""

import hashlib
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from datetime import UTC
from functools import cached_property, lru_cache
from pathlib import Path
from types import TracebackType
from typing import Self

from homeward.chart.chart import CLINICAL_TYPES, FILE_TYPES, OPTIONAL_TYPES, Chart
from homeward.chart.dates import read_moment
from homeward.chart.notes.attachments import binary_key, fill
from homeward.chart.references import (
    Json,
    attachments_of,
    encounter_key,
    key_in,
    keys_of,
    participant_keys,
    patient_key,
    reference_to,
    urls_of,
    without_narrative,
)
from homeward.chart.source import Source
from homeward.chart.validation import MALFORMED
from homeward.errors import InputError
from homeward.fhir.files import EmptyFileError, NotFhirError, entries_in, read_entries
from homeward.fhir.folders import SUFFIXES, File, file_at, files_in, is_folder
from homeward.fhir.missing_parts import MissingParts, kind_named
from homeward.fhir.spool import Spool

# These belong to no chart by themselves, and come in when a record points to them.
_REFERENCED = ("Medication", "Specimen", "Binary")
_READ = CLINICAL_TYPES | OPTIONAL_TYPES | FILE_TYPES | {"Patient", *_REFERENCED}
# Of a record that no reader takes, enough to tell whose it is, from when, and whether it stands.
_OUTLINE = (
    *("resourceType", "id", "status", "verificationStatus", "subject", "patient", "encounter", "context"),
    *("date", "authoredOn", "created", "sent", "occurrenceDateTime", "period", "contained"),
)
_SENT = Path("chart")
_TABLES = """
    CREATE TABLE entries (
        start INTEGER PRIMARY KEY, size INTEGER, file INTEGER,
        type TEXT, reference TEXT, patient TEXT, encounter TEXT
    );
    CREATE TABLE keys (key TEXT, entry INTEGER);
"""
# A reference means the resource in its own file if there is one: two Bundles may both hold "Medication/1".
_TARGET = "SELECT start, size FROM targets WHERE key = ? ORDER BY file != ?, file DESC LIMIT 1"
_OWNED = """
    SELECT reference, file, start, size FROM owners JOIN entries ON entries.rowid = owners.entry
    WHERE owner = ? {} ORDER BY owners.entry
"""
_SHARED = f"SELECT reference, file, start, size FROM entries WHERE type IN {('Device', *_REFERENCED)}"
_FILES_WITH_RECORDS = "SELECT DISTINCT file FROM entries WHERE patient IS NOT NULL OR type = 'Patient'"
# An entry belongs to the Patient that it names or, failing that, to the patient of its Encounter.
_PLACE_ENTRIES = f"""
    CREATE INDEX keys_by_key ON keys (key);
    CREATE TABLE owners (entry INTEGER PRIMARY KEY, owner TEXT);
    CREATE TEMP VIEW targets AS SELECT key, entries.* FROM keys JOIN entries ON entries.rowid = keys.entry;
    INSERT INTO owners
    SELECT e.rowid, CASE e.type WHEN 'Patient' THEN e.reference ELSE coalesce(
        (SELECT reference FROM targets WHERE key = e.patient AND type = 'Patient'),
        (SELECT coalesce((SELECT reference FROM targets WHERE key = visit.patient), visit.patient)
         FROM targets visit
         WHERE visit.key = e.encounter AND visit.type = 'Encounter' AND visit.file = e.file),
        (SELECT coalesce((SELECT reference FROM targets WHERE key = visit.patient), visit.patient)
         FROM targets visit WHERE visit.key = e.encounter AND visit.type = 'Encounter'),
        e.patient,
        CASE e.type WHEN 'Encounter' THEN 'unknown-' || replace(e.reference, '/', '-') END
    ) END FROM entries e WHERE e.type NOT IN {_REFERENCED};
    CREATE INDEX owners_by_owner ON owners (owner);
    -- A number or a urn that matches no Patient may be any patient's, written in another way.
    CREATE TABLE unplaced AS
    SELECT owner, reference, file FROM owners JOIN entries ON entries.rowid = owners.entry
    WHERE (owner IS NULL OR owner GLOB 'Patient[?]*' OR owner GLOB 'urn:*')
    AND type IN {tuple(sorted(CLINICAL_TYPES))};
"""


class Export:
    """The charts in some files and folders. Every file is read before any chart is given out.

    After that nothing is written, and the temporary database has no locks, so a forked process may read it.
    """

    def __init__(self, paths: Iterable[Path], *, sent: Json | None = None) -> None:
        """`sent` is a Bundle that came in a request, and is in no file."""
        self.paths = list(paths)
        self.skipped: list[Path] = []
        self._files: list[Path] = []
        self._missing = MissingParts()
        # Thousands of orders point to the same few Medications.
        self._target = lru_cache(maxsize=2048)(self._find)
        with ExitStack() as opened:
            self._spool = opened.enter_context(closing(Spool()))
            self._db = opened.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
            self._db.executescript(_TABLES)
            for path in self.paths:
                self._read_folder(path) if is_folder(path) else self._read_file(file_at(path))
            if sent is not None:
                self.paths.append(_SENT)
                self._store(_SENT, entries_in(sent, str(_SENT)))
            self._spool.flush()
            self._db.executescript(_PLACE_ENTRIES)
            self._files_with_records = {row[0] for row in self._db.execute(_FILES_WITH_RECORDS)}
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._opened.close()

    def encounters(self) -> Iterator[Json]:
        for extent in self._db.execute("SELECT start, size FROM entries WHERE type = 'Encounter'"):
            yield self._spool.get(*extent)["resource"]

    def find_stays(self, source: Source, named: Collection[str] = ()) -> dict[str, list[str]]:
        """Encounter ids by patient: all the stays, or the named ones. It is an error to find none."""
        found: dict[str, list[str]] = {}
        for (owner,) in self._db.execute(
            "SELECT owner FROM owners JOIN entries ON entries.rowid = owners.entry WHERE type = 'Encounter' "
            "GROUP BY owner ORDER BY min(owners.entry)"
        ).fetchall():
            chart = self.outline(owner)
            if stays := [stay["id"] for stay in chart.stays(source) if not named or stay["id"] in named]:
                found[owner] = stays
        missing = set(named).difference(*found.values())
        if missing or not found:
            raise InputError(f"{', '.join(map(str, self.paths))}: {self._why_no_stay(source, missing)}")
        return found

    def outline(self, owner: str) -> Chart:
        """A chart with only its Patient and its Encounters."""
        entries, _ = self._owned(owner, "AND type IN ('Encounter', 'Patient')")
        return Chart(owner.removeprefix("Patient/"), entries)

    def digest(self, owner: str) -> bytes:
        """Of all that `chart` would be made from, and far quicker. Other patients' records have no part."""
        rows = self._db.execute(_OWNED.format(""), (owner,)).fetchall()
        own_files = {file for _, file, _, _ in rows}
        lacking = (
            owner,
            self._unplaced(owner, own_files),
            self._missing.of(own_files, self._files_with_records),
        )
        return self._digest_of(rows, self._shared_digest + ascii(lacking).encode())

    @cached_property
    def _shared_digest(self) -> bytes:
        return self._digest_of(self._db.execute(_SHARED), b"")

    def _digest_of(self, rows: Iterable[tuple[str, int, int, int]], first: bytes) -> bytes:
        digest = hashlib.sha256(first)
        for _, file, start, size in rows:
            digest.update(b"%d " % file + self._spool.canonical(start, size))
        return digest.digest()

    def _unplaced(self, owner: str, own_files: set[int]) -> list[str]:
        rows = self._db.execute("SELECT reference, file FROM unplaced WHERE owner IS NOT ?", (owner,))
        return [reference for reference, file in rows if file in own_files]

    def chart(self, owner: str) -> Chart:
        entries, files = self._owned(owner)
        referenced: dict[str, Json] = {}
        for entry, file in zip(entries, files, strict=True):
            record = entry["resource"]
            if "medicationReference" in record:
                self._add_medication(record, file, referenced)
            if "specimen" in record:
                self._add(record["specimen"], "Specimen", file, referenced)
            if "device" in record:
                self._add(record["device"], "Device", file, referenced)
            if "content" in record or "presentedForm" in record:
                self._fill_attachments(record, file)
        own_files = set(files)
        own = {reference_to(entry["resource"]) for entry in entries}
        return Chart(
            owner.removeprefix("Patient/"),
            [
                *(entry for entry in entries if entry["resource"]["resourceType"] in _READ),
                *(entry for entry in referenced.values() if reference_to(entry["resource"]) not in own),
            ],
            self._unplaced(owner, own_files),
            self._missing.of(own_files, self._files_with_records),
            others=[entry["resource"] for entry in entries if entry["resource"]["resourceType"] not in _READ],
        )

    def _read_folder(self, folder: Path) -> None:
        with ExitStack() as opened:
            were_read = [self._read_if_fhir(file) for file in files_in(folder, opened)]
        if not any(were_read):
            raise InputError(
                f"{folder}: the folder holds no FHIR file ({', '.join(SUFFIXES)}, or these gzipped)."
            )

    def _read_if_fhir(self, file: File) -> bool:
        """A folder may also hold logs and manifests. What could have been records is a gap."""
        if not file.is_named_as_json:
            if file.looks_like_fhir():
                self._files.append(file.path)
                why = f"it looks like FHIR, and only {', '.join(SUFFIXES)} are read"
                self._missing.unread_file(len(self._files), file.path, why)
            return False
        try:
            self._read_file(file)
        except EmptyFileError:
            return False
        except NotFhirError:
            self.skipped.append(file.path)
            if kind_named(file.path):
                self._missing.unread_file(len(self._files), file.path, "it holds no FHIR")
            return False
        return True

    def _read_file(self, file: File) -> None:
        self._store(file.path, read_entries(file))

    def _store(self, path: Path, entries: Iterable[Json]) -> None:
        self._files.append(path)
        self._db.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)", self._rows(entries))

    def _rows(self, entries: Iterable[Json]) -> Iterator[tuple[int | str | None, ...]]:
        for entry in entries:
            resource = entry["resource"]
            kind = resource["resourceType"]
            named = patient_key(resource) or _patient_taking_part(resource)
            patient, encounter = _storable(named), _storable(encounter_key(resource))
            if kind == "OperationOutcome":
                self._missing.outcome(resource, len(self._files), self._files[-1])
            elif kind == "Bundle":
                self._missing.page(resource, len(self._files))
            if kind in _READ:
                kept = without_narrative(resource)
            elif patient or encounter:
                kept = {key: resource[key] for key in _OUTLINE if key in resource}
            else:
                continue
            start, size = self._spool.put(entry | {"resource": kept})
            yield start, size, len(self._files), kind, reference_to(resource), patient, encounter
            if kind in ("Patient", "Encounter", "Device", *_REFERENCED):
                names = {(_storable(key), start) for key in keys_of(resource, entry["fullUrl"])}
                self._db.executemany("INSERT INTO keys VALUES (?, ?)", names)

    def _owned(self, owner: str, only: str = "") -> tuple[list[Json], list[int]]:
        """A patient's entries and their files. Of two copies of a resource, the later update is kept."""
        kept: dict[str, tuple[Json, int]] = {}
        for reference, file, start, size in self._db.execute(_OWNED.format(only), (owner,)):
            copy = self._spool.get(start, size), file
            kept[reference] = self._newer(kept[reference], copy) if reference in kept else copy
        return [entry for entry, _ in kept.values()], [file for _, file in kept.values()]

    def _newer(self, *copies: tuple[Json, int]) -> tuple[Json, int]:
        """It answers to the URLs of both copies, because each Bundle's references use its own."""
        self._check_same_person(*copies)
        entry, file = max(reversed(copies), key=lambda copy: _version(copy[0]["resource"]))
        urls = {url for copy, _ in copies for url in urls_of(copy) if url} - {entry["fullUrl"]}
        return entry | {"link": [{"relation": "alternate", "url": url} for url in sorted(urls)]}, file

    def _check_same_person(self, *copies: tuple[Json, int]) -> None:
        resources = [entry["resource"] for entry, _ in copies]
        if len({str(resource["birthDate"]) for resource in resources if "birthDate" in resource}) > 1:
            files = " and ".join(dict.fromkeys(str(self._files[file - 1]) for _, file in copies))
            raise InputError(
                f"{files}: two Patients have the same id and different birth dates. Run them apart."
            )

    def _add_medication(self, record: Json, file: int, found: dict[str, Json]) -> None:
        """Where another file's Medication has taken the key, the record gets its own as a contained one."""
        reference = record.get("medicationReference")
        key = _storable(key_in(reference, "Medication"))
        if key not in found:
            self._add(reference, "Medication", file, found)
        elif (own := self._target(key, file)) and own["resource"] != found[key]["resource"]:
            contained = record["contained"] if isinstance(record.get("contained"), list) else []
            record["contained"] = [own["resource"] | {"id": "medication"}, *contained]
            record["medicationReference"]["reference"] = "#medication"

    def _fill_attachments(self, record: Json, file: int) -> None:
        for attachment in attachments_of(record):
            if (key := binary_key(attachment)) and (entry := self._find(_storable(key), file)):
                fill(attachment, entry["resource"])

    def _add(self, reference: object, kind: str, file: int, found: dict[str, Json]) -> None:
        key = _storable(key_in(reference, kind))
        if key is None or key in found or (entry := self._target(key, file)) is None:
            return
        if entry["resource"]["resourceType"] == kind:
            found[key] = entry
            ingredients = entry["resource"].get("ingredient")
            for ingredient in ingredients if isinstance(ingredients, list) else []:
                self._add(isinstance(ingredient, dict) and ingredient.get("itemReference"), kind, file, found)

    def _find(self, key: str | None, file: int) -> Json | None:
        row = self._db.execute(_TARGET, (key, file)).fetchone()
        return self._spool.get(*row) if row else None

    def _why_no_stay(self, source: Source, missing: set[str]) -> str:
        ids = {encounter["id"] for encounter in self.encounters()}
        if not ids:
            return "no hospital stay, because there is no Encounter resource."
        if missing - ids:
            return f"no Encounter has the id {min(missing - ids)}."
        by_type = [code for code, types in source.encounters.items() if "stay" in types.values()]
        wanted = f"class {', '.join(source.stay_classes)}"
        if by_type:
            wanted += f", or {', '.join(by_type)} with a type that `source.encounters` calls a stay"
        if source.stay_identifier_system:
            wanted = f"an identifier in {source.stay_identifier_system}"
        subject = (
            f"Encounter {min(missing)} is not a" if missing else f"none of the {len(ids)} Encounters is a"
        )
        return f"{subject} hospital stay. Under this profile a stay has {wanted}; see --profile."


def _patient_taking_part(appointment: Json) -> str | None:
    """A urn does not say of what it is, and the patient is listed first as a rule."""
    keys = participant_keys(appointment)
    return next(iter([key for key in keys if key.startswith("Patient")] or keys), None)


def _version(resource: Json) -> tuple[float, int]:
    updated, number = 0.0, 0
    with suppress(*MALFORMED):
        updated = read_moment(resource["meta"]["lastUpdated"], UTC).earliest.timestamp()
    with suppress(*MALFORMED):
        number = int(resource["meta"]["versionId"])
    return updated, number


def _storable(key: str | None) -> str | None:
    return key and ascii(key)[1:-1]
