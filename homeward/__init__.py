"""Homeward's Python API: summarize a stay and audit a plan, with no server. docs/audit.md has examples.

Only the names here are kept stable between releases.
"""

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
