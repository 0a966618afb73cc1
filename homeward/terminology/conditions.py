"""Which known conditions a diagnosis is, by ICD-9, ICD-10 or SNOMED code, or failing those by its words."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

_DENIED = re.compile(
    r"\b(no|not|negative for|ruled? out|r/o|family history|screening|risk of|suspected)\b", re.I
)
_DENIED_JUST_BEFORE = re.compile(r"\b(without|w/o)( (?!with\b|and\b)\w+){0,2} $", re.IGNORECASE)
_DENIED_AFTER = re.compile(r"\w*[\s,:(-]+(was |is )?(ruled out|excluded)\b", re.IGNORECASE)
_PAST = re.compile(r"\b(history of|h/o|hx|prior|previous|old)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Condition:
    id: str
    codes: dict[str, tuple[str, ...]]
    words: re.Pattern[str]
    lifelong: bool
    charlson: int

    def has_code(self, system: str, code: str) -> bool:
        listed = self.codes.get(system, ())
        return code in listed if system == "snomed" else code.upper().replace(".", "").startswith(listed)

    def is_named_by(self, name: str) -> bool:
        found = self.words.search(name)
        if found is None or _DENIED.search(name, 0, found.start()):
            return False
        if _DENIED_JUST_BEFORE.search(name, 0, found.start()) or _DENIED_AFTER.match(name, found.end()):
            return False
        return self.lifelong or not _PAST.search(name, 0, found.start())


CONDITIONS = {
    key: Condition(
        id=key,
        codes={system: tuple(entry.get(system, "").split()) for system in ("icd9", "icd10", "snomed")},
        words=re.compile(entry["words"], re.IGNORECASE),
        lifelong=entry.get("lifelong", False),
        charlson=entry.get("charlson", 0),
    )
    for key, entry in tomllib.loads((files(__package__) / "conditions.toml").read_text("utf-8")).items()
}


def conditions_of(codes: Iterable[tuple[str, str]], name: str) -> list[str]:
    """`codes` are (system, code) pairs. An ICD code is complete, so words count only where there is none."""
    return list(_conditions_of(tuple(codes), name))


@lru_cache(maxsize=4096)
def _conditions_of(codes: tuple[tuple[str, str], ...], name: str) -> list[str]:
    by_words = not any(system in ("icd9", "icd10") for system, _ in codes)
    found = [
        condition.id
        for condition in CONDITIONS.values()
        if any(condition.has_code(*code) for code in codes) or (by_words and condition.is_named_by(name))
    ]
    # ICD-10 files the puerperium among the codes of pregnancy.
    return [key for key in found if key != "pregnancy" or by_words or "pregnancy-ended" not in found]
