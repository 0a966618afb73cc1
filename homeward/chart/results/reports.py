"""This stay's final reports, and what they found."""

import re
from functools import cache, partial

from homeward.chart.concepts import codes, name_of, status_of, text_of
from homeward.chart.ledger import Aside
from homeward.chart.references import Json, reference_to
from homeward.chart.results.measurements import (
    NOT_FINAL,
    STATUSES,
    is_laboratory,
    is_positive,
    taken_at,
    value_in_words,
)
from homeward.chart.results.negation import is_denied, sentences
from homeward.chart.results.report_text import conclusion_of, full_text, is_a_note
from homeward.chart.results.samples import why_not_known
from homeward.chart.stay import StayChart
from homeward.knowledge.entries.library import built_in_knowledge
from homeward.knowledge.entries.result_entries import FindingEntry
from schemas.results import Report, ReportFinding

_LONGEST_QUOTE = 140
_NARRATIVE = {"imaging", "procedure", "pathology"}
_OF_TISSUE = re.compile(r"patholog|cytolog|histolog|biopsy|diagnosis", re.IGNORECASE)
_ADVICE = re.compile(
    r"recommend|advis|suggest(?:ed)?\b|should|follow.?up|repeat|\bin \d+.{0,6}(?:week|month)", re.I
)
_ONLY_IF = re.compile(r"\b(?:if|as) (?:\w+ly )?(?:indicated|needed|warranted|desired)|optional|\bif\b", re.I)
_INTERVAL = re.compile(r"\b(?:in|at|within) (?:\d+ ?(?:-|to) ?)?(\d{1,2}) ?(day|week|month|year)", re.I)
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}


def reports(stay: StayChart, candidates: list[Json]) -> list[Report]:
    """Newest first. An Observation in words counts as a report only if it has a finding."""
    found = [stay.read_one(record, partial(_report, stay)) for record in candidates]
    return sorted(filter(None, found), key=lambda report: -(report.day or 0))


def _report(stay: StayChart, record: Json) -> Report | Aside | None:
    is_report = record["resourceType"] == "DiagnosticReport"
    categories = codes(*record.get("category") or [])
    if is_a_note(record) or not (is_report or is_laboratory(record) or categories & _NARRATIVE):
        return None
    if aside := why_not_known(stay, record):
        return aside
    when = taken_at(stay, record) or stay.moment(record.get("issued"))
    if stay.is_elsewhere(record) or (when and not stay.holds(record, when)):
        return Aside.ANOTHER_VISIT
    if status_of(record, *STATUSES) in NOT_FINAL:
        return None
    name = name_of(record.get("code")) or "Unnamed report"
    text = _text_of_report(stay, record) if is_report else _text_of_observation(record)
    findings, denied = _findings(name, text)
    if not (findings or (is_report and text)):
        return Aside.NO_BEARING
    return Report(
        reference=reference_to(record),
        name=name,
        day=stay.day(when),
        conclusion=text_of((conclusion_of(record) if is_report else "") or text),
        findings=findings,
        denies=denied,
        follow_up_days=_follow_up_days(text) if findings else None,
    )


def _text_of_report(stay: StayChart, report: Json) -> str:
    """With that of its results which have no category, and so are not read by themselves."""
    results = [stay.chart.follow(each, "Observation", within=report) for each in report.get("result") or []]
    own = [each for each in results if each and not each.get("category") and not why_not_known(stay, each)]
    text = full_text(report)
    if is_positive(report):
        text = f"{name_of(report.get('code'))}: {text}"
    return "\n".join(filter(None, [text, *map(_text_of_observation, own)]))


def _text_of_observation(observation: Json) -> str:
    words = value_in_words(observation)
    if is_positive(observation):
        return f"{name_of(observation.get('code'))}: {words or 'positive'}"
    # What a laboratory writes beside its other tests is comment: "patients with more muscle mass...".
    is_comment = is_laboratory(observation) and not _OF_TISSUE.search(name_of(observation.get("code")) or "")
    return "" if is_comment else words


def _findings(name: str, text: str) -> tuple[list[ReportFinding], list[str]]:
    """What it asserts, and the kinds that it only denies."""
    asserted: dict[str, str] = {}
    denied: set[str] = set()
    for sentence in sentences(text):
        for kind, entry, words in _entries():
            said = [not is_denied(sentence, *found.span()) for found in words.finditer(sentence)]
            if any(said) and _counts(entry, name, sentence):
                asserted.setdefault(kind, sentence)
            elif said and not any(said):
                denied.add(kind)
    entries = built_in_knowledge().findings
    kinds = [kind for kind in asserted if not entries[kind].advised] or list(asserted)[:1]
    findings = [ReportFinding(kind=kind, words=_quoted(asserted[kind])) for kind in kinds]
    return findings, sorted(denied - asserted.keys())


def _counts(entry: FindingEntry, name: str, sentence: str) -> bool:
    if entry.advised and (not _ADVICE.search(sentence) or _ONLY_IF.search(sentence)):
        return False
    if entry.place and not re.search(entry.place, f"{name} {sentence}", re.IGNORECASE):
        return False
    return not (entry.benign and re.search(entry.benign, sentence, re.IGNORECASE))


def _quoted(sentence: str) -> str:
    words = _IMPRESSION_OR_NUMBER.sub("", text_of(sentence) or "")
    return words if len(words) <= _LONGEST_QUOTE else f"{words[:_LONGEST_QUOTE].rpartition(' ')[0]}..."


_IMPRESSION_OR_NUMBER = re.compile(r"^(?:(?:impression|findings?|conclusions?):|\d\))\s*", re.IGNORECASE)


def _follow_up_days(text: str) -> float | None:
    """The soonest test that it advises. Of "in 6 to 12 months", the end."""
    advice = [sentence for sentence in sentences(text) if _ADVICE.search(sentence)]
    intervals = [found for sentence in advice for found in _INTERVAL.finditer(sentence)]
    return min((int(found[1]) * _DAYS_IN[found[2].lower()] for found in intervals), default=0) or None


@cache
def _entries() -> list[tuple[str, FindingEntry, re.Pattern[str]]]:
    entries = built_in_knowledge().findings
    return [
        (kind, entries[kind], re.compile(words, re.IGNORECASE))
        for kind in entries.ids()
        if (words := entries[kind].words)
    ]
