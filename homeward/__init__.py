"""Homeward's Python API: summarize a stay and audit a plan, with no server. docs/audit.md has examples.

Only the names here are kept stable between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from homeward.api import audit, audit_text, read_snapshots
    from homeward.errors import InputError
    from homeward.profile import Profile, load_profile
    from schemas.audit import Audit, Finding
    from schemas.plan import Action, MedicationDecision, Plan
    from schemas.snapshot import Snapshot

__all__ = [
    "Action",
    "Audit",
    "Finding",
    "InputError",
    "MedicationDecision",
    "Plan",
    "Profile",
    "Snapshot",
    "audit",
    "audit_text",
    "load_profile",
    "read_snapshots",
]

_MODULES = {
    "homeward.api": ("audit", "audit_text", "read_snapshots"),
    "homeward.errors": ("InputError",),
    "homeward.profile": ("Profile", "load_profile"),
    "schemas.audit": ("Audit", "Finding"),
    "schemas.plan": ("Action", "MedicationDecision", "Plan"),
    "schemas.snapshot": ("Snapshot",),
}


def __getattr__(name: str) -> object:
    """Each name is imported when it is first wanted, or every command would load the whole Auditor."""
    if name == "reliability":
        return import_module("homeward.reliability")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'homeward' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
