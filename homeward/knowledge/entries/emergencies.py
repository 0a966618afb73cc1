"""Signs that call for an ambulance, in the words that a nurse would write down. The words are in the TOML."""

import re
from functools import cache
from importlib.resources import files

import rtoml


def names_an_emergency(text: str) -> bool:
    """It errs towards yes: only a denial just before the sign counts."""
    signs, denial = _patterns()
    return any(not denial.search(text[: found.start()][-40:]) for found in signs.finditer(text))


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    written = rtoml.loads((files(__package__) / "emergencies.toml").read_text("utf-8"))
    signs = re.compile(rf"\b(?:{'|'.join(written['signs'])})", re.IGNORECASE)
    return signs, re.compile(written["denied_by"], re.IGNORECASE)
