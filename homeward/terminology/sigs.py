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
_SUPPLY = re.compile(r",? ?(?:# ?\d|\b(?:disp(?:ense)?|qty|quantity|refills?)\b)[^.]*", re.IGNORECASE)
_THEN = re.compile(r"\b(?:then|followed by)\b", re.IGNORECASE)
_NEXT_STEP = re.compile(rf"{_SENTENCE_END.pattern}|, (?=\d)")
_UNTIL = re.compile(r"\b(?:until|through)\b", re.IGNORECASE)
# A limit, an extra dose or a total is not the dose.
_ASIDE = re.compile(
    r"\([^()]*\)|\b(?:max\w*|more than|exceed|extra|additional|if|may|total of|in \d)\b(?:[^.;]|\.\d)*", re.I
)
_DIVIDED = re.compile(r"\bdivided\b", re.IGNORECASE)
_PURPOSE = re.compile(r"\bfor (?!.*\b(?:day|week|month|dose)s?\b)([a-z]+(?: [a-z]+){0,2})$", re.IGNORECASE)
_ROUTINE = re.compile(
    r"take|inject|inhale|apply|place|use|give|instill|administer|insert|by|mouth|oral(ly)?|po|under|the|skin"
    r"|on|in|into|to|tongue|sub\w+|sc|sq|sl|topical(ly)?|inhaled|transdermal|intra\w+|route|of|and|an?|at|per"
    r"|for|x|total|tab\w*|cap\w*|pills?|puffs?|patch(es)?|drops?|sprays?|mg|mcg|g|meq|units?|u|s|d|h|hrs?"
    r"|once|twice|one|two|three|four|five|six|seven|eight|ten|twelve|half|times?|every|each|other|daily|days?"
    r"|week(s|ly)?|month(s|ly)?|hours?|morning|evening|night(ly)?|bedtime|[btq]id|q[a-z]{0,2}|as|if|needed"
    r"|prn|(mon|tues|wednes|thurs|fri|satur|sun)days?"
)


def steps_in(sig: str) -> list[str]:
    """One text may hold several dosages: a taper, or "40 mg at noon and 20 mg at night"."""
    sig = _SUPPLY.sub("", sig)
    if len(steps := _THEN.split(sig)) > 1:
        return [step.strip(" ,;") for step in steps] if _are_in_turn(steps) else []
    if parts := uneven_parts(sig):
        return [part.words for part in parts]
    steps = [step for step in _NEXT_STEP.split(sig) if dose_in(step)]
    is_course = steps[1:] and all(read_schedule(step).per_day for step in steps)
    return steps if is_course and _are_in_turn(steps) else []


def _are_in_turn(steps: list[str]) -> bool:
    return all(map(dose_in, steps)) and all(duration_days(step) or _UNTIL.search(step) for step in steps[:-1])


def is_intricate(sig: str, dose: str) -> bool:
    """Whether it has a dose that `dose` does not stand for, so that only its own words can be trusted."""
    named = doses_in(_ASIDE.sub("", _SUPPLY.sub("", sig)))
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
    words = _PURPOSE.sub("", sentence)
    for mention in reversed(formulary().mentions(words)):
        words = words[: mention.start] + words[mention.end :]
    return all(map(_ROUTINE.fullmatch, re.findall(r"[^\W\d_]+", words.lower())))
