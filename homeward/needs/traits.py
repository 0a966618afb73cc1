"""What sets one stay apart from another, in the language of a rule's `when`."""

from homeward.knowledge.rules.case import Case
from homeward.knowledge.terminology.drugs import formulary


def traits(case: Case) -> list[str]:
    """Each holds for this stay, and is made of the terminology's ids alone."""
    snapshot = case.snapshot
    found = {
        *(f"has {key}" for key in case.conditions),
        *(f"treated for {key}" for key in case.treated_for),
        *(f"had {key}" for procedure in snapshot.procedures for key in procedure.operations),
        *(f"carries {device.kind}" for device in snapshot.devices if device.kind and device.certain),
        *(f"takes {part}" for drug in case.taken if drug.is_systemic for part in drug.drug.parts),
    }
    found -= {f"takes {part}" for part in case.ingredients - formulary().ingredients}
    if snapshot.destination in ("facility", "home_health", "against_advice", "hospice"):
        found.add(f"going to {snapshot.destination}")
    return sorted(found)
