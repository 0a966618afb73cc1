"""What several routes take and give."""

from typing import Annotated, Any, Generic, TypeVar

from fastapi import Header, Path, Query
from pydantic import AfterValidator, ConfigDict, Field

from schemas.base import Contract

T = TypeVar("T")

_OUR_ID = r"^[A-Za-z0-9]{1,32}$"
OurId = Annotated[str, Field(pattern=_OUR_ID), AfterValidator(str.lower)]
FhirId = Annotated[str, Field(pattern=r"^[!-~]{1,255}$")]
IdInPath = Annotated[str, Path(pattern=_OUR_ID), AfterValidator(str.lower)]
NumberInPath = Annotated[int, Path(ge=1, le=2**62)]
After = Annotated[int, Query(ge=0, le=2**62, description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=200)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        pattern=r"^[!-~]{1,255}$",
        description="New for each act, such as a UUID. The same request with the same key is done once.",
    ),
]
Bundle = Annotated[dict[str, Any], Field(description="A FHIR R4 Bundle.")]


class Sent(Contract):
    """A misspelt field is refused, since it would otherwise be lost without a word."""

    model_config = ConfigDict(extra="forbid")


class Page(Contract, Generic[T]):
    """`next` is null on the last page."""

    items: list[T]
    next: int | None


class Problem(Contract):
    detail: str


def page_of(numbered: dict[int, T], limit: int) -> Page[T]:
    """`numbered` was asked for with one more than `limit`, which shows whether there is another page."""
    more = len(numbered) > limit
    return Page(items=list(numbered.values())[:limit], next=list(numbered)[limit - 1] if more else None)
