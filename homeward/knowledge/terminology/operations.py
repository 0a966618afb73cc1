"""Which known operations a procedure is, by ICD-10-PCS, ICD-9, CPT or SNOMED code, or by its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import rtoml

from homeward.knowledge.terminology.procedure_codes import Coded, Codes, has_icd_code

UNLISTED = "other-operation"


@dataclass(frozen=True, kw_only=True)
class Operation(Coded):
    implies: Sequence[str] = ()
    ccsr: str = ""
    ccs: str = ""


_TABLES = rtoml.loads((files(__package__) / "operations.toml").read_text("utf-8"))
OPERATIONS = {key: Operation(**table) for key, table in _TABLES.items()}


def operations_of(codes: Codes, name: str) -> list[str]:
    """The narrowest first. An ICD code is complete, so words count only where there is none."""
    by_words = not has_icd_code(codes)
    found = [
        key
        for key, operation in reversed(OPERATIONS.items())
        if operation.has_code(codes) or (by_words and operation.is_named_by(name))
    ]
    listed = [key for key in found if key != UNLISTED] or found
    return list(dict.fromkeys(wider for key in listed for wider in with_wider(key)))


def with_wider(key: str) -> list[str]:
    return [key, *(wider for each in OPERATIONS[key].implies for wider in with_wider(each))]
