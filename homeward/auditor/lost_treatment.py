"""Treatment that would end without anybody having decided so: left on the ward, held for ever, or cut off."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from homeward.auditor.answers import ADD, CONTINUE, DOSE, HOLD, INTENDED, STOP
from homeward.auditor.check import Check, CheckResult, count
from homeward.auditor.completeness import is_placeholder
from homeward.auditor.drug_limits import is_barred
from homeward.auditor.parsed_plan import ParsedPlan, same_drug
from homeward.auditor.prose import sentences
from homeward.dosing.mentions import deadline_hours, read_schedule
from homeward.dosing.writer import english
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.regimen import Instruction, as_at_home, as_listed, has_prescriptions
from homeward.knowledge.terminology.drugs import formulary
from homeward.needs.levels import any_holds
from homeward.needs.treatment import Treatment
from schemas.medicine import Medicine

# After so many days of regular doses on the ward, stopping is as it would be after use at home.
_DAYS_TO_DEPENDENCE = 14
_RESTART = re.compile(r"\b(?:until|restart\w*|resum\w+|again|back on|decide)\b", re.IGNORECASE)
# "Until further notice" leaves it to nobody.
_OCCASION = re.compile(
    r"\d|\b(?:\w+day|tomorrow|week|visit|appointment|clinic|see|seen|tests?|checks?|recheck\w*|results?|inr"
    r"|scan|ct|surgery|operation|procedure|\w+scopy|biopsy|finish\w*|course)\b",
    re.IGNORECASE,
)
_ASKS_ONLY = re.compile(r"\bask (?:\w+ ){0,3}(?:if|when|whether)\b", re.IGNORECASE)
_GRADUAL = re.compile(r"\b(?:taper|wean|gradual|step(?:ped)? down|slowly)", re.IGNORECASE)
# The opioids that order sets offer everybody. A ward that orders another one expects severe pain.
_STANDBYS = frozenset({"codeine", "hydrocodone", "oxycodone", "tramadol"})
_CAUSES_OF_PAIN = [
    "had incision, chest-drain",
    "has chronic-pain, back-pain, sickle-cell-disease, end-of-life-care",
    "treated for cancer, fracture, burn, pancreatitis, kidney-stone",
    "going to hospice",
]


class _Relief(NamedTuple):
    """Ward orders for an opioid, with the doses given in the last 24 hours, if the chart records doses."""

    medicine: Medicine
    orders: list[Instruction]
    doses: int | None


def left_on_the_ward(rule: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    """Essential treatment whose last order cannot go home: it was by vein, or written one dose at a time."""
    asked = set()
    for medicine in (*parsed.snapshot.medications, *parsed.snapshot.finished):
        if rule.ingredients.isdisjoint(medicine.ingredients) or not (
            how := _still_given(medicine, rule, parsed)
        ):
            continue
        drug = as_listed(medicine, (medicine.orders or medicine.listings)[0])
        treatment = Treatment(drug, parsed.case, parsed.knowledge)
        if drug.label in asked or not treatment.is_essential:
            continue
        asked.add(drug.label)
        if followed := next((other for other in treatment.stand_ins if _follows(other, drug, parsed)), None):
            yield CheckResult("pass", f"{drug.label}: {followed.label} follows it.", drug.evidence)
        elif not _was_ended_knowingly(drug, parsed):
            yield CheckResult(
                "unknown",
                f"{drug.label}: {how}, and nothing in the plan follows it. "
                "Is the course complete, or how does it go on, and until when?",
                drug.evidence,
                "prescriber",
                subject=drug.label,
                answers=(ADD, STOP),
                cause=drug.label,
                in_brief=f"{drug.label}: {how}.",
            )


def _still_given(medicine: Medicine, rule: Rule, parsed: ParsedPlan) -> str | None:
    """`words` of the rule pick the reasons for which a medicine was set apart."""
    if not any(pattern.search(medicine.set_apart_as or "not set apart") for pattern in rule.patterns):
        return None
    way = english().words["routes"].get(medicine.route, "")
    orders = [as_listed(medicine, order) for order in medicine.orders] if medicine.hospital_only else []
    for order in orders:
        if not (order.schedule.one_time or order.schedule.as_needed):
            dosing = [order.dose_text, way, english().timing(order.step)]
            return f"it was still ordered at discharge ({' '.join(filter(None, dosing))})"
    course, days = medicine.course, parsed.snapshot.days_in_hospital
    if course is None or days is None or any(medicine is each for each in parsed.snapshot.take_home):
        return None
    singles = {
        each.day for each in course.changes if each.day and read_schedule(each.frequency or "").one_time
    }
    if len(singles) > 1 and max(singles) >= days:
        return f"it was ordered {way} one dose at a time, last on day {max(singles)}"
    return None


def _follows(other: Instruction, drug: Instruction, parsed: ParsedPlan) -> bool:
    """Another drug that was given beside it, or that was taken all along, takes nothing over."""
    if set(drug.drug.parts) <= set(other.drug.parts):
        return True
    mine, theirs = (each.medicine.course if each.medicine else None for each in (drug, other))
    is_prescribed = bool(other.medicine and other.medicine.in_force("discharge"))
    if mine and theirs and not is_prescribed:
        # An antibiotic that is added to another has not replaced it.
        is_a_course = Treatment(drug, parsed.case, parsed.knowledge).is_a_course
        return not is_a_course and (theirs.began_day or 0) > (mine.began_day or 0)
    return is_prescribed or parsed.case.is_adjusted(other) is not False


def _was_ended_knowingly(drug: Instruction, parsed: ParsedPlan) -> bool:
    """By the prescriber. Or the prescriptions leave it out, and the plan says why."""
    for other in parsed.decisions:
        if not other.is_taken and other.drug.ingredients == drug.drug.ingredients:
            is_explained = has_prescriptions(parsed.snapshot) and not is_placeholder(other.reason or "")
            if is_explained or (other.medicine and other.medicine.withdrawn):
                return True
    return False


def pain_relief_ends(rule: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    """One question, on the opioid that was used most."""
    taken = parsed.case.taking(rule.ingredients)
    if any(map(_covers_breakthrough_pain, taken)):
        return
    opioids = [
        each for each in parsed.snapshot.medications if rule.ingredients.intersection(each.ingredients)
    ]
    kept = rule.ingredients & parsed.case.ingredients
    ended = [relief for each in opioids if (relief := _ended_relief(each, kept, parsed))]
    if not ended:
        return
    most_used = max(ended, key=lambda each: (each.doses or 0, not each.medicine.hospital_only))
    drug = most_used.orders[0]
    way = english().words["routes"].get(most_used.medicine.route, "")
    if doses := count(most_used.doses or 0, "dose"):
        use = f"the patient had {doses} {way} in the last 24 hours"
    else:
        use = f"it was still ordered {way} at discharge, and the chart does not say how much was used"
    ending = "The plan ends it"
    is_beside_regular_doses = not kept.isdisjoint(drug.drug.parts)
    if is_beside_regular_doses:
        use, ending = f"for breakthrough pain, {use}", "The plan keeps only the regular doses"
    yield CheckResult(
        "unknown",
        f"{drug.label}: {use}. {ending}. Is a short supply needed, and at what dose?",
        drug.evidence,
        "prescriber",
        advice=not kept and all(_is_only_a_standby(each, parsed.case) for each in ended),
        subject=drug.label,
        answers=(ADD, STOP),
        # A question on the regular doses has the same drug and records, and must not swallow this one.
        cause=None if is_beside_regular_doses else drug.label,
    )


def _covers_breakthrough_pain(drug: Instruction) -> bool:
    is_long_acting = drug.drug.extended or drug.route == "transdermal" or "methadone" in drug.drug.parts
    is_prescribed = bool(drug.medicine and drug.medicine.in_force("discharge"))
    return drug.schedule.as_needed or (is_prescribed and not is_long_acting)


def _ended_relief(medicine: Medicine, kept: frozenset[str], parsed: ParsedPlan) -> _Relief | None:
    """Of an opioid that goes home on a schedule, what ends is the doses that were given beyond it."""
    orders = [as_listed(medicine, order) for order in medicine.in_force("inpatient")]
    doses = medicine.course.recent_doses if medicine.course else None
    if not kept.isdisjoint(medicine.ingredients):
        rates = [order.schedule.per_day for order in orders if not order.schedule.as_needed]
        doses = doses and max(doses - round(sum(rate.low for rate in rates if rate)), 0)
        orders = [order for order in orders if order.schedule.as_needed]
    relief = _Relief(medicine, orders, doses)
    return relief if _may_be_in_use(relief, parsed) else None


def _may_be_in_use(relief: _Relief, parsed: ParsedPlan) -> bool:
    """Where doses are not recorded, discharge prescriptions that leave it out are the prescriber's answer."""
    if relief.medicine.withdrawn or all(order.schedule.one_time for order in relief.orders):
        return False
    if relief.doses is not None:
        return relief.doses > 0
    is_standing = any(not order.schedule.as_needed for order in relief.orders)
    could_go_home = not relief.medicine.hospital_only or parsed.case.in_hospice
    return is_standing or (could_go_home and not has_prescriptions(parsed.snapshot))


