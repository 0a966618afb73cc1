"""What notes ask for, as needs. Each keeps its own deadline and its quotation."""

import re
from collections.abc import Iterator
from dataclasses import replace

from homeward.chart.arrangements.text import days_until
from homeward.chart.notes.lexicon import (
    ANY_TEST,
    BLOOD_TESTS,
    DRUGS_TO_AVOID,
    EQUIPMENT,
    HOW_TO_TAKE,
    WARNING_SIGNS,
    pattern_of,
    table,
    tagged,
)
from homeward.chart.notes.requests import lab_tests_in
from homeward.chart.notes.sites import is_elsewhere, organs_in
from homeward.knowledge.entries.library import Knowledge
from homeward.knowledge.entries.specialties import SPECIALTIES
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.logic import Fact
from homeward.knowledge.terminology.drugs import plain
from homeward.knowledge.terminology.lab_words import in_patients_words
from homeward.needs.arrangements import GRACE_DAYS, UNDATED_DAYS, USUAL_DAYS, any_word_of
from homeward.needs.levels import open_findings
from homeward.needs.need import Need, from_fact
from homeward.needs.quotations import can_be_shown, can_be_told, is_for_the_ward
from schemas.notes import TEAM_WROTE, Statement
from schemas.results import Report, ReportFinding

# For a request with no deadline (Homeward policy).
_USUAL_DAYS = USUAL_DAYS | {"pending": 3, "finding": 30}
_DOCTOR = re.compile(r"\bDrs?\.? (?:[A-Z]\. )?([A-Z][\w'-]+)")
_DESTINATIONS = ("care in a facility", "hospice")
_SAYS_NOTHING = re.compile(
    r"(?:(?:discharge|the|patient|he|she|is|was|will|be|to|may|on|an?|with|and|his|her|activity|activities|diet"
    r"|regular|normal|usual|general|as|tolerated|ad|lib|resume|home|discharged|up|no"
    r"|restrictions?|none)(?: |$))*+"
)


def requests(rule: Rule, case: Case, knowledge: Knowledge) -> Iterator[Need]:
    """Visits, tests, services, results to chase and findings to follow."""
    reported = [(report, each) for report, each, entry in open_findings(case, knowledge) if not entry.advised]
    for said in case.snapshot.from_notes:
        if said.kind not in _USUAL_DAYS or any(_is_reported(said, *each) for each in reported):
            continue
        days = said.within_days or _USUAL_DAYS[said.kind]
        need = replace(
            noted_need(rule, said),
            within_days=days,
            at_latest=days + GRACE_DAYS if said.within_days else UNDATED_DAYS,
            owner="discharging physician",
        )
        if whole := _BY_KIND[said.kind](need, said, case):
            yield whole


def _is_reported(said: Statement, report: Report, finding: ReportFinding) -> bool:
    """Whether it is about a report's finding, which has a need or a question of its own."""
    where = finding.words if organs_in(finding.words) else f"{report.name} {finding.words}"
    if is_elsewhere(said.quote, where):
        return False
    is_known = said.kind == "finding" and said.subject in table("things")["finding"]
    is_the_same = is_known and pattern_of("finding", said.subject).search(finding.words)
    return bool(is_the_same) or said.reference == report.reference


def instructions(rule: Rule, case: Case, _: Knowledge) -> Iterator[Need]:
    told = [each for each in case.snapshot.from_notes if each.kind in ("instruction", "conditional")]
    told = [each for each in told if not is_for_the_ward(each, case)]
    shown = [each.quote for each in told if can_be_told(each, case)]
    for said in told:
        if not said.about and any(said.quote in other and said.quote != other for other in shown):
            continue
        need = noted_need(rule, said)
        if said.kind == "conditional" and can_be_told(said, case):
            say = f"Ask at your next visit if this applies to you: {said.quotation()}."
            yield replace(need, called="a word on it", say=say, patterns=(_named_by(said),))
        elif said.kind == "instruction" and (teaching := _teaching(said, case)):
            need = replace(need, id=f"{need.id}/{said.about}") if said.about else need
            yield replace(need, called="teaching", say=teaching, patterns=(_named_by(said),))


def noted_need(rule: Rule, said: Statement) -> Need:
    words = f"{said.quotation(160)} ({said.origin})"
    return replace(
        from_fact(rule, Fact(words, (said.reference,)), words),
        id=f"{rule.id}/{said.reference}/{said.kind}/{plain(said.quote)[:60]}",
        noted=said,
    )


