"""Topics of teaching, and the words by which a plan names them."""

import re
from dataclasses import dataclass
from importlib.resources import files

import rtoml


@dataclass(frozen=True)
class Topic:
    called: str
    words: re.Pattern[str]
    say: str


TOPICS = {
    key: Topic(entry["called"], re.compile(entry["words"], re.IGNORECASE), entry["say"])
    for key, entry in rtoml.loads((files(__package__) / "topics.toml").read_text("utf-8")).items()
}
