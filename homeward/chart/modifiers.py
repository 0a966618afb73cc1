"""Marks by which a record says that it does not mean what its fields say.

FHIR forbids a reader to ignore a modifier extension or implicit rules that it does not know:
https://hl7.org/fhir/R4/extensibility.html#modifierExtension
"""

import marshal
from collections.abc import Iterator

from homeward.chart.references import Json
from homeward.chart.stay import StayChart

_MAY_CHANGE = "that Homeward does not know, which may change its meaning"


def unknown_modifier(stay: StayChart, record: Json) -> str | None:
    """The end of a sentence about the record, if it or a Medication or Specimen of it has such a mark."""
    known = stay.source.harmless_modifiers
    for each in (record, *stay.chart.pointed_to(record)):
        for name, url in _modifiers_in(each):
            if url not in known:
                mark = "implicit rules" if name == "implicitRules" else "a modifier extension"
                return f"has {mark} {_MAY_CHANGE}"
        if _is_subsetted(each):
            return "was sent with some of its fields left out"
    return None


def _modifiers_in(record: Json) -> Iterator[tuple[str, object]]:
    """At any depth: one may sit on a dosage, a reaction or a contained record."""
    packed = marshal.dumps(record)  # A search of this is far quicker than the walk, and nearly always enough.
    if b"implicitRules" not in packed and b"modifierExtension" not in packed:
        return
    waiting: list[object] = [record]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            waiting += value.values()
            if rules := value.get("implicitRules"):
                yield "implicitRules", rules
            if marks := value.get("modifierExtension"):
                for mark in marks if isinstance(marks, list) else [marks]:
                    yield "modifierExtension", mark.get("url") if isinstance(mark, dict) else None


def _is_subsetted(record: Json) -> bool:
    """A search with `_summary` or `_elements` tags what it returns."""
    meta = record.get("meta")
    return isinstance(meta, dict) and "SUBSETTED" in f"{meta.get('tag')}{meta.get('security')}"
