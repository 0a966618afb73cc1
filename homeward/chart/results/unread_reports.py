"""The reports of this stay whose findings Homeward could not read."""

from functools import partial

from homeward.chart.concepts import UnreadableError, name_of
from homeward.chart.notes.attachments import attached_text, points_elsewhere
from homeward.chart.references import Json
from homeward.chart.results.measurements import NOT_FINAL, taken_at
from homeward.chart.results.report_text import is_a_note
from homeward.chart.results.samples import why_not_known
from homeward.chart.stay import StayChart
from homeward.knowledge.terminology.drugs import plain

# A conclusion in these words alone tells of the report, and not of the patient.
_ONLY_A_STATUS = frozenset(
    plain(
        "abnormal available complete completed critical done exam final findings is performed report "
        "reported result resulted results signed study the verified"
    ).split()
)
_LONGEST_NAME = 80


def note_unread_reports(stay: StayChart) -> None:
    stay.read("DiagnosticReport", partial(_note_if_unread, stay))


def _note_if_unread(stay: StayChart, report: Json) -> None:
    """A question, unless its conclusion or its results say what it found."""
    if is_a_note(report) or why_not_known(stay, report) or not _is_of_the_stay(stay, report):
        return
    conclusion = report.get("conclusion") or ""
    if report.get("presentedForm"):
        cause = _why_not_read(report)
    elif report.get("status") in NOT_FINAL or _has_results(stay, report):
        cause = None
    else:
        cause = "its text was not given" if points_elsewhere(conclusion) else None
    if cause is None:
        return
    name = (name_of(report.get("code")) or "unnamed")[:_LONGEST_NAME]
    if points_elsewhere(conclusion) or not (_concludes(report) or _has_results(stay, report)):
        stay.unread(report, f"A report ({name}) was not read, because {cause}. Read it yourself.")
    else:
        read = "conclusion" if conclusion else "results"
        message = f"Homeward read the {read} of a report ({name}), but not its attachment, because {cause}."
        stay.gap(message, report, partial=False)


def _is_of_the_stay(stay: StayChart, report: Json) -> bool:
    when = taken_at(stay, report) or stay.moment(report.get("issued"))
    return not stay.is_elsewhere(report) and (when is None or stay.holds(report, when))


def _why_not_read(report: Json) -> str | None:
    try:
        attached_text(report)
    except UnreadableError as error:
        return str(error)
    return None


def _concludes(report: Json) -> bool:
    words = set(plain(report.get("conclusion") or "").split())
    own_name = set(plain(name_of(report.get("code")) or "").split())
    return bool(words - _ONLY_A_STATUS - own_name or report.get("conclusionCode"))


def _has_results(stay: StayChart, report: Json) -> bool:
    listed = [stay.chart.follow(each, "Observation", within=report) for each in report.get("result") or []]
    return any(each and not points_elsewhere(each.get("valueString") or "") for each in listed)
