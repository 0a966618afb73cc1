"""Closing the ledger, once the readers are done: every record of the chart gets its one state."""

from contextlib import suppress

from homeward.chart.concepts import is_retracted, name_of
from homeward.chart.ledger import USED, Aside, NotRead, State, tally
from homeward.chart.modifiers import unknown_modifier
from homeward.chart.references import Json
from homeward.chart.stay import StayChart
from homeward.chart.validation import MALFORMED
from schemas.ledger import Records

# A chart that an earlier release imported has only the outlines of these.
_NOTES = frozenset({"Composition", "DocumentReference", "Communication"})

# These say nothing by themselves. They are used if a record that points to them is.
_SUPPORTING = ("Medication", "Specimen")
_ADMINISTRATIVE = frozenset(
    {"Account", "AuditEvent", "ChargeItem", "Claim", "ExplanationOfBenefit", "Invoice", "Provenance"}
)
# These stand until they are ended, at whatever visit they were written.
_STANDING = frozenset(
    {"AllergyIntolerance", "CareTeam", "Consent", "Coverage", "Device", "DeviceUseStatement", "Flag"}
    | {"Appointment", "FamilyMemberHistory", "RelatedPerson"}
)
_BY_STATUS = {
    "entered-in-error": Aside.ENTERED_IN_ERROR,
    "cancelled": Aside.CANCELLED,
    "not-done": Aside.CANCELLED,
    "revoked": Aside.CANCELLED,
    "inactive": Aside.ENDED,
    "superseded": Aside.REPLACED,
}
# A modifier can turn "stopped" or "refuted" round, so these are looked at even when they were set aside.
_SAFETY_CRITICAL = ("AllergyIntolerance", "MedicationRequest", "MedicationStatement")
_OUT_OF_REACH = (Aside.ANOTHER_VISIT, Aside.AFTER_DISCHARGE, Aside.ENTERED_IN_ERROR)


def close_ledger(stay: StayChart) -> Records:
    marked = stay.ledger.states
    set_aside: list[Aside] = []
    found: list[tuple[Json, State]] = []
    for kind, reference, record in stay.chart.listing:
        state = marked.get(reference)
        if kind in _SUPPORTING:
            continue
        if isinstance(state, Aside) and (kind not in _SAFETY_CRITICAL or state in _OUT_OF_REACH):
            set_aside.append(state)
        else:
            found.append((record, _state_of(stay, record, state or _unclaimed(stay, record))))
    used = (record for record, state in found if state is USED)
    leaned_on = {id(each) for record in used for each in stay.chart.pointed_to(record)}
    for kind in _SUPPORTING:
        found += [(each, USED) for each in stay.chart.all(kind) if id(each) in leaned_on]
        set_aside += [Aside.NO_BEARING for each in stay.chart.all(kind) if id(each) not in leaned_on]
    return tally(found, set_aside, from_server=stay.chart.live)


def _state_of(stay: StayChart, record: Json, state: State) -> State:
    if isinstance(state, NotRead) and state.matters:
        return state
    is_critical = record["resourceType"] in _SAFETY_CRITICAL and state not in _OUT_OF_REACH
    if (state is USED or is_critical) and (modifier := unknown_modifier(stay, record)):
        why = f"{_called(stay, record)} {modifier}. Read the record itself."
        stay.unread(record, why)
        return NotRead(why, matters=True)
    return state


def _unclaimed(stay: StayChart, record: Json) -> State:
    """No reader spoke for it. Unless a general reason sets it aside, it is unread."""
    kind = record["resourceType"]
    if kind == "Patient":
        return USED
    if kind == "Encounter":
        return USED if stay.includes(record) else Aside.ANOTHER_VISIT
    if kind in _ADMINISTRATIVE:
        return Aside.NO_BEARING
    if reason := _BY_STATUS.get(str(record.get("status"))):
        return reason
    if kind not in _STANDING and (reason := _outside_the_stay(stay, record)):
        return reason
    with suppress(*MALFORMED):
        if "verificationStatus" in record and is_retracted(record):
            return Aside.DENIED
    why = (
        "Import the chart again to have them read."
        if kind in _NOTES
        else "Homeward takes nothing from these."
    )
    return NotRead(why, matters=False)


def _outside_the_stay(stay: StayChart, record: Json) -> Aside | None:
    if stay.is_elsewhere(record):
        return Aside.ANOTHER_VISIT
    if stay.is_linked(record):
        return None
    when = stay.date_of(record)
    if stay.is_later(when):
        return Aside.AFTER_DISCHARGE
    return Aside.TOO_OLD if when and not stay.holds(record, when) else None


def _called(stay: StayChart, record: Json) -> str:
    """A record as a question names it."""
    drug = next((each for each in stay.chart.pointed_to(record) if each["resourceType"] == "Medication"), {})
    with suppress(*MALFORMED):
        name = name_of(record.get("medicationCodeableConcept") or record.get("code") or drug.get("code"))
        if name:
            kind = "allergy record" if record["resourceType"] == "AllergyIntolerance" else "record"
            return f"The {kind} for {name[:120]}"
    return f"The {record['resourceType']} record"
