"""How one drug changes the level, or adds to the effect, of another. See docs/interactions.md."""

from collections.abc import Mapping
from functools import cache, cached_property
from importlib.resources import files
from typing import Annotated, Literal, Self, get_args

import rtoml
from pydantic import Field, model_validator

from homeward.knowledge.entries.facts import Drugs, Fact, Positive
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import formulary
from homeward.knowledge.written import TestId, Written

Strength = Literal["weak", "moderate", "strong"]
Pathway = Literal[
    "CYP1A2",
    "CYP2B6",
    "CYP2C8",
    "CYP2C9",
    "CYP2C19",
    "CYP2D6",
    "CYP3A",
    "P-gp",
    "BCRP",
    "OATP1B",
    "OAT",
    "OCT2-MATE",
    "glucuronidation",
    "xanthine-oxidase",
    # Diuretics and others that make the kidney hold on to sodium, and so to lithium.
    "renal-excretion",
    "stomach-acid",
    # A drug that binds others in the gut "inhibits" their absorption.
    "absorption",
]
Effect = Literal[
    "anticholinergic",
    "bleeding",
    "kidney",
    "low-glucose",
    "low-pressure",
    "low-sodium",
    "marrow",
    "potassium",
    "qt",
    "sedation",
    "serotonin",
    "slow-pulse",
]
Direction = Literal["raised", "lowered"]
Remedy = Literal["dose", "test", "spacing"]

_RANKS: dict[Strength | None, int] = {None: -1} | {name: rank for rank, name in enumerate(get_args(Strength))}


def rank(strength: Strength | None) -> int:
    return _RANKS[strength]


class Interaction(Fact):
    """`harm` completes "The risk is ...". A `test` that is due `within_days` is one way to deal with it."""

    harm: str
    advise: bool = False
    # It blocks only if one of the drugs is known to be new. Otherwise it is advice.
    if_new: bool = False
    test: TestId | None = None
    within_days: Positive = 7


class Shift(Interaction):
    """What follows when another drug raises or lowers this one's level or effect."""

    in_hospice: bool = True
    # The other drug acts on one of these pathways at least so strongly, or is one of `with_drugs`.
    by: dict[Pathway, Strength] = {}
    with_drugs: Drugs = []
    except_drugs: Drugs = []
    # Any one of these deals with it. With none, the two do not belong together.
    remedies: list[Remedy] = []
    # A lowered dose deals with it only at this share of the home dose, or less.
    dose_share: Annotated[float, Field(gt=0, le=1)] = 1
    # Up to this many mg a day, the two may be taken together.
    most_daily: Positive | None = None
    # The level moves back, and as dangerously, when the other drug is stopped: this is the harm then.
    harm_on_stopping: str | None = None
    any_route: bool = False

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.by or self.with_drugs):
            raise ValueError("give `by` or `with_drugs`")
        if "test" in self.remedies and not self.test:
            raise ValueError("the remedy `test` needs a `test`")
        return self

    def is_for_route(self, drug: Instruction) -> bool:
        return self.any_route or super().is_for_route(drug)

    @cached_property
    def _named(self) -> frozenset[str]:
        return formulary().members(*self.with_drugs)

    @cached_property
    def _excepted(self) -> frozenset[str]:
        return formulary().members(*self.except_drugs)

    def is_caused_by(self, ingredient: str, actions: Mapping[Pathway, Strength]) -> bool:
        if ingredient in self._excepted:
            return False
        return ingredient in self._named or any(
            rank(actions.get(pathway)) >= rank(least) for pathway, least in self.by.items()
        )


class Combination(Interaction):
    """Drugs that share an effect. Each item of `needs` is one more drug, of at least that strength."""

    needs: Annotated[list[Strength], Field(min_length=1)]
    # Whether a drug that is taken only as needed counts.
    as_needed_too: bool = True
    do: str


class Mechanisms(Written):
    inhibits: dict[Pathway, Strength] = {}
    induces: dict[Pathway, Strength] = {}
    cleared_by: dict[Pathway, Literal["mainly", "partly"]] = {}
    # For each other drug, the first item that fits it stands.
    raised: list[Shift] = []
    lowered: list[Shift] = []
    effects: dict[Effect, Strength] = {}

    @cached_property
    def actions(self) -> dict[Direction, dict[Pathway, Strength]]:
        """The pathways through which this drug moves another's level, each way."""
        return {
            "raised": {path: how for path, how in self.inhibits.items() if path not in _UPTAKE},
            "lowered": self.induces | {path: how for path, how in self.inhibits.items() if path in _UPTAKE},
        }

    @cached_property
    def shifts(self) -> dict[Direction, list[Shift]]:
        """Where an entry does not say what follows, the way that the drug is cleared gives advice."""
        by: dict[Pathway, Strength] = {
            pathway: "moderate" if share == "mainly" else "strong"
            for pathway, share in self.cleared_by.items()
        }
        if not by:
            return {"raised": self.raised, "lowered": self.lowered}
        return {
            "raised": self.raised or [Shift(by=by, harm="more side effects", advise=True)],
            "lowered": self.lowered or [Shift(by=by, harm="a weaker effect", advise=True)],
        }


# Inhibiting these keeps a drug out of the body, where inhibiting the others keeps it in.
_UPTAKE: tuple[Pathway, ...] = ("absorption", "stomach-acid")


@cache
def combinations() -> dict[Effect, list[Combination]]:
    written = rtoml.loads((files(__package__) / "combinations.toml").read_text("utf-8"))
    return {effect: [Combination(**table) for table in written[effect]] for effect in get_args(Effect)}
