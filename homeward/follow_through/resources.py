"""What is written to the record, as FHIR R4."""

import base64
from dataclasses import dataclass
from datetime import datetime

from homeward.chart.references import OWN_IDENTIFIERS, Json
from homeward.documents.wording import within
from homeward.follow_through.compiler import CARE_PLAN
from schemas.base import one_line
from schemas.execution import PLAIN_TEXT, Step
from schemas.following import Following
from schemas.stay import Event, Stay

_US_CORE = "http://hl7.org/fhir/us/core/CodeSystem"


@dataclass(frozen=True)
class Signed:
    stay: Stay
    approval: Event
    following: Following
    note_content_type: str = PLAIN_TEXT

    @property
    def patient(self) -> Json:
        return {"reference": f"Patient/{self.stay.patient_id}"}

    @property
    def encounter(self) -> Json:
        return {"reference": f"Encounter/{self.stay.encounter_id}"}

    @property
    def signer(self) -> Json:
        return {"display": self.approval.actor}


def resource_for(step: Step, signed: Signed) -> Json:
    """Its identifier is the same on every try, for a conditional create to match."""
    own = f"{signed.stay.stay_id}-{signed.following.version}-{step.id}"
    write = {"file_note": _note, "create_care_plan": _care_plan, "create_task": _task}[step.tool]
    fields = write(step, signed) | {"identifier": [{"system": OWN_IDENTIFIERS, "value": own}]}
    return {name: value for name, value in fields.items() if value}


def _note(step: Step, signed: Signed) -> Json:
    """Oracle Health needs a charset, a period that ends, and a time on every date. Epic takes only text."""
    system, _, code = (step.code or "").rpartition("|")
    at, left = signed.approval.at, signed.following.left_at
    text = f"{_heading(signed)}\n\n{step.text}\n"
    attachment = {
        "contentType": signed.note_content_type,
        "data": base64.b64encode(text.encode()).decode(),
        "title": "Discharge plan",
        "creation": _instant(at),
    }
    return {
        "resourceType": "DocumentReference",
        "status": "current",
        "docStatus": "final",
        "type": {"coding": [{"system": system or "http://loinc.org", "code": code}]},
        "category": [_concept(f"{_US_CORE}/us-core-documentreference-category", "clinical-note")],
        "subject": signed.patient,
        "date": _instant(at),
        "relatesTo": step.replaces and [{"code": "replaces", "target": {"reference": step.replaces}}],
        "content": [{"attachment": attachment}],
        "context": {"encounter": [signed.encounter], "period": {"end": _instant(min(left or at, at))}},
    }


def _heading(signed: Signed) -> str:
    """What only the signature gives. The rest of the note is fixed before it, so that the signer sees it."""
    approval = signed.approval
    lines = [
        f"DISCHARGE PLAN, version {approval.version}. It replaces any earlier version for this stay.",
        f"Signed in Homeward by {approval.actor}, {approval.at:%Y-%m-%d %H:%M %Z}.",
    ]
    if note := approval.detail.get("note"):
        lines.append(f"Note from the signer: {note}")
    for rule, reason in approval.detail.get("overrides", {}).items():
        lines.append(f"Signed in spite of the rule {rule}: {reason}")
    return "\n".join(map(one_line, lines))


def _care_plan(step: Step, signed: Signed) -> Json:
    return {
        "resourceType": "CarePlan",
        "status": "active",
        "intent": "plan",
        "category": [_concept(f"{_US_CORE}/careplan-category", "assess-plan")],
        "title": "Discharge plan",
        "description": step.text,
        "subject": signed.patient,
        "encounter": signed.encounter,
        "created": _instant(signed.approval.at),
        "author": signed.signer,
        "replaces": step.replaces and [{"reference": step.replaces}],
        "activity": [{"reference": {"reference": task}} for task in step.carried_tasks],
    }


def _task(step: Step, signed: Signed) -> Json:
    duty, following = step.duty, signed.following
    assert duty
    due = next((item.due_at for item in following.items if item.key == duty.key), None)
    unset = f" Due {within(duty.due_hours)} of discharge." if duty.due_hours and not due else ""
    care_plan = following.results[CARE_PLAN].reference
    return {
        "resourceType": "Task",
        "status": "requested",
        "intent": "plan",
        "description": duty.what + unset,
        "for": signed.patient,
        "encounter": signed.encounter,
        "basedOn": care_plan and [{"reference": care_plan}],
        "authoredOn": _instant(signed.approval.at),
        "requester": signed.signer,
        "owner": duty.owner and {"display": duty.owner},
        "restriction": due and {"period": {"end": _instant(due)}},
    }


def _concept(system: str, code: str) -> Json:
    return {"coding": [{"system": system, "code": code}]}


def _instant(at: datetime) -> str:
    return at.isoformat(timespec="seconds")
