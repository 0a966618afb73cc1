"""The quirks of a site's records, as its profile states them."""

from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from homeward.knowledge.terminology.drugs import formulary
from homeward.knowledge.terminology.labs import LABS
from homeward.knowledge.written import DrugOrClass, Regex, TestId, Written
from schemas.listing import Route
from schemas.snapshot import Destination, Section

T = TypeVar("T")

# Where an Encounter's types disagree, the earliest of these wins: Epic gives a stay both its patient class,
# "Inpatient", and its admission type, "Emergency".
EncounterKind = Literal["stay", "emergency", "other", "call", "visit"]
# FHIR's categories, and two more. `clinic` is given by staff, and is never for home. `outpatient` may be
# either, and is judged by its status and its timing. `billing` is a charge, and orders nothing.
OrderCategory = Literal[
    "inpatient", "clinic", "outpatient", "community", "discharge", "patientspecified", "billing"
]
# As a key, it stands for whatever has no key of its own.
ANY = "*"


def _in_lower_case(table: dict[str, T]) -> dict[str, T]:
    return {key.strip().lower(): value for key, value in table.items()}


def _by_class(tables: dict[str, dict[str, T]]) -> dict[str, dict[str, T]]:
    """A site's `amb` adds to the `AMB` that it inherits."""
    merged: dict[str, dict[str, T]] = {}
    for code, types in tables.items():
        merged.setdefault(code.strip().upper(), {}).update(_in_lower_case(types))
    return merged


_ANY_CASE_KEYS = AfterValidator(_in_lower_case)
_Scope = Annotated[str, Field(pattern=r"^\S+$")]


def _resolves(name: str) -> str:
    if not formulary().resolve(name).ingredients:
        raise ValueError(f"'{name}' is no drug in the formulary")
    return name


def _is_test_or_other(name: str) -> str:
    if name.lower() not in (*LABS, "other"):
        raise ValueError(f"'{name}' is neither 'other' nor a known test; the tests are {', '.join(LABS)}")
    return name.lower()


def _is_a_reason(why: str) -> str:
    if not why.strip(" ?"):
        raise ValueError("say why no plan needs these records")
    return why


# Codes in HL7 messages are compared in upper case.
_Hl7Code = Annotated[str, StringConstraints(to_upper=True)]


class HospitalOnly(Written):
    why: str
    drugs: list[DrugOrClass] = []
    routes: list[Route] = []
    words: Regex | None = None
    up_to_mg: float | None = None
    one_time: bool = False


class RoutineWarning(Written):
    """`diagnostics` must match the whole of a warning's, so that it cannot also name something else."""

    why: Annotated[str, AfterValidator(_is_a_reason)]
    code: str | None = None
    diagnostics: Regex | None = None
    enabled: bool = True

    @model_validator(mode="after")
    def _names_a_warning(self) -> Self:
        if not (self.code or self.diagnostics):
            raise ValueError("it needs a code or diagnostics, or it would match every warning")
        return self


class Source(Written):
    stay_classes: list[str]
    day_case_classes: list[str]
    encounters: Annotated[dict[str, dict[str, EncounterKind]], AfterValidator(_by_class)]
    stay_identifier_system: str | None = None
    lacks: list[Section] = []
    has_notes: bool = True
    uncategorised_orders: Literal["order", "inpatient", "discharge"] = "order"
    order_categories: Annotated[dict[str, OrderCategory], _ANY_CASE_KEYS]
    dosage_text: Literal["directions", "strength"] = "directions"
    not_directions: Regex | None = None
    ward_dates: Regex | None = None
    drug_name_systems: list[str] = []
    drug_class_systems: list[str] = []
    drug_names: dict[str, Annotated[str, AfterValidator(_resolves)]] = {}
    code_systems: dict[str, Literal["icd9", "icd10", "pcs", "cpt", "snomed", "loinc"]] = {}
    lab_codes: dict[str, dict[str, TestId]] = {}
    lab_names: Annotated[dict[str, Annotated[str, AfterValidator(_is_test_or_other)]], _ANY_CASE_KEYS] = {}
    destinations: dict[Destination, list[str]]
    destination_names: Annotated[dict[str, Destination], _ANY_CASE_KEYS] = {}
    leave_out: Regex
    leave_out_procedure_systems: list[str] = []
    harmless_warnings: list[str]
    routine_warnings: dict[str, RoutineWarning] = {}
    harmless_modifiers: list[str] = []
    outpatient_classes: list[_Hl7Code]
    observation_classes: list[_Hl7Code] = ["O"]
    record_number_systems: dict[_Hl7Code, str] = {}
    visit_number_system: str | None = None
    check_patient_number: bool = True
    never_lapse: list[DrugOrClass]
    hospital_only: list[HospitalOnly]
    # How to ask the server.
    scopes: Annotated[list[_Scope], Field(min_length=1)]
    write_scopes: list[_Scope] = []
    page_sizes: dict[str, Annotated[int, Field(ge=1, le=10_000)]]
    search_parts: dict[str, list[dict[str, str]]]
    always_in_parts: list[str] = []
    note_content_type: Annotated[str, Field(pattern=r"^text/plain(;[ -~]*)?$")]

    @model_validator(mode="after")
    def _has_parts_to_search_in(self) -> Self:
        for kind in self.always_in_parts:
            if not self.search_parts.get(kind):
                raise ValueError(f"always_in_parts names {kind}, which has no search_parts")
        return self

    def page_size(self, kind: str) -> int:
        return self.page_sizes.get(kind, self.page_sizes[ANY])
