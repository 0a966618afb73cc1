"""The free text that a record holds, wherever its type keeps it."""

from collections.abc import Iterator

from homeward.chart.concepts import name_of
from homeward.chart.notes.attachments import attached_text
from homeward.chart.notes.formats import text_of_attachment, text_of_html, within_the_limit
from homeward.chart.references import Json
from homeward.chart.results.report_text import full_text, is_a_note


def text_in(record: Json) -> str:
    """Raises UnreadableError, with the cause."""
    kind = record["resourceType"]
    if kind == "DiagnosticReport" and not is_a_note(record):
        return full_text(record)
    if kind in ("DocumentReference", "DiagnosticReport"):
        return within_the_limit(attached_text(record))
    if kind == "Composition":
        return within_the_limit("\n\n".join(_sections(record)))
    payload = record.get("payload") or []
    pieces = [
        record.get("description"),
        *(each.get("contentString") for each in payload),
        *(text_of_attachment(each["contentAttachment"]) for each in payload if "contentAttachment" in each),
        *(each.get("text") for each in record.get("note") or []),
    ]
    return within_the_limit("\n".join(filter(None, pieces)))


def _sections(parent: Json) -> Iterator[str]:
    for section in parent.get("section") or []:
        title = section.get("title") or name_of(section.get("code"))
        narrative = text_of_html((section.get("text") or {}).get("div", ""))
        yield f"{title.rstrip(':')}:\n{narrative}" if title else narrative
        yield from _sections(section)
