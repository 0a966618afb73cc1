"""What a chart shows of a signed plan: which items were done, and which results need a person."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from hashlib import sha256

from homeward.auditor.pending import is_same_test
from homeward.chart.chart import is_day_case, is_stay
from homeward.chart.concepts import is_set
from homeward.chart.references import Json
from homeward.chart.stay import StayChart
from homeward.follow_through.contacts import contacts_in, stands_for
from homeward.follow_through.reports import Report, Worry, distinct, reports_since
from homeward.knowledge.terminology.labs import LABS, labs_in
from homeward.knowledge.terminology.result_words import with_unit
from schemas.audit import Audit
from schemas.following import Alarm, Ending, Following, Item, Sighting, Sightings
from schemas.snapshot import Snapshot

# Work that is due later than this is a second look, and counts only in the later half of its time.
_FIRST_MONTH_HOURS = 31 * 24
# Tests for the stay may be drawn in the emergency room, before it begins.
_BEFORE_ADMISSION = timedelta(days=2)


def sight(stay: StayChart, following: Following, now: datetime) -> Sightings:
    left = following.left_at if following.left_is_pretended else stay.end or following.left_at
    since = min(stay.start or now, now) - _BEFORE_ADMISSION
    looking = _Looking(stay, left, now, reports_since(stay, since))
    for item in sorted(following.items, key=lambda item: item.due_hours or 0):
        if item.state != "dropped":
            looking.look_for(item)
    died_at = stay.read_one(stay.patient, partial(_died_at, stay, now)) if stay.patient else None
    returned_at = _returned_at(stay, left, now) if left else None
    lacks_stays = any(shortfall.kind == "Encounter" for shortfall in stay.chart.shortfalls)
    return Sightings(
        left_at=left,
        ending=_ending(stay, died_at, returned_at),
        returned_at=returned_at,
        died_at=died_at,
        stays_read_at=None if lacks_stays else now,
        items=looking.seen,
        alarms=looking.alarms,
    )


def breaches(signed: tuple[Snapshot, Audit], now: tuple[Snapshot, Audit]) -> Iterator[Alarm]:
    """Blocking rules that the signed plan fails because of a result that came since."""
    known = {each.rule for each in signed[1].findings if each.severity == "block" and each.outcome == "fail"}
    latest = {result.readings[0].reference: result for result in now[0].results}
    for finding in now[1].blocking("fail"):
        new = [each for each in finding.evidence if each in latest and each not in signed[0].references]
        if new and finding.rule not in known:
            yield Alarm(
                key=f"{new[0]} fails {finding.rule}",
                test=latest[new[0]].name,
                result=f"{latest[new[0]].name}: {with_unit(latest[new[0]].readings[0], latest[new[0]].unit)}",
                abnormal=True,
                words=finding.message,
                reopens=True,
                evidence=new[0],
            )


def _ending(stay: StayChart, died_at: datetime | None, returned_at: datetime | None) -> Ending | None:
    if died_at:
        return "died"
    if stay.status in ("cancelled", "entered-in-error"):
        return "voided"
    return "readmitted" if returned_at else None


def _returned_at(stay: StayChart, left: datetime, now: datetime) -> datetime | None:
    admissions = [
        began.earliest
        for encounter, began in stay.other_encounters()
        if is_stay(encounter, stay.source) and not is_day_case(encounter, stay.source)
    ]
    return min((at for at in admissions if left <= at <= now), default=None)


def _died_at(stay: StayChart, now: datetime, patient: Json) -> datetime | None:
    """A death with no date is taken to be of now."""
    if died := stay.moment(patient.get("deceasedDateTime")):
        return died.earliest if died.earliest <= now else None
    return now if is_set(patient, "deceasedBoolean") else None


class _Looking:
    """One visit or blood draw stands for several items only if they are due at the same time."""

    def __init__(self, stay: StayChart, left: datetime | None, now: datetime, reports: list[Report]) -> None:
        self.left, self.now = left, now
        self.reports, self.contacts = reports, contacts_in(stay)
        self.seen: dict[str, Sighting] = {}
        self.alarms: list[Alarm] = []
        self._used: dict[str, float | None] = {}

    def look_for(self, item: Item) -> None:
        if item.kind == "result":
            found = self._result(item)
        elif not (start := item.counts_from or self.left):
            return
        elif item.kind in ("visit", "call"):
            found = self._contact(item, _earliest(item, start))
        elif item.kind == "test":
            found = self._tests(item, start)
        else:
            return
        if found:
            self.seen[item.key] = found

    def _is_free(self, reference: str, item: Item) -> bool:
        return self._used.get(reference, item.due_hours) == item.due_hours

    def _contact(self, item: Item, earliest: datetime) -> Sighting | None:
        fitting = [
            each
            for each in self.contacts
            if each.at >= earliest and stands_for(each, item) and self._is_free(each.reference, item)
        ]
        if kept := next((each for each in fitting if each.kept and each.at <= self.now), None):
            # Its Appointment and its Encounter are one visit.
            self._used |= {
                each.reference: item.due_hours for each in fitting if each.at.date() == kept.at.date()
            }
            return Sighting(state="done", at=kept.at, note="The chart shows it.", evidence=[kept.reference])
        booked = [each for each in fitting if not each.kept]
        if first := next((each for each in booked if each.at >= self.now), booked[-1] if booked else None):
            note = f"Booked for {first.at:%b %-d, %Y}."
            return Sighting(state="under_way", at=first.at, note=note, evidence=[first.reference])
        return None

    def _tests(self, item: Item, start: datetime) -> Sighting | None:
        found: list[Report | None] = []
        for is_wanted in (each for test in item.tests for each in _wanted(test)):
            drawn = [
                each
                for each in self.reports
                if each.taken and start <= each.taken <= self.now and is_wanted(each)
                if not each.is_void
            ]
            self.alarms += [
                _alarm(each, item, reopens=True) for each in distinct(drawn) if each.worry is Worry.CRITICAL
            ]
            usable = [
                each
                for each in drawn
                if each.taken and each.taken >= _earliest(item, start) and self._is_free(each.reference, item)
            ]
            found.append(min(usable, key=lambda each: (not each.is_final, not each.lab), default=None))
        reports = list(dict.fromkeys(filter(None, found)))
        self._used |= {each.reference: item.due_hours for each in reports}
        # Whoever takes a blood pressure has read it.
        unread = [each for each in reports if each.is_final and "blood-pressure" not in labs_in(each.name)]
        self.alarms += [_alarm(each, item, reopens=False) for each in unread if each.worry]
        return None if None in found else self._sighting(reports, max(r.taken or start for r in reports))

    def _result(self, item: Item) -> Sighting | None:
        reports = [each for each in self.reports if self._is_awaited(each, item)]
        standing = [each for each in reports if not each.is_void]
        if reports and not standing:
            words = f"{reports[0].name} was cancelled, and will have no result. Is it still needed?"
            self.alarms.append(_alarm(reports[0], item, reopens=False).model_copy(update={"words": words}))
            return Sighting(
                state="not_done", at=self.now, note="It was cancelled.", evidence=[reports[0].reference]
            )
        for each in distinct(standing):
            reopens = each.worry >= Worry.ABNORMAL
            if (each.is_final and each.worry) or (reopens and _is_new(each, item)):
                self.alarms.append(_alarm(each, item, reopens=reopens))
        if not (standing and all(each.is_final for each in standing)):
            return None
        return self._sighting(standing, min(max(each.changed or self.now for each in standing), self.now))

    def _is_awaited(self, report: Report, item: Item) -> bool:
        """Some laboratories report under a new id, with nothing but the name to link it to its order."""
        if {report.reference, *report.answers}.intersection(item.awaits):
            return True
        is_of_the_stay = not (report.taken and self.left and report.taken > self.left)
        is_alike = report.name.lower() == item.tests[0].lower() and is_of_the_stay and not report.is_void
        return is_alike and (_is_new(report, item) or not report.is_final)

    def _sighting(self, reports: Sequence[Report], at: datetime) -> Sighting:
        evidence = [each.reference for each in reports]
        if not all(each.is_final for each in reports):
            return Sighting(state="under_way", at=at, note="Drawn, and not yet final.", evidence=evidence)
        note = "; ".join(dict.fromkeys(each.in_words for each in reports))
        return Sighting(state="done", at=at, note=note, evidence=evidence)


def _is_new(report: Report, item: Item) -> bool:
    return report.changed is not None and report.changed >= item.created_at.replace(microsecond=0)


def _earliest(item: Item, start: datetime) -> datetime:
    is_second_look = item.due_at and (item.due_hours or 0) > _FIRST_MONTH_HOURS
    return start + (item.due_at - start) / 2 if item.due_at and is_second_look else start


def _wanted(test: str) -> Iterator[Callable[[Report], bool]]:
    """A panel is wanted in all its parts. An eGFR is worked out from the creatinine."""
    labs = {"creatinine" if lab == "egfr" else lab for lab in labs_in(test) if LABS[lab].units}
    for lab in sorted(labs):
        yield partial(_measures, lab)
    if not labs:
        yield lambda report: is_same_test(test, report.name)


def _measures(lab: str, report: Report) -> bool:
    return report.lab == lab


def _alarm_key(report: Report) -> str:
    """A report is news again when it turns worse, becomes final, or is revised: E. coli may become MRSA."""
    key = f"{report.reference} {report.worry.name} {'final' if report.is_final else 'preliminary'}"
    if report.is_revised:
        return f"{key} {sha256(report.says.encode()).hexdigest()[:12]}"
    return key


def _alarm(report: Report, item: Item, *, reopens: bool) -> Alarm:
    state = "is final" if report.is_final else "is not yet final"
    if report.is_revised:
        state = f"was {report.status}"
    worry = "needs reading" if report.worry is Worry.UNCLEAR else f"is {report.worry.name.lower()}"
    return Alarm(
        key=_alarm_key(report),
        test=report.name,
        words=f"A result {worry}, and {state}. {report.in_words.rstrip('.')}.",
        reopens=reopens,
        evidence=report.reference,
        item=item.key,
        owner=item.owner,
        abnormal=report.worry >= Worry.ABNORMAL,
        result=report.in_words.rstrip("."),
    )
