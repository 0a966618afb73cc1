"""The one error that users are meant to read, and safe words for the others."""

import traceback
from pathlib import Path

from pydantic import ValidationError


class InputError(ValueError):
    """A file or a setting cannot be used. The message names the place and the cause, and no patient data."""


def describe(error: ValidationError) -> str:
    """The first few faults, each with its place, and without the value that was rejected."""
    faults = [
        f"{_place(fault['loc'])}: {fault['msg'].removeprefix('Value error, ')}".removeprefix(": ")
        for fault in error.errors(include_input=False)
    ]
    return "; ".join(faults[:3]) + (f"; and {len(faults) - 3} more" if len(faults) > 3 else "")


def _place(path: tuple[int | str, ...]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")


def whereabouts(error: BaseException) -> str:
    """Where an unforeseen error arose. Unlike its message, this cannot hold patient data."""
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    return " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
