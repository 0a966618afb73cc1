"""The words of a DiagnosticReport, wherever it keeps them."""

import re

from homeward.chart.concepts import UnreadableError, codes, names
from homeward.chart.notes.attachments import CoverNoteError, attached_text
from homeward.chart.references import Json

_LONGEST = 20_000
# LOINC: history and physical, evaluation note, discharge summary.
_NOTES = {"34117-2", "51847-2", "18842-5"}
# Why a test was done is not what it found.
_NOT_FINDINGS = re.compile(
    r"\b(?:indications?|(?:clinical )?history|clinical (?:information|data)|reason for \w+"
    r"|comparison|technique)\s*:.*?(?=\n|\b(?:findings?|impression|conclusions?|diagnosis)\s*:|$)",
    re.IGNORECASE,
)
_IMPRESSION = re.compile(r"\b(?:impression|conclusions?|(?:final )?diagnosis)\s*:", re.IGNORECASE)


def is_a_note(report: Json) -> bool:
    return not _NOTES.isdisjoint(codes(*report.get("category") or []))


def full_text(report: Json) -> str:
    coded = [name for concept in report.get("conclusionCode") or [] for name in names(concept)[:1]]
    conclusion = report.get("conclusion")
    # A code says less than the words that it stands for: "nodule", of a calcified one.
    return "\n".join(
        filter(None, [(conclusion or "")[:_LONGEST], *([] if conclusion else coded), _attached(report)])
    )


def conclusion_of(report: Json) -> str:
    return report.get("conclusion") or _IMPRESSION.split(full_text(report))[-1]


def _attached(report: Json) -> str:
    if not report.get("presentedForm"):
        return ""
    try:
        text = attached_text(report)
    except CoverNoteError as cover:
        text = cover.words
    except UnreadableError:
        return ""  # `note_unread_reports` says so.
    text = re.sub(r"[^\S\n]+", " ", text)
    # A line that was wrapped goes on in lower case.
    text = re.sub(r" ?\n\s*+(?=[a-z])", " ", re.sub(r"\n\s+", "\n", text))
    return _NOT_FINDINGS.sub("", text).strip()
