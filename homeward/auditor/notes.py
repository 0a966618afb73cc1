"""Does a note contradict the medicines, the allergies or the diet? If so, a person is asked."""

import re
from collections.abc import Hashable, Iterator

from homeward.auditor import answers
from homeward.auditor.check import Check, CheckResult
from homeward.auditor.parsed_plan import ParsedPlan, same_drug
from homeward.chart.notes.lexicon import table
from homeward.dosing.measures import agree
from homeward.dosing.mentions import doses_in, read_schedule
from homeward.dosing.rates import per_day
from homeward.dosing.writer import english
from homeward.knowledge.rules.catalogue import Rule
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import Drug, formulary
from homeward.needs.quotations import can_be_told, drugs_named, is_for_the_ward
from schemas.audit import Answer
from schemas.dosing import Dose
from schemas.notes import Statement
from schemas.snapshot import Snapshot

_LONGEST_QUOTE = 170
# Notes count days loosely: from the first dose, from today, or from the discharge.
_LEEWAY_DAYS = 2
_BARE_NUMBER = re.compile(
    r"(?: [A-Z]{2})?(?: to)? (\d[\d.,]*)(?= (?:po|[bqt]id|q\w+|daily|nightly|twice)\b|$)", re.I
)
_A_RATE = re.compile(r"\b(?:[bqt]\.?i\.?d|q\.? ?\d|daily|nightly|weekly|twice|times|every)", re.IGNORECASE)
# The pronoun stands alone: "after that bleed" is now.
_AFTER_THE_COURSE = re.compile(
    r"after (?:that|this|then)(?:,| (?:stop|discontinue|do not|you)\b)", re.IGNORECASE
)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_CONDITION = re.compile(r"\bif\b", re.IGNORECASE)
_WHILE_ON = re.compile(r"\bwhile (?:\w+ ){0,2}?(?:on|taking) (.*)", re.IGNORECASE)
_CAN_WAIT = ("laxative", "vitamin-blend", "can-wait")
_UNITS = ("mg", "mcg", "g", "units", "mEq")
_ALLERGIC_AS_A_CLASS = (
    *("penicillin", "cephalosporin", "sulfonamide-antibiotic", "fluoroquinolone", "macrolide", "nsaid"),
    *("ace-inhibitor", "heparins", "morphine-like-opioid", "aromatic-antiepileptic"),
)
# These cross-react between classes. The rules for recorded allergies have the sources.
_CROSS_REACTING = (("aminopenicillin", "aminocephalosporin"), ("aztreonam", "ceftazidime"))
_CHANGED_TEXTURE = re.compile(r"pur[e\u00e9]e|thick|nectar|honey|minced|iddsi|no thin|\bnpo\b", re.IGNORECASE)
_ANY_TEXTURE = re.compile(r"\b(?:regular|general|unrestricted|thin liquids)\b", re.IGNORECASE)


