"""What a server gave for one chart, and what it refused or withheld."""

import hashlib
import re
from collections.abc import Collection, Iterator

from homeward.chart.chart import Chart, Shortfall
from homeward.chart.references import key_in
from homeward.chart.server_warnings import routine_entry
from homeward.chart.source import Source
from homeward.survey.finding import Finding
from homeward.survey.profile_lines import Line


def access(chart: Chart, source: Source, offered: Collection[str] | None) -> Iterator[Finding]:
    """`offered` are the types in the server's CapabilityStatement."""
    absent = []
    for shortfall in chart.shortfalls:
        if shortfall.severity:
            yield _warning(shortfall, source)
        elif shortfall.partial:
            is_barred = "HTTP 40" in shortfall.message
            advice = f" Check that the client may search {shortfall.kind}." if is_barred else ""
            yield Finding("fail", "Refused", shortfall.message + advice)
        elif offered is not None and shortfall.kind not in offered:
            absent.append(shortfall.kind)
        else:
            message = f"{shortfall.kind} records could not all be read. Plans are made without them."
            yield Finding("note", "Refused", message)
    if absent:
        yield Finding("ok", "Not offered", f"The server has no {', '.join(absent)}.")
    keys = [
        key_in(order.get("medicationReference"), "Medication") for order in chart.all("MedicationRequest")
    ]
    if any(key and key.startswith("Medication/") and not chart.get(key) for key in keys):
        message = "Medications could not be read, so drugs are known only by the names on their orders."
        yield Finding("note", "Refused", message)


def _warning(warning: Shortfall, source: Source) -> Finding:
    said = " ".join([f"The {warning.severity}", *warning.codes])
    said += f" says: {warning.diagnostics.rstrip('.')}." if warning.diagnostics else " gives no detail."
    if entry := routine_entry(warning, source):
        return Finding("ok", "Routine", f"{said} {entry.why}")
    lines: tuple[Line, ...] = ()
    if warning.severity == "warning" and warning.diagnostics:
        digest = hashlib.sha256(warning.diagnostics.encode()).hexdigest()[:6]
        table = ("routine_warnings", f"{warning.kind.lower()}-{digest}")
        pattern = re.escape(warning.diagnostics).replace("\\ ", " ")
        lines = Line(table, "diagnostics", pattern), Line(table, "why")
    message = f"{warning.kind} records may be missing. {said}"
    return Finding("fail" if warning.partial else "note", "Withheld", message, lines)
