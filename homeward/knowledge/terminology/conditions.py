"""Which known conditions a diagnosis is, by ICD-9, ICD-10 or SNOMED code, or failing those by its words."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

import rtoml

from homeward.knowledge.terminology.codes import any_begins, compiled, is_among

Tense = Literal["present", "past"]

_DENIED = re.compile(
    r"\b(no|not|negative for|ruled? out|r/o|family (history|hx)|fhx?|screening|risk (of|for)|suspected"
    r"|exposure to|(prophylaxis|prevention|evaluation) (of|for|against)|vaccin\w+)\b",
    re.IGNORECASE,
)
_DENIED_JUST_BEFORE = re.compile(r"\b(without|w/o)( (?!with\b|and\b)\w+){0,2} $", re.IGNORECASE)
_DENIED_AFTER = re.compile(
    r"\w*[\s,:(-]+(was |is )?(ruled out|excluded|prophylaxis|ppx|precautions|screening|vaccin\w+|exposure"
    r"|in (the |her |his )?(mother|father|sister|brother|family))\b",
    re.IGNORECASE,
)
# In "prior stroke with new embolism", the embolism is not past.
_PAST_BEFORE = re.compile(
    r"\b(history of|h/o|hx|prior|previous|(?<!year.)old|remote|healed|resolved|status post|s/p"
    r"|(sequelae?|late effects?) of)\b(?!.*\b(with|new|now|admitted|complicated)\b)",
    re.IGNORECASE,
)
_PAST_AFTER = re.compile(
    r"\w*[\s,:(-]+(now )?(resolved|healed|old|remote|history|sequelae?|in (\w+ )?remission)\b", re.IGNORECASE
)
# In ICD-10-CM, an injury's seventh character is A, B or C while it is treated, and a later letter afterwards.
_AFTERCARE = re.compile(r"[MSTWX].{5}[D-S]")


@dataclass(frozen=True)
class Condition:
    """`codes` and `past_codes` hold each ICD system's patterns, as conditions.toml writes them."""

    id: str
    codes: dict[str, str]
    past_codes: dict[str, str]
    snomed: frozenset[str]
    groups: frozenset[str]
    words: str
    implies: tuple[str, ...]
    lifelong: bool
    charlson: int

    def tense_by_code(self, system: str, code: str) -> Tense | None:
        if system == "snomed":
            return "present" if code in self.snomed else None
        code = code.upper().replace(".", "")
        if is_among(code, self.past_codes.get(system, "")):
            return "past"
        if not is_among(code, self.codes.get(system, "")):
            return None
        return "past" if _AFTERCARE.fullmatch(code) else "present"

    def tense_by_words(self, name: str) -> Tense | None:
        found = compiled(self.words).search(name)
        if found is None:
            return None
        before, after = name[: found.start()], name[found.end() :]
        if _DENIED.search(before) or _DENIED_JUST_BEFORE.search(before) or _DENIED_AFTER.match(after):
            return None
        return "past" if _PAST_BEFORE.search(before) or _PAST_AFTER.match(after) else "present"


CONDITIONS = {
    key: Condition(
        id=key,
        codes={system: entry.get(system, "") for system in ("icd9", "icd10")},
        past_codes={system: entry.get(f"past_{system}", "") for system in ("icd9", "icd10")},
        snomed=frozenset(entry.get("snomed", "").split()),
        groups=frozenset(entry.get("ccsr", "").split() + entry.get("ccs", "").split()),
        words=entry["words"],
        implies=tuple(entry.get("implies", "").split()),
        lifelong=entry.get("lifelong", False),
        charlson=entry.get("charlson", 0),
    )
    for key, entry in rtoml.loads((files(__package__) / "conditions.toml").read_text("utf-8")).items()
}


def conditions_of(codes: Iterable[tuple[str, str]], name: str) -> Mapping[str, Tense]:
    """`codes` are (system, code) pairs. An ICD code is complete, so words count only where there is none.

    What the diagnosis puts in the past is kept only if it is `lifelong`.
    """
    return _conditions_of(tuple(codes), name)


@cache
def with_wider(key: str) -> frozenset[str]:
    """The condition, and all that it implies."""
    return frozenset({key}).union(*map(with_wider, CONDITIONS[key].implies))


def _with_codes_like(codes: Iterable[tuple[str, str]]) -> Iterable[tuple[str, Condition]]:
    return {key: CONDITIONS[key] for system, code in codes for key in _in_chapter(system, code[:2])}.items()


@lru_cache(maxsize=1024)
def _in_chapter(system: str, start: str) -> list[str]:
    """The conditions that an ICD code which starts so may be."""
    if system not in ("icd9", "icd10") or not start.isalnum():
        return list(CONDITIONS)
    return [
        key
        for key, condition in CONDITIONS.items()
        if any_begins(start, f"{condition.codes[system]} {condition.past_codes[system]}")
    ]


@lru_cache(maxsize=4096)
def _conditions_of(codes: tuple[tuple[str, str], ...], name: str) -> Mapping[str, Tense]:
    by_words = not any(system in ("icd9", "icd10") for system, _ in codes)
    present: set[str] = set()
    past: set[str] = set()
    for key, condition in CONDITIONS.items() if by_words else _with_codes_like(codes):
        tenses = {condition.tense_by_code(*code) for code in codes}
        if by_words:
            tenses.add(condition.tense_by_words(name))
        # A problem list often codes the illness itself, and says "history of" only in its words.
        if "past" in tenses:
            past |= with_wider(key)
        elif "present" in tenses:
            present |= with_wider(key)
    # ICD-10 files the puerperium among the codes of pregnancy.
    if "pregnancy-ended" in present and not by_words:
        present.discard("pregnancy")
    return {
        key: "present" if key in present else "past"
        for key, condition in CONDITIONS.items()
        if key in present or (key in past and condition.lifelong)
    }
