"""The deterministic summary of one stay. Every fact keeps the FHIR reference that it came from."""

import re
from datetime import datetime
from typing import Literal

from schemas.base import Contract

Route = Literal[
    "oral",
    "sublingual",
    "intravenous",
    "intramuscular",
    "subcutaneous",
    "transdermal",
    "inhaled",
    "nasal",
    "ophthalmic",
    "otic",
    "topical",
    "rectal",
    "vaginal",
]
Destination = Literal["home", "facility", "hospice", "died", "unknown"]
AllergyState = Literal["known", "none_known", "not_recorded", "withheld"]
Section = Literal["allergies", "home_medicines"]
# "order" is an order of this stay that does not say whether it is for the ward or for home.
ListingSource = Literal["discharge", "inpatient", "order", "home"]
# "stopped" and "held" are a prescriber's word about home use; "lapsed" is a ward order that ran out.
ListingState = Literal["in_force", "held", "stopped", "lapsed"]


class Diagnosis(Contract):
    reference: str
    name: str
    conditions: list[str]
    this_stay: bool
    principal: bool = False
    past: bool = False


class Procedure(Contract):
    reference: str
    name: str
    day: int | None = None


class Allergy(Contract):
    reference: str
    name: str
    ingredients: list[str]
    classes: list[str]
    reaction: str | None = None
    understood: bool


class Reading(Contract):
    reference: str
    value: float
    comparator: str = ""
    day: int | None
    # By the hospital's clock, and only as exact as the record. No model is sent it.
    taken: str | None = None


class Result(Contract):
    """One test's latest readings, newest first. `day` counts from admission, which is day 1."""

    test: str | None
    name: str
    unit: str
    readings: list[Reading]


class PendingResult(Contract):
    """`twins` are the other pending records of the same name, such as a second set of cultures."""

    reference: str
    name: str
    test: str | None = None
    twins: list[str] = []


class Listing(Contract):
    """One order or home-list entry."""

    reference: str
    source: ListingSource
    state: ListingState = "in_force"
    name: str
    product: str
    dose: str | None = None
    frequency: str | None = None
    duration_days: float | None = None
    directions: str | None = None
    reason: str | None = None


class Medicine(Contract):
    """Everything that the chart lists for one set of ingredients by one route."""

    name: str
    ingredients: list[str]
    route: Route | None
    # If not, `route` is the drug's usual one.
    route_stated: bool
    hospital_only: bool
    set_apart_as: str | None = None
    listings: list[Listing]

    def in_force(self, *sources: ListingSource) -> list[Listing]:
        return [entry for entry in self.listings if entry.source in sources and entry.state == "in_force"]

    @property
    def orders(self) -> list[Listing]:
        """The orders that govern: discharge prescriptions if there are any, else the stay's other orders."""
        return self.in_force("discharge") or self.in_force("order", "inpatient")

    @property
    def withdrawn(self) -> Listing | None:
        """The entry by which a prescriber stopped or held this medicine, unless an order replaces it."""
        withdrawals = [entry for entry in self.listings if entry.state in ("stopped", "held")]
        if self.in_force("discharge", "order"):
            return None
        if self.in_force("inpatient"):
            withdrawals = [entry for entry in withdrawals if entry.source == "discharge"]
        return next(iter(withdrawals), None)


class Score(Contract):
    value: float
    evidence: list[str]


class Gap(Contract):
    """Something that could not be read or known. `partial` means that the chart cannot be relied on."""

    message: str
    reference: str | None = None
    partial: bool = True


class Banner(Contract):
    """Who and when, for people. No model is sent it."""

    name: str | None = None
    born: str | None = None
    record_number: str | None = None
    admitted_at: datetime | None = None
    discharged_at: datetime | None = None
    expected_discharge: datetime | None = None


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
    pending: list[PendingResult] = []
    medications: list[Medicine] = []
    supplies: list[str] = []
    scores: dict[str, Score] = {}
    source_lacks: list[Section] = []
    gaps: list[Gap] = []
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
