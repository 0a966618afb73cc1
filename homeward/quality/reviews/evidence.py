"""When what reviewers do is a pattern, and not chance or one person's habit. See docs/learning.md."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from homeward.reliability.intervals import share_of
from schemas.learning import Support

# The chance of naming a trait for an edit that has nothing to do with any.
_FALSE_ALARMS = 0.001
# Fewer stays than this say nothing of how a reviewer treats other patients.
_ENOUGH_OTHERS = 5


@dataclass(frozen=True)
class Bar:
    """It must have happened in so many `stays`, and the share's interval must lie above `share`."""

    stays: int
    share: float


# Homeward policy. A lesson asks least, since every draft is still audited and signed.
TO_SOFTEN = Bar(stays=15, share=0.8)
TO_ADD = Bar(stays=10, share=0.5)
TO_TEACH = Bar(stays=5, share=0.3)


class Chance(NamedTuple):
    """A stay in which a reviewer could have done the thing, and whether they did."""

    patient_id: str
    reviewer: str
    taken: bool
    traits: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Pattern:
    """It holds `when` a stay has this trait. Its `rivals` explain the same stays about as well."""

    when: str
    support: Support
    rivals: list[str]
    taken_elsewhere: int
    elsewhere: int


def one_for_each_patient(chances: Sequence[Chance]) -> list[Chance]:
    """The first of each. A patient who keeps coming back is one piece of evidence."""
    return list({chance.patient_id: chance for chance in reversed(chances)}.values())


def support(chances: Sequence[Chance], bar: Bar) -> Support | None:
    """None unless it clears the bar, and most of the others do it too without its keenest reviewer."""
    by_reviewer = Counter(chance.reviewer for chance in chances if chance.taken)
    taken = by_reviewer.total()
    if taken < bar.stays or (at_least := share_of(taken, len(chances)).low) < bar.share:
        return None
    ((keenest, _),) = by_reviewer.most_common(1)
    others = [chance.taken for chance in chances if chance.reviewer != keenest]
    if sum(others) < max(bar.stays / 4, bar.share * len(others)):
        return None
    return Support(stays=taken, among=len(chances), at_least=at_least, reviewers=len(by_reviewer))


def patterns(chances: Sequence[Chance], bar: Bar) -> Iterator[Pattern]:
    """The trait that best explains the edit is judged first, and its stays are then set aside.

    So a condition that only keeps company with the true one has nothing left to explain.
    """
    left = list(chances)
    having = _traits_of(left)
    while True:
        strength = _strengths(left, having, bar)
        if not strength:
            return
        # Of traits that pick out the same stays, "treated for" claims less than "has".
        best = min(strength, key=lambda trait: (-strength[trait], not trait.startswith("treated"), trait))
        # Bonferroni's correction, for every trait that is common enough to have been named.
        if _p_value(strength[best]) * sum(count >= bar.stays for count in having.values()) > _FALSE_ALARMS:
            return
        within = [chance for chance in left if best in chance.traits]
        left = [chance for chance in left if best not in chance.traits]
        having -= _traits_of(within)
        if (found := support(within, bar)) and not _is_their_habit(within, left):
            rivals = _rivals(best, strength)
            yield Pattern(best, found, rivals, sum(chance.taken for chance in left), len(left))


def support_for_anyone(chances: Sequence[Chance], bar: Bar) -> Support | None:
    """It must clear the bar even without the stays of the trait that comes nearest to explaining it."""
    strength = _strengths(chances, _traits_of(chances), bar)
    best = max(sorted(strength), key=lambda trait: strength[trait], default=None)
    return support([chance for chance in chances if best not in chance.traits], bar) and support(chances, bar)


def _traits_of(chances: Iterable[Chance]) -> Counter[str]:
    return Counter(chain.from_iterable(chance.traits for chance in chances))


def _strengths(chances: Sequence[Chance], having: Counter[str], bar: Bar) -> dict[str, float]:
    """For each trait that enough of the edited stays have."""
    taken = _traits_of(chance for chance in chances if chance.taken)
    all_taken = sum(chance.taken for chance in chances)
    return {
        trait: _g_statistic(count, having[trait], all_taken, len(chances))
        for trait, count in taken.items()
        if count >= bar.stays
    }


def _g_statistic(taken: int, having: int, all_taken: int, stays: int) -> float:
    """The likelihood-ratio test of a two-by-two table. It is 0 unless the edit is commoner with the trait."""
    if taken * stays <= all_taken * having:
        return 0
    apart = _log_likelihood(taken, having) + _log_likelihood(all_taken - taken, stays - having)
    return max(2 * (apart - _log_likelihood(all_taken, stays)), 0)


def _log_likelihood(taken: int, stays: int) -> float:
    return sum(count * math.log(count / stays) for count in (taken, stays - taken) if count)


def _p_value(g_statistic: float) -> float:
    """The upper tail of chi-squared with one degree of freedom."""
    return math.erfc(math.sqrt(g_statistic / 2))


def _is_their_habit(within: Sequence[Chance], outside: Sequence[Chance]) -> bool:
    """Whether the same reviewers do it as a rule, and only happen to see these patients."""
    reviewers = {chance.reviewer for chance in within if chance.taken}
    theirs = [chance.taken for chance in outside if chance.reviewer in reviewers]
    return len(theirs) >= _ENOUGH_OTHERS and sum(theirs) > len(theirs) / 2


def _rivals(best: str, strength: dict[str, float]) -> list[str]:
    """Those under which what was seen is at least a twentieth as likely, but for the same subject's."""
    near = strength[best] - 2 * math.log(20)
    subjects = {_subject(best)}
    rivals = []
    for trait in sorted(strength, key=lambda trait: (-strength[trait], trait)):
        if strength[trait] >= near and _subject(trait) not in subjects:
            subjects.add(_subject(trait))
            rivals.append(trait)
    return rivals


def _subject(trait: str) -> str:
    return trait.removeprefix("has ").removeprefix("treated for ")
