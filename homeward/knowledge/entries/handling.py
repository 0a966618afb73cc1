"""How a drug must be taken: the sentence that says so, and the sentences that would undo it."""

from functools import cache
from importlib.resources import files

import rtoml

from homeward.knowledge.entries.facts import HarmfulWords
from homeward.knowledge.entries.library import Knowledge
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.written import Written

# The routes to which each way of handling applies. The rest are for a drug taken by mouth.
_ROUTES = {
    "no-heat": ("transdermal",),
    "remove-old-patch": ("transdermal",),
    "rinse-mouth": ("inhaled",),
    "no-alcohol": ("oral", "sublingual", "transdermal"),
    "no-driving": ("oral", "sublingual", "transdermal"),
}


class Way(Written):
    say: str
    never_say: list[HarmfulWords] = []


@cache
def ways() -> dict[str, Way]:
    tables = rtoml.loads((files(__package__) / "handling.toml").read_text("utf-8"))
    return {key: Way.model_validate(table) for key, table in tables.items()}


def handling_of(drug: Instruction, knowledge: Knowledge) -> list[str]:
    """Whatever its entry says, an extended-release tablet is swallowed whole, and an old patch comes off."""
    named = [way for entry in knowledge.of(drug.drug.parts) for way in entry.handling]
    everything = dict.fromkeys(
        [*(["swallow-whole"] if drug.drug.extended else []), *named, "remove-old-patch"]
    )
    return [way for way in everything if drug.route in _ROUTES.get(way, ("oral",))]
