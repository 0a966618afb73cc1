"""A prescriber's directions: their steps, and what they say beyond a dose and a frequency."""

import re
from functools import lru_cache
from itertools import dropwhile

from homeward.terminology.doses import agree, dose_in, doses_in, read_dose
from homeward.terminology.drugs import formulary
from homeward.terminology.schedules import duration_days, read_schedule
from homeward.terminology.timetables import uneven_parts

_SENTENCE_END = re.compile(r"(?<!\b[a-zA-Z])\. +|; ")
# Oracle Health ends a sig with the supply, the refills and the pharmacy.
_SUPPLY = re.compile(
    r",? ?(?:# ?\d|\b(?:\d+ |no )?(?:disp(?:ense)?|qty|quantity|refills?)\b|\bpharmacy:)[^.,]*", re.IGNORECASE
)
_THEN_STOP = re.compile(r",? (?:and )?then (?:stop|discontinue)\b", re.IGNORECASE)
_FIRST_DAY = re.compile(r"(?: once)? (?:today|on day (?:1|one)|on the first day)(?=,? then\b)", re.IGNORECASE)
_THEN = re.compile(r"\b(?:then|followed by)\b", re.IGNORECASE)
_NEXT_STEP = re.compile(rf"{_SENTENCE_END.pattern}|, (?=\d)")
_UNTIL = re.compile(r"\b(?:until|through)\b", re.IGNORECASE)
# A limit, an extra dose, a total or an old dose is not the dose.
_NOT_THE_DOSE = re.compile(
    r"\([^()]*\)|\b(?:max\w*|more than|exceed|up to|limit|nte|extra|additional|if|may|total of|in \d|from"
    r"|was|previously|replaces|(?:stay|keep) under)\b(?:[^.;]|\.\d)*",
    re.IGNORECASE,
)
_DIVIDED = re.compile(r"\bdivided\b", re.IGNORECASE)
_PURPOSE = re.compile(
    r"\bfor (?!.*\b(?:day|week|month|year|dose)s?\b)([a-z]+(?: [a-z]+){0,2})$", re.IGNORECASE
)
_ROUTINE = re.compile(
    r"take|inject|inhale|apply|place|use|give|instill|administer|insert|by|mouth|oral(ly)?|po|under|the|skin"
    r"|on|in|into|to|tongue|sub\w+|sc|sq|sl|topical(ly)?|inhaled|transdermal|intra\w+|route|of|and|an?|at|per"
    r"|for|x|total|tab\w*|cap\w*|pills?|puffs?|patch(es)?|drops?|sprays?|mg|mcg|g|meq|units?|u|s|d|h|hrs?"
    r"|once|twice|one|two|three|four|five|six|seven|eight|ten|twelve|half|times?|every|each|other|daily|days?"
    r"|week(s|ly)?|month(s|ly)?|hours?|morning|evening|night(ly)?|bedtime|[btq]id|q[a-z]{0,2}|as|if|needed"
    r"|prn|(mon|tues|wednes|thurs|fri|satur|sun)days?"
)


def steps_in(sig: str) -> tuple[list[str], list[str]]:
    """The dosages in one text (a taper, or "40 mg at noon and 20 mg at night") and its other sentences."""
    sig = _THEN_STOP.sub("", _SUPPLY.sub("", sig))
    sig = _FIRST_DAY.sub(" once a day for 1 day", sig)
    others = [sentence for sentence in _SENTENCE_END.split(sig) if sentence and not dose_in(sentence)]
    if len(steps := _THEN.split(sig)) > 1:
        return [step.strip(" ,;") for step in steps] if _are_in_turn(steps) else [], []
    if parts := uneven_parts(sig):
        # A course, a need or a further dose may be of one part or of all.
        unclear = duration_days(sig) or read_schedule(sig).as_needed or len(doses_in(sig)) > len(parts)
        return [] if unclear else [part.words for part in parts], others
    steps = [step for step in _NEXT_STEP.split(sig) if dose_in(step)]
    is_course = steps[1:] and all(read_schedule(step).per_day for step in steps)
    return steps if is_course and _are_in_turn(steps) else [], others


def _are_in_turn(steps: list[str]) -> bool:
    return all(map(dose_in, steps)) and all(duration_days(step) or _UNTIL.search(step) for step in steps[:-1])


def is_intricate(sig: str, dose: str) -> bool:
    """Whether it has a dose that `dose` does not stand for, so that only its own words can be trusted."""
    named = doses_in(_NOT_THE_DOSE.sub("", _SUPPLY.sub("", sig)))
    others = [each for each in named[1:] if agree(read_dose(each, ()), read_dose(dose, ())) is False]
    return bool(others or _DIVIDED.search(sig))


@lru_cache(maxsize=4096)
def beyond_dosing(sig: str) -> str:
    """All from the first sentence with a word that a dose, a route and a frequency do not account for."""
    sentences = [each.strip(" .,") for each in _SENTENCE_END.split(_SUPPLY.sub("", sig))]
    return " ".join(f"{sentence}." for sentence in dropwhile(_is_routine, sentences) if sentence)


def purpose_in(sig: str) -> str | None:
    found = _PURPOSE.search(_SENTENCE_END.split(sig)[0].rstrip("."))
    return found[1] if found else None


def _is_routine(sentence: str) -> bool:
    words = formulary().without_drugs(_PURPOSE.sub("", sentence))
    return all(map(_ROUTINE.fullmatch, re.findall(r"[^\W\d_]+", words.lower())))
