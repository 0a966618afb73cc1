"""The team's own orders and bookings, as needs. They keep their names and dates."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime

from homeward.chart.arrangements.text import days_until
from homeward.knowledge.entries.library import Knowledge
from homeward.knowledge.entries.specialties import SPECIALTIES, Specialty
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.logic import Fact
from homeward.knowledge.terminology.drugs import plain
from homeward.knowledge.terminology.lab_words import in_patients_words
from homeward.needs.need import Need, from_fact
from schemas.arrangements import Booking, Order

# For an order with no date (Homeward policy).
USUAL_DAYS = {"test": 14, "visit": 14, "service": 7}
# A plan that says "in 1 week" for day 5 has not lost the order.
GRACE_DAYS = 7
# What was asked for with no date is met at any time in a year.
UNDATED_DAYS = 366
_A_LIMIT_ON_CARE = re.compile(
    r"\b(dnr|dnar|dni|[pm]olst|not\W+(\w+ ){0,2}(resuscitat|intubat)\w*|no cpr|comfort (care|measures))\b",
    re.I,
)
_SAYS_NOTHING = frozenset(
    plain(
        "a after ambulatory an and appointment at by care clinic consult contrast day days discharge follow "
        "for in month months of on order outpatient patient refer referral repeat service test the to up "
        "visit week weeks with without"
    ).split()
)


def orders(rule: Rule, case: Case, _: Knowledge) -> Iterator[Need]:
    for order in case.snapshot.arrangements.orders:
        days = days_until(order.due, case.snapshot) if order.due else USUAL_DAYS.get(order.kind)
        specialty = _specialty(order.name) if order.kind == "visit" else None
        yield replace(
            from_fact(rule, Fact(f"ordered: {order.name}", (order.reference,)), order.name),
            id=f"{rule.id}/{order.reference}",
            kind="test" if order.tests else "visit" if specialty else "teach",
            called="ordered",
            within_days=days,
            at_latest=days + GRACE_DAYS if days and order.due else UNDATED_DAYS,
            owner=specialty.owner if specialty else order.performer or "primary care",
            say=_what_to_do(order, specialty),
            tests=tuple(order.tests),
            patterns=() if order.tests else (specialty.words if specialty else any_word_of(order.name),),
            is_arranged=True,
        )


def bookings(rule: Rule, case: Case, _: Knowledge) -> Iterator[Need]:
    for booking in case.snapshot.arrangements.bookings:
        specialty = _specialty(booking.name)
        days = days_until(booking.starts_at.date(), case.snapshot)
        opening = f"See {specialty.who}" if specialty else "Go to your appointment"
        yield replace(
            from_fact(rule, Fact(f"booked: {booking.name}", (booking.reference,)), booking.name),
            id=f"{rule.id}/{booking.reference}",
            kind="visit",
            called="booked",
            within_days=days,
            at_latest=days + GRACE_DAYS,
            owner=specialty.owner if specialty else booking.name.lower(),
            say=f"{opening} within {{days}}. {when_and_where(booking)}",
            patterns=(specialty.words if specialty else any_word_of(booking.name),),
            is_arranged=True,
        )


def diet(rule: Rule, case: Case, _: Knowledge) -> Iterator[Need]:
    """A ward's "nothing by mouth" or "regular" is no direction for home."""
    words = case.snapshot.arrangements.diet
    if words and not re.search(r"\b(npo|nothing by mouth|regular|general|house)\b", words, re.IGNORECASE):
        yield replace(
            from_fact(rule, Fact(f"diet: {words}"), f"The diet ({words})"),
            called="teaching",
            say=f"Your diet in hospital was: {words}. Keep to it until your doctor changes it.",
            patterns=(re.compile(r"\b(diet|eat|food|salt|meals?)\b", re.IGNORECASE),),
        )


def code_status(rule: Rule, case: Case, _: Knowledge) -> Iterator[Need]:
    words = case.snapshot.arrangements.code_status or ""
    if _A_LIMIT_ON_CARE.search(words):
        yield replace(
            from_fact(rule, Fact(f"code status: {words}"), f"The code status ({words})"),
            called="its signed form to go with the patient",
            owner="discharging nurse",
            say=f"Your wishes for emergency care are on record: {words}. Take the signed form with you.",
            patterns=(_A_LIMIT_ON_CARE,),
        )


def _what_to_do(order: Order, specialty: Specialty | None) -> str:
    when = f" It is due by {_day(order.due)}." if order.due else ""
    if order.tests:
        return (
            f"Get a test within {{days}} to check your {in_patients_words(order.tests)} ({order.name}).{when}"
        )
    if specialty:
        return f"See {specialty.who} within {{days}}. Your team has asked for this: {order.name}.{when}"
    if order.kind == "equipment":
        return f"Your team has ordered this for home: {order.name}.{when} Tell us if it has not come."
    return f"Your team has ordered this, to be done within {{days}}: {order.name}.{when}"


def when_and_where(booking: Booking) -> str:
    people = f", with {booking.clinician}" if booking.clinician else ""
    place = f", at {booking.place}" if booking.place else ""
    when = f"{_day(booking.starts_at)}{_time(booking.starts_at)}"
    return f"This is booked ({booking.name}): {when}{people}{place}."


def _day(day: date) -> str:
    return f"{day:%A, %B} {day.day}"


def _time(moment: datetime) -> str:
    if (moment.hour, moment.minute) == (0, 0):
        return ""
    return f", {moment.hour % 12 or 12}:{moment:%M} {'am' if moment.hour < 12 else 'pm'}"


def _specialty(name: str) -> Specialty | None:
    """The first that is named: "Orthopedic surgery" is orthopedics. Cardiac rehab is no doctor's."""
    if re.search("(cardiac|pulmonary) rehab", name, re.IGNORECASE):
        return None
    places = [(found.start(), each) for each in SPECIALTIES.values() if (found := each.words.search(name))]
    own = [(start, each) for start, each in places if each.owner[:6] in name.lower()]
    return min(own or places, key=lambda place: place[0], default=(0, None))[1]


def any_word_of(name: str) -> re.Pattern[str]:
    """A plan may put an order in the patient's words, so the stem of any one of its own will do."""
    words = [word for word in plain(name).split() if word not in _SAYS_NOTHING and not word.isdigit()]
    stems = [re.escape(word[:5]) + (r"\b" if len(word) < 4 else "") for word in words]
    return re.compile("|".join(rf"\b{stem}" for stem in stems) or re.escape(name), re.IGNORECASE)
