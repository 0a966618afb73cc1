"""What a sentence says of how to take a drug, beyond its dose: what to avoid, or when to leave it out."""

import re
from collections.abc import Sequence

from homeward.chart.notes.documents import Role
from homeward.chart.notes.lexicon import HOW_TO_TAKE
from homeward.chart.notes.said import Passage, Said
from homeward.dosing.mentions import doses_in
from homeward.knowledge.terminology.drugs import formulary

_HOLD_CONDITION = re.compile(
    r"\b(?:hold|skip)(?: it| (?:the |a )?dose)? "
    r"(?:if|when|for(?=[^,;]*(?:[<>]|under|over|below|above|less)))[^;)|]*",
    re.IGNORECASE,
)


def hold_condition_in(passage: Passage, medicine: Said) -> Said | None:
    """As in "25 mg twice a day, hold for a pulse under 55". It is quoted without the dose."""
    found = _HOLD_CONDITION.search(passage.text)
    if found is None or len(passage.drugs) > 1 or (passage.drugs and passage.drugs[0].start > found.start()):
        return None
    return Said(
        "instruction", passage.quote(*found.span()), HOW_TO_TAKE, about=medicine.subject, is_lasting=True
    )


def caution_in(passage: Passage, already: Sequence[Said], role: Role) -> Said | None:
    """`already` is what the other readers made of the sentence. It is quoted whole, so no "if" is lost."""
    if not passage.drugs or any(map(_accounts_for_it, already)):
        return None
    medicines = [said for said in already if said.kind == "medicine"]
    if not _tells_the_patient(passage):
        return None
    if not (role == "summary" or passage.section == "instructions" or passage.has("after_discharge", "told")):
        return _consultants_caution(passage) if role == "consult" else None
    if medicines and doses_in(passage.text):
        # An item of a list of medicines is compared with the plan by its dose.
        is_a_caution = passage.has("if") and (passage.has("extra") or passage.section == "instructions")
    else:
        is_unexplained = passage.section == "instructions" and (not medicines or passage.has("if"))
        is_a_caution = is_unexplained or passage.has("manner") or _limits_a_stop(passage)
    if not is_a_caution:
        return None
    return Said("instruction", passage.quote(0, len(passage.text)), HOW_TO_TAKE, is_lasting=True)


def _consultants_caution(passage: Passage) -> Said | None:
    """It does not say that it is for home, so it counts only if its drug goes home."""
    if not passage.has("manner") or passage.has("in_hospital") or doses_in(passage.text):
        return None
    return Said("instruction", passage.quote(0, len(passage.text)), HOW_TO_TAKE)


def _accounts_for_it(said: Said) -> bool:
    """An instruction that was cut off before the drug's name does not."""
    if said.kind == "instruction":
        return bool(said.ingredients or formulary().mentions(said.quote))
    return said.kind != "medicine"


def _tells_the_patient(passage: Passage) -> bool:
    if passage.has("past", "maybe", "waived", "allergy") or passage.section in (
        "history",
        "earlier_medicines",
    ):
        return False
    return passage.section == "instructions" or any(each.tense == "ahead" for each in passage.clauses)


def _limits_a_stop(passage: Passage) -> bool:
    """As in "hold it if you are vomiting", or "never stop it"."""
    return passage.has("stop") and passage.has("if", "forbid")
