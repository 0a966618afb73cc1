"""One stay within a chart: its time, its encounters, and the gaps that reading it turns up."""

import re
from collections.abc import Callable, Hashable, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from typing import TypeVar, cast

from homeward.chart.chart import Chart, is_emergency
from homeward.chart.concepts import UnreadableError, names, standard_codes
from homeward.chart.dates import PLACEHOLDERS, Moment, read_moment
from homeward.chart.encounters import NEVER_HAPPENED, bound, encounters_of
from homeward.chart.ledger import USED, Aside, Ledger, NotRead
from homeward.chart.references import Json, reference_to
from homeward.chart.source import Source
from homeward.chart.timeline import DATED_BY, Dated
from homeward.chart.validation import MALFORMED, cause_of
from homeward.knowledge.terminology.conditions import Tense, conditions_of
from homeward.knowledge.terminology.labs import LABS
from schemas.base import one_line
from schemas.snapshot import Gap

T = TypeVar("T")

STILL_CURRENT = timedelta(days=35)

NOT_OVER = ("arrived", "triaged", "in-progress", "onleave")
_DATES = (
    "effectiveDateTime",
    "authoredOn",
    "performedDateTime",
    "occurrenceDateTime",
    "recordedDate",
    "date",
    "sent",
)
_PERIODS = ("effectivePeriod", "performedPeriod", "period")
_ZONE = re.compile(r"\d[T ]\d.*[Z+-]", re.IGNORECASE)
OLDEST_RESULT_DAYS = max(lab.good_for_days for lab in LABS.values())
# How long before the stay a record can be from, and bear on it. An order of any age may still stand.
_REACH_DAYS = {"Observation": OLDEST_RESULT_DAYS, "MedicationAdministration": 1}
# A record's day is read with no regard to its zone.
_BETWEEN_ZONES = timedelta(days=2)


