"""The text of an attachment: plain text, HTML, C-CDA, RTF, or a PDF with a text layer."""

import base64
import io
import json
import logging
from collections.abc import Callable
from email.message import Message
from functools import lru_cache
from typing import Any

from lxml import etree
from striprtf.striprtf import rtf_to_text

from homeward.chart.concepts import UnreadableError
from homeward.chart.references import Json

MOST_BYTES = 10 * 2**20
MOST_CHARACTERS = 200_000
MOST_PAGES = 200

_CDA = "{urn:hl7-org:v3}"
_BLOCKS = {"p", "div", "tr", "li", "br", "table", "dt", "dd", "pre", "paragraph", "item", "caption"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "title"}
_CELLS = {"td", "th"}
# What is struck out was taken back by its author.
_NOT_TEXT = ("head", "script", "style", "del", "s", "strike")
# Fewer letters than this on a page are a fax header or a stamp, on a picture.
_FEWEST_LETTERS_A_PAGE = 20
# A picture of so many pixels is no logo. Beside one, a page needs more letters than a fax header has.
_SMALLEST_SCAN = 500_000
_FEWEST_LETTERS_BESIDE_A_SCAN = 200

# It logs pieces of the file that it cannot parse.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def text_of_attachment(attachment: Json) -> str:
    """Raises UnreadableError, with the cause."""
    data = attachment.get("data")
    if not data:
        raise UnreadableError("its text was not given")
    if len(data) > MOST_BYTES * 4 // 3:
        raise UnreadableError(f"it is over {MOST_BYTES >> 20} MB")
    try:
        content = base64.b64decode(data)
    except ValueError:
        raise UnreadableError("its data is not base64") from None
    header = Message()
    header["content-type"] = attachment.get("contentType") or "text/plain"
    reader = _READERS.get(header.get_content_type())
    if reader is None:
        is_picture = header.get_content_maintype() == "image"
        raise UnreadableError("it is a scan" if is_picture else "its format is not one that Homeward reads")
    try:
        charset = header.get_content_charset()
    except ValueError:
        raise UnreadableError("its character set is not known") from None
    # RTF writes an emoji as two halves, and half of one can be neither stored nor sent.
    text = reader(content, charset).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return within_the_limit(text)


def within_the_limit(text: str) -> str:
    if len(text) > MOST_CHARACTERS:
        raise UnreadableError(f"it is over {MOST_CHARACTERS:,} characters long")
    return "\n".join(text.splitlines())


def text_of_html(markup: str) -> str:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True)
    root = etree.fromstring(markup.encode(errors="replace"), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise UnreadableError("its HTML could be parsed only in part")
    if root is None:
        return ""
    etree.strip_elements(root, *_NOT_TEXT, with_tail=False)
    return _laid_out(root)


def _plain(content: bytes, charset: str | None) -> str:
    try:
        return content.decode(charset or json.detect_encoding(content), "replace").removeprefix("\ufeff")
    except (LookupError, ValueError):
        raise UnreadableError("its character set is not known") from None


def _html(content: bytes, charset: str | None) -> str:
    return text_of_html(_plain(content, charset))


def _rtf(content: bytes, _: str | None) -> str:
    try:
        return str(rtf_to_text(content.decode("latin-1"), errors="replace"))  # type: ignore[no-untyped-call]
    except Exception:  # A damaged file raises errors of many types.
        raise UnreadableError("its RTF could not be parsed") from None


def _cda(content: bytes, _: str | None) -> str:
    """The narrative of each section. Its coded entries say the same for a machine."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError:
        raise UnreadableError("its XML could not be parsed") from None
    parts = [part for section in root.iter(f"{_CDA}section") for part in section]
    narrative = [part for part in parts if part.tag in (f"{_CDA}title", f"{_CDA}text")]
    if not narrative:
        raise UnreadableError("it is XML with no C-CDA narrative")
    return "\n".join(map(_laid_out, narrative))


@lru_cache(maxsize=8)
def _pdf(content: bytes, _: str | None) -> str:
    from pypdf import PdfReader  # It is slow to import, and most charts have no PDF.

    try:
        pages = PdfReader(io.BytesIO(content)).pages
        texts = [page.extract_text() for page in pages] if len(pages) <= MOST_PAGES else None
        has_a_scan = any(map(_is_a_scanned_page, pages, texts or []))
    except Exception:  # A damaged file raises errors of many types.
        raise UnreadableError("its PDF could not be opened") from None
    if texts is None:
        raise UnreadableError(f"it has over {MOST_PAGES} pages")
    text = "\n".join(texts)
    if sum(map(str.isalpha, text)) < _FEWEST_LETTERS_A_PAGE * len(texts):
        raise UnreadableError("it is a scan")
    if has_a_scan:
        raise UnreadableError("at least one of its pages is a scan")
    return text


def _is_a_scanned_page(page: Any, text: str) -> bool:
    if sum(map(str.isalpha, text)) >= _FEWEST_LETTERS_BESIDE_A_SCAN:
        return False
    if "/Resources" not in page or "/XObject" not in page["/Resources"]:
        return False
    drawn = [each.get_object() for each in page["/Resources"]["/XObject"].values()]
    return any(each["/Width"] * each["/Height"] >= _SMALLEST_SCAN for each in drawn if "/Width" in each)


def _laid_out(root: etree._Element) -> str:
    """A block is a line, a heading ends in a colon, and the cells of a row are parted by bars."""
    pieces = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        tag = str(element.tag).removeprefix(_CDA)
        if event == "start":
            opening = "\n\n" if tag in _HEADINGS else "\n" if tag in _BLOCKS else ""
            opening += "- " if tag in ("li", "item") else ""
            pieces += [opening, (element.text or "") if tag == "pre" else _flowed(element.text)]
        else:
            closing = ":\n" if tag in _HEADINGS else " | " if tag in _CELLS else "\n" * (tag in _BLOCKS)
            pieces += [closing, "" if element is root else _flowed(element.tail)]
    lines = (line.strip(" |") for line in "".join(pieces).replace("::", ":").split("\n"))
    return "\n".join(filter(None, lines))


def _flowed(text: str | None) -> str:
    return (text or "").replace("\n", " ")


_READERS: dict[str, Callable[[bytes, str | None], str]] = {
    **dict.fromkeys(("text/plain", "text/markdown"), _plain),
    **dict.fromkeys(("text/html", "application/xhtml+xml"), _html),
    **dict.fromkeys(("text/rtf", "application/rtf", "text/richtext"), _rtf),
    **dict.fromkeys(("text/xml", "application/xml", "application/hl7-cda+xml", "application/cda+xml"), _cda),
    "application/pdf": _pdf,
}
