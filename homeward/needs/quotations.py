"""Which of a note's words a patient may be shown. A note never changes a medicine by itself."""

import re

from homeward.dosing.measures import measure
from homeward.dosing.mentions import doses_in, read_schedule
from homeward.dosing.parser import parse
from homeward.knowledge.entries.library import built_in_knowledge
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import Drug, formulary
from schemas.dosing import Dose
from schemas.notes import Statement

# A number beside a test is a result, which a plan states only from the chart.
_A_RESULT = re.compile(r"\d\.\d|\bof \d+\b")
_CONDITION = re.compile(r"\b(?:if|unless|when)\b|(?<=^hold )for\b", re.IGNORECASE)
_VERB = r"(?:take|use|start|continue|resume|inject|apply|give)"
# A limit or a denial reaches to the next order: "if it is more than 200 take 60 units".
_TO_THE_NEXT_ORDER = rf"(?:(?!(?<!or )(?<!you )\b{_VERB}\b)(?:[^,;]|,(?=\d)))*"
_LIMIT = re.compile(
    rf"\b(?:exceed|more than|max(?:imum)?|limit|under|less than)\b{_TO_THE_NEXT_ORDER}", re.IGNORECASE
)
_FOR_A_DAY = re.compile(r"\b(?:day|daily|24 ?h\w*)\b|/d\b", re.IGNORECASE)
_CHANGES_A_DOSE = re.compile(
    r"\b(?:extra|additional|another|double|triple|halve|half|increase|decrease|reduce|raise|taper)\b", re.I
)
_LEAVES_IT_OUT = re.compile(r"\b(?:stop|hold|skip|pause|discontinue)\b", re.IGNORECASE)
_FORBIDDEN = re.compile(
    rf"\b(?:not|never|no|avoid|don't)\b(?: (?:ever |to )?{_VERB}\b)?{_TO_THE_NEXT_ORDER}", re.IGNORECASE
)
_DO_NOT_TAKE = re.compile(r"\b(?:not|never|don't) (?:take|use|inject) (?:your |the )?", re.IGNORECASE)
# A hold in other words: "no amlodipine until your visit".
_NOT_UNTIL = re.compile(
    r"\b(?:not|no|avoid|don't|wait)\b(?! (?:stop|miss|skip|interrupt|drive|driving|drink|alcohol))"
    r"[^,;]*\buntil\b",
    re.IGNORECASE,
)
_TAKES_IT = re.compile(rf"\b{_VERB}\b", re.IGNORECASE)
_ASKS_FOR_HELP = re.compile(r"\b(?:call|contact|911|emergency)\b", re.IGNORECASE)
# As in the rule `stop-left-to-patient` (Homeward policy).
_NEVER_LEFT_OUT_ALONE = (
    *("anticoagulant", "p2y12-inhibitor", "basal-insulin"),
    *("antiepileptic", "immunosuppressant"),
)


def can_be_shown(said: Statement) -> bool:
    """Beside an action of Homeward's own, a quotation adds nothing on a drug or a result."""
    return not (formulary().mentions(said.quote) or _A_RESULT.search(said.quote))


def drugs_named(said: Statement) -> list[Drug]:
    """A condition that was cut from a list of medicines has its drug beside it."""
    words = f"{said.about}: {said.quote}" if said.about else said.quote
    return [each.meaning for each in formulary().mentions(words, bool(said.about))]


def is_for_the_ward(said: Statement, case: Case) -> bool:
    """A consultant's caution is, if no drug that it names goes home."""
    named = [part for drug in drugs_named(said) for part in drug.parts] if said.maybe_for_the_ward else []
    return bool(named) and not case.taking(formulary().kinds_of(*named), local_too=True)


def can_be_told(said: Statement, case: Case) -> bool:
    """Whether an instruction leaves the medicines as the plan has them, so that it can stand beside them."""
    named = frozenset(part for drug in drugs_named(said) for part in drug.parts)
    if not named:
        return True
    taken = case.taking(formulary().kinds_of(*named), local_too=True)
    if doses_in(_LIMIT.sub("", said.quote)) or not _caps_are_safe(said.quote, named, taken):
        return False
    asked = _FORBIDDEN.sub("", said.quote)
    if _CHANGES_A_DOSE.search(asked) or (taken and _NOT_UNTIL.search(said.quote)):
        return False
    if _LEAVES_IT_OUT.search(asked) or _is_skipped_on_a_condition(said.quote, taken):
        critical = formulary().members(*_NEVER_LEFT_OUT_ALONE) - formulary().members("gabapentinoid")
        is_safe = critical.isdisjoint(formulary().kinds_of(*named)) or _ASKS_FOR_HELP.search(said.quote)
        return bool(is_safe and _CONDITION.search(said.quote))
    if not _TAKES_IT.search(asked):
        return True
    all_go_home = all(case.taking(formulary().kinds_of(part), local_too=True) for part in named)
    return all_go_home and _keeps_the_rate(asked, taken)


def _caps_are_safe(quote: str, named: frozenset[str], taken: list[Instruction]) -> bool:
    """A cap also says how much is allowed, so it may not be over the plan's figure or the entry's."""
    is_for_a_day = bool(_FOR_A_DAY.search(quote))
    caps = [dose for limit in _LIMIT.findall(quote) for dose in doses_in(limit) if dose.amount.unit != "dose"]
    return all(
        any(_is_within_the_plan(cap, drug, is_for_a_day) for drug in taken)
        or any(_is_within_the_entry(cap, ingredient, taken, is_for_a_day) for ingredient in named)
        for cap in caps
    )


def _is_within_the_plan(cap: Dose, drug: Instruction, is_for_a_day: bool) -> bool:
    times = drug.schedule.per_day.high if is_for_a_day and drug.schedule.per_day else 1
    measured = drug.measure(cap)
    shared = measured.keys() & drug.dose.keys()
    return bool(shared) and all(measured[unit].high <= drug.dose[unit].high * times for unit in shared)


def _is_within_the_entry(cap: Dose, ingredient: str, taken: list[Instruction], is_for_a_day: bool) -> bool:
    products = [drug.name for drug in taken if drug.drug.parts == (ingredient,)]
    weight = measure(cap, (ingredient,), *products).get(("mg", ingredient))
    entry = built_in_knowledge().drugs[ingredient]
    limits = [each for each in entry.dose if each.unit == "mg" and not each.when]
    bounds = [each.most_daily if is_for_a_day else each.most_each for each in limits]
    for usual in parse(entry.usual or "").dosing.limits:
        if is_for_a_day and usual.hours == 24 and usual.amount.unit == "mg":
            bounds.append(max(usual.amount.values))
    return weight is not None and any(most and weight.high <= most for most in bounds)


def _is_skipped_on_a_condition(quote: str, taken: list[Instruction]) -> bool:
    """As in "do not take apixaban if you have a headache"."""
    objects = {found.end() for found in _DO_NOT_TAKE.finditer(quote)}
    named = [each.meaning for each in formulary().mentions(quote) if each.start in objects]
    is_taken = any(set(each.parts) & set(drug.drug.parts) for each in named for drug in taken)
    return is_taken and bool(_CONDITION.search(quote))


def _keeps_the_rate(words: str, drugs: list[Instruction]) -> bool:
    """What follows an "if" is a condition, as in "call if you need it more than every 4 hours"."""
    rate = read_schedule(_CONDITION.split(words)[0]).per_day
    return rate is None or any(
        each.schedule.per_day and rate.nests_with(each.schedule.per_day) for each in drugs
    )
