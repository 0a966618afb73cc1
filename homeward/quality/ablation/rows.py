"""The rows of the ablation, and which of them a run measures."""

from dataclasses import dataclass
from enum import StrEnum, auto

from homeward.quality.ablation.aids import PlanningAids
from homeward.quality.ablation.figures import Spent


class RowName(StrEnum):
    BASELINE = auto()
    RECALL = auto()
    REGENERATION = auto()
    REPLAY = auto()
    CACHE = auto()


TITLES = {
    RowName.BASELINE: "baseline",
    RowName.RECALL: "with guideline recall",
    RowName.REGENERATION: "with regeneration",
    RowName.REPLAY: "with replay",
    RowName.CACHE: "repeat with the cache",
}
# The row with recall is the first drafts of the row with regeneration: paired, and no call more.
SPENT: dict[RowName, Spent] = {
    RowName.BASELINE: "all",
    RowName.RECALL: "first draft",
    RowName.REGENERATION: "all",
    RowName.REPLAY: "all",
    RowName.CACHE: "repeat",
}


@dataclass(frozen=True)
class Rows:
    """The baseline stands alone. Each other row needs the one before it."""

    baseline: bool = True
    last: RowName = RowName.CACHE

    @property
    def names(self) -> list[RowName]:
        every = list(RowName)
        return every[0 if self.baseline else 1 : every.index(self.last) + 1]

    def __contains__(self, name: RowName) -> bool:
        return name in self.names

    def aids(self, name: RowName) -> PlanningAids:
        # Lessons would make a first draft depend on the stays before it, so only replay has them.
        if name is RowName.BASELINE:
            return PlanningAids(recall=False, regeneration=False, lessons=False)
        return PlanningAids(regeneration=RowName.REGENERATION in self, lessons=False)
