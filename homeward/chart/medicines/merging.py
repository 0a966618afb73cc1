"""The medicine list: merged by ingredient and route, with what ends at the hospital door set apart."""

import re
from collections import defaultdict
from typing import NamedTuple

from homeward.chart.medicines.courses import DosesGiven, course_of
from homeward.chart.medicines.doubts import note_doubts
from homeward.chart.medicines.entries import Entry
from homeward.chart.medicines.listings import ended_lately, entries
from homeward.chart.medicines.superseded import with_later_word
from homeward.chart.source import HospitalOnly
from homeward.chart.stay import StayChart
from homeward.dosing.measures import read_dose
from homeward.dosing.mentions import read_schedule
from homeward.knowledge.terminology.drugs import formulary, plain
from schemas.listing import Listing, Route
from schemas.medicine import Course, Medicine

_SOURCE_ORDER = ("discharge", "order", "inpatient", "home")
_INJECTION = re.compile(r"\b(inj|injection|injectable|injector)\b", re.IGNORECASE)
_INJECTED = ("intravenous", "intramuscular", "subcutaneous")
_NO_TREATMENT = ("fluid", "hypoglycemia-rescue", "procedure-only", "vaccine")
# Not mesalamine or vancomycin, which are meant to be given both ways at once.
_BY_EITHER_ROUTE = ("laxative", "acetaminophen", "aspirin")

_Key = tuple[tuple[str, ...], Route | None, str | None]


class MedicineList(NamedTuple):
    """`current` has the take-home medicines first. `supplies` are the names of needles and the like."""

    current: list[Medicine]
    finished: list[Medicine]
    supplies: list[str]


def medicines(stay: StayChart) -> MedicineList:
    found = entries(stay)
    supplies = {e.listing.name for e in found if _is_supply(e) and e.listing.state == "in_force"}
    groups = _group(stay, with_later_word(stay, [entry for entry in found if not _is_supply(entry)]))
    given = DosesGiven(stay)
    current, finished = [], []
    for key, group in groups.items():
        medicine = _medicine(key, group, course_of(stay, group, given))
        if _needs_listing(stay, key, group):
            current.append(medicine)
        elif medicine.course and not formulary().members(*_NO_TREATMENT).issuperset(medicine.ingredients):
            finished.append(medicine)
    current.sort(key=lambda medicine: (medicine.hospital_only, medicine.name.lower(), medicine.route or ""))
    finished.sort(key=lambda medicine: (medicine.name.lower(), medicine.route or ""))
    note_doubts(stay, current)
    return MedicineList(current, finished, sorted(supplies))


def _is_supply(entry: Entry) -> bool:
    """An insulin syringe is a supply, but "Lantus with pen needles" is a medicine."""
    name = entry.listing.name
    return formulary().is_supply(name) and {"insulin", "glucose", "ethanol"}.issuperset(entry.drug.parts)


def _group(stay: StayChart, found: list[Entry]) -> dict[_Key, list[Entry]]:
    groups: dict[_Key, list[Entry]] = defaultdict(list)
    stated: dict[tuple[str, ...], set[Route | None]] = defaultdict(set)
    # Entries that state a route go first, so that one without can join them.
    for entry in sorted(found, key=lambda entry: entry.route is None):
        drug = entry.drug.ingredients or (plain(entry.listing.name),)
        usual = _usual_route(entry)
        apart = _set_apart_as(stay, entry, entry.route or usual)
        if apart is None and _is_the_spare_route(entry, found):
            apart = "another route for an order by mouth"
        others = stated[drug]
        route = entry.route or (
            next(iter(others)) if len(others) == 1 and _could_be(entry, *others) else usual
        )
        groups[drug, route, apart].append(entry)
        if apart is None and entry.listing.state != "lapsed":
            others.add(route)
    return groups


def _is_the_spare_route(entry: Entry, found: list[Entry]) -> bool:
    """Pharmacy lists one "by mouth or rectum" order twice. Sent home as two, it would double the dose."""
    if entry.route != "rectal" or formulary().members(*_BY_EITHER_ROUTE).isdisjoint(entry.drug.parts):
        return False
    swallowed = [_as_written(other) for other in found if other.route == "oral"]
    return entry.listing.source == "inpatient" and _as_written(entry) in swallowed


def _as_written(entry: Entry) -> tuple[object, ...]:
    listing = entry.listing
    return entry.drug.ingredients, listing.source, listing.state, listing.dose, listing.frequency


