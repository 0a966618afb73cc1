"""Entries on results, organisms, specimens and the findings of reports. docs/readiness.md explains them."""

import math
import operator
import re
from functools import cached_property
from typing import Annotated

from homeward.knowledge.entries.facts import POLICY, Care, Drugs, Fact, Positive, Specialty
from homeward.knowledge.entries.subjects import ConditionId
from homeward.knowledge.rules.catalogue import ONE_OR_MORE, Conditions
from homeward.knowledge.terminology.drugs import formulary
from homeward.knowledge.written import Regex, TestId, Written
from schemas.results import Reading, Result

_NUDGE = {"<": -1e-6, ">": 1e-6}


class Level(Fact):
    """A value, or a change in one. Every bound that is given must be met."""

    below: float | None = None
    at_most: float | None = None
    above: float | None = None
    at_least: float | None = None
    # From the lowest, or the highest, of the days that the test's trend covers.
    rose_by: Positive | None = None
    rose_percent: Positive | None = None
    fell_by: Positive | None = None
    fell_percent: Positive | None = None
    # The last step alone must have gone this far the same way. With 0, it must not have turned back.
    still_by: float | None = None
    # An older reading says nothing of today.
    recent_days: int | None = None

    @property
    def is_change(self) -> bool:
        return any((self.rose_by, self.rose_percent, self.fell_by, self.fell_percent))

    def holds_for(self, reading: Reading) -> bool:
        value = reading.value + _NUDGE.get(reading.comparator, 0)
        bounds = [
            (operator.lt, self.below),
            (operator.le, self.at_most),
            (operator.gt, self.above),
            (operator.ge, self.at_least),
        ]
        return all(bound is None or compare(value, bound) for compare, bound in bounds)

    def start_of_change(self, result: Result) -> Reading | None:
        """The reading from which the change is measured, if this level is about one."""
        if self.rose_by or self.rose_percent:
            return result.lowest
        return result.highest if self.fell_by or self.fell_percent else None

    def is_reached_by(self, result: Result) -> bool:
        latest = result.readings[0]
        if not self.holds_for(latest):
            return False
        if not self.is_change:
            return True
        least, least_percent = self.rose_by or self.fell_by or 0, self.rose_percent or self.fell_percent or 0
        start = self.start_of_change(result)
        if start is None or len(result.readings) < 2:
            return False
        direction = 1 if self.rose_by or self.rose_percent else -1
        change = round(direction * (latest.value - start.value), 3)
        last_step = round(direction * (latest.value - result.readings[1].value), 3)
        is_large = change > 0 and change >= max(least, round(start.value * least_percent / 100, 3))
        return is_large and last_step >= (-math.inf if self.still_by is None else self.still_by)


class Stop(Level):
    """A level at which a prescriber decides whether the patient may leave."""

    why: str
    # It asks only while the plan goes on with one of these at an unchanged dose.
    drugs: Drugs = []
    unless_plan_says: Regex | None = None
    # For a vital sign: it counts at any time in the last 24 hours, even if it has settled since.
    even_if_settled: bool = False


class Recheck(Level):
    within_days: Positive
    must: bool = False
    # Other tests to go with it; or a visit, instead of any test.
    with_tests: Annotated[list[TestId], ONE_OR_MORE] = []
    visit: Annotated[list[Specialty], ONE_OR_MORE] = []
    owner: Specialty = "primary-care"


class ResultEntry(Written):
    """In each list, the first level that is reached counts."""

    source: str = POLICY
    stops: list[Stop] = []
    # Of a vital sign. One alone is advice, and two together are a question.
    unstable: list[Level] = []
    rechecks: list[Recheck] = []
    # What the protocol planner tells the patient of a recheck, with `{days}` for the deadline.
    say: str | None = None
    # Where a laboratory's "critical" is no news. Any one will do.
    expected_when: Conditions = []


class CrossResistance(Written):
    """An organism that resists `to` resists `also`, unless the laboratory found otherwise."""

    source: str = POLICY
    to: Drugs
    also: Drugs


class OrganismEntry(Written):
    """An organism has its own entry, and those of the wider kinds in `is_a`."""

    source: str = POLICY
    words: Regex | None = None
    is_a: list[str] = []
    # It names no organism, but says something of one: "ESBL".
    trait: bool = False
    # A laboratory lists it among what it looked for: "A, B and C not detected".
    sought_by_panel: bool = False
    # The class of the drugs that are aimed at it.
    treated_with: Drugs = []
    resists: Drugs = []
    # Exceptions to `resists`, its own or a wider kind's.
    yields_to: Drugs = []
    cross_resistance: list[CrossResistance] = []
    # The specimens in which it is usually a contaminant or a bystander.
    harmless_in: list[str] = []
    # It needs treatment wherever it is found.
    always_treated: bool = False
    days_in_blood: Positive | None = None
    # In the blood, only these will do by mouth.
    by_mouth_in_blood: Drugs = []


class SpecimenEntry(Written):
    """Of the entries whose `words` are in a culture's name or specimen, the one of lowest `rank` counts."""

    source: str = POLICY
    name: str = "culture"
    words: Regex | None = None
    rank: int = 0
    # A swab that looks for carriage, and no infection.
    screening: bool = False
    # Nothing should grow there, so growth needs treatment.
    sterile: bool = False
    infections: list[ConditionId] = []
    # How a prescription's reason names an infection there.
    reasons: Regex | None = None
    treated_when: Conditions = []
    least_days: Positive = 5
    not_reached_by: Drugs = []

    @cached_property
    def unreached(self) -> frozenset[str]:
        return formulary().members(*self.not_reached_by)


class FindingEntry(Written):
    """Something in a report that must not be lost. With `care` it is a need, and else a question."""

    source: str = POLICY
    name: str = ""
    words: Regex | None = None
    # These must be in its sentence too, or in the report's name.
    place: Regex | None = None
    # In its sentence, these make it harmless.
    benign: Regex | None = None
    # It is a test that the report advises, and counts only if the report has no other finding.
    advised: bool = False
    # It can go away, so a later report that denies it settles it.
    passes: bool = False
    # Where the chart shows that the team knows, or that nothing is to be done. Any one will do.
    settled_when: Conditions = []
    care: list[Care] = []
    why: str = ""
    # A plan that says this has acted on it.
    acted_on: Regex | None = None

    def is_named_in(self, text: str) -> bool:
        return bool(self.words and re.search(self.words, text, re.IGNORECASE))
