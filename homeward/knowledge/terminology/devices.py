"""Which line, drain, stent or tube a record names, and whether a procedure put it in or took it out."""

import re
from dataclasses import dataclass
from importlib.resources import files

import rtoml

from homeward.knowledge.terminology.codes import is_among
from homeward.knowledge.terminology.procedure_codes import Coded, Codes

_TAKEN_OUT = re.compile(
    r"\b(remov\w+|discontinu\w+|closure|revers\w+|take.?down|decannul\w+|retriev\w+|explant\w*|pulled)\b",
    re.IGNORECASE,
)
_PUT_BACK = re.compile(r"\b(replace\w*|exchange\w*|reinsert\w*|insert\w*|place(d|ment))\b", re.IGNORECASE)
_IS_THERE = re.compile(r"\b(status|in (place|situ)|presen(t|ce)|dependen\w+|attention to)\b", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Kind(Coded):
    removed_pcs: str = ""
    removed_icd9: str = ""
    status_icd10: str = ""
    status_icd9: str = ""
    out_within_days: int | None = None
    left_in_for: str | None = None


_TABLES = rtoml.loads((files(__package__) / "devices.toml").read_text("utf-8"))
DEVICES = {key: Kind(**table) for key, table in _TABLES.items()}


def device_named(name: str) -> str | None:
    return next((key for key, kind in DEVICES.items() if kind.is_named_by(name)), None)


def put_in_by(codes: Codes, name: str) -> str | None:
    """The name comes first: one code covers a PICC and any other line that ends in the vena cava."""
    if _is_a_removal(name):
        return None
    return device_named(name) or next((key for key, kind in DEVICES.items() if kind.has_code(codes)), None)


def taken_out_by(codes: Codes, name: str) -> list[str]:
    """A code for a removal seldom says of which kind, so it may end several."""
    return [
        key
        for key, kind in DEVICES.items()
        if (_is_a_removal(name) and kind.is_named_by(name))
        or _is_listed(codes, pcs=kind.removed_pcs, icd9=kind.removed_icd9)
    ]


def shown_by_diagnosis(codes: Codes, name: str) -> str | None:
    for key, kind in DEVICES.items():
        if _is_listed(codes, icd10=kind.status_icd10, icd9=kind.status_icd9):
            return key
    return device_named(name) if _IS_THERE.search(name) and not _TAKEN_OUT.search(name) else None


def _is_a_removal(name: str) -> bool:
    """ "Removal of stone and insertion of stent" leaves a stent in."""
    return bool(_TAKEN_OUT.search(name)) and not _PUT_BACK.search(name)


def _is_listed(codes: Codes, **patterns: str) -> bool:
    return any(is_among(code, patterns.get(system, "")) for system, code in codes)