def _usual_route(entry: Entry) -> Route | None:
    """Furosemide is usually swallowed, but "furosemide injection" never is."""
    usual = formulary().usual_route(entry.drug.ingredients)
    return None if _INJECTION.search(entry.listing.product) and usual not in _INJECTED else usual


def _could_be(entry: Entry, route: Route | None) -> bool:
    """Home "hydrocortisone" may be the ordered cream or a tablet, so only drugs never swallowed merge."""
    if _INJECTION.search(entry.listing.product):
        return route in _INJECTED
    usual = formulary().usual_route(entry.drug.ingredients)
    return usual != "oral" or (route != "rectal" and formulary().is_systemic(entry.drug.ingredients, route))


def _set_apart_as(stay: StayChart, entry: Entry, route: Route | None) -> str | None:
    if entry.listing.source in ("discharge", "home"):
        return None
    if formulary().members(*stay.source.never_lapse) & set(entry.drug.parts) and route == "oral":
        return None  # Warfarin is ordered one evening at a time.
    return next((kind.why for kind in stay.source.hospital_only if _is_kind(kind, entry, route)), None)


def _is_kind(kind: HospitalOnly, entry: Entry, route: Route | None) -> bool:
    listing, parts = entry.listing, entry.drug.parts
    words = " ".join(filter(None, [listing.name, listing.product, listing.frequency, listing.directions]))
    if kind.drugs and not (parts and formulary().members(*kind.drugs).issuperset(parts)):
        return False
    if (kind.routes and route not in kind.routes) or (kind.words and not re.search(kind.words, words, re.I)):
        return False
    if kind.up_to_mg is not None:
        weights = [
            span.high for (unit, _), span in read_dose(listing.dose or "", parts).items() if unit == "mg"
        ]
        return bool(weights) and max(weights) <= kind.up_to_mg
    if kind.one_time:
        rescue = formulary().members("rescue") & set(parts)
        return read_schedule(listing.frequency or "").one_time and not rescue
    return True


def _needs_listing(stay: StayChart, key: _Key, group: list[Entry]) -> bool:
    """What has stopped is listed only if the patient may still have it, or must not lose it unnoticed."""
    ingredients, _, apart = key
    for listing in (entry.listing for entry in group):
        if listing.state in ("in_force", "held") or (listing.state, listing.source) == ("stopped", "home"):
            return True
    # A prescription that was taken back may already have reached the pharmacy.
    if sum((entry.listing.state, entry.listing.source) == ("stopped", "discharge") for entry in group) > 1:
        return True
    critical = formulary().members(*stay.source.never_lapse) & set(ingredients)
    return bool(critical) and not apart and any(_ran_out(stay, entry) for entry in group)


def _ran_out(stay: StayChart, entry: Entry) -> bool:
    order = stay.chart.get(entry.listing.reference) or {}
    return entry.listing.state == "lapsed" and order.get("status") != "stopped" and ended_lately(stay, order)


def _medicine(key: _Key, group: list[Entry], course: Course | None) -> Medicine:
    _, route, apart = key
    group = sorted(group, key=_rank)
    if any(entry.listing.state == "in_force" and entry.listing.source != "home" for entry in group):
        group = [entry for entry in group if entry.listing.state != "lapsed"]
    distinct: dict[object, Listing] = {}
    for listing in (entry.listing for entry in group):
        # Pharmacy lists one ward order once for each product that could fill it: a capsule, and a liquid.
        name = None if listing.source == "inpatient" and listing.dose else plain(listing.name)
        says = (listing.dose, listing.frequency, listing.duration_days, listing.directions, name)
        distinct.setdefault(
            (listing.source, listing.state, None if listing.state == "lapsed" else says), listing
        )
    return Medicine(
        name=group[0].listing.name,
        ingredients=list(group[0].drug.ingredients),
        route=route,
        route_stated=any(entry.route for entry in group),
        hospital_only=apart is not None,
        set_apart_as=apart,
        listings=list(distinct.values()),
        course=course,
    )


def _rank(entry: Entry) -> tuple[bool, int, bool, float, str, int]:
    """In force first; then prescriptions before home entries, a course before its sequel, new before old."""
    listing, written = entry.listing, entry.written.earliest.timestamp() if entry.written else 0
    source = _SOURCE_ORDER.index(listing.source)
    is_sequel = listing.duration_days is None and listing.sequence is None
    return listing.state != "in_force", source, is_sequel, -written, listing.reference, listing.sequence or 0
