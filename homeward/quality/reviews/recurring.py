"""The edits that recur: for a proposal, where no rule asks for them yet, and for a model's lessons."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from homeward.quality.reviews.differences import Difference, Item
from homeward.quality.reviews.evidence import (
    TO_TEACH,
    Chance,
    one_for_each_patient,
    patterns,
    support,
    support_for_anyone,
)
from homeward.quality.reviews.record import Record
from schemas.learning import EditLesson, Support


class Signed:
    """Signed stays, latest first, ready to be asked about one item after another."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._stays = [
            (record.patient_id, own, frozenset(own.traits), frozenset(own.drafted))
            for record in records
            if (own := record.signature)
        ]
        self.differences = [each for _, own, _, _ in self._stays for each in own.differences]

    def additions(self, item: Item, *, even_if_expected: bool) -> list[Chance]:
        """Among the drafts that lacked it."""

        def counts(difference: Difference) -> bool:
            return is_addition(difference) and (even_if_expected or not difference.expected)

        return self._chances(item, counts, was_drafted=False)

    def alterations(self, like: Difference) -> list[Chance]:
        """Among the drafts that had its item."""
        return self._chances(like.item, lambda each: _typed(each) == like, was_drafted=True)

    def _chances(
        self, item: Item, counts: Callable[[Difference], bool], *, was_drafted: bool
    ) -> list[Chance]:
        return one_for_each_patient(
            [
                Chance(patient_id, own.by, any(d.item == item and counts(d) for d in own.differences), traits)
                for patient_id, own, traits, drafted in self._stays
                if (item in drafted) == was_drafted
            ]
        )


def is_addition(difference: Difference) -> bool:
    """Of something that a rule could ask for. A medicine that is listed only to be stopped is none."""
    is_given = difference.aspect not in ("stop", "hold")
    return difference.change == "added" and is_given and _is_named(difference.item)


def edit_lessons(records: Sequence[Record]) -> dict[EditLesson, int]:
    """Each with the number of stays that teach it."""
    signed = Signed(records)
    return dict([*_what_to_add(signed), *_what_to_alter(signed)])


def _what_to_add(signed: Signed) -> Iterator[tuple[EditLesson, int]]:
    """No medicine: a model must not learn to prescribe from what other patients were given."""
    added = Counter(each.item for each in signed.differences if is_addition(each))
    for item, count in added.items():
        if count < TO_TEACH.stays or item.kind == "medicine":
            continue
        chances = signed.additions(item, even_if_expected=True)
        for when, stays in _where_taught(chances, support_for_anyone(chances, TO_TEACH)).items():
            yield EditLesson(change="added", kind=item.kind, about=item.about, when=when), stays


def _what_to_alter(signed: Signed) -> Iterator[tuple[EditLesson, int]]:
    """That something was reworded, or given to someone else, does not say how, and so teaches nothing."""
    altered = Counter(
        _typed(each)
        for each in signed.differences
        if each.change != "added" and _is_named(each.item) and each.aspect not in ("wording", "owner")
    )
    for like, count in altered.items():
        if count < TO_TEACH.stays:
            continue
        kind, about = like.item
        # Such a lesson bears only on a draft that has the item, so it may safely be told for any stay.
        chances = signed.alterations(like)
        for when, stays in _where_taught(chances, support(chances, TO_TEACH)).items():
            yield EditLesson(change=like.change, kind=kind, about=about, aspect=like.aspect, when=when), stays


def _where_taught(chances: Sequence[Chance], overall: Support | None) -> dict[str | None, int]:
    """The stays behind each trait that explains the edit. If none does, it may be one for every stay."""
    if found := list(patterns(chances, TO_TEACH)):
        return {each.when: each.support.stays for each in found}
    return {None: overall.stays} if overall else {}


def _typed(difference: Difference) -> Difference:
    return Difference(difference.change, difference.item, difference.aspect)


def _is_named(item: Item) -> bool:
    return item.kind == "call" or (item.kind != "other" and item.about is not None)
