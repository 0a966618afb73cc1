"""What a sentence says of how to take a drug, beyond its dose: what to avoid, or when to leave it out."""

from collections.abc import Sequence

from homeward.chart.notes.lexicon import HOW_TO_TAKE
from homeward.chart.notes.said import Passage, Said
from homeward.dosing.mentions import doses_in
from homeward.knowledge.terminology.drugs import formulary


def caution_in(passage: Passage, already: Sequence[Said], *, is_summary: bool) -> Said | None:
    """`already` is what the other readers made of the sentence. It is quoted whole, so no "if" is lost."""
    if not passage.drugs or any(map(_accounts_for_it, already)):
        return None
    medicines = [said for said in already if said.kind == "medicine"]
    is_for_home = is_summary or passage.section == "instructions" or passage.has("after_discharge", "told")
    if not (is_for_home and _tells_the_patient(passage)):
        return None
    if medicines and doses_in(passage.text):
        # An item of a list of medicines is compared with the plan by its dose.
        is_a_caution = passage.has("if") and (passage.has("extra") or passage.section == "instructions")
    else:
        is_unexplained = passage.section == "instructions" and (not medicines or passage.has("if"))
        is_a_caution = is_unexplained or passage.has("manner") or _limits_a_stop(passage)
    if not is_a_caution:
        return None
    return Said("instruction", passage.quote(0, len(passage.text)), HOW_TO_TAKE, is_lasting=True)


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
