"""What happens to each stay, and its chart. Each kind of free text has a rare word, which must not leak."""

import random
from dataclasses import dataclass
from typing import Literal

from homeward.chart.references import Json
from tests.charts import diagnosis, note

IN_A_CHART = "Zebrafinch"
IN_A_CHART_THAT_NEEDS_A_CALL = "Umbrellabird"
IN_A_NOTE = "Wryneck"
IN_AN_AMENDMENT = "Xenops"
IN_AN_ANSWER = "Yellowthroat"
IN_A_CALL = "Veery"
PLANTED = (IN_A_CHART, IN_A_CHART_THAT_NEEDS_A_CALL, IN_A_NOTE, IN_AN_AMENDMENT, IN_AN_ANSWER, IN_A_CALL)

# The model's plan meets this request. It does not meet the barrier, so a person is asked about that.
_REQUEST = f"Follow up with primary care in 1 week about the {IN_A_NOTE} rash."
_BARRIER = f"The prior authorization from {IN_A_NOTE} Mutual is still pending."
_NOTE_FORMATS = {
    "text/plain": "%s",
    "text/html": "<html><body><p>%s</p></body></html>",
    "text/rtf": r"{\rtf1\ansi %s\par}",
}


@dataclass(frozen=True)
class Story:
    """Its number decides it, so that any ten stays in a row have everything."""

    number: int

    @property
    def name(self) -> str:
        return str(self.number)

    @property
    def encounter_id(self) -> str:
        return f"e{self.number}"

    @property
    def ending(self) -> Literal["signed", "left unsigned", "cancelled"]:
        if self.number % 10 == 0:
            return "left unsigned"
        return "cancelled" if self.number % 10 == 1 else "signed"

    @property
    def is_announced(self) -> bool:
        """By an admission, which costs one more reading of the chart. The others begin with the discharge."""
        return self.number % 10 in (1, 2, 6)

    @property
    def is_amended(self) -> bool:
        return self.number % 10 in (2, 3)

    @property
    def is_answered(self) -> bool:
        return self.number % 10 in (3, 4)

    @property
    def is_called(self) -> bool:
        return self.number % 10 in (4, 5)

    def records(self) -> list[Json]:
        has_barrier = self.is_answered or self.ending == "left unsigned"
        text = f"{_REQUEST} {_BARRIER}" if has_barrier else _REQUEST
        content_type = list(_NOTE_FORMATS)[self.number % len(_NOTE_FORMATS)]
        written = note(_NOTE_FORMATS[content_type] % text, content_type=content_type)
        return [diagnosis("R69", IN_A_CHART_THAT_NEEDS_A_CALL if self.is_called else IN_A_CHART), written]


def shuffled_stories(count: int, chance: random.Random) -> list[Story]:
    return [Story(number) for number in chance.sample(range(count), count)]
