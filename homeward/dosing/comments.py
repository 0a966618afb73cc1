"""Sentences that follow a dosing, and speak of doses or days without changing it.

Each is known by its opening words, and then held to a test, so that a new dose cannot hide behind them.
"""

import re

from homeward.dosing.grammar import phrases
from homeward.dosing.steps import DOSE_KINDS, TIMING_KINDS
from homeward.dosing.tokens import Token, opening
from homeward.dosing.units import DAYS_IN, base_of
from schemas.dosing import Dose

# The labels of naloxone, nitroglycerin, epinephrine and glucagon repeat a dose within this time.
_RESCUE_HOURS = 0.25
# A larger number with no unit may be a weight (Homeward policy).
_MOST_IN_A_ROW = 4
# A dose that is being adjusted is kept for at least this long (Homeward policy).
_DAYS_TO_TAKE_EFFECT = 14
_INSTRUCTS = {"VERB", "THEN", "CHANGE", "STOP", "EXCEPT", "HOLD", "ALTERNATING", "PLUS"}
_JOINS_CLAUSES = {",", ":", "-", "AND", "ASIDE", "IF"}
_SETS_A_RATE = {"FREQUENCY", "DAILY", "DAYS_A_WEEK", "EVERY_OTHER", "TIME", "BARE_TIME", "WEEKDAYS"}
_NAMES_A_DAY = {"DAY", "DATE", "MONTH", "PERIOD", "NUMBER", "READING"}
_A_CLINICIAN_WILL = re.compile(
    r"(?:[a-z]+ ){0,2}(?:we|doctor|clinic|team|prescriber|surgeon"
    r"|[a-z]+(?:ology|ologist|iatry|iatrist)) (?:will|may)\b",
    re.IGNORECASE,
)


def is_comment(text: str, words: list[Token], dosing: list[Token]) -> bool:
    """`words` are a sentence of `text`, and `dosing` the phrases that came before it."""
    kind, rest = opening(text, words)
    kinds = {token.kind for token in rest}
    if kind == "looks_back":
        return kinds.isdisjoint(_INSTRUCTS) and not _has_a_second_dosing(rest)
    if kind == "keeps" and _may_be_an_end(text, rest):
        return False
    if kind in ("keeps", "forbids"):
        return kinds.isdisjoint({*_INSTRUCTS, *DOSE_KINDS, *_SETS_A_RATE})
    if kind == "stops_for_help":
        is_for_a_sign = not kinds.isdisjoint({"IF", "FOR"})
        return is_for_a_sign and kinds.isdisjoint({*_INSTRUCTS, *DOSE_KINDS, *TIMING_KINDS, *_NAMES_A_DAY})
    if _only_caps(words, dosing):
        return True
    if kind == "repeats":
        return kinds.isdisjoint({*_INSTRUCTS, *DOSE_KINDS}) and _is_a_rescue(text, rest, dosing)
    if kind == "next_dose":
        is_plain = kinds.isdisjoint({*_INSTRUCTS, *DOSE_KINDS, *_NAMES_A_DAY})
        return is_plain and _is_by_tomorrow(rest) and _is_taken_every_day(dosing)
    # "Cardiology will titrate it" leaves the patient nothing to work out.
    is_left_to_them = words and _A_CLINICIAN_WILL.match(text, words[0].start)
    return bool(is_left_to_them) and kinds.isdisjoint(
        {*DOSE_KINDS, *TIMING_KINDS, *_JOINS_CLAUSES - {"ASIDE"}, "NUMBER", "VERB", "STOP", "HOLD"}
    )


def repeats_in_minutes(text: str, words: list[Token]) -> bool:
    """Of a comment. That is safe only for a rescue drug, and the parser does not know the drug."""
    kind, rest = opening(text, words)
    return kind == "repeats" and min(_gaps(rest), default=24) < 1


