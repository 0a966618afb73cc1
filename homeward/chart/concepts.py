"""Reading CodeableConcepts and statuses from raw JSON."""

from collections.abc import Mapping

from homeward.chart.references import Json
from schemas.base import one_line

MAX_TEXT = 300

_SYSTEMS = {
    "http://loinc.org": "loinc",
    "urn:oid:2.16.840.1.113883.6.1": "loinc",
    "http://snomed.info/sct": "snomed",
    "urn:oid:2.16.840.1.113883.6.96": "snomed",
    "http://hl7.org/fhir/sid/icd-10-cm": "icd10",
    "http://hl7.org/fhir/sid/icd-10": "icd10",
    "urn:oid:2.16.840.1.113883.6.90": "icd10",
    "http://hl7.org/fhir/sid/icd-9-cm": "icd9",
    "http://hl7.org/fhir/sid/icd-9-cm/diagnosis": "icd9",
    "urn:oid:2.16.840.1.113883.6.103": "icd9",
    "http://hl7.org/fhir/sid/icd-9-cm/procedure": "icd9",
    "urn:oid:2.16.840.1.113883.6.104": "icd9",
    "http://www.cms.gov/Medicare/Coding/ICD9": "icd9",
    "http://www.cms.gov/Medicare/Coding/ICD10": "pcs",
    "http://hl7.org/fhir/sid/icd-10-pcs": "pcs",
    "urn:oid:2.16.840.1.113883.6.4": "pcs",
    "http://www.ama-assn.org/go/cpt": "cpt",
    "urn:oid:2.16.840.1.113883.6.12": "cpt",
}


class UnreadableError(ValueError):
    """A resource says something that we cannot use. The message holds nothing from the chart."""


def text_of(value: str | None) -> str | None:
    if value is None:
        return None
    text = one_line(value)
    return (text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}...") or None


def codings(concept: Json | None) -> list[Json]:
    return list(concept.get("coding") or ()) if concept else []


def names(concept: Json | None) -> list[str]:
    """The concept's own text, then each coding's display."""
    if not concept:
        return []
    found = [name] if (name := text_of(concept.get("text"))) else []
    for coding in concept.get("coding") or ():
        if name := text_of(coding.get("display")):
            found.append(name)
    return found


def name_of(concept: Json | None) -> str | None:
    """What to call a concept: its words, or failing those its code."""
    if not concept:
        return None
    if named := names(concept):
        return named[0]
    return next((f"code {text_of(each['code'])}" for each in codings(concept) if each.get("code")), None)


def codes(*concepts: Json | None) -> set[str]:
    """Codes in lower case, whatever their system."""
    found = set()
    for concept in filter(None, concepts):
        for coding in concept.get("coding") or ():
            if code := coding.get("code"):
                found.add(code.strip().lower())
    return found


def codes_or_words(*concepts: Json | None) -> set[str]:
    return codes(*concepts) | {name.lower() for concept in concepts for name in names(concept)}


def standard_codes(concept: Json | None, local: Mapping[str, str]) -> list[tuple[str, str]]:
    """(system, code) pairs in the systems that we know, with the site's own names for them."""
    return [
        (system, coding["code"].strip())
        for coding in codings(concept)
        if (url := coding.get("system")) and (system := local.get(url) or _SYSTEMS.get(url.rstrip("/")))
        if coding.get("code")
    ]


def status_of(resource: Json, *allowed: str) -> str:
    """fhir.resources accepts any status code, so it is checked here."""
    status: str = resource.get("status", "").strip().lower()
    if status not in (*allowed, "entered-in-error", "unknown"):
        raise UnreadableError("its status is missing or is not a FHIR status")
    return status


def is_retracted(resource: Json) -> bool:
    said = codes_or_words(resource.get("verificationStatus"))
    return bool(said & {"entered-in-error", "entered in error", "refuted"})


def is_set(resource: Json, flag: str) -> bool:
    """The string "false" is truthy, and would turn an order into its opposite."""
    value = resource.get(flag)
    if value is not None and not isinstance(value, bool):
        raise UnreadableError(f"its {flag} is neither true nor false")
    return bool(value)