def _visit(need: Need, said: Statement, case: Case) -> Need | None:
    if _is_of_its_order(said, case) or _is_booked(said, case) or _is_named_elsewhere(said, case):
        return None
    if specialty := SPECIALTIES.get(said.subject):
        say = f"See {specialty.who} within {{days}}.{_as_written(said)}"
        return replace(
            need, kind="visit", called="a visit", owner=specialty.owner, say=say, patterns=(specialty.words,)
        )
    doctor = _DOCTOR.search(said.quote)
    say = f"Go to a follow-up visit within {{days}}.{_as_written(said)}"
    patterns = (re.compile(rf"\b{re.escape(doctor[1])}\b|follow-up visit", re.IGNORECASE),) if doctor else ()
    # The nurse finds out whose clinic it is.
    return replace(
        need, kind="visit", called="a visit", owner="discharging nurse", say=say, patterns=patterns
    )


def _is_of_its_order(said: Statement, case: Case) -> bool:
    """A remark that asks for nothing but its own order. The order's need has its deadline."""
    specialty = SPECIALTIES.get(said.subject)
    orders = [each for each in case.snapshot.arrangements.orders if each.reference == said.reference]
    return any(specialty is None or specialty.words.search(each.name) for each in orders)


def _is_named_elsewhere(said: Statement, case: Case) -> bool:
    """One note's "clinic 6/9" is another's "neurology 6/9"."""
    visits = [
        each for each in case.snapshot.from_notes if each.kind == "visit" and each.subject in SPECIALTIES
    ]
    is_vague = said.subject not in SPECIALTIES and not _DOCTOR.search(said.quote)
    return is_vague and any(
        each.within_days == said.within_days and each.reference != said.reference for each in visits
    )


def _is_booked(said: Statement, case: Case) -> bool:
    """With that doctor or on that day. A booking's own need then speaks for it."""
    doctor, specialty = _DOCTOR.search(said.quote), SPECIALTIES.get(said.subject)
    for booking in case.snapshot.arrangements.bookings:
        days = days_until(booking.starts_at.date(), case.snapshot)
        is_with_them = bool(doctor and doctor[1] in (booking.clinician or ""))
        is_with_them = is_with_them or bool(specialty and specialty.words.search(booking.name))
        if is_with_them and (said.within_days is None or days <= said.within_days):
            return True
        is_then = said.within_days is None or 0.8 * said.within_days <= days <= said.within_days
        if is_then and not (specialty or doctor):
            return True
    return False


def _test(need: Need, said: Statement, case: Case) -> Need | None:
    words = f"{said.about or ''} {said.quote}"
    if said.subject in (BLOOD_TESTS, ANY_TEST, "") and (labs := lab_tests_in(words)):
        if _is_ordered(labs, need, case):
            return None
        say = f"Get a blood test within {{days}} to check your {in_patients_words(labs)}.{_as_written(said)}"
        return replace(
            need, kind="test", called="this test", owner="primary care", say=say, tests=tuple(labs)
        )
    orders = case.snapshot.arrangements.orders
    if said.about and any(each.reference == said.reference and each.kind == "visit" for each in orders):
        return None
    if said.about:
        pattern = any_word_of(said.about)
        say = f"Have this done within {{days}}: {said.about}.{_as_written(said)}"
    elif said.subject in table("things")["removable"]:
        name, pattern = f"{said.subject} taken out", pattern_of("removable", said.subject)
        say = f"Have your {name} within {{days}}.{_as_written(said)}"
    else:
        is_known = said.subject in table("things")["test"]
        name = said.subject if is_known else "a test"
        pattern = pattern_of("test", name) if is_known else any_word_of(f"{said.quote} done")
        say = f"Have this done within {{days}}: {name}.{_as_written(said)}"
    return replace(need, called="this test", say=say, patterns=(pattern,), category="monitoring")


def _is_ordered(labs: list[str], need: Need, case: Case) -> bool:
    for order in case.snapshot.arrangements.orders:
        is_in_time = order.due and days_until(order.due, case.snapshot) <= (need.within_days or 0)
        if set(labs) <= set(order.tests) and is_in_time:
            return True
    return False


