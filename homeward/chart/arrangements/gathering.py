"""The arrangements of one stay, from its orders, bookings, people and payers."""

import re
from contextlib import suppress
from functools import partial

from homeward.chart.arrangements import people
from homeward.chart.arrangements.deadlines import due_by_remark
from homeward.chart.arrangements.requests import as_order, purpose_of
from homeward.chart.chart import is_stay
from homeward.chart.concepts import codes_or_words, name_of, names, text_of
from homeward.chart.encounters import bound
from homeward.chart.ledger import Aside
from homeward.chart.references import Json, reference_to
from homeward.chart.stay import StayChart
from homeward.chart.validation import MALFORMED
from schemas.arrangements import Arrangements, Authorization, Booking, EarlierStay, Order

_A_YEAR = 365
_DENIED = re.compile(r"denied|not (certified|approved)|rejected|^a3$", re.IGNORECASE)
_PENDING = re.compile(r"pend|^a4$", re.IGNORECASE)
_DIRECTIVE = {"adr", "dnr", "acd", "polst"}


def arrangements(stay: StayChart, patient: Json) -> Arrangements:
    requests = stay.read("ServiceRequest", partial(_request, stay))
    team = people.care_team(stay)
    diets = [*stay.read("NutritionOrder", partial(_diet, stay)), *_latest_first(requests, "diet")]
    directives = [*_latest_first(requests, "code status"), *stay.read("Consent", _directive)]
    equipment = stay.read("DeviceRequest", partial(_equipment, stay))
    found = Arrangements(
        orders=[*(each for each in requests if isinstance(each, Order)), *equipment],
        bookings=sorted(stay.read("Appointment", partial(_booking, stay)), key=lambda each: each.starts_at),
        care_team=team,
        diet="; ".join(dict.fromkeys(diets)) or None,
        code_status=next(iter(directives), None),
        coverage=stay.read("Coverage", partial(_coverage, stay)),
        authorizations=stay.read("ClaimResponse", partial(_authorization, stay)),
        earlier_stays=_earlier_stays(stay),
    )
    relatives = people.relatives(stay)
    # A misshapen Patient or Encounter is reported by the readers that cannot do without it.
    with suppress(*MALFORMED):
        found = found.model_copy(
            update={
                "primary_care": people.primary_care(stay, patient, team),
                "caregiver": people.caregiver(patient, [*relatives, *team]),
                "phone": people.phone_of(patient),
                "service": name_of(stay.encounter.get("serviceType")),
            }
        )
    return found


def _request(stay: StayChart, request: Json) -> Order | tuple[str, str, str] | Aside | None:
    """An order for after discharge. Or, of a diet or a directive: which it is, its date and its name."""
    purpose = purpose_of(stay, request)
    if isinstance(purpose, Aside):
        return purpose
    if purpose == "after discharge":
        return as_order(stay, request)
    if purpose in ("diet", "code status"):
        name = name_of(request.get("code")) or ""
        return purpose, request.get("authoredOn", ""), f"not: {name}" if request.get("doNotPerform") else name
    return Aside.NO_BEARING


def _latest_first(requests: list[Order | tuple[str, str, str]], purpose: str) -> list[str]:
    dated = sorted((each for each in requests if isinstance(each, tuple)), reverse=True)
    return [name for kind, _, name in dated if kind == purpose]


def _not_standing(stay: StayChart, order: Json) -> Aside | None:
    if order.get("status") != "active":
        return Aside.ENDED if order.get("status") == "completed" else Aside.CANCELLED
    if stay.is_elsewhere(order):
        return Aside.ANOTHER_VISIT
    return Aside.AFTER_DISCHARGE if stay.is_later(stay.date_of(order)) and not stay.is_linked(order) else None


def _diet(stay: StayChart, order: Json) -> str | Aside:
    oral, formula = order.get("oralDiet") or {}, order.get("enteralFormula") or {}
    concepts = [
        *(oral.get("type") or []),
        *(each.get("modifier") for each in oral.get("texture") or []),
        *(oral.get("fluidConsistencyType") or []),
        formula.get("baseFormulaType"),
    ]
    words = [
        *map(name_of, concepts),
        *map(text_of, (oral.get("instruction"), formula.get("baseFormulaProductName"))),
    ]
    return _not_standing(stay, order) or ", ".join(filter(None, words))


