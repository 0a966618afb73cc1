"""Lab tests and measurements: their codes, names and units."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.resources import files

import rtoml

from homeward.knowledge.terminology.drugs import Names, plain

_TABLES = rtoml.loads((files(__package__) / "labs.toml").read_text("utf-8"))


@dataclass(frozen=True)
class Lab:
    id: str
    label: str
    names: list[str] = field(default_factory=list)
    chart_names: list[str] = field(default_factory=list)
    loinc: list[str] = field(default_factory=list)
    units: dict[str, float] = field(default_factory=dict)
    # Where a unit's scale does not start at the first unit's zero.
    zero: dict[str, float] = field(default_factory=dict)
    possible: Sequence[float] = (0, math.inf)
    normal: Sequence[float] = (-math.inf, math.inf)
    always_shown: bool = False
    good_for_days: int = 90
    trend_days: int = 0
    in_reports: str | None = None
    vital: bool = False

    @property
    def unit(self) -> str:
        return next(iter(self.units))

    def convert(self, value: float, unit: str) -> float | None:
        """The value in this test's own unit. None if `unit` is not one of its units, or the value is absurd.

        A value with no unit is read only where it makes sense in just one: a temperature of 101 is in °F.
        """
        meant = [name for name in self.units if _unit_key(name) == _unit_key(unit)]
        if not meant and not _unit_key(unit):
            meant = list(self.units)
        converted = {round((value - self.zero.get(name, 0)) * self.units[name], 3) for name in meant}
        possible = [each for each in converted if self.possible[0] <= each <= self.possible[1]]
        return possible[0] if len(possible) == 1 else None

    def is_measured_in(self, unit: str) -> bool:
        return _unit_key(unit) in map(_unit_key, self.units)

    def distance_from_normal(self, value: float) -> float:
        low, high = self.normal
        return max(low - value, value - high, 0)


# In order, on a unit in lower case.
_UNIT_WORDS = {
    r"\bper\b": "/",
    r"[\s{}\[\]_()]|\.$": "",
    "\u03bc|micro|mc(?=[glmi])": "u",
    "milli": "m",
    "deci": "d",
    "kilo": "k",
    "nano": "n",
    r"lit(?:er|re)s?": "l",
    r"grams?": "g",
    r"mole?s?": "mol",
    r"equivalents?": "eq",
    r"minutes?": "min",
    r"sq\.?m(?:eters?)?|squaremeters?|m(?:\*\*?|\^)2": "m2",
    r"^[x\u00d7*]?10(?:\*\*?|[e^])?\+?([369])(?=/)": r"10*\1",
}


def _spelt_plainly(unit: str) -> str:
    """One spelling for "x10E3/µL" and "10^3 per microliter"."""
    unit = unicodedata.normalize("NFKC", unit).lower()
    for words, symbol in _UNIT_WORDS.items():
        unit = re.sub(words, symbol, unit)
    return unit


_SPELLINGS = {
    _spelt_plainly(other): _spelt_plainly(unit)
    for unit, others in _TABLES["spellings"].items()
    for other in others
}


@lru_cache(maxsize=1024)
def _unit_key(unit: str) -> str:
    spelt = _spelt_plainly(unit)
    return _SPELLINGS.get(spelt, spelt)


LABS = {key: Lab(id=key, **{"label": key, **entry}) for key, entry in _TABLES["tests"].items()}
BY_LOINC = {code: lab for lab in LABS.values() for code in lab.loinc}
_BY_NAME = {plain(name): lab for lab in LABS.values() if lab.units for name in lab.names + lab.chart_names}
# A laboratory's words for the sample or the method, which leave it the same test.
# The ends of LOINC's short and long names: "Potassium SerPl-sCnc", "Potassium [Moles/volume] in Blood".
_LOINC_AXES = re.compile(
    r" (?:Ser|Plas|Bld|PPP)\w*(?:-\w+)?(?: (?:Auto|Calc)\w*)?$| \[[^\]]*\] in (?:Serum|Plasma|Blood)\b.*"
)
_QUALIFIERS = re.compile(
    r"\b(?:level|lvl|serum|ser|plasma|plas|(?:whole )?blood$|wb|bld|poct?|i ?stat|ckd epi(?: \d+)?|mdrd"
    r"|(?:non )?(?:african american|afr am|black)|random|fasting|auto(?:mated)?|calc(?:ulated)?"
    r"|venous|result|quant(?:itative)?|qnt?)\b"
)
_ORDERABLE: Names[list[str]] = Names(
    [(name, [lab.id]) for lab in LABS.values() for name in lab.names]
    + [(name, panel["tests"]) for panel in _TABLES["panels"] for name in panel["names"]]
)


def lab_named(name: str) -> Lab | None:
    """Only the whole name counts: "creatinine, urine" is not creatinine."""
    name = _LOINC_AXES.sub("", name)
    return _BY_NAME.get(plain(name)) or _BY_NAME.get(plain(_QUALIFIERS.sub("", plain(name))))


@lru_cache(maxsize=4096)
def labs_in(text: str) -> frozenset[str]:
    """The tests that a plan's words order, by name or by panel."""
    text = re.sub(r"\bvitamin k\b", "", text, flags=re.IGNORECASE)
    return frozenset(test for mention in _ORDERABLE.find(text) for test in mention.meaning)
