"""Whether a code is among those that a table lists."""

import re
from functools import cache

# Of each pattern that takes codes in, what comes before its first wildcard.
_FIXED_START = re.compile(r"(?<!\S)(?![\s-]|$)\w*")


def is_among(code: str, patterns: str) -> bool:
    """`patterns` are ICD prefixes with no dot. `?` is any character, and a leading `-` leaves codes out."""
    code = code.upper().replace(".", "")
    # Most entries have no code of this chapter, and need not be compiled.
    return code[:1] in patterns and bool(_icd_pattern(patterns).match(code))


def any_begins(start: str, patterns: str) -> bool:
    """Whether a code with this start could be among them."""
    start = start.upper()
    return any(start.startswith(fixed[: len(start)]) for fixed in _FIXED_START.findall(patterns))


def is_in_ranges(code: str, ranges: str) -> bool:
    """For CPT, whose codes are five digits: "47562-47564 47600"."""
    bounds = [listed.partition("-") for listed in ranges.split()]
    return len(code) == 5 and code.isdigit() and any(low <= code <= (high or low) for low, _, high in bounds)


@cache
def _icd_pattern(patterns: str) -> re.Pattern[str]:
    listed = patterns.replace("?", ".").split()
    left_out = "".join(f"(?!{pattern[1:]})" for pattern in listed if pattern.startswith("-"))
    wanted = "|".join(pattern for pattern in listed if not pattern.startswith("-"))
    return re.compile(f"{left_out}(?:{wanted or '(?!)'})")


@cache
def compiled(words: str) -> re.Pattern[str]:
    """Compiled when first needed, since a coded chart needs none."""
    return re.compile(words, re.IGNORECASE)
