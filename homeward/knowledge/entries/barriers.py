"""The kinds of barrier to a discharge. `barriers.toml` says what each field means."""

import re
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal

import rtoml

from homeward.knowledge.written import AS_SHIPPED, Regex, Written
from schemas.snapshot import Destination


class Barrier(Written):
    called: str
    near: str
    words: Regex
    cleared: Regex | None = None
    icd10: list[str] = []
    about: Literal["drug", "equipment", "service", "anything"] | None = None
    stands_alone: bool = False
    trouble: Regex | None = None
    # It is quoted with the sentences before it, which say what it is about.
    with_context: bool = False
    ask: str | None = None
    say: str | None = None
    met_by: Regex | None = None
    owner: str
    not_for: list[Destination] = []
    hours: int | None = None
    # The kinds of note in which it counts. With none, it counts in all.
    roles: list[str] = []
    # It counts only in a note whose type this is found in.
    written_by: Regex | None = None
    # "Two weeks ago" does not make it past.
    however_old: bool = False
    # It counts only in a note that is later than the last summary, and has it in so many sentences.
    after_the_summary: bool = False
    fewest: int = 1
    # Each note raises its own question, and a later note does not replace it.
    per_note: bool = False
    # Where a question has no room for every sentence, those with these words come first, in this order.
    gravest: list[Regex] = []

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.words, re.IGNORECASE)

    @cached_property
    def troubling(self) -> re.Pattern[str] | None:
        return re.compile(self.trouble, re.IGNORECASE) if self.trouble else None

    @cached_property
    def clearing(self) -> re.Pattern[str] | None:
        return re.compile(self.cleared, re.IGNORECASE) if self.cleared else None


@cache
def barriers() -> dict[str, Barrier]:
    written = rtoml.loads((files(__package__) / "barriers.toml").read_text("utf-8"))
    return {key: Barrier.model_validate(entry, context=AS_SHIPPED) for key, entry in written.items()}
