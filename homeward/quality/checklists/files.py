"""Reading checklists: one JSON file for each stay."""

import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from homeward.errors import InputError, describe
from homeward.quality.checklists.checklist import Checklist

LARGEST_FILE_BYTES = 1_000_000
MOST_FILES = 10_000


def read_checklists(paths: Iterable[Path]) -> dict[str, Checklist]:
    """By encounter id. Each path is a checklist, or a folder of them."""
    try:
        files = {file.resolve(): file for path in paths for file in _files_at(path)}
        if len(files) > MOST_FILES:
            raise InputError(f"There are {len(files):,} checklists, and the limit is {MOST_FILES:,}.")
        read = {file: _read(file) for file in files.values()}
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.") from None

    file_of: dict[str, Path] = {}
    for file, checklist in read.items():
        if checklist.encounter in file_of:
            raise InputError(f"{file_of[checklist.encounter]} and {file} are checklists for the same stay.")
        file_of[checklist.encounter] = file
    return {checklist.encounter: checklist for checklist in read.values()}


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # Editors and macOS leave hidden files beside the real ones.
    visible = [file for file in path.iterdir() if not file.name.startswith(".")]
    files = sorted(file for file in visible if file.suffix.lower() == ".json")
    if not files:
        raise InputError(f"{path}: no checklist is in this folder. Each is a file that ends in .json.")
    return files


def _read(file: Path) -> Checklist:
    with file.open("rb") as opened:
        content = opened.read(LARGEST_FILE_BYTES + 1)
    if len(content) > LARGEST_FILE_BYTES:
        raise InputError(f"{file}: a checklist can have at most {LARGEST_FILE_BYTES:,} bytes.")
    try:
        # Given bytes, json reads UTF-8, UTF-16 and UTF-32, with or without a byte order mark.
        document = json.loads(content, object_pairs_hook=_fields)
        if not isinstance(document, dict):
            raise ValueError('a checklist is one JSON object, with an "encounter" and its "items"')
        return Checklist.model_validate(document)
    except UnicodeDecodeError:
        raise InputError(f"{file}: not UTF-8 text. Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        place = f"{file}, line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: not valid JSON ({error.msg}).") from None
    except ValidationError as error:
        raise InputError(f"{file}: {describe(error)}.") from None
    except RecursionError:
        raise InputError(f"{file}: the JSON is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"{file}: {error}.") from None


def _fields(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = {key.strip().lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise ValueError("an object has the same key twice, so one of its values would be lost")
    return fields
