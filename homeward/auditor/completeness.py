"""Is there a whole plan, and a whole chart to check it against?"""

import re
from collections.abc import Iterable, Iterator

from homeward.auditor.answers import CONFIRM
from homeward.auditor.check import Check, CheckResult, count, or_passed
from homeward.auditor.parsed_plan import ParsedPlan
from homeward.auditor.prose import TAKING, statements
from homeward.chart.references import key_in
from homeward.chart.text import DESTINATIONS, describe_records
from homeward.dosing.mentions import dose_in
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.terminology.drugs import plain
from homeward.reliability import missing
from schemas.plan import Action, Category

# Whole words, and no going back over them: a long row of x's or digits must not stall the audit.
_PLACEHOLDER = re.compile(
    r"(?:(?:n ?a|none|nil|null|nothing|no|not|tb[ad]|to ?do|to be (determined|decided|added|completed)"
    r"|placeholder|pending"
    r"|unknown|string|text|details?|x+|lorem ipsum.*|see above|as (above|needed|directed)"
    r"|applicable|needed|required"
    r"|indicated|specified|insert|add|here|is|at this time|plan|actions?|items?|instructions?|patient"
    r"|follow ?up|medications?|monitoring|education|s|list|tests?|results?|\d+)(?: |$))*+"
)
_ONLY_A_TIME = re.compile(
    r"(?:(?:\d+|[ap]m|at|in|on|within|every|from|now|after|discharge|(?:hour|day|week|month)s?)(?: |$))*+"
)
_WATCHES_OR_MEETS = re.compile(
    r"\b(check|recheck|test|monitor|level|weigh|measure|watch|look|track|log|record|review|visit|see|call|follow"
    r"|appoint|clinic)",
    re.IGNORECASE,
)


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(plain(text)))


def missing_categories(actions: Iterable[Action], required: list[Category]) -> list[Category]:
    return missing(required, (action.type for action in actions if _is_real(action)))


def _is_real(action: Action) -> bool:
    """Small models fill a category with a bare time, or with the directions for a drug."""
    if action.medication and action.type == "medication":
        return True
    if action.type == "monitoring" and not all(map(is_placeholder, action.tests or [])):
        return True
    details = action.details
    if is_placeholder(details) or (action.type != "follow_up" and _ONLY_A_TIME.fullmatch(plain(details))):
        return False
    if action.type in ("medication", "education") or _WATCHES_OR_MEETS.search(details):
        return True
    return not any(said.stance in TAKING and dose_in(said.words) for said in statements(details))


def categories(_: Rule, parsed: ParsedPlan) -> list[CheckResult]:
    absent = missing_categories(parsed.actions, parsed.required)
    faults = [
        CheckResult("fail", f"The plan has no {category} action.", omission=True) for category in absent
    ]
    return or_passed(faults, f"Covered: {', '.join(parsed.required)}.")


def chart_complete(_: Rule, parsed: ParsedPlan) -> list[CheckResult]:
    """One question for each thing that is missing or unread and could change the plan."""
    snapshot = parsed.snapshot
    by_message: dict[str, list[str]] = {}
    for gap in snapshot.gaps:
        if gap.partial:
            by_message.setdefault(gap.message, []).extend(filter(None, [gap.reference]))
    faults = [
        CheckResult("unknown", message, references, "prescriber", subject="the chart", answers=[CONFIRM])
        for message, references in by_message.items()
    ]
    counts = snapshot.records.in_words() if snapshot.records else "No gap in the chart is known."
    return or_passed(faults, counts)


def records_unread(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    records = parsed.snapshot.records
    if records and records.passed_over():
        references = [each for group in records.unread if not group.matters for each in group.references]
        yield CheckResult("unknown", " ".join(describe_records(records)), references, "prescriber")
    for gap in parsed.snapshot.gaps:
        # A count would not tell the signer which report or form to open.
        if not gap.partial and (gap.reference or "").startswith(("DiagnosticReport/", "DocumentReference/")):
            yield CheckResult("unknown", gap.message, [gap.reference or ""], "prescriber")
    if notes := parsed.snapshot.unread_by_model:
        message = f"Code alone read {count(len(notes), 'note')}, which the model has not read."
        yield CheckResult("unknown", message, notes, "prescriber")


def destination_known(_: Rule, parsed: ParsedPlan) -> list[CheckResult]:
    snapshot = parsed.snapshot
    if snapshot.destination != "unknown":
        return [CheckResult("pass", f"Going to: {DESTINATIONS[snapshot.destination]}.")]
    question = CheckResult(
        "unknown",
        "The discharge destination is not recorded in a way that Homeward can read. Is the patient going "
        "home, home with services, to a facility or to hospice?",
        [f"Encounter/{snapshot.encounter_id}"],
        "prescriber",
        subject="destination",
        answers=[CONFIRM],
    )
    return [question]


def plan_readable(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    return (CheckResult("unknown", doubt) for doubt in parsed.doubts)


def allergies_known(_: Rule, parsed: ParsedPlan) -> list[CheckResult]:
    snapshot = parsed.snapshot
    faults = [
        CheckResult(
            "unknown",
            f"The allergy to {allergy.name} could not be matched to a drug.",
            [allergy.reference],
            "prescriber",
        )
        for allergy in snapshot.allergies
        if not allergy.understood
    ]
    if snapshot.allergy_state in ("not_recorded", "withheld"):
        faults.append(
            CheckResult(
                "unknown", f"Allergies are {snapshot.allergy_state.replace('_', ' ')}.", fix_by="prescriber"
            )
        )
    listed = ", ".join(allergy.name for allergy in snapshot.allergies)
    return or_passed(faults, f"Checked against the allergy record: {listed or 'none known'}.")


def child(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    if parsed.case.is_child and parsed.case.taken:
        yield CheckResult("unknown", f"The patient is {parsed.snapshot.age} years old.", fix_by="prescriber")


def evidence(_: Rule, parsed: ParsedPlan) -> list[CheckResult]:
    snapshot = parsed.snapshot
    known = {name.lower() for name in (*snapshot.labels, *snapshot.references)}
    cited = list(dict.fromkeys(item for action in parsed.actions for item in action.evidence or [] if item))
    faults = [
        CheckResult("fail", f"The plan cites '{item}', which is not in the chart.")
        for item in cited
        if not _is_known(item, known, snapshot.text)
    ]
    return or_passed(faults, f"In the chart: {count(len(cited), 'cited item')}." if cited else None)


def _is_known(item: str, known: set[str], text: str) -> bool:
    """A label such as [M2], a FHIR reference or id, or words quoted from the snapshot."""
    if labels := re.findall(r"(?:^|(?<=\[)|(?<=, ))[A-Z]\d+(?=$|[\],:])", item):
        return known.issuperset(label.lower() for label in labels)
    reference = key_in({"reference": item}, "") or ""
    by_id = reference.startswith("/") and any(name.endswith(reference.lower()) for name in known)
    return (
        reference.lower() in known
        or by_id
        or (len(plain(item)) > 3 and f" {plain(item)} " in f" {plain(text)} ")
    )


CHECKS: dict[str, Check] = {
    "categories": categories,
    "chart-complete": chart_complete,
    "records-unread": records_unread,
    "destination-known": destination_known,
    "plan-readable": plan_readable,
    "allergies-known": allergies_known,
    "child": child,
    "evidence": evidence,
}
