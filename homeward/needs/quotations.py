"""Which of a note's words a patient may be shown. A note never changes a medicine by itself."""

import re

from homeward.dosing.mentions import doses_in, read_schedule
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import Drug, formulary, never_left_out_alone
from homeward.needs.quoted_caps import is_safe_cap
from schemas.dosing import Amount, Dose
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
_A_CONDITION = re.compile(rf"\b(?:if|unless|when)\b{_TO_THE_NEXT_ORDER}", re.IGNORECASE)
_DOSES = re.compile(r"\b([1-9]\d?) (?:doses|times)\b", re.IGNORECASE)
_FOR_A_DAY = re.compile(r"\b(?:day|daily|24 ?h\w*)\b|/d\b", re.IGNORECASE)
_CHANGES_A_DOSE = re.compile(
    r"\b(?:extra|additional|another|double|triple|halve|half|increase|decrease|reduce|raise|taper"
    r"|twice(?= if| when|$))\b",
    re.IGNORECASE,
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
_ASKS_FOR_HELP = re.compile(r"\b(?:call|contact|911|emergency|(?-i:E[RD]))\b", re.IGNORECASE)
_ONLY_IF = re.compile(r"\bonly (?:if|when)\b", re.IGNORECASE)
_A_COUNT = re.compile(r"\b(?:\d+|two|three|four|five|six) (?:of (?:your|the) )?$", re.IGNORECASE)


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
    if doses_in(_LIMIT.sub("", said.quote)) or not _caps_are_safe(said.quote, named, case):
        return False
    asked = _FORBIDDEN.sub("", said.quote)
    if _CHANGES_A_DOSE.search(asked) or (taken and _NOT_UNTIL.search(said.quote)):
        return False
    if _LEAVES_IT_OUT.search(asked) or _is_skipped_on_a_condition(said.quote, taken):
        is_critical = never_left_out_alone() & formulary().kinds_of(*named)
        is_safe = not is_critical or _ASKS_FOR_HELP.search(said.quote)
        return bool(is_safe and _CONDITION.search(said.quote))
    order = _LIMIT.sub("", _A_CONDITION.sub("", asked))
    meant = {part for each in formulary().mentions(order) for part in each.meaning.parts}
    if _TAKES_IT.search(order):
        meant |= named
    if not all(case.taking(formulary().kinds_of(part), local_too=True) for part in meant):
        return False
    is_standing = any(not drug.schedule.as_needed for drug in taken)
    if meant and is_standing and _ONLY_IF.search(said.quote):
        return False
    return not meant or (_keeps_the_rate(order, taken) and not _counts_pills(order))


def _caps_are_safe(quote: str, named: frozenset[str], case: Case) -> bool:
    is_for_a_day = bool(_FOR_A_DAY.search(quote))
    limits = " ".join(_LIMIT.findall(_A_CONDITION.sub("", quote)))
    counts = [Dose(amount=Amount(values=(float(each),), unit="dose")) for each in _DOSES.findall(limits)]
    caps = [*counts, *(dose for limit in _LIMIT.findall(quote) for dose in doses_in(limit))]
    return all(any(is_safe_cap(cap, part, case, is_for_a_day=is_for_a_day) for part in named) for cap in caps)


def _counts_pills(words: str) -> bool:
    """As in "take 2 Lasix"."""
    return any(_A_COUNT.search(words[: each.start]) for each in formulary().mentions(words))


def _is_skipped_on_a_condition(quote: str, taken: list[Instruction]) -> bool:
    """As in "do not take apixaban if you have a headache"."""
    objects = {found.end() for found in _DO_NOT_TAKE.finditer(quote)}
    named = [each.meaning for each in formulary().mentions(quote) if each.start in objects]
    is_taken = any(set(each.parts) & set(drug.drug.parts) for each in named for drug in taken)
    return is_taken and bool(_CONDITION.search(quote))


def _keeps_the_rate(words: str, drugs: list[Instruction]) -> bool:
    rate = read_schedule(words).per_day
    return rate is None or any(
        each.schedule.per_day and rate.nests_with(each.schedule.per_day) for each in drugs
    )