def _is_only_a_standby(relief: _Relief, case: Case) -> bool:
    """An order set's tablet, used once at most, in a stay that gives no cause for pain (Homeward policy)."""
    is_a_mild_tablet = relief.medicine.route == "oral" and not _STANDBYS.isdisjoint(
        relief.medicine.ingredients
    )
    is_hardly_used = (relief.doses or 0) <= 1 and all(order.schedule.as_needed for order in relief.orders)
    is_new = all(case.is_new(order) is not False for order in relief.orders)
    return is_a_mild_tablet and is_hardly_used and is_new and not any_holds(_CAUSES_OF_PAIN, case)


def hold_without_restart(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    for drug in parsed.decisions:
        treatment = Treatment(drug, parsed.case, parsed.knowledge)
        if drug.decision != "hold" or drug.medicine is None:
            continue
        if any(parsed.case.is_adjusted(other) is not False for other in treatment.stand_ins):
            continue
        plans = [each for each in _said_of(drug, parsed) if _RESTART.search(each)]
        is_settled = any(not _ASKS_ONLY.search(each) for each in plans)
        if treatment.is_essential or not is_settled:
            is_settled = any(_OCCASION.search(each) or deadline_hours(each) for each in plans)
        if is_settled or drug.duration_days:
            yield CheckResult("pass", f"{drug.label} is held, with a plan to review it.", drug.evidence)
            continue
        is_unordered = not (drug.medicine.orders or drug.medicine.withdrawn)
        state = (
            "it was taken at home and has no order in force. The plan holds it"
            if is_unordered
            else "it is held"
        )
        yield CheckResult(
            "unknown",
            f"{drug.label}: {state}, with no date or visit for a restart. Does it resume, and when?",
            drug.evidence,
            "prescriber",
            advice=not (treatment.is_essential or (is_unordered and treatment.asks_to_resume)),
            subject=drug.label,
            answers=(CONTINUE, HOLD, STOP),
            cause=drug.label,
            in_brief="its hold has no restart.",
        )


def _said_of(drug: Instruction, parsed: ParsedPlan) -> list[str]:
    """Its own action, and every action that names it."""
    return [
        sentence
        for action in parsed.actions
        if action.details == drug.words
        or any(same_drug(each.meaning, drug.drug) for each in formulary().mentions(action.details))
        for sentence in sentences(action.details)
    ]


def stopped_at_once(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    for drug in (drug for drug in parsed.decisions if drug.decision == "stop"):
        treatment = Treatment(drug, parsed.case, parsed.knowledge)
        use = _regular_use(drug, parsed) if treatment.taper else None
        if use is None or treatment.stand_ins or _GRADUAL.search(" ".join(_said_of(drug, parsed))):
            continue
        yield CheckResult(
            "fail",
            f"{drug.label}: {use}, and the plan stops it at once. That can cause withdrawal or a rebound. "
            "Does it need a taper?",
            drug.evidence,
            "prescriber",
            advice=treatment.taper == "advise" or _must_stop(drug, parsed),
            source=treatment.source,
            subject=drug.label,
            answers=(DOSE, CONTINUE, INTENDED),
            cause=drug.label,
        )


def _regular_use(drug: Instruction, parsed: ParsedPlan) -> str | None:
    medicine = drug.medicine
    if medicine is None:
        return None
    if any(
        each.schedule.per_day and not (each.schedule.as_needed or each.has_end)
        for each in as_at_home(medicine)
    ):
        return "it was taken regularly at home"
    began = medicine.course.began_day if medicine.course else None
    days = (parsed.snapshot.days_in_hospital or 0) + 1 - began if began else 0
    is_standing = any(
        not as_listed(medicine, each).schedule.as_needed for each in medicine.in_force("inpatient")
    )
    return f"the ward gave it for {days} days" if is_standing and days >= _DAYS_TO_DEPENDENCE else None


def _must_stop(drug: Instruction, parsed: ParsedPlan) -> bool:
    """A hazard of its own outweighs the withdrawal: an allergy, its entry's limits, or another drug."""
    case, parts = parsed.case, set(drug.drug.parts)
    if any(parts.intersection(allergy.ingredients) for allergy in case.snapshot.allergies):
        return True
    named = {part for each in formulary().mentions(drug.words) for part in each.meaning.parts}
    if not case.ingredients.isdisjoint(named - parts):
        return True
    at_home = as_at_home(drug.medicine) if drug.medicine else []
    return is_barred(at_home[0] if at_home else replace(drug, decision="continue"), case, parsed.knowledge)


CHECKS: dict[str, Check] = {
    "course-unfinished": left_on_the_ward,
    "pain-relief-ends": pain_relief_ends,
    "hold-without-restart": hold_without_restart,
    "stopped-at-once": stopped_at_once,
}
