"""Checking the resources that a snapshot rests on against FHIR R4, one at a time."""

from contextlib import suppress
from datetime import UTC

from fhir.resources.R4B import get_fhir_model_class
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from homeward.chart.dates import read_moment
from homeward.chart.references import Json
from homeward.chart.stay import MALFORMED, Stay

# Narrative and metadata are large and never read, and real servers exceed FHIR's limits on ids.
_UNREAD = ("id", "meta", "text", "extension", "identifier", "location", "participant", "presentedForm")


def validate(stay: Stay, resource: Json) -> None:
    """Note a gap if the resource is not valid. The readers have taken what they could from it."""
    kind = resource["resourceType"]
    try:
        get_fhir_model_class(kind).model_validate({k: v for k, v in resource.items() if k not in _UNREAD})
    except ValidationError as error:
        faults = [fault for fault in error.errors() if not _is_harmless(fault)]
        if fields := sorted({str(fault["loc"][0])[:40] if fault["loc"] else kind for fault in faults}):
            # Had a field that we need been missing, its reader would have said so.
            partial = any(fault["type"] not in ("missing", "extra_forbidden") for fault in faults)
            stay.gap(f"One {kind} is not valid FHIR R4 at: {', '.join(fields)}.", resource, partial=partial)
    except MALFORMED:
        stay.gap(f"One {kind} is not valid FHIR R4.", resource)


def _is_harmless(fault: ErrorDetails) -> bool:
    """An empty string, a padded code, or a time without its zone."""
    if fault["type"] in ("string_pattern_mismatch", "string_too_long"):
        return True
    with suppress(*MALFORMED):
        return bool(read_moment(fault["input"], UTC))
    return False
