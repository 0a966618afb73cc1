"""The snapshot in few words, for a small model that loses its way in the full text. It has every medicine."""

from homeward.chart.text import describe_dosing
from homeward.terminology.schedules import schedule_in_words
from schemas.snapshot import Medicine, Snapshot

MOST_DIAGNOSES = 3


def outline(snapshot: Snapshot) -> str:
    """Results are left out: a guideline that turns on one quotes it."""
    diagnoses = sorted(snapshot.diagnoses, key=lambda each: (not each.principal, not each.conditions))
    allergies = [allergy.name for allergy in snapshot.allergies] or [snapshot.allergy_state.replace("_", " ")]
    age = "unknown" if snapshot.age is None else snapshot.age
    facts = {
        "Patient": [f"age {age}", snapshot.sex or "sex unknown", f"going to: {snapshot.destination}"],
        "Main diagnoses": [diagnosis.name for diagnosis in diagnoses[:MOST_DIAGNOSES]],
        "Allergies": allergies,
        "Pending results": list(dict.fromkeys(result.name for result in snapshot.pending)),
    }
    lines = [f"{title}: {'; '.join(items)}." for title, items in facts.items() if items]
    return "\n".join([*lines, "Medicines:", *([*map(_medicine, snapshot.take_home)] or ["None recorded."])])


def _medicine(medicine: Medicine) -> str:
    name = medicine.name if medicine.route in ("oral", None) else f"{medicine.name} ({medicine.route})"
    if withdrawn := medicine.withdrawn:
        return f"- {name}: {withdrawn.state} by the prescriber"
    standing = medicine.orders or medicine.in_force("home")
    spoken = [
        x.model_copy(update={"frequency": x.frequency and schedule_in_words(x.frequency)}) for x in standing
    ]
    dosing = "; ".join(dict.fromkeys(map(describe_dosing, spoken))) or "no longer ordered"
    return f"- {name}: {dosing}"
