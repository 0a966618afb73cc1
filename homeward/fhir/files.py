"""FHIR resources from a file: a Bundle, NDJSON, an array, or documents one after another."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TextIO

import orjson

from homeward.chart.chart import CLINICAL_TYPES
from homeward.chart.references import Json
from homeward.errors import InputError
from homeward.fhir.folders import File
from homeward.fhir.limits import is_too_dense

# For one Bundle or one line, after unzipping.
MAX_DOCUMENT_CHARACTERS = 256 * 2**20
MAX_BUNDLE_DEPTH = 8
MOST_BLANK_LINES = 1_000_000
# Real exports unzip to 10 to 40 times their size.
MOST_TIMES_UNZIPPED, _ALWAYS_UNZIPPED = 500, 64 * 2**20
# What "surrogateescape" makes of bytes that are not UTF-8, which lets the error say where they are.
_UNDECODED = re.compile("[\udc80-\udcff]")
# Files that were joined end to end keep their byte-order marks.
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_DECODER = json.JSONDecoder()
_READ = {kind.lower(): kind for kind in (*CLINICAL_TYPES, "Bundle", "Medication", "Patient")}


class NotFhirError(InputError):
    """The file is sound, but is not FHIR: an export's log or manifest, say."""


class EmptyFileError(InputError):
    """An export has a file for each type, and some types have no records."""


def read_entries(file: File) -> Iterator[Json]:
    """Each resource in the file as a Bundle entry, and each with an id."""
    with file.text() as text:
        documents = _documents(file.path, _Text(file, text))
        for number, (place, document) in enumerate(documents):
            # A file of resources with a bad first line is damaged, and must not be passed over.
            if number == 0 and not _is_resource(document) and not any(_is_resource(d) for _, d in documents):
                raise NotFhirError(f"{file.path}, {place}: not FHIR (it has no resourceType).")
            yield from entries_in(document, f"{file.path}, {place}")


def entries_in(document: object, place: str) -> Iterator[Json]:
    return _entries({"resource": document}, place, depth=0)


def _documents(path: Path, text: "_Text") -> Iterator[tuple[str, object]]:
    """A first line that is JSON by itself means NDJSON. Otherwise the file is read whole."""
    last = 0
    for number, line in enumerate(iter(text.line, ""), 1):
        if line.isspace():
            if number - last > MOST_BLANK_LINES:
                raise InputError(
                    f"{path}, line {number}: over {MOST_BLANK_LINES:,} lines in a row are blank."
                )
            continue
        try:
            documents = _parse(path, line, number)
        except InputError:
            if last or len(line) > MAX_DOCUMENT_CHARACTERS:
                raise
            rest = text.rest(MAX_DOCUMENT_CHARACTERS - len(line))
            _check_size(path, len(line) + len(rest), number)
            rest = line + rest
            documents = _parse(path, rest, number)
        last = number
        for document in documents:
            if not isinstance(document, list):
                yield f"line {number}", document
                continue
            yield from ((f"line {number}, item {at}", item) for at, item in enumerate(document, 1))
    if not last:
        raise EmptyFileError(f"{path}: the file is empty.")


class _Text:
    """Reads no further than a document may be long, or a file of this size may unzip to."""

    def __init__(self, file: File, text: TextIO) -> None:
        self._path, self._file = file.path, text
        self._left = max(_ALWAYS_UNZIPPED, MOST_TIMES_UNZIPPED * file.size)

    def line(self) -> str:
        return self._counted(self._file.readline(min(MAX_DOCUMENT_CHARACTERS, self._left) + 1))

    def rest(self, most: int) -> str:
        return self._counted(self._file.read(min(most, self._left) + 1))

    def _counted(self, text: str) -> str:
        self._left -= len(text)
        if self._left < 0:
            raise InputError(
                f"{self._path}: it unzips to over {MOST_TIMES_UNZIPPED} times its size. Unzip it first."
            )
        return text


def _check_size(path: Path, characters: int, first_line: int) -> None:
    if characters > MAX_DOCUMENT_CHARACTERS:
        limit = MAX_DOCUMENT_CHARACTERS >> 20
        raise InputError(
            f"{path}, line {first_line}: one JSON document is over {limit} MB. Export it as NDJSON."
        )


