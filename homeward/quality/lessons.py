"""Lessons: the rules that one Planner's first drafts keep breaking, and the edits that reviewers keep making.

They are ids, and so hold no patient's data and nobody's own words.
"""

from collections.abc import Mapping

from schemas.base import Contract
from schemas.learning import EditLesson

MOST_LESSONS = 8
# A failure recurs once it is in this many stays, among the latest so many first drafts.
RECURS_IN_STAYS, AMONG_FIRST_DRAFTS = 3, 200
AMONG_SIGNED = 500


class Lessons(Contract):
    version: int = 0
    rules: list[str] = []
    edits: list[EditLesson] = []

    def after(self, stays_by_rule: Mapping[str, int]) -> "Lessons":
        """A lesson that works stops its own failure, so it stays until a commoner one needs its place."""
        recurring = [rule for rule, stays in stays_by_rule.items() if stays >= RECURS_IN_STAYS]
        candidates = dict.fromkeys([*self.rules, *sorted(recurring)])
        kept = sorted(candidates, key=lambda rule: -stays_by_rule.get(rule, 0))[:MOST_LESSONS]
        if set(kept) == set(self.rules):
            return self
        return Lessons(version=self.version + 1, rules=kept, edits=self.edits)

    def after_edits(self, stays_by_edit: Mapping[EditLesson, int]) -> "Lessons":
        """Likewise, but one goes once reviewers undo it, or once it proves to be for some patients only."""
        narrowed = {lesson.model_copy(update={"when": None}) for lesson in stays_by_edit if lesson.when}
        candidates = [each for each in dict.fromkeys([*self.edits, *stays_by_edit]) if each not in narrowed]
        standing = [
            lesson
            for lesson in candidates
            if not any(
                _undoes(other, lesson) and stays >= stays_by_edit.get(lesson, 0)
                for other, stays in stays_by_edit.items()
            )
        ]
        kept = sorted(standing, key=lambda lesson: -stays_by_edit.get(lesson, 0))[:MOST_LESSONS]
        if set(kept) == set(self.edits):
            return self
        return Lessons(version=self.version + 1, rules=self.rules, edits=kept)


def _undoes(one: EditLesson, other: EditLesson) -> bool:
    is_opposite = {one.change, other.change} == {"added", "removed"}
    is_opposite = is_opposite or {one.aspect, other.aspect} == {"sooner", "later"}
    for_the_same = one.when == other.when or None in (one.when, other.when)
    return is_opposite and for_the_same and (one.kind, one.about) == (other.kind, other.about)
