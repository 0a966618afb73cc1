"""Keeping names, numbers, addresses and calendar dates from a model, even where chart text repeats them."""

import re
from collections.abc import Iterable, Iterator

from homeward.chart.references import Json
from homeward.knowledge.terminology.labs import LABS
from schemas.arrangements import Arrangements
from schemas.base import one_line

REMOVED = "[removed]"

_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_NOT_A_DOSE = r"(?! ?(?:mg|mcg|g|ml|units?|meq)\b)"
_AFTER_DATE_WORD = "(?:{})".format(
    "|".join(rf"(?<=\b{word} )" for word in ("on", "until", "till", "through", "thru", "since", "starting"))
)
_ALWAYS = re.compile(
    r"\b\d{4}[-/]\d\d?[-/]\d\d?(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d)?)?"
    rf"|\b\d\d?([-/.])\d\d?\1(?:\d{{4}}|\d\d)\b{_NOT_A_DOSE}"
    rf"|\b{_DAY}[ -](?:of )?{_MONTH}[ ,-]+\d{{4}}\b|\b{_MONTH} (?:{_DAY},? )?\d{{4}}\b"
    rf"|\b(?!may){_MONTH} {_DAY}\b{_NOT_A_DOSE}"
    rf"|\b{_DAY}[ -](?:of )?(?!may){_MONTH}(?!\w)(?:-\d\d\b)?"
    # These are a date only after such a word: "1/2" is usually half a tablet, and "may" a verb.
    rf"|{_AFTER_DATE_WORD}(?:\d\d?/\d\d?|may {_DAY}|{_DAY} may)\b(?! ?(?:tab|pill|cap|of)){_NOT_A_DOSE}"
    r"|\b\d{3}-\d\d-\d{4}\b|(?:\(\d{3}\) ?|\b\d{3}[-.])\d{3}[-.]\d{4}\b|(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.]+"
    r"|\bmrn\W{0,3}[\w-]*\d[\w-]*",
    re.IGNORECASE,
)
# Mrs White has a white cell count too.
_OWN_PHRASES = "|".join(re.escape(lab.label) for lab in LABS.values() if " " in lab.label)
# Shorter ones would take doses and ordinary words with them.
_SHORTEST_WORD, _SHORTEST_NUMBER = 2, 4


def identifiers(patient: Json, encounter: Json) -> list[str]:
    """The words and numbers that would tell who the patient is."""
    people = [patient, *_objects(patient.get("contact"))]
    # An id with no digit is a word, such as "patient" or "example", and no record number.
    found = [patient.get("birthDate"), *re.findall(r".*\d.*", str(patient.get("id")))]
    for name in (name for person in people for name in _objects(person.get("name"))):
        found += [
            word for text in _strings(name, "family", "given", "text") for word in re.split(r"[\s,-]+", text)
        ]
    for person in people:
        found += [text for address in _objects(person.get("address")) for text in _strings(address, *_PLACES)]
        found += [point.get("value") for point in _objects(person.get("telecom"))]
    found += [number.get("value") for r in (patient, encounter) for number in _objects(r.get("identifier"))]
    texts = {one_line(str(text)).strip(" .") for text in found if text}
    return sorted(t for t in texts if len(t) >= (_SHORTEST_NUMBER if re.search(r"\d", t) else _SHORTEST_WORD))


def names_in(arrangements: Arrangements) -> list[str]:
    """Of relatives and staff, whole: their single words would take "Care" and "Clinic" with them."""
    people = [*arrangements.care_team, arrangements.primary_care, arrangements.caregiver]
    names = [*(each.name for each in people if each), *(each.clinician for each in arrangements.bookings)]
    return [name for name in names if name]


def redact(text: str, known: Iterable[str]) -> str:
    text = _ALWAYS.sub(REMOVED, text)
    present = [identifier for identifier in known if _may_be_in(text, identifier)]
    if not present:
        return text
    patterns = [_pattern(identifier) for identifier in sorted(present, key=len, reverse=True)]
    known_or_own = "|".join([f"({_OWN_PHRASES})", *patterns])
    return _ALWAYS.sub(REMOVED, re.sub(known_or_own, lambda found: found[1] or REMOVED, text))


def _may_be_in(text: str, identifier: str) -> bool:
    """Outside ASCII, a pattern's idea of letter case is not that of `lower`."""
    return not (text.isascii() and identifier.isascii()) or identifier.lower() in text.lower()


def _pattern(identifier: str) -> str:
    if identifier.isdigit():
        return rf"(?<![\d.]){identifier}(?!\d)(?i:{_NOT_A_DOSE})"
    # A short name is often a word too (Day, May, Do), so it counts only with its capital.
    spelled = f"(?i:{re.escape(identifier)})"
    if len(identifier) <= 4 and identifier.isalpha():
        spelled = f"(?:{identifier.title()}|{identifier.upper()})"
    return rf"(?<![^\W_]){spelled}(?![^\W_])"


_PLACES = ("line", "city", "postalCode", "text")


def _objects(value: object) -> list[Json]:
    """Whatever shape a malformed Patient has, its identifiers must still be found."""
    items = value if isinstance(value, list) else [value]
    return [
        {"text": item, "value": item} if isinstance(item, str) else item
        for item in items
        if isinstance(item, dict | str)
    ]


def _strings(source: Json, *fields: str) -> Iterator[str]:
    for field in fields:
        value = source.get(field)
        yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))