def _equipment(stay: StayChart, order: Json) -> Order | Aside:
    name = name_of(order.get("codeCodeableConcept")) or text_of(
        (order.get("codeReference") or {}).get("display")
    )
    name = name or "Equipment with no name"
    due = due_by_remark(stay, order, name)
    found = Order(reference=reference_to(order), name=name, kind="equipment", due=due)
    return _not_standing(stay, order) or found


def _directive(consent: Json) -> str | Aside:
    if consent.get("status") != "active":
        return Aside.ENDED
    if _DIRECTIVE.isdisjoint(codes_or_words(consent.get("scope"), *consent.get("category") or [])):
        return Aside.NO_BEARING
    concepts = [*((consent.get("provision") or {}).get("code") or []), *(consent.get("category") or [])]
    return next(filter(None, map(name_of, concepts)), "An advance directive is on file")


def _booking(stay: StayChart, appointment: Json) -> Booking | Aside:
    start = stay.moment(appointment.get("start"))
    if start and start.latest < stay.as_of:
        return Aside.ENDED
    # In an export made later, a visit that was booked at discharge has since been kept.
    if appointment.get("status") not in ("booked", "fulfilled", "arrived", "checked-in") or start is None:
        return Aside.CANCELLED
    made = stay.moment(appointment.get("created"))
    if stay.is_later(made) or (made is None and appointment["status"] != "booked"):
        return Aside.AFTER_DISCHARGE
    concepts = [*(appointment.get("specialty") or []), *(appointment.get("serviceType") or [])]
    words = [
        *(name for each in concepts for name in names(each)[:1]),
        text_of(appointment.get("description")),
    ]
    return Booking(
        reference=reference_to(appointment),
        name=", ".join(dict.fromkeys(filter(None, words))) or "Appointment",
        starts_at=start.earliest,
        clinician=_taking_part(appointment, "Practitioner"),
        place=_taking_part(appointment, "Location"),
    )


def _taking_part(appointment: Json, kind: str) -> str | None:
    actors = [each.get("actor") or {} for each in appointment.get("participant") or []]
    of_the_kind = [actor for actor in actors if kind in f"{actor.get('reference')} {actor.get('type')}"]
    return next((text_of(actor.get("display")) for actor in of_the_kind), None)


def _coverage(stay: StayChart, coverage: Json) -> str | Aside:
    if coverage.get("status") != "active" or stay.is_over(
        stay.moment((coverage.get("period") or {}).get("end"))
    ):
        return Aside.ENDED
    payers = [text_of(each.get("display")) for each in coverage.get("payor") or []]
    return next(filter(None, [*payers, name_of(coverage.get("type"))]), "An unnamed payer")


def _authorization(stay: StayChart, response: Json) -> Authorization | Aside:
    if response.get("use") != "preauthorization" or response.get("status") != "active":
        return Aside.NO_BEARING
    if (made := stay.moment(response.get("created"))) and not stay.holds(response, made):
        return Aside.ANOTHER_VISIT
    said = text_of(response.get("disposition")) or ""
    is_open = response.get("outcome") in ("queued", "partial") or _PENDING.search(said)
    is_denied = response.get("outcome") == "error" or _DENIED.search(said)
    return Authorization(
        reference=reference_to(response),
        name=text_of((response.get("request") or {}).get("display")) or said or "A request",
        state="denied" if is_denied else "pending" if is_open else "approved",
    )


def _earlier_stays(stay: StayChart) -> list[EarlierStay]:
    found = []
    for encounter, _ in stay.other_encounters() if stay.start else []:
        end = bound(encounter, "end", stay.zone)
        if stay.start and end and is_stay(encounter, stay.source) and "partOf" not in encounter:
            days = (stay.start.astimezone(stay.zone).date() - end.earliest.astimezone(stay.zone).date()).days
            if 0 <= days <= _A_YEAR:
                reason = stay.read_one(encounter, lambda each: name_of((each.get("reasonCode") or [None])[0]))
                stay.use(encounter)
                found.append(EarlierStay(reference=reference_to(encounter), days_before=days, reason=reason))
    return sorted(found, key=lambda each: each.days_before)
