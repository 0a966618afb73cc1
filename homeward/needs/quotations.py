"""Which of a note's words a patient may be shown. A note never changes a medicine by itself."""

import re

from homeward.dosing.mentions import doses_in, read_schedule
from homeward.knowledge.rules.case import Case
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import Drug, formulary
from schemas.notes import Statement

# A number beside a test is a result, which a plan states only from the chart.
_A_RESULT = re.compile(r"\d\.\d|\bof \d+\b")
_CONDITION = re.compile(r"\b(?:if|unless|when)\b|(?<=^hold )for\b", re.IGNORECASE)
_LIMIT = re.compile(r"\b(?:exceed|more than|max(?:imum)?|limit|under|less than)\b[^;]*", re.IGNORECASE)
_CHANGES_A_DOSE = re.compile(
    r"\b(?:extra|additional|another|double|triple|halve|half|increase|decrease|reduce|raise|taper)\b", re.I
)
_LEAVES_IT_OUT = re.compile(r"\b(?:stop|hold|skip|pause|discontinue)\b", re.IGNORECASE)
_FORBIDDEN = re.compile(r"\b(?:not|never|no|avoid|don't)\b[^,;]*", re.IGNORECASE)
# A hold in other words: "no amlodipine until your visit".
_NOT_UNTIL = re.compile(
    r"\b(?:not|no|avoid|don't|wait)\b(?! (?:stop|miss|skip|interrupt|drive|driving|drink|alcohol))"
    r"[^,;]*\buntil\b",
    re.IGNORECASE,
)
_TAKES_IT = re.compile(r"\b(?:take|use|start|continue|resume|inject|apply|give)\b", re.IGNORECASE)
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
    if doses_in(_LIMIT.sub("", said.quote)):
        return False
    asked = _FORBIDDEN.sub("", said.quote)
    taken = case.taking(formulary().kinds_of(*named), local_too=True)
    if _CHANGES_A_DOSE.search(asked) or (taken and _NOT_UNTIL.search(said.quote)):
        return False
    if _LEAVES_IT_OUT.search(asked):
        critical = formulary().members(*_NEVER_LEFT_OUT_ALONE) - formulary().members("gabapentinoid")
        is_safe = critical.isdisjoint(formulary().kinds_of(*named)) or _ASKS_FOR_HELP.search(said.quote)
        return bool(is_safe and _CONDITION.search(said.quote))
    if not _TAKES_IT.search(asked):
        return True
    all_go_home = all(case.taking(formulary().kinds_of(part), local_too=True) for part in named)
    return all_go_home and _keeps_the_rate(asked, taken)


def _keeps_the_rate(words: str, drugs: list[Instruction]) -> bool:
    """What follows an "if" is a condition, as in "call if you need it more than every 4 hours"."""
    rate = read_schedule(_CONDITION.split(words)[0]).per_day
    return rate is None or any(
        each.schedule.per_day and rate.nests_with(each.schedule.per_day) for each in drugs
    )
