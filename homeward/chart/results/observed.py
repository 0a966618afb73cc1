"""All that a stay's Observations and DiagnosticReports say."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from homeward.chart.concepts import name_of
from homeward.chart.ledger import Aside
from homeward.chart.references import Json, reference_to
from homeward.chart.results.cultures import cultures, susceptibility_of
from homeward.chart.results.measurements import lab_of
from homeward.chart.results.pending import pending
from homeward.chart.results.pregnancy import days_it_shows_pregnancy, pregnancy
from homeward.chart.results.report_text import full_text
from homeward.chart.results.reports import reports
from homeward.chart.results.samples import Sample, parts_of, sample_of, values_within
from homeward.chart.results.series import latest
from homeward.chart.results.unread_reports import note_unread_reports
from homeward.chart.stay import OLDEST_RESULT_DAYS, StayChart
from homeward.chart.validation import MALFORMED
from schemas.diagnosis import Diagnosis
from schemas.results import Culture, PendingResult, Report, Result, UnreadResult

# A culture from just before the admission counts, and its members may be dated by its first sample.
_ANY_RESULT_DAYS = 14


@dataclass(frozen=True)
class Observed:
    results: list[Result]
    unread_results: list[UnreadResult]
    vitals: list[Result]
    cultures: list[Culture]
    reports: list[Report]
    pending: list[PendingResult]
    diagnoses: list[Diagnosis]


@dataclass
class _Sorted:
    samples: list[Sample] = field(default_factory=list)
    in_words: list[Json] = field(default_factory=list)


def observed(stay: StayChart) -> Observed:
    stay.pass_over_old("Observation", _ANY_RESULT_DAYS, partial(_days_it_bears, stay))
    records = _Sorted()
    stay.read("Observation", partial(_sort_observation, stay, records))
    stay.read("DiagnosticReport", partial(_sort_report, stay, records))
    measured = latest(stay, records.samples)
    cultured = cultures(stay, records.in_words)
    others = [record for record in records.in_words if reference_to(record) not in cultured.records]
    note_unread_reports(stay)
    awaited = pending(stay)
    named = {result.name for result in awaited}
    return Observed(
        results=measured.results,
        unread_results=measured.unread,
        vitals=measured.vitals,
        cultures=cultured.grown,
        reports=reports(stay, others),
        pending=awaited + list({r.name: r for r in cultured.unfinished if r.name not in named}.values()),
        diagnoses=pregnancy(stay),
    )


def _days_it_bears(stay: StayChart, observation: Json) -> int:
    """On a later stay. What may be any test is left to the readers."""
    with suppress(*MALFORMED):
        if "component" not in observation and name_of(observation["code"]):
            lab = lab_of(stay, observation)
            return lab.good_for_days if lab else days_it_shows_pregnancy(observation)
    return OLDEST_RESULT_DAYS


def _sort_observation(stay: StayChart, records: _Sorted, observation: Json) -> Aside | None:
    """A sample is set aside for now. It is marked as used if the snapshot comes to show it."""
    if susceptibility_of(observation):
        records.in_words.append(observation)
        return None
    outcomes = [sample_of(stay, each) for each in (observation, *parts_of(observation))]
    samples = [outcome for outcome in outcomes if isinstance(outcome, Sample)]
    records.samples += samples
    if samples:
        return Aside.REPLACED if any(sample.lab for sample in samples) else Aside.NO_BEARING
    # A culture of another visit, or a part of one that came after the discharge, may still bear on it.
    if "valueQuantity" not in observation:
        records.in_words.append(observation)
    return next((outcome for outcome in outcomes if isinstance(outcome, Aside)), None)


def _sort_report(stay: StayChart, records: _Sorted, report: Json) -> None:
    outcomes = [sample_of(stay, each) for each in values_within(report, full_text(report))]
    records.samples += [outcome for outcome in outcomes if isinstance(outcome, Sample)]
    records.in_words.append(report)
