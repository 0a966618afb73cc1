"""The lines, drains, stents and tubes that the patient leaves with."""

from collections.abc import Iterator
from functools import partial

from homeward.chart.concepts import names, standard_codes, text_of
from homeward.chart.ledger import Aside
from homeward.chart.procedures import Done
from homeward.chart.references import Json, reference_to
from homeward.chart.stay import StayChart
from homeward.knowledge.terminology.devices import (
    DEVICES,
    device_named,
    put_in_by,
    shown_by_diagnosis,
    taken_out_by,
)
from schemas.arrangements import Order
from schemas.diagnosis import Diagnosis
from schemas.notes import Statement
from schemas.procedure import Device

_NOT_IN_USE = {"inactive", "completed", "stopped", "on-hold"}


def devices(
    stay: StayChart, done: list[Done], diagnoses: list[Diagnosis], orders: list[Order], noted: list[Statement]
) -> list[Device]:
    """One of each kind. A Device record outranks a diagnosis, and both outrank a procedure."""
    recorded, ended = _recorded(stay)
    placed: dict[str, Device] = {}
    removed = set(ended)
    for each in done:
        for kind in taken_out_by(each.codes, each.words):
            placed.pop(kind, None)
            removed.add(kind)
        if (new := put_in_by(each.codes, each.words)) and new not in ended:
            placed[new] = _placed(new, each, diagnoses)
            removed.discard(new)
    found: dict[str, Device] = {key: each for key, each in placed.items() if _may_still_be_in(stay, each)}
    for device in [*_oxygen(orders, noted), *_diagnosed(stay, diagnoses), *recorded]:
        key = device.kind or device.name
        # Records and problem lists are often left active after a removal, so then it only may be in.
        day = placed[key].placed_day if key in placed else device.placed_day
        if key not in removed or device in recorded:
            found[key] = device.model_copy(update={"placed_day": day, "certain": key not in removed})
    if "feeding-tube" in found:
        found.pop("nasal-feeding-tube", None)
    return sorted(found.values(), key=lambda device: device.name.lower())


def _placed(kind: str, done: Done, diagnoses: list[Diagnosis]) -> Device:
    treated = {key for diagnosis in diagnoses if diagnosis.this_stay for key in diagnosis.active}
    return Device(
        reference=done.procedure.reference,
        name=DEVICES[kind].name,
        kind=kind,
        placed_day=done.procedure.day or 1,
        certain=DEVICES[kind].out_within_days is None or DEVICES[kind].left_in_for in treated,
    )


def _may_still_be_in(stay: StayChart, device: Device) -> bool:
    days = DEVICES[device.kind or ""].out_within_days
    if days is None or stay.start is None:
        return days != 0
    return days > 0 and (stay.as_of - stay.start).days + 1 - (device.placed_day or 1) <= days


def _diagnosed(stay: StayChart, diagnoses: list[Diagnosis]) -> Iterator[Device]:
    for diagnosis in diagnoses:
        concept = (stay.chart.get(diagnosis.reference) or {}).get("code")
        kind = shown_by_diagnosis(standard_codes(concept, stay.source.code_systems), diagnosis.name)
        if kind and kind != "lasting-implant" and not diagnosis.past:
            yield Device(reference=diagnosis.reference, name=DEVICES[kind].name, kind=kind)


def _oxygen(orders: list[Order], noted: list[Statement]) -> Iterator[Device]:
    """Oxygen for home needs its teaching from the day that it is ordered, or that a note asks for it."""
    asked = [each.reference for each in noted if (each.kind, each.subject) == ("service", "oxygen")]
    ordered = [
        each for each in orders if each.kind == "equipment" and device_named(each.name) == "home-oxygen"
    ]
    for reference in (*asked, *(each.reference for each in ordered)):
        yield Device(reference=reference, name=DEVICES["home-oxygen"].name, kind="home-oxygen")


def _recorded(stay: StayChart) -> tuple[list[Device], set[str]]:
    """Those in use, and the kinds of which the records show only ones that are out."""
    statements = stay.read("DeviceUseStatement", partial(_statement, stay))
    spoken_for = {device.reference for device, _ in statements}
    plain = [pair for pair in stay.read("Device", _device) if pair[0].reference not in spoken_for]
    in_use = [device for device, is_in in [*statements, *plain] if is_in]
    out = {device.kind for device, is_in in [*statements, *plain] if not is_in and device.kind}
    return in_use, out - {device.kind for device in in_use}


def _device(record: Json) -> tuple[Device, bool] | Aside:
    status = str(record.get("status", "")).strip().lower()
    if status == "entered-in-error":
        return Aside.ENTERED_IN_ERROR
    said = [
        *names(record.get("type")),
        *(text_of(each.get("name")) for each in record.get("deviceName") or []),
    ]
    return _named(reference_to(record), said), status not in _NOT_IN_USE


def _statement(stay: StayChart, record: Json) -> tuple[Device, bool] | Aside:
    status = str(record.get("status", "")).strip().lower()
    period = record.get("timingPeriod") or {}
    if status in ("entered-in-error", "intended"):
        return Aside.ENTERED_IN_ERROR if status == "entered-in-error" else Aside.CANCELLED
    if stay.is_later(stay.moment(period.get("start"), record.get("timingDateTime"))):
        return Aside.AFTER_DISCHARGE
    pointed_to = stay.chart.follow(record.get("device"), "Device", within=record)
    found = _device(pointed_to) if pointed_to else None
    if isinstance(found, tuple):
        device = (
            found[0]
            if pointed_to in stay.records("Device")
            else _named(reference_to(record), [found[0].name])
        )
    else:
        device = _named(reference_to(record), [text_of((record.get("device") or {}).get("display"))])
    return device, status not in _NOT_IN_USE and not stay.is_over(stay.moment(period.get("end")))


def _named(reference: str, said: list[str | None]) -> Device:
    words = [each for each in said if each]
    name = words[0] if words else "A device with no name"
    return Device(reference=reference, name=name, kind=device_named("; ".join(words)))
