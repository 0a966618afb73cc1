"""What a request for a plan leads to: a draft, a plan that is already stored, or nothing."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from homeward.lifecycle.course import ENDINGS
from homeward.lifecycle.transitions import VOID
from schemas.draft import Author
from schemas.following import Reopening
from schemas.inbox import Request
from schemas.stay import StoredStay, Version

# A FHIR server that is away is asked again for about a day.
MOST_OUTAGES = 30
_LONGEST_WAIT = timedelta(hours=1)

NOTHING_HAS_CHANGED = "Nothing has changed."

RequestDecision = Literal["unchanged", "edit_stands", "carry_edit", "draft"]


@dataclass(frozen=True)
class Inputs:
    """All that a draft is made from."""

    snapshot_digest: str
    rule_set: str
    author: Author

    @property
    def basis(self) -> str:
        """Their digest. A new lesson is no reason to draft a stay again."""
        parts = (self.snapshot_digest, self.rule_set, self.author.having(0).model_dump_json())
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def needs_no_plan(stay: StoredStay, request: Request) -> bool:
    """The chart may not show yet a death that the hospital has reported."""
    has_ended = stay.course in ENDINGS and stay.status in VOID
    return stay.course == "died" or (request.is_update and has_ended)


def decide_request(
    stay: StoredStay, current: Version | None, inputs: Inputs, *, follows_amendment: bool = False
) -> RequestDecision:
    """For a stay that is not signed. A person's edit is audited again, and never redrafted.

    Nor does an amendment wait for a model.
    """
    if current is None or stay.status == "planning":
        return "draft"
    is_same_chart = current.snapshot_digest == inputs.snapshot_digest
    if is_same_chart and stay.basis == inputs.basis:
        return "unchanged"
    is_kept = current.editor or (follows_amendment and inputs.author.model)
    if not is_kept or stay.status == "rejected":
        return "draft"
    is_same_rules = current.audit is not None and current.audit.rule_set == inputs.rule_set
    return "edit_stands" if stay.lane and is_same_chart and is_same_rules else "carry_edit"


def reopening_needs_a_draft(reopening: Reopening, signed: Version, author: Author) -> bool:
    """Otherwise the same plan is offered again. Only a model can read a person's request."""
    if reopening.cause == "result":
        return True  # People's edits are made again in the new draft.
    return reopening.cause == "request" and author.model is not None and not signed.editor


def wait_after_outage(stay: StoredStay, request: Request, first_wait: timedelta) -> timedelta | None:
    """None if the request is not to be made again."""
    if not stay.live or request.outages >= MOST_OUTAGES:
        return None
    return min(first_wait * (1 << request.outages), _LONGEST_WAIT)
