"""When replay gives up on a red stay."""

from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class ReplayLimits:
    attempts: int
    age: timedelta
    size: int
