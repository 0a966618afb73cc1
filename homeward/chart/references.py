"""Every way in which one FHIR resource points to another, reduced to keys that can be compared."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

Json = dict[str, Any]

# The system of the identifier on each record that Homeward writes.
OWN_IDENTIFIERS = "urn:homeward:step"

_LITERAL = re.compile(r"(?:^|/)([A-Z][A-Za-z]+/[^/?#]+)(?:/_history/[^/]+)?/?$")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_CONDITIONAL = re.compile(r"([A-Z][A-Za-z]+)\?identifier=([^&]+)$")


def reference_to(resource: Json) -> str:
    return f"{resource['resourceType']}/{resource['id']}"


def without_narrative(resource: Json) -> Json:
    """It repeats the fields, except that an allergy with no code is often named only there."""
    if resource["resourceType"] == "AllergyIntolerance" or "text" not in resource:
        return resource
    return {key: value for key, value in resource.items() if key != "text"}


def keys_of(resource: Json, *urls: str | None) -> list[str]:
    """The keys by which other resources may refer to this one."""
    return [reference_to(resource), *keys_of_urls(urls), *aliases_of(resource)]


def keys_of_urls(urls: Iterable[str | None]) -> list[str]:
    return [_literal(url) for url in urls if url]


def is_alias(key: str) -> bool:
    return "?" in key or key.startswith("urn:")


def aliases_of(resource: Json) -> list[str]:
    """The keys that are no address: its identifiers, and its id as a urn."""
    kind = resource["resourceType"]
    keys = []
    if _UUID.fullmatch(resource["id"]):
        # A Bundle that is split into NDJSON keeps its urn references and loses their fullUrls.
        keys.append(f"urn:uuid:{resource['id'].lower()}")
    for identifier in objects_in(resource.get("identifier")):
        if "value" in identifier:
            keys.append(f"{kind}?{identifier.get('system', '')}|{identifier['value']}")
            keys.append(f"{kind}?{identifier['value']}")
    return keys


def urls_of(entry: Json) -> list[str | None]:
    """A Bundle entry's URL, and those that other copies of its resource had."""
    return [entry.get("fullUrl"), *(link.get("url") for link in entry.get("link", []))]


def key_in(reference: object, kind: str) -> str | None:
    """The key that a Reference points to: relative, absolute, versioned, urn, conditional or logical."""
    if not isinstance(reference, dict):
        return None
    if isinstance(target := reference.get("reference"), str) and target:
        return _key(target, kind)
    if isinstance(identifier := reference.get("identifier"), dict) and "value" in identifier:
        system = f"{identifier['system']}|" if "system" in identifier else ""
        return f"{kind}?{system}{identifier['value']}"
    return None


def objects_in(field: object) -> list[Json]:
    """What can be had of a list, before the record is known to be well formed."""
    return [each for each in field if isinstance(each, dict)] if isinstance(field, list) else []


def attachments_of(record: Json) -> list[Json]:
    """Of a DocumentReference or a DiagnosticReport."""
    contents = [each.get("attachment") for each in objects_in(record.get("content"))]
    return objects_in(contents) + objects_in(record.get("presentedForm"))


def patient_key(resource: Json) -> str | None:
    named = resource.get("subject") or resource.get("patient") or resource.get("beneficiary")
    return key_in(named or resource.get("for"), "Patient")


def participant_keys(resource: Json) -> list[str]:
    """An Appointment names its patient among those who take part."""
    parts = resource.get("participant") if resource["resourceType"] == "Appointment" else None
    actors = [each.get("actor") for each in objects_in(parts)]
    return [key for actor in actors if (key := key_in(actor, "Patient"))]


def encounter_key(resource: Json) -> str | None:
    visit = resource.get("encounter") or resource.get("context")
    if isinstance(visit, dict) and isinstance(listed := visit.get("encounter"), list):
        visit = listed[0] if listed else None  # A DocumentReference's.
    return key_in(visit, "Encounter")


@lru_cache(maxsize=4096)
def _key(target: str, kind: str) -> str:
    target = target.strip()
    if conditional := _CONDITIONAL.search(target):
        return f"{conditional[1]}?{unquote(conditional[2])}"
    return _literal(target if re.search("[/:#]", target) else f"{kind}/{target}")


def _literal(url: str) -> str:
    if url.lower().startswith("urn:"):
        return url.lower()
    return match[1] if (match := _LITERAL.search(url)) else url
