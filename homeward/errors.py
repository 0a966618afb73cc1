"""The errors that users are meant to read, and safe words for the others."""

import traceback
from collections.abc import Iterable, Mapping
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from homeward.clock import SYSTEM_CLOCK

_LONGEST_RETRY_AFTER_SECONDS = 300


class InputError(ValueError):
    """A file or a setting cannot be used. The message names the place and the cause, and no patient data."""


class NotFoundError(InputError):
    """An id names nothing."""


class ConflictError(InputError):
    """What was asked does not fit how things now stand."""


class ForbiddenError(InputError):
    """The caller may not do this."""


class BusyError(Exception):
    """An outside system may answer later. The message holds no patient data."""

    def __init__(self, message: str, retry_after_seconds: float | None = None) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


def describe(error: ValidationError) -> str:
    return in_brief(error.errors(include_input=False))


def in_brief(errors: Iterable[Mapping[str, Any]]) -> str:
    """The first few faults, each with its place, and without the value that was rejected."""
    faults = [f"{_place(fault['loc'])}: {_cause(fault['msg'])}".removeprefix(": ") for fault in errors]
    return "; ".join(faults[:3]) + (f"; and {len(faults) - 3} more" if len(faults) > 3 else "")


def _cause(message: str) -> str:
    """Pydantic counts the characters of a cleaned text as "items"."""
    if message.startswith("Value should have at least 1 item after validation"):
        return "It must not be empty"
    return message.removeprefix("Value error, ")


def _place(path: tuple[int | str, ...]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")


def whereabouts(error: BaseException) -> str:
    """Where an unforeseen error arose. Unlike its message, this cannot hold patient data."""
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    return " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))


class RefusedError(Exception):
    """The FHIR server has said no, and asking again in the same way will not help."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def retry_after(header: str) -> float | None:
    """The seconds that a Retry-After header asks for. RFC 9110 allows a number or a date."""
    try:
        is_number = header.replace(".", "", 1).isdecimal()
        seconds = (
            float(header)
            if is_number
            else (parsedate_to_datetime(header) - SYSTEM_CLOCK.now()).total_seconds()
        )
    except (TypeError, ValueError):
        return None
    return min(seconds, _LONGEST_RETRY_AFTER_SECONDS) if seconds > 0 else None
