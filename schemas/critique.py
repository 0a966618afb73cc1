"""A model's opinion of a plan. It has no say in a verdict or a lane."""

from typing import Annotated, Literal

from pydantic import Field

from schemas.base import ANY_CASE, Contract, Text

Recommendation = Annotated[Literal["accept", "revise", "escalate", "reject"], ANY_CASE]


class Concern(Contract):
    kind: Annotated[Literal["specialty", "omission", "contradiction", "practicality", "other"], ANY_CASE]
    message: Annotated[Text, Field(max_length=1_000)]
    evidence: Annotated[list[Text], Field(max_length=20)]


class Opinion(Contract):
    findings: Annotated[list[Concern], Field(max_length=20)]
    recommendation: Recommendation


class Critique(Contract):
    """`dropped` counts findings whose evidence is not in the chart. With no `opinion`, `failure` says why."""

    model: str
    opinion: Opinion | None = None
    dropped: int = 0
    failure: str | None = None
