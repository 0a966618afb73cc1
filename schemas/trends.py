"""Counts for the quality page."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Day:
    """Stays by the lane that they were first given that day, and the buffer's size as the day ended."""

    day: date
    green: int
    yellow: int
    red: int
    buffered: int