def stopped_in_a_note(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    notes = parsed.snapshot.from_notes
    for said in notes:
        if (
            said.kind not in ("stop", "instruction")
            or not said.ingredients
            or _is_a_change_of_dose(said, notes)
        ):
            continue
        drugs = _taken(said, parsed)
        if drugs and not all(_ends_or_waits(said, drug) for drug in drugs):
            plan = "has no such end" if said.within_days else "has the patient take it"
            offered = (answers.END if said.within_days else answers.STOP, answers.HOLD, answers.INTENDED)
            yield _question(
                said, drugs[0].label, f"The plan {plan}. Which is right?", drugs[0].evidence, offered
            )


def _is_a_change_of_dose(stop: Statement, notes: list[Statement]) -> bool:
    """As in "stop lisinopril 10 mg, and start lisinopril 20 mg"."""
    taken = [each for each in _found_by_code(notes, "medicine") if each.ingredients == stop.ingredients]
    return bool(doses_in(stop.quote)) and any(each.reference == stop.reference for each in taken)


def _found_by_code(notes: list[Statement], kind: str) -> list[Statement]:
    """What a model points at may raise a question, and never settles one."""
    return [each for each in notes if each.kind == kind and not each.pointed_out_by_model]


def _ends_or_waits(said: Statement, drug: Instruction) -> bool:
    if said.within_days is None:
        return drug.step.start is not None or (drug.has_end and bool(_AFTER_THE_COURSE.match(said.quote)))
    days = drug.duration_days or drug.step.days
    return days <= said.within_days + _LEEWAY_DAYS if days else drug.has_end


def _taken(said: Statement, parsed: ParsedPlan) -> list[Instruction]:
    """A note's "insulin" is any insulin. Its "lisinopril-HCTZ" is not lisinopril alone."""
    wanted = formulary().kinds_of(*said.ingredients)
    taken = parsed.case.taking(wanted, local_too=said.kind == "medicine")
    is_one_product = said.kind == "stop" and len(said.ingredients) > 1
    return [drug for drug in taken if not is_one_product or wanted <= set(drug.drug.parts)]


def medicine_only_in_a_note(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    notes = parsed.snapshot.from_notes
    stopped = [each.ingredients for each in _found_by_code(notes, "stop")]
    for_home = [each for each in notes if each.kind == "medicine" and _is_for_home(each, parsed.snapshot)]
    asked: dict[Hashable, Statement] = {}
    for said in for_home:
        asked.setdefault(tuple(said.ingredients) or said.quote, said)
    for said in asked.values():
        if said.ingredients in stopped or _is_in_the_plan(said, parsed):
            continue
        if said.within_days and any(
            set(said.ingredients) & set(each.drug.parts) for each in parsed.case.regimen
        ):
            continue  # It is held, and the note says when it starts again.
        name = "-".join(said.ingredients) or "a medicine that Homeward does not know"
        offered = (answers.ADD, answers.INTENDED)
        is_minor = bool(said.within_days) or _is_minor(said)
        yield _question(
            said, name, "The plan does not give it. Should it be prescribed?", [], offered, is_minor
        )


def _is_for_home(said: Statement, snapshot: Snapshot) -> bool:
    """A consultant's drug that nobody ever ordered counts, unless it is of a kind that wards give."""
    if not said.maybe_for_the_ward:
        return True
    ordered = {part for each in (*snapshot.medications, *snapshot.finished) for part in each.ingredients}
    of_the_ward = formulary().members("antimicrobial", "heparins", "insulins", "opioid", "benzodiazepine")
    is_swallowed = bool(said.ingredients) and formulary().usual_route(said.ingredients) == "oral"
    return (
        is_swallowed and bool(doses_in(said.quote)) and (ordered | of_the_ward).isdisjoint(said.ingredients)
    )


def _is_in_the_plan(said: Statement, parsed: ParsedPlan) -> bool:
    if said.ingredients:
        return bool(_taken(said, parsed))
    return any(said.subject.lower() in drug.name.lower() for drug in parsed.case.taken)


def _is_minor(said: Statement) -> bool:
    """What can wait for the next visit. A name that is not known may be no drug at all."""
    if not formulary().members("rescue", "hypoglycemia-rescue").isdisjoint(said.ingredients):
        return False
    can_wait = formulary().members(*_CAN_WAIT)
    return can_wait.issuperset(said.ingredients) or read_schedule(said.quote).as_needed


def dose_differs_in_a_note(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    for said in parsed.snapshot.from_notes:
        drugs = _taken(said, parsed) if said.kind == "medicine" else []
        comparable = all(drug.is_dosed and set(said.ingredients) == set(drug.drug.parts) for drug in drugs)
        if drugs and comparable and all(_differs(said, drug) for drug in drugs):
            planned = "; ".join(english().step(part.step) for drug in drugs for part in drug.parts)
            ending = f"The plan has {planned[:90]}. Which is right?"
            yield _question(said, drugs[0].label, ending, drugs[0].evidence, (answers.DOSE, answers.INTENDED))


def _differs(said: Statement, drug: Instruction) -> bool:
    """Only in what both state plainly. A note that names two doses may be telling of a change."""
    directions = said.quote[max(said.quote.find(said.subject), 0) :]
    parts = drug.parts_in_words
    doses = doses_in(directions) or _bare_number(directions.removeprefix(said.subject))
    verdicts = {agree(drug.measure(dose), part.dose) for dose in doses for part in parts}
    if False in verdicts and True not in verdicts:
        return True
    if said.within_days and said.within_days > _LEEWAY_DAYS:
        return drug.step.start is None
    schedule, rate = read_schedule(directions), per_day(drug.step)
    if len(parts) > 1 or len(doses_in(directions)) > 1 or schedule.as_needed or drug.schedule.as_needed:
        return False
    if _A_RATE.search(directions) and schedule.per_day and rate and not schedule.per_day.nests_with(rate):
        return True
    days = drug.duration_days or drug.step.days
    return bool(days and said.lasts_days and _is_cut_short(said, days))


def _bare_number(directions: str) -> tuple[Dose, ...]:
    """Clinicians leave the unit out, as in "apixaban 2.5 BID". It may be any."""
    found = _BARE_NUMBER.match(directions)
    return tuple(dose for unit in _UNITS for dose in doses_in(f"{found[1]} {unit}")) if found else ()


def _is_cut_short(said: Statement, prescribed_days: float) -> bool:
    """A course "in total" began on the ward. A month of a year's drug is only its first supply."""
    assert said.lasts_days
    is_a_course = not formulary().members("antimicrobial", "anticoagulant").isdisjoint(said.ingredients)
    counts_the_stay = any(word in said.quote.lower() for word in ("total", "course", "from"))
    return is_a_course and not counts_the_stay and prescribed_days + _LEEWAY_DAYS < said.lasts_days <= 60


def direction_only_in_a_note(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    """An instruction that would change a medicine is not quoted to the patient, so a person decides."""
    for said in parsed.snapshot.from_notes:
        if said.kind not in ("instruction", "conditional") or said.ingredients:
            continue
        if is_for_the_ward(said, parsed.case):
            continue
        if not can_be_told(said, parsed.case):
            yield from _left_out(said, parsed)
        elif supposed := _WHILE_ON.search(said.quote):
            yield from _supposed(said, supposed[1], parsed)


def _left_out(said: Statement, parsed: ParsedPlan) -> Iterator[CheckResult]:
    named = drugs_named(said)[0]
    drugs = parsed.case.taking(formulary().kinds_of(*named.parts), local_too=True)
    if any(_is_directed_so(said, drug) for drug in drugs) or (not drugs and _is_sent_home(named, parsed)):
        return
    subject = drugs[0].label if drugs else "-".join(named.parts)
    ending = "The plan does not tell the patient this. Should it?"
    is_minor = formulary().members(*_CAN_WAIT, "acetaminophen").issuperset(named.parts)
    evidence = drugs[0].evidence if drugs else []
    yield _question(said, subject, ending, evidence, (answers.DOSE, answers.INTENDED), is_minor)


def _supposed(said: Statement, words: str, parsed: ParsedPlan) -> Iterator[CheckResult]:
    """A drug that the note takes for granted. Templates warn of pain pills whether or not any go home."""
    for named in (each.meaning for each in formulary().mentions(words) if each.start == 0):
        is_decided = any(same_drug(named, drug.drug) for drug in parsed.decisions)
        if not (is_decided or _is_sent_home(named, parsed)):
            is_minor = not formulary().members(*_CAN_WAIT, "opioid", "acetaminophen").isdisjoint(named.parts)
            ending = "The plan does not give it. Should it be prescribed?"
            yield _question(
                said, "-".join(named.parts), ending, [], (answers.ADD, answers.INTENDED), is_minor
            )


def _is_sent_home(drug: Drug, parsed: ParsedPlan) -> bool:
    """By a note, so that `medicine_only_in_a_note` asks about it."""
    medicines = _found_by_code(parsed.snapshot.from_notes, "medicine")
    return any(tuple(each.ingredients) == drug.ingredients for each in medicines)


def _is_directed_so(said: Statement, drug: Instruction) -> bool:
    """Whether the drug's own action has each of the note's numbers, and a condition if the note has one."""
    has_the_numbers = set(_NUMBER.findall(said.quote)) <= set(_NUMBER.findall(drug.words))
    has_a_condition = drug.schedule.as_needed or bool(_CONDITION.search(drug.words))
    if _CONDITION.search(said.quote):
        return has_the_numbers and has_a_condition
    return has_the_numbers and bool(doses_in(said.quote))


def allergy_only_in_a_note(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    """Where no allergy is recorded at all, that is the question, unless the plan gives the drug."""
    snapshot = parsed.snapshot
    for said in snapshot.from_notes:
        if said.kind != "allergy" or _is_recorded(said, snapshot):
            continue
        drugs = parsed.case.taking(_relatives(said), local_too=True)
        given = f", and the plan gives {drugs[0].label}" if drugs else ""
        is_known = said.ingredients or said.subject in table("things")["allergen"]
        name = said.subject.lower() if is_known else "an allergy"
        is_minor = not drugs and (not said.ingredients or snapshot.allergy_state == "not_recorded")
        offered = (answers.STOP, answers.CONFIRM) if drugs else (answers.CONFIRM,)
        ending = f"The allergy record lacks this{given}. Is the patient allergic?"
        yield _question(said, name, ending, drugs[0].evidence if drugs else [], offered, is_minor)


def _is_recorded(said: Statement, snapshot: Snapshot) -> bool:
    for allergy in snapshot.allergies:
        covered = formulary().members(*allergy.ingredients, *allergy.classes)
        is_named = said.subject.lower().removeprefix("a ").split()[:1] == allergy.name.lower().split()[:1]
        if is_named or not covered.isdisjoint(said.ingredients):
            return True
    return False


def _relatives(said: Statement) -> frozenset[str]:
    """With the rest of a class to which allergies are recorded, such as the penicillins, and their kin."""
    classes = [members for key, members in formulary().classes.items() if key in _ALLERGIC_AS_A_CLASS]
    classes += [formulary().members(*group) for group in _CROSS_REACTING]
    return frozenset(said.ingredients).union(*(each for each in classes if each & set(said.ingredients)))


def texture_differs_in_a_note(_: Rule, parsed: ParsedPlan) -> Iterator[CheckResult]:
    """A swallowing study is often overwritten by a "regular diet" that was copied forward."""
    snapshot = parsed.snapshot
    diets = [each for each in snapshot.from_notes if each.kind == "instruction" and each.subject == "diet"]
    changed = [each for each in diets if _CHANGED_TEXTURE.search(each.quote)]
    others = [snapshot.arrangements.diet or "", *(each.quote for each in diets)]
    if changed and any(_ANY_TEXTURE.search(each) and not _CHANGED_TEXTURE.search(each) for each in others):
        ending = "The diet order or another note has a regular diet. What can the patient swallow safely?"
        yield _question(changed[-1], "diet", ending, [], (answers.CONFIRM,))


def _question(
    said: Statement,
    subject: str,
    ending: str,
    evidence: list[str],
    offered: tuple[Answer, ...],
    is_advice: bool = False,
) -> CheckResult:
    return CheckResult(
        "fail",
        f"{subject}: a note says {said.quotation(_LONGEST_QUOTE)} ({said.origin}). {ending}",
        [said.reference, *evidence],
        "prescriber",
        advice=is_advice,
        subject=subject,
        answers=offered,
        cause=subject,
    )


CHECKS: dict[str, Check] = {
    "note-stop": stopped_in_a_note,
    "note-medicine": medicine_only_in_a_note,
    "note-dose": dose_differs_in_a_note,
    "note-direction": direction_only_in_a_note,
    "note-diet": texture_differs_in_a_note,
    "note-allergy": allergy_only_in_a_note,
}
