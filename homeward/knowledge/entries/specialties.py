"""Who sees a patient after discharge, and the words by which a plan names them."""

import re
from dataclasses import dataclass
from importlib.resources import files

import rtoml


@dataclass(frozen=True)
class Specialty:
    """`who` is for the patient, and `owner` for the worklist."""

    owner: str
    who: str
    words: re.Pattern[str]


SPECIALTIES = {
    key: Specialty(key.replace("-", " "), entry["who"], re.compile(entry["words"], re.IGNORECASE))
    for key, entry in rtoml.loads((files(__package__) / "specialties.toml").read_text("utf-8")).items()
}
