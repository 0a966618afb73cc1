"""What follows from judging a draft: whether to draft again, which draft to keep, and its lane."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

T = TypeVar("T")

MOST_REGENERATIONS = 2
HIGH_CONFIDENCE = 0.8


@dataclass(frozen=True)
class Judgement:
    """The `faults` that the author can mend, those that only others can, and what could not be checked."""

    faults: Sequence[str] = ()
    others_faults: Sequence[str] = ()
    unknowns: Sequence[str] = ()

    @property
    def failures(self) -> int:
        return len(self.faults) + len(self.others_faults)

    @property
    def passed(self) -> bool:
        return not (self.failures or self.unknowns)


def missing(required: Iterable[T], present: Iterable[T]) -> list[T]:
    covered = set(present)
    return [category for category in required if category not in covered]


def best(judgements: Sequence[Judgement]) -> int:
    """The index with the fewest failures, then the fewest unknowns, then the latest."""
    return min(
        range(len(judgements)), key=lambda i: (judgements[i].failures, len(judgements[i].unknowns), -i)
    )


def lane(
    judgement: Judgement, confidence: float, *, red_confidence: float = HIGH_CONFIDENCE
) -> Literal["green", "yellow", "red"]:
    """Red is for an author that was wrong and sure of itself: the case to learn from."""
    if judgement.passed:
        return "green"
    all_its_own = judgement.faults and not judgement.others_faults
    return "red" if all_its_own and confidence >= red_confidence else "yellow"


def regenerate(
    draft: Callable[[T | None, Sequence[str]], T],
    judge: Callable[[T], Judgement],
    *,
    most: int = MOST_REGENERATIONS,
) -> tuple[T, Judgement]:
    """The best draft. `draft` is given its last try and that one's faults, for as long as it has any."""
    drafts = [draft(None, ())]
    judgements = [judge(drafts[0])]
    while judgements[-1].faults and len(drafts) <= most:
        drafts.append(draft(drafts[-1], judgements[-1].faults))
        judgements.append(judge(drafts[-1]))
    kept = best(judgements)
    return drafts[kept], judgements[kept]
