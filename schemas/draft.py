"""What a Planner returns, and who wrote it."""

from typing import Self

from schemas.base import Contract
from schemas.plan import Plan


class Author(Contract):
    planner: str
    model: str | None = None
    prompt_version: str | None = None
    lessons_version: int = 0

    def having(self, lessons_version: int) -> Self:
        return self.model_copy(update={"lessons_version": lessons_version})


class Usage(Contract):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_read_tokens + self.cache_write_tokens

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in self})


class Draft(Contract):
    """A plan, or the reason why there is none. The reason holds no patient data.

    It is not `answered` if the model was never reached, which says nothing of the model or of the stay.
    """

    plan: Plan | None = None
    failure: str | None = None
    usage: Usage = Usage()
    answered: bool = True

    @classmethod
    def unreachable(cls, cause: str | None) -> Self:
        return cls(failure=f"The model could not be reached ({cause}).", answered=False)
