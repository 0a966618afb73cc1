"""Words about a medicine that give a decision or an amount, and cannot be compared with its typed fields."""

import re
from collections.abc import Iterator

from homeward.auditor.answers import CONFIRM, DOSE
from homeward.auditor.check import CheckResult
from homeward.auditor.hazards import who_mends
from homeward.auditor.parsed_plan import ParsedPlan, same_drug
from homeward.auditor.prose import TAKING, is_conditional, sentences, stance_toward, statements
from homeward.dosing.measures import PILLS, agree
from homeward.dosing.mentions import dose_in, doses_in
from homeward.dosing.parser import parse
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import formulary
from schemas.plan import Action

_LONGEST_QUOTATION = 120
# A sentence that opens in one of these ways teaches. Any other that does something to the drug decides.
_TEACHES = re.compile(
    r"\W*(?:why|its usual use|the label says|ask|tell|call|check|watch|get|have|bring|carry|store|swallow"
    r"|shake|do not|don['\u2019]t|never|avoid|because|while|before|after|with|this|these|it|they|we|our|the"
    r"|an?|your|you (?:were|had|got|came|may|might|can|will|should|need|are|take)|pick up|fill|refill|return"
    r"|side effects?)\b",
    re.IGNORECASE,
)
_ENDS_IT = re.compile(
    r"\b(?:(?:come|get|go|stay|leave|knock|lay) off|go without|do without|give up|cease|omit|leave out"
    r"|cut out|no more(?! than)|no longer|done with|break from|throw (?:it |them )?(?:away|out)|get rid of"
    r"|(?:is|are|has been) (?:now )?(?:finished|over|ended|cancell?ed|withdrawn|complete)"
    r"|(?:do not|don['\u2019]t|will not|won['\u2019]t) need)\b",
    re.IGNORECASE,
)
_ALTERS_IT = re.compile(
    r"\b(?:(?:half|twice|double) (?:as (?:much|many|often)|(?:of )?(?:the|your) (?:usual |old )?dose)"
    r"|(?:double|halve|triple) (?:it|the|your|up)|cut (?:back|down) on|now and then|from time to time"
    r"|as (?:much|many|often)(?: \w+)? as you (?:like|want|need)|when(?:ever)? you (?:like|want|feel like)"
    r"|a (?:few|couple)(?: of)? (?:pills|tablets|capsules|times))\b",
    re.IGNORECASE,
)
_NEVER_ENDS = re.compile(
    r"\b(?:for (?:life|good|ever)|forever|indefinitely|rest of your life|without a break|never run out)\b",
    re.IGNORECASE,
)
# What follows one of these is about another day, or is forbidden.
_NOT_NOW = re.compile(
    r"\b(?:not(?! need)|never|if|unless|until|when|once(?! a\b| daily| every)|after|then|before|old"
    r"|left.?over|unused|miss\w*|may|can|might)\b|n['\u2019]t\b(?! need)",
    re.IGNORECASE,
)
_LATER = re.compile(r"\b(?:if|when|once|after|left|unused|old|extra|tests?|checks?)\b", re.IGNORECASE)
_QUOTING = re.compile('The label says: |["\u201c\u201d]')
_IT = re.compile(r"\b(?:it|them|this (?:medicine|drug|pill|one))\b", re.IGNORECASE)


def unclear_words(parsed: ParsedPlan) -> Iterator[CheckResult]:
    for action, drug in parsed.decided:
        if drug.typed and (sentence := next(_unclear(action, drug, parsed), None)):
            message = (
                f'{drug.name}: the decision is to {drug.decision}, and "{sentence[:_LONGEST_QUOTATION]}" '
                "cannot be compared with it."
            )
            yield CheckResult("unknown", message, drug.evidence, answers=(CONFIRM,))
        if _is_repeated_like_a_rescue(action, drug):
            message = (
                f"{drug.name}: the words have it repeated within minutes, and it is no rescue drug. "
                "How often may it be taken, and how much in a day?"
            )
            yield CheckResult("unknown", message, drug.evidence, who_mends([drug]), answers=(DOSE, CONFIRM))


def _is_repeated_like_a_rescue(action: Action, drug: Instruction) -> bool:
    is_a_rescue = not formulary().members("rescue", "hypoglycemia-rescue").isdisjoint(drug.drug.parts)
    directions = _QUOTING.sub("", action.details)
    return drug.is_taken and not is_a_rescue and parse(directions).repeats_in_minutes


def _unclear(action: Action, drug: Instruction, parsed: ParsedPlan) -> Iterator[str]:
    own = [each for each in sentences(action.details) if not is_conditional(each)]
    is_decided = stance_toward(drug.name, action.details) or any(x.stance for x in statements(action.details))
    if not is_decided and not dose_in(action.details):
        for sentence in (each for each in own if _names(each, drug) and not _teaches(each)):
            if drug.is_taken or not _ENDS_IT.search(sentence):
                yield sentence
    if not drug.is_taken:
        return
    charted = " ".join(each.directions or "" for each in drug.medicine.listings) if drug.medicine else ""
    about_it = [each for each in own if _names(each, drug) or (_IT.search(each) and not statements(each))]
    others = [each for each in parsed.actions if each.type != "medication"]
    about_it += [s for each in others for s in sentences(each.details) if _names_only(s, drug)]
    is_the_only_decision = (
        sum(other.drug.ingredients == drug.drug.ingredients for other in parsed.decisions) == 1
    )
    for sentence in about_it:
        found = (is_the_only_decision and _ENDS_IT.search(sentence)) or _ALTERS_IT.search(sentence)
        if found is None and is_the_only_decision and drug.duration_days:
            found = _NEVER_ENDS.search(sentence)
        if found and found.group().lower() not in charted.lower() and _is_for_now(sentence, found, drug):
            yield sentence
    yield from (each for each in own if _counts_unweighed_pills(each, drug))


def _is_for_now(sentence: str, found: re.Match[str], drug: Instruction) -> bool:
    """A change of dose may be told by how it compares with the old one."""
    if found.re is _ALTERS_IT and drug.decision == "change":
        return False
    is_about_another = any(not same_drug(each.drug, drug.drug) for each in statements(sentence))
    is_for_later = found.re is _ENDS_IT and _LATER.search(sentence, found.end())
    return not (_NOT_NOW.search(sentence[: found.start()]) or is_for_later or is_about_another)


def _counts_unweighed_pills(sentence: str, drug: Instruction) -> bool:
    """ "Take 3 tablets", where neither the chart nor the plan gives their strength."""
    doses = doses_in(sentence)
    is_direction = any(
        said.stance in TAKING and same_drug(said.drug, drug.drug) for said in statements(sentence)
    )
    if not (is_direction and drug.dose and len(doses) == 1):
        return False
    (dose,) = doses
    is_several = dose.amount.unit in PILLS and dose.amount.values != (1,)
    return is_several and agree(drug.measure(dose), drug.dose) is None


def _teaches(sentence: str) -> bool:
    """So does one that opens with the drug's name: "Amlodipine lowers your blood pressure"."""
    return bool(_TEACHES.match(sentence)) or formulary().mentions(sentence)[0].start == 0


def _names(sentence: str, drug: Instruction) -> bool:
    return any(same_drug(said.drug, drug.drug) for said in statements(sentence))


def _names_only(sentence: str, drug: Instruction) -> bool:
    said = statements(sentence)
    return len(said) == 1 and said[0].drug.parts == drug.drug.parts
