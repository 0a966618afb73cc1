"""Who is told of what has waited too long. A digest has counts, and no patient data."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from schemas.base import Contract

Reason = Literal["abnormal_result", "urgent_concern", "held_death", "waiting_review", "overdue_item"]
Channel = Literal["email", "webhook"]

URGENT: tuple[Reason, ...] = ("abnormal_result", "urgent_concern", "held_death")
# In a chain, this role stands for whoever has the item.
OWNER = "owner"

_ADDRESS = re.compile(r"[A-Za-z0-9_+'-]+(\.[A-Za-z0-9_+'-]+)*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*")
_LONGEST_ADDRESS = 254  # RFC 5321, section 4.5.3.1.


def _is_address(text: str) -> str:
    """Narrower than RFC 5322, so that an address can hold no second address and no other header."""
    if len(text) > _LONGEST_ADDRESS or not _ADDRESS.fullmatch(text):
        raise ValueError("it must be one plain email address, such as ward@hospital.example")
    return text


Security = Literal["starttls", "tls", "none"]
EmailAddress = Annotated[str, AfterValidator(_is_address)]
_Minutes = Annotated[float, Field(ge=0, le=1_440)]


class Link(Contract):
    """One link of a chain. `after_hours` counts from when the matter arose."""

    model_config = ConfigDict(extra="forbid")

    role: Annotated[str, Field(min_length=1, max_length=200)]
    after_hours: Annotated[float, Field(ge=0, le=8_760)] = 0


class EscalationPolicy(Contract):
    """The profile's `[escalation]`. `addresses` is by role, or by a person's name."""

    model_config = ConfigDict(extra="forbid")

    digest_minutes: _Minutes
    urgent_minutes: _Minutes
    chains: dict[Reason, Annotated[list[Link], Field(min_length=1)]]
    addresses: dict[str, Annotated[list[EmailAddress], Field(min_length=1)]] = {}


@dataclass(frozen=True)
class Matter:
    """Something that waits for a person. It is a new matter if it arises again, with another `since`."""

    reason: Reason
    stay_id: str
    since: datetime
    item_id: int | None = None
    assignee: str | None = None
    owner: str | None = None


@dataclass(frozen=True)
class Recipient:
    """`name` is an email address, or for the webhook a role."""

    channel: Channel
    name: str


class Digest(Contract):
    """`waiting` counts all that has reached this recipient and is still open. `new` is a part of that."""

    digest_id: str
    channel: Channel
    recipient: str
    waiting: dict[Reason, int]
    new: dict[Reason, int]
    created_at: datetime
    tries: int

    @property
    def is_urgent(self) -> bool:
        return any(reason in URGENT for reason in self.new)


class Untold(Contract):
    """What the console shows while no message can be counted on."""

    why: Literal["not_set_up", "failing"]
    urgent: int
    overdue: int
    waiting_review: int
