"""A server's warnings, and which of them mean that records which matter are missing."""

import re
from collections.abc import Iterator

from homeward.chart.chart import Shortfall
from homeward.chart.concepts import codes
from homeward.chart.references import Json
from homeward.chart.source import RoutineWarning, Source
from homeward.chart.validation import MALFORMED
from schemas.base import one_line

ROUTINELY_WITHHELD = "The server says that it leaves some records out. The site's profile calls that routine."
# Its kind is no type of record, because no reader is to take its own records for lost.
ROUTINE = "OperationOutcome"
_LONGEST_DIAGNOSTICS = 1_000


def shortfalls_in(outcome: Json, kind: str, message: str, *, partial: bool = True) -> Iterator[Shortfall]:
    """One for each issue that is more than information. `message` may hold `{severity}`."""
    try:
        issues = [_issue(each) for each in outcome["issue"]]
    except MALFORMED:
        issues = [("error", (), "")]
    for severity, details, diagnostics in issues:
        if severity != "information":
            yield Shortfall(kind, message.format(severity=severity), partial, details, diagnostics, severity)


def judged(shortfall: Shortfall, source: Source) -> Shortfall | None:
    """None for a harmless warning. A routine one is still stated, but leaves the chart whole.

    So do missing notes, but only at a site that says it has none.
    """
    if set(shortfall.codes) & {code.lower() for code in source.harmless_warnings}:
        return None
    if routine_entry(shortfall, source):
        return shortfall._replace(kind=ROUTINE, message=ROUTINELY_WITHHELD, partial=False)
    if shortfall.kind == "DocumentReference":
        return shortfall._replace(partial=source.has_notes)
    return shortfall


def routine_entry(shortfall: Shortfall, source: Source) -> RoutineWarning | None:
    if shortfall.severity != "warning":
        return None
    return next((entry for entry in source.routine_warnings.values() if _matches(entry, shortfall)), None)


def _matches(entry: RoutineWarning, warning: Shortfall) -> bool:
    if not entry.enabled or (entry.code and entry.code.lower() not in warning.codes):
        return False
    return not entry.diagnostics or bool(re.fullmatch(entry.diagnostics, warning.diagnostics, re.IGNORECASE))


def _issue(issue: Json) -> tuple[str, tuple[str, ...], str]:
    severity = issue["severity"].lower()
    diagnostics = one_line(issue.get("diagnostics") or "")[:_LONGEST_DIAGNOSTICS]
    details = tuple(sorted(codes(issue.get("details"))))
    return severity if severity in ("information", "warning") else "error", details, diagnostics
