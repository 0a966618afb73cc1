"""The snapshot in few words, for a small model that loses its way in the full text."""

from homeward.chart.text import DESTINATIONS
from homeward.dosing.mentions import schedule_in_words
from schemas.listing import Listing
from schemas.medicine import Medicine
from schemas.snapshot import Snapshot

MOST_DIAGNOSES = 3


def outline(snapshot: Snapshot) -> str:
    """Medicines have lines of their own. Results are left out: a guideline that turns on one quotes it."""
    diagnoses = sorted(snapshot.diagnoses, key=lambda each: (not each.principal, not each.conditions))
    allergies = [allergy.name for allergy in snapshot.allergies] or [snapshot.allergy_state.replace("_", " ")]
    age = "unknown" if snapshot.age is None else snapshot.age
    place = DESTINATIONS[snapshot.destination]
    facts = {
        "Patient": [f"age {age}", snapshot.sex or "sex unknown", f"going to: {place}"],
        "Main diagnoses": [diagnosis.name for diagnosis in diagnoses[:MOST_DIAGNOSES]],
        "Allergies": allergies,
        "Pending results": list(dict.fromkeys(result.name for result in snapshot.pending)),
    }
    return "\n".join(f"{title}: {'; '.join(items)}." for title, items in facts.items() if items)


def medicine_line(medicine: Medicine) -> str:
    name = medicine.name if medicine.route in ("oral", None) else f"{medicine.name} ({medicine.route})"
    if withdrawn := medicine.withdrawn:
        return f"{name} | {withdrawn.state} by the prescriber"
    standing = medicine.orders or medicine.in_force("home")
    dosing = "; ".join(dict.fromkeys(map(_dosing, standing))) or "no longer ordered"
    return f"{name} | {dosing}"


def _dosing(listing: Listing) -> str:
    frequency = schedule_in_words(listing.frequency) if listing.frequency else "frequency not recorded"
    course = f" for {listing.duration_days:g} days" if listing.duration_days else ""
    return f"{listing.dose or 'dose not recorded'} | {frequency}{course}"
