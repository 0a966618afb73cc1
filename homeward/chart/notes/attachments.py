"""An attachment's content, which is in the record or in a Binary that the record points to."""

import re

from homeward.chart.concepts import UnreadableError
from homeward.chart.notes.formats import text_of_attachment
from homeward.chart.references import Json, attachments_of, key_in, objects_in

_POINTS_ELSEWHERE = re.compile(
    r"\b(?:see|refer to|view|open(?! to))\b(?![^.]*\b(?:prior|previous|earlier|photo\w*|picture)\b)[^.]{0,30}"
    r"\b(?:attach\w+|scan(?:ned|s)?|pdf|report|document|media|link|pacs|paper)\b"
    r"|\b(?:report|results?|document|note|pdf)\b[^.]{0,20}\b(?:attached|scanned)\b"
    r"|^\W*(?:attached|scanned)\b",
    re.IGNORECASE,
)
# A longer text has something of its own to say.
_LONGEST_COVER_NOTE = 120


class CoverNoteError(UnreadableError):
    """The text only points to the real one. Its few `words` may still name a finding."""

    def __init__(self, cause: UnreadableError, words: str) -> None:
        super().__init__(str(cause))
        self.words = words


def attached_text(record: Json) -> str:
    """Attachments of different types are one text in several formats, so the first that reads will do."""
    by_type: dict[str, list[Json]] = {}
    for attachment in attachments_of(record):
        whole = _with_contained_content(record, attachment)
        by_type.setdefault(str(whole.get("contentType")), []).append(whole)
    failure, cover = UnreadableError("its text was not given"), ""
    for _, parts in sorted(by_type.items(), key=lambda each: "pdf" in each[0]):
        try:
            text = "\n\n".join(map(text_of_attachment, parts))
        except UnreadableError as error:
            failure = error
            continue
        if text.strip() and not points_elsewhere(text):
            return text
        cover = cover or text.strip()
    raise CoverNoteError(failure, cover) if cover else failure


def points_elsewhere(text: str) -> bool:
    """Whether it only stands in for the real text, as "See scanned report" does."""
    return len(text.strip()) <= _LONGEST_COVER_NOTE and bool(_POINTS_ELSEWHERE.search(text))


def binary_key(attachment: Json) -> str | None:
    """Where its content is, if it has none of its own."""
    return None if attachment.get("data") else key_in({"reference": attachment.get("url")}, "Binary")


def fill(attachment: Json, binary: Json) -> None:
    """A chart keeps the content with its note, so that the two are stored and deleted together."""
    if binary.get("resourceType") == "Binary":
        attachment["data"] = binary.get("data")
        attachment["contentType"] = attachment.get("contentType") or binary.get("contentType")


def _with_contained_content(record: Json, attachment: Json) -> Json:
    whole = dict(attachment)
    for inside in objects_in(record.get("contained")):
        if binary_key(attachment) == f"#{inside.get('id')}":
            fill(whole, inside)
    return whole