def with_restated_dose(text: str, words: list[Token], dosing: list[Token]) -> list[Token] | None:
    """The dosing, if the sentence gives its one dose in another measure: "That is 8 mL"."""
    kind, rest = opening(text, words)
    doses = [token for token in dosing if token.kind in DOSE_KINDS]
    if kind != "restates" or not rest or [token.kind for token in (*doses, rest[0])] != ["AMOUNT", "AMOUNT"]:
        return None
    if any(token.kind in {*_INSTRUCTS, *DOSE_KINDS, *TIMING_KINDS, "NUMBER", "LIMIT"} for token in rest[1:]):
        return None
    first, again = doses[0].value, rest[0].value
    if first.per or again.per or again.unit == "dose" or base_of(first.unit)[0] == base_of(again.unit)[0]:
        return None
    both = doses[0]._replace(kind="DOSE", value=Dose(amount=first, same_as=again))
    return [both if token is doses[0] else token for token in dosing]


def _only_caps(words: list[Token], dosing: list[Token]) -> bool:
    """Of a dose taken in need: "no more than 3", or "no more than 9 days a month"."""
    cap = [token for token in words if token.kind not in ("VERB", "FILLER", "ON", "TO")]
    kinds = [token.kind for token in cap]
    if not any(token.kind == "AS_NEEDED" for token in dosing):
        return False
    if kinds == ["MAX", "NUMBER"]:
        return bool(max(cap[1].value.values) <= _MOST_IN_A_ROW)
    if kinds == ["MAX", "NUMBER", "PERIOD", "FREQUENCY"]:
        return (cap[2].value, cap[3].value.unit) == ("day", "month")
    return kinds == ["MAX", "DAYS_A_WEEK"]


def _has_a_second_dosing(words: list[Token]) -> bool:
    """As in "You had 10 mg here, now 5 mg"."""
    joint = next((at for at, token in enumerate(words) if token.kind in _JOINS_CLAUSES), len(words))
    doses = sum(token.kind in DOSE_KINDS for token in words)
    return doses > 1 or any(token.kind in {*DOSE_KINDS, *TIMING_KINDS, "NUMBER"} for token in words[joint:])


def _may_be_an_end(text: str, words: list[Token]) -> bool:
    """ "Stay on this dose for 4 weeks" waits for its effect. "For 3 days only" leaves open what follows."""
    is_brief = any(token.kind == "LENGTH" and token.value[1] < _DAYS_TO_TAKE_EFFECT for token in words)
    is_all = any(text[token.start : token.end].lower() in ("only", "just") for token in words)
    return is_brief or is_all or any(token.kind == "ENDS" for token in words)


def _is_taken_every_day(dosing: list[Token]) -> bool:
    """After a weekly dose, "next dose tomorrow" is a daily one."""
    if any(token.kind in ("DAYS_A_WEEK", "EVERY_OTHER", "WEEKDAYS") for token in dosing):
        return False
    return all(_hours(token) <= 24 for token in dosing if token.kind == "FREQUENCY")


def _is_capped(text: str) -> bool:
    return any(token.kind == "LIMIT" and token.value.hours == 24 for token in phrases(text))


def _is_by_tomorrow(words: list[Token]) -> bool:
    """A later start is a pause, which a person must see."""
    days = [token for token in words if token.kind in ("NOW", "DEADLINE")]
    others = {token.kind for token in words} & TIMING_KINDS - {"TIME", "BARE_TIME"}
    return bool(days) and not others and all(token.kind == "NOW" or token.value <= 24 for token in days)


def _is_a_rescue(text: str, words: list[Token], dosing: list[Token]) -> bool:
    """A repeat in minutes, or under a limit, of a dose that is taken in need and has no rate of its own."""
    if any(_hours(token) > _RESCUE_HOURS for token in dosing if token.kind in _SETS_A_RATE):
        return False
    is_in_need = any(token.kind in ("AS_NEEDED", "IF") for token in (*dosing, *words))
    gaps = _gaps(words)
    return bool(is_in_need and gaps) and (max(gaps) <= _RESCUE_HOURS or (_is_capped(text) and max(gaps) < 24))


def _gaps(words: list[Token]) -> list[float]:
    return [_hours(token) for token in words if token.kind in {"DEADLINE", *_SETS_A_RATE}]


def _hours(token: Token) -> float:
    """The time from one dose to the next. A time of day comes once in 24 hours."""
    if token.kind == "FREQUENCY":
        return round(float(token.value.period * DAYS_IN[token.value.unit] * 24), 6)
    return round(float(token.value), 6) if token.kind == "DEADLINE" else 24