def _parse(path: Path, text: str, first_line: int) -> list[object]:
    _check_size(path, len(text), first_line)
    if is_too_dense(text):
        raise InputError(
            f"{path}, line {first_line}: the JSON has more values than FHIR of its length can have."
        )
    with suppress(orjson.JSONDecodeError):  # What it refuses is several documents, or is named below.
        return [orjson.loads(text)]
    if not text.isascii() and (undecoded := _UNDECODED.search(text)):
        line = first_line + text.count("\n", 0, undecoded.start())
        raise InputError(
            f"{path}, line {line}: not UTF-8 text. Save it as UTF-8, or if it is gzipped name it .gz."
        )
    try:
        return list(_in_a_row(text))
    except json.JSONDecodeError as error:
        at_end = error.msg.startswith("Unterminated") or not text[error.pos :].strip()
        cause = "the JSON is cut short" if at_end else f"not valid JSON ({error.msg.removesuffix(' at')})"
        if text.lstrip().startswith("<"):
            cause = "this is XML or HTML, and Homeward reads FHIR as JSON"
        line = first_line + min(error.lineno - 1, text.rstrip().count("\n"))
        raise InputError(f"{path}, line {line}, column {error.colno}: {cause}.") from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{path}, line {first_line}: the JSON is nested too deeply or has an endless number."
        ) from None


def _in_a_row(text: str) -> Iterator[object]:
    end = 0
    while more := _NOT_SPACE.search(text, end):
        document, end = _DECODER.raw_decode(text, more.start())
        yield document


def _is_resource(document: object) -> bool:
    return isinstance(document, dict) and isinstance(document.get("resourceType"), str)


def _entries(entry: object, place: str, depth: int) -> Iterator[Json]:
    if depth and isinstance(entry, dict) and entry.get("resource") is None:
        return  # A deletion, or a response with no body.
    if not isinstance(entry, dict) or not _is_resource(resource := entry["resource"]):
        raise InputError(f"{place}: not a FHIR resource (it has no resourceType).")
    if meant := _misspelt(resource["resourceType"]):
        raise InputError(f"{place}: the resourceType must be written exactly as {meant}.")
    if version := _other_version(resource):
        raise InputError(f"{place}: this is FHIR {version}, and Homeward reads R4. Export it as R4.")
    if resource["resourceType"] != "Bundle":
        yield identified(resource, url if isinstance(url := entry.get("fullUrl"), str) else None)
    elif depth == MAX_BUNDLE_DEPTH:
        raise InputError(f"{place}: Bundles are nested more than {MAX_BUNDLE_DEPTH} deep.")
    elif not isinstance(inner := resource.get("entry") or [], list):
        raise InputError(f"{place}: the Bundle's entry is not a list.")
    else:
        for index, item in enumerate(inner):
            yield from _entries(item, f"{place}, entry {index + 1}", depth + 1)
        if "link" in resource or resource.get("type") == "searchset":
            page = {key: resource.get(key) for key in ("resourceType", "link", "total")}
            yield identified(page | {"id": "page", "entry": len(inner)}, None)


def _other_version(resource: Json) -> str | None:
    """By what R4 does not have. Read as R4, these would lose their dates and their drugs."""
    kind = resource["resourceType"]
    if kind == "MedicationOrder":
        return "DSTU2"
    if kind == "Encounter":
        return "R5" if "actualPeriod" in resource else None
    drug = resource.get("medication") if kind.startswith("Medication") else None
    is_r5 = isinstance(drug, dict) and ("concept" in drug or isinstance(drug.get("reference"), dict))
    return "R5" if is_r5 else None


@lru_cache(maxsize=256)
def _misspelt(kind: str) -> str | None:
    """Types that we do not read are passed over, and a prescription must not be, for its letter case."""
    meant = _READ.get(re.sub("[^a-z]", "", unicodedata.normalize("NFKC", kind[:100]).lower()))
    return meant if meant != kind else None


def identified(resource: Json, full_url: str | None) -> Json:
    """A transaction's resources may have no id. Theirs comes from their URL, or else their content."""
    known = resource.get("id") or (full_url or "").replace(":", "/").rpartition("/")[2]
    return {"fullUrl": full_url, "resource": resource | {"id": ascii(str(known or _digest(resource)))[1:-1]}}


def _digest(resource: Json) -> str:
    content = {key: value for key, value in resource.items() if key not in ("meta", "text")}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]
