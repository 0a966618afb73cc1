"""The deterministic summary of one stay. Every fact keeps the FHIR reference that it came from."""

import re
from datetime import datetime
from typing import Literal

from schemas.arrangements import Arrangements
from schemas.base import Contract
from schemas.diagnosis import Diagnosis
from schemas.ledger import Records
from schemas.medicine import Medicine
from schemas.notes import Statement
from schemas.procedure import Device, Procedure
from schemas.results import Culture, PendingResult, Report, Result, UnreadResult

Destination = Literal["home", "home_health", "against_advice", "facility", "hospice", "died", "unknown"]
AllergyState = Literal["known", "none_known", "not_recorded", "withheld"]
Section = Literal["allergies", "home_medicines"]


class Allergy(Contract):
    reference: str
    name: str
    ingredients: list[str]
    classes: list[str]
    reaction: str | None = None
    understood: bool


class Score(Contract):
    value: float
    evidence: list[str]


class Gap(Contract):
    """Something that could not be read or known. `partial` means that the chart cannot be relied on."""

    message: str
    reference: str | None = None
    partial: bool = True


class Banner(Contract):
    """Who, where and when, for people. No model is sent it."""

    name: str | None = None
    born: str | None = None
    record_number: str | None = None
    admitted_at: datetime | None = None
    discharged_at: datetime | None = None
    expected_discharge: datetime | None = None
    unit: str | None = None
    team: str | None = None
    # Whether an earlier stay ended within 30 days of this admission. None if the chart cannot say.
    is_return: bool | None = None


class Snapshot(Contract):
    patient_id: str
    encounter_id: str
    as_of: datetime
    banner: Banner = Banner()
    no_plan: Literal["died", "cancelled", "not_begun"] | None = None
    age: int | None = None
    sex: str | None = None
    language: str | None = None
    destination: Destination = "unknown"
    days_in_hospital: int | None = None
    diagnoses: list[Diagnosis] = []
    procedures: list[Procedure] = []
    allergy_state: AllergyState = "not_recorded"
    allergies: list[Allergy] = []
    results: list[Result] = []
    unread_results: list[UnreadResult] = []
    # Of the last 24 hours.
    vitals: list[Result] = []
    cultures: list[Culture] = []
    reports: list[Report] = []
    devices: list[Device] = []
    pending: list[PendingResult] = []
    medications: list[Medicine] = []
    # What the ward gave, and had ended before discharge. These need no decision.
    finished: list[Medicine] = []
    supplies: list[str] = []
    arrangements: Arrangements = Arrangements()
    from_notes: list[Statement] = []
    # Those of `from_notes`, and those that coded records show.
    barriers: list[Statement] = []
    scores: dict[str, Score] = {}
    # The notes that code alone has read, at a site that has a model read them too.
    unread_by_model: list[str] = []
    source_lacks: list[Section] = []
    gaps: list[Gap] = []
    # None in a snapshot that was stored before records were counted.
    records: Records | None = None
    # The short labels that `text` gives to chart items, each with the references that it stands for.
    labels: dict[str, list[str]] = {}
    # Every record up to `as_of` that a plan may cite, including those that the snapshot leaves out.
    references: list[str] = []
    # Names, numbers and addresses, kept only so that they can be removed from what a model is sent.
    identifiers: list[str] = []
    text: str = ""
    digest: str = ""

    @property
    def needs_interpreter(self) -> bool:
        return not re.match(r"en(g|glish)?\b", self.language or "en", re.IGNORECASE)

    @property
    def take_home(self) -> list[Medicine]:
        return [medicine for medicine in self.medications if not medicine.hospital_only]
