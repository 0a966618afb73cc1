"""The lists that people work from: the review queue and the worklist."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Literal

from schemas.arrangements import Person
from schemas.audit import Lane
from schemas.base import Contract
from schemas.following import Item
from schemas.snapshot import Banner
from schemas.stay import Status, Stay

PAGE_SIZE = 50

QueueView = Literal["open", "red", "yellow", "green", "rejected", "signed", "all"]
WorklistView = Literal["open", "mine", "calls", "today", "overdue", "clinician", "closed", "all"]


@dataclass(frozen=True)
class StayFilter:
    lane: Lane | None = None
    status: Status | None = None
    patient_id: str | None = None
    encounter_id: str | None = None


class QueueEntry(Stay):
    banner: Banner
    risk: float | None
    leaves_at: datetime | None
    has_left: bool
    since: datetime


@dataclass(frozen=True)
class Queue:
    entries: list[QueueEntry]
    total: int
    by_lane: dict[Lane, int]
    rejected: int
    failed: int


class Contact(Contract):
    """What a nurse needs at hand to make a call. While a `death_is_reported` and held, it has no number."""

    phone: str | None = None
    caregiver: Person | None = None
    language: str | None = None
    death_is_reported: bool = False


class ListedItem(Item):
    contact: Contact = Contact()
    patient_id: str
    encounter_id: str
    banner: Banner


@dataclass(frozen=True)
class ItemFilter:
    """Each word of `owner` must be in an item's owner, and each of `search` anywhere in it."""

    view: WorklistView = "open"
    stay_id: str | None = None
    owner: str = ""
    search: str = ""
    # Whose items the view "mine" shows.
    assignee: str = ""
    # Where the day of the view "today" ends. None is the server's zone.
    zone: tzinfo | None = None