class StayChart:
    """A finished stay is read as of its discharge, and one in progress as of `now`.

    A live chart of a patient who has just left also has what was recorded since: an allergy that was
    entered an hour after the discharge must reach the plan.
    """

    def __init__(self, chart: Chart, encounter: Json, source: Source, now: datetime) -> None:
        self.chart, self.encounter, self.source = chart, encounter, source
        self.patient = chart.get(f"Patient/{chart.patient_id}")
        self.status = str(encounter.get("status", "")).strip().lower()
        self.gaps: list[Gap] = []
        self.ledger = Ledger()
        self._reachable: dict[str, list[Dated]] = {}
        self._worked_out: dict[Hashable, object] = {}
        self._days_before: dict[int, str] = {}
        self.zone: tzinfo = UTC
        self.start: datetime | None = None
        self.end: datetime | None = None
        self.read_one(encounter, self._read_period)
        if self.status == "finished" and self.end is None:
            self.gap("The stay is finished but has no discharge time, so later records may be included.")
        self.as_of = self.end or max(now, self.start or now)
        just_left = chart.live and self.as_of < now < self.as_of + STILL_CURRENT
        self.known_until = now if just_left else self.as_of
        self._encounters = encounters_of(chart, encounter, self.start, source)
        self.arrived = self._arrival()

    def gap(self, message: str, resource: Json | None = None, *, partial: bool = True) -> None:
        gap = Gap(message=one_line(message), reference=resource and reference_to(resource), partial=partial)
        if gap not in self.gaps:
            self.gaps.append(gap)

    def use(self, record: Json) -> None:
        self.ledger.mark(record, USED)

    def set_aside(self, record: Json, why: Aside) -> None:
        self.ledger.mark(record, why)

    def unread(self, record: Json, why: str, *, matters: bool = True) -> None:
        """`why` is a sentence for a clinician. It is a question if the record `matters`, and else advice."""
        self.ledger.mark(record, NotRead(one_line(why), matters))
        self.gap(why, record, partial=matters)

    def records(self, kind: str) -> list[Json]:
        """The records of a kind that are left for the readers."""
        if kind not in DATED_BY:
            return self.chart.all(kind)
        return [each.record for each in self._within_reach(kind)]

    def pass_over_old(self, kind: str, at_least: int, days_it_bears: Callable[[Json], int]) -> None:
        """Leaves the readers only those earlier records that still bear on the stay."""
        recent = self._day_before(at_least)

        def bears(record: Json, day: str) -> bool:
            return day >= recent or day >= self._day_before(days_it_bears(record))

        self._keep(kind, self._within_reach(kind), bears)

    def read(self, kind: str, reader: Callable[[Json], T | Aside | None]) -> list[T]:
        """What `reader` makes of each record of a kind."""
        read_one = self.read_one
        return [found for record in self.records(kind) if (found := read_one(record, reader)) is not None]

    def read_one(self, record: Json, reader: Callable[[Json], T | Aside | None]) -> T | None:
        """The reader's answer goes in the ledger.

        A fact means that the record is used, an `Aside` sets it aside, and `UnreadableError` leaves it
        unread. None, or anything empty, says only that the record is not this reader's.
        """
        try:
            if self.chart.names_another_patient(record):
                raise UnreadableError("it names another patient")
            found = reader(record)
        except UnreadableError as error:
            cause = str(error)
        except MALFORMED as error:
            visit = self.chart.encounter_of(record)
            cause = cause_of(error, record, [*self.chart.pointed_to(record), *filter(None, [visit])])
        else:
            if isinstance(found, Aside):
                self.ledger.mark(record, found)
                return None
            if found:
                self.use(record)
            return found
        self.unread(record, f"One {record['resourceType']} could not be read: {cause}.")
        return None

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """A ward writes the same order day after day, and it need be worked out only once."""
        if key not in self._worked_out:
            self._worked_out[key] = work()
        return cast(T, self._worked_out[key])

    def moment(self, *texts: str | None) -> Moment | None:
        """The first of these dates that is present."""
        for text in texts:
            if text and not text.startswith(PLACEHOLDERS):
                try:
                    return read_moment(text, self.zone)
                except ValueError:
                    raise UnreadableError("one of its dates is not a date") from None
        return None

    def date_of(self, record: Json) -> Moment | None:
        """When a record of any type is from, if it says so plainly."""
        periods = [record[name].get("start") for name in _PERIODS if isinstance(record.get(name), dict)]
        texts = [text for text in (*map(record.get, _DATES), *periods) if isinstance(text, str)]
        try:
            return self.moment(*texts)
        except UnreadableError:
            return None

    def is_later(self, moment: Moment | None) -> bool:
        return moment is not None and moment.earliest > self.known_until

    def is_over(self, moment: Moment | None) -> bool:
        return moment is not None and moment.latest < self.as_of

    def day(self, moment: Moment | None) -> int | None:
        """The day of the stay; admission is day 1."""
        if moment is None or self.start is None:
            return None
        return (
            moment.earliest.astimezone(self.zone).date() - self.start.astimezone(self.zone).date()
        ).days + 1

    def conditions_in(self, concept: Json) -> Mapping[str, Tense]:
        return conditions_of(standard_codes(concept, self.source.code_systems), "; ".join(names(concept)))

    def leaves_out(self, name: str | None) -> bool:
        return bool(re.search(self.source.leave_out, name or "", re.IGNORECASE))

    def is_linked(self, resource: Json) -> bool:
        encounter = self.chart.encounter_of(resource)
        return encounter is not None and encounter["id"] in self._encounters

    def includes(self, encounter: Json) -> bool:
        return encounter["id"] in self._encounters

    def is_from_emergency(self, record: Json) -> bool:
        """Whether a record is of the emergency visit that led to this stay: by its link, or else its time."""
        if encounter := self.chart.encounter_of(record):
            is_part = encounter is not self.encounter and self.includes(encounter)
            return is_part and is_emergency(encounter, self.source)
        when = self.date_of(record)
        return bool(when and self.arrived and self.start and self.arrived <= when.latest < self.start)

    def is_elsewhere(self, resource: Json) -> bool:
        """Whether a record names another encounter. One that is not in the chart may be part of this stay."""
        encounter = self.chart.encounter_of(resource)
        return encounter is not None and encounter["id"] not in self._encounters

    def holds(self, resource: Json, when: Moment | None) -> bool:
        """Whether a record is of this stay: by its encounter or, if that is not known, by its time."""
        if self.chart.encounter_of(resource):
            return self.is_linked(resource)
        if when is None or self.is_later(when):
            return False
        return self.arrived is None or when.latest >= self.arrived

    def began(self, resource: Json) -> Moment | None:
        """When a record's encounter began, for records that carry no date of their own."""
        return self.moment(((self.chart.encounter_of(resource) or {}).get("period") or {}).get("start"))

    def has_later_encounters(self) -> bool:
        return any(self.is_later(start) for _, start in self.other_encounters())

    def other_encounters(self) -> list[tuple[Json, Moment]]:
        return [
            (encounter, began)
            for encounter in self.chart.all("Encounter")
            if not self.includes(encounter) and encounter.get("status") not in NEVER_HAPPENED
            if (began := bound(encounter, "start", self.zone))
        ]

    def _within_reach(self, kind: str) -> list[Dated]:
        """Sets aside the records that are from after the stay, or from too long before it to bear on it."""
        if kind not in self._reachable:
            first = self._day_before(_REACH_DAYS[kind]) if kind in _REACH_DAYS else ""
            last = (self.known_until + _BETWEEN_ZONES).date().isoformat()
            self._keep(kind, self.chart.timeline[kind], lambda _, day: first <= day <= last)
        return self._reachable[kind]

    def _keep(self, kind: str, records: list[Dated], bears: Callable[[Json, str], bool]) -> None:
        kept, passed_over = [], {}
        today = self.as_of.date().isoformat()
        for each in records:
            record, reference, day, visit = each
            if day is None or visit in self._encounters or bears(record, day):
                kept.append(each)
            elif visit:
                passed_over[reference] = Aside.ANOTHER_VISIT
            else:
                passed_over[reference] = Aside.AFTER_DISCHARGE if day > today else Aside.TOO_OLD
        self._reachable[kind] = kept
        self.ledger.pass_over(passed_over)

    def _day_before(self, days: int) -> str:
        """So long before the stay began. If that is not known, anything may be of the stay."""
        if days not in self._days_before:
            began = (self.arrived or self.as_of) - timedelta(days=days if self.start else OLDEST_RESULT_DAYS)
            self._days_before[days] = (began - _BETWEEN_ZONES).date().isoformat()
        return self._days_before[days]

    def _read_period(self, encounter: Json) -> None:
        period = encounter.get("period") or {}
        bounds = [period.get("end"), period.get("start")]
        if zoned := self.moment(*(text for text in bounds if text and _ZONE.search(text))):
            self.zone = zoned.earliest.tzinfo or UTC
        start, end = self.moment(period.get("start")), self.moment(period.get("end"))
        if start and end and end.latest < start.earliest:
            raise UnreadableError("it ends before it starts")
        self.start = start.earliest if start else None
        # An encounter in progress may carry its expected end.
        self.end = end.latest if end and self.status not in NOT_OVER else None

    def _arrival(self) -> datetime | None:
        """When the patient came in, which is before the admission if they came by the emergency room."""
        if self.start is None:
            return None
        own = filter(self.includes, self.chart.all("Encounter"))
        visits = [each for each in own if is_emergency(each, self.source)]
        starts = [began.earliest for visit in visits if (began := bound(visit, "start", self.zone))]
        return min([self.start, *starts])
