"""A checklist, as its author writes it."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, model_validator

from schemas.base import ANY_CASE, Contract, Text

Want = Literal["cover", "withhold", "keep", "dose", "ask", "quiet"]


def _usable(expression: str) -> str:
    try:
        re.compile(expression, re.IGNORECASE)
    except (re.error, OverflowError, RecursionError) as error:
        where = f", at character {error.pos + 1}" if isinstance(error, re.error) and error.pos else ""
        raise ValueError(f"not a regular expression{where}") from None
    if "\b" in expression:
        raise ValueError(r"JSON reads \b as a backspace, so write \\b for the edge of a word")
    # Text that is pasted from a page can have no-break spaces, and no plan has.
    return expression.replace("\u00a0", " ")


def _names_something(expression: str) -> str:
    if re.search(expression, ""):
        raise ValueError("it matches an empty text, so it names nothing; look for a stray | or *")
    return expression


_Expression = Annotated[str, Field(min_length=1, max_length=1_000), AfterValidator(_usable)]


class Item(Contract):
    # A misspelt "grave" would otherwise make a grave miss an ordinary one.
    model_config = ConfigDict(extra="forbid")

    want: Annotated[Want, ANY_CASE]
    words: Annotated[
        list[Annotated[_Expression, AfterValidator(_names_something)]], Field(min_length=1, max_length=50)
    ]
    has: Annotated[list[_Expression], Field(max_length=50)] = []
    why: Annotated[Text, Field(max_length=1_000)] | None = None
    grave: bool = False

    @model_validator(mode="after")
    def _only_a_dose_has_parts(self) -> Self:
        if self.has and self.want != "dose":
            raise ValueError('only a "dose" item takes "has"')
        return self

    def is_named_in(self, text: str) -> bool:
        return any(re.search(word, text, re.IGNORECASE) for word in self.words)


class Checklist(Contract):
    """A `sound` stay needs no person's decision, so its plan should be green."""

    model_config = ConfigDict(extra="forbid")

    encounter: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    story: str | None = None
    sound: bool = False
    items: Annotated[list[Item], Field(min_length=1, max_length=200)]