def _service(need: Need, said: Statement, case: Case) -> Need | None:
    # Where the patient goes is the destination's to say, and a tube's care is its entry's.
    if said.subject in _DESTINATIONS or said.subject in table("things")["removable"]:
        return None
    is_known = said.subject in table("things")["service"]
    name = said.subject if is_known else "a service"
    pattern = (
        pattern_of("service", name)
        if is_known
        else re.compile(f"{name}|{any_word_of(said.quote).pattern}", re.I)
    )
    need = replace(need, called="this service", owner="case manager", patterns=(pattern,))
    if name in EQUIPMENT:
        say = f"You will need {name}. Tell us before you leave if you do not have it.{_as_written(said)}"
        return replace(need, say=say, within_days=None, category="education")
    return replace(
        need, say=f"We will arrange this within {{days}}: {name}.{_as_written(said)}", category="monitoring"
    )


def _pending(need: Need, said: Statement, case: Case) -> Need | None:
    """One that the chart has as pending is chased already."""
    named = set(plain(said.subject).split())
    for result in case.snapshot.pending:
        words = {word.removesuffix("s") for word in plain(result.name).split()}
        if (named and named <= words) or plain(result.name) in plain(said.quote):
            return None
    if _has_come_back(said, case):
        return None
    name = said.subject or "a test"
    say = f"This result is not back yet: {name}. Your hospital team will review it and tell you."
    say += _as_written(said)
    pattern = re.compile(rf"(?=.*(?:pending|result|not back|review)).*{re.escape(name[:7])}", re.IGNORECASE)
    return replace(need, called="someone to review it", say=say, patterns=(pattern,), category="monitoring")


def _has_come_back(said: Statement, case: Case) -> bool:
    """Only a report of a later day shows that. One of the same name may be of an earlier sample."""
    snapshot, admitted = case.snapshot, case.snapshot.banner.admitted_at
    if not (said.subject and said.written_at and admitted):
        return False
    day = (said.written_at.date() - admitted.date()).days + 1
    return any(said.subject in plain(each.name) and (each.day or 0) > day for each in snapshot.reports)


def _finding(need: Need, said: Statement, case: Case) -> Need | None:
    """The patient is told in Homeward's words: a note's are for colleagues, and may alarm."""
    is_known = said.subject in table("things")["finding"]
    pattern = pattern_of("finding", said.subject) if is_known else re.compile("needs? follow", re.IGNORECASE)
    found = f"{'an' if said.subject[:1] in 'aeiou' else 'a'} {said.subject}" if is_known else "something"
    if organs := organs_in(said.quote):
        found += f" ({', '.join(organs)})"
    say = (
        f"A test in the hospital showed {found} that needs follow-up. Your doctor will explain it before you "
        "leave, and arrange the next step within {days}."
    )
    return replace(
        need, called="follow-up, and telling the patient", say=say, patterns=(pattern,), category="monitoring"
    )


def _teaching(said: Statement, case: Case) -> str | None:
    if said.subject == DRUGS_TO_AVOID and said.ingredients:
        if case.taking(frozenset(said.ingredients)):
            return None  # That is a question for the prescriber.
        is_a_class = {"ibuprofen", "naproxen"} <= set(said.ingredients)
        names = (
            "NSAID pain pills, such as ibuprofen or naproxen" if is_a_class else " or ".join(said.ingredients)
        )
        return f"Do not take {names}."
    if not can_be_told(said, case):
        return None  # That is a question for the prescriber too.
    is_a_fragment = " " not in said.quote and said.subject != "weight bearing"  # "NWB" is a whole order.
    if is_a_fragment or _SAYS_NOTHING.fullmatch(plain(said.quote)):
        return None
    drug = f"About {said.about}: " if said.about else ""
    return f"{drug}{TEAM_WROTE}{said.quotation()}."


def _named_by(said: Statement) -> re.Pattern[str]:
    if said.subject == HOW_TO_TAKE and said.about:
        return re.compile(f"{re.escape(said.about)}.*{re.escape(said.quote)}", re.IGNORECASE)
    if said.subject == DRUGS_TO_AVOID and said.ingredients:
        return re.compile("|".join(map(re.escape, said.ingredients)), re.IGNORECASE)
    if said.subject == WARNING_SIGNS:
        signs = [phrase.words for phrase in tagged(said.quote).phrases if "symptom" in phrase.tags]
        return any_word_of(" ".join(signs) or said.quote)
    kind = next((kind for kind in ("topic", "test") if said.subject in table("things")[kind]), None)
    if kind is None or not tagged(said.quote).has(kind):
        return any_word_of(said.quote)
    return pattern_of(kind, said.subject)


def _as_written(said: Statement) -> str:
    return f" {TEAM_WROTE}{said.quotation()}." if can_be_shown(said) else ""


_BY_KIND = {"visit": _visit, "test": _test, "service": _service, "pending": _pending, "finding": _finding}
