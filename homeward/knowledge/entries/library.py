"""The entries: those in this package's folders, with a site's changes laid over them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, Generic, Literal, TypeVar, get_args

import rtoml

from homeward.knowledge.entries.facts import POLICY
from homeward.knowledge.entries.result_entries import FindingEntry, OrganismEntry, ResultEntry, SpecimenEntry
from homeward.knowledge.entries.subjects import ConditionEntry, DrugEntry, Entry
from homeward.knowledge.terminology.drugs import formulary
from homeward.knowledge.written import Written

Subject = Literal[
    "drugs", "conditions", "operations", "devices", "results", "organisms", "specimens", "findings"
]
Table = dict[str, Any]
E = TypeVar("E", bound=Written)
# Lists that may be written as their only item.
_LISTS = ("needed_when", "lasting_when", "replaced_by", "essential", "ask_to_resume", "interchanged")


class Entries(Generic[E]):
    """The entries on one kind of subject. Each is validated when it is first asked for."""

    def __init__(self, subject: Subject, shape: type[E], site: Mapping[str, Table]) -> None:
        self._subject, self._shape = subject, shape
        self._site = _by_member(subject, site.items())
        self._built: dict[str, E] = {}

    def __contains__(self, key: str) -> bool:
        return key in tables(self._subject) or key in self._site

    def __getitem__(self, key: str) -> E:
        """A subject that nothing is known of has an empty entry."""
        if key not in self._built:
            fields = _joined(tables(self._subject).get(key, []))
            # A site's list replaces ours, as everywhere in a profile.
            fields |= _joined(self._site.get(key, []), "The site's profile")
            self._built[key] = self._shape.model_validate(fields)
        return self._built[key]

    def ids(self) -> list[str]:
        return sorted({*tables(self._subject), *self._site})

    def changed_by_the_site(self) -> list[str]:
        return list(self._site)


class Knowledge:
    def __init__(self, site: Mapping[Subject, Mapping[str, Table]]) -> None:
        self.drugs = Entries("drugs", DrugEntry, site.get("drugs", {}))
        self.conditions = Entries("conditions", ConditionEntry, site.get("conditions", {}))
        self.operations = Entries("operations", Entry, site.get("operations", {}))
        self.devices = Entries("devices", Entry, site.get("devices", {}))
        self.results = Entries("results", ResultEntry, site.get("results", {}))
        self.organisms = Entries("organisms", OrganismEntry, site.get("organisms", {}))
        self.specimens = Entries("specimens", SpecimenEntry, site.get("specimens", {}))
        self.findings = Entries("findings", FindingEntry, site.get("findings", {}))

    def of(self, ingredients: Iterable[str]) -> list[DrugEntry]:
        return [self.drugs[ingredient] for ingredient in ingredients]


@cache
def built_in_knowledge() -> Knowledge:
    return Knowledge({})


@cache
def tables(subject: Subject) -> dict[str, list[Table]]:
    """Every table that speaks of each id. Several files may, as one on doses and one on interactions do."""
    written = [pair for text in _texts(subject) for pair in rtoml.loads(text).items()]
    return _by_member(subject, written)


@cache
def digest() -> str:
    texts = [text for subject in get_args(Subject) for text in _texts(subject)]
    return hashlib.sha256("".join(texts).encode()).hexdigest()


def _texts(subject: Subject) -> list[str]:
    folder = sorted((files(__package__) / subject).iterdir(), key=lambda file: file.name)
    return [file.read_text("utf-8") for file in folder if file.name.endswith(".toml")]


def _by_member(subject: Subject, written: Iterable[tuple[str, Table]]) -> dict[str, list[Table]]:
    """A key may name several ids, with commas. A class's table comes before its member's own."""
    classes = formulary().classes if subject == "drugs" else {}
    named = [(name.strip().lower(), table) for key, table in written for name in key.split(",")]
    found: dict[str, list[Table]] = defaultdict(list)
    for name, table in sorted(named, key=lambda pair: pair[0] not in classes):
        for member in classes.get(name, [name]):
            if member not in table.get("except", []):
                found[member].append(table)
    return dict(found)


def _joined(layers: list[Table], unsourced: str = POLICY) -> Table:
    """Lists add up, and of other values the last stands."""
    joined: Table = {}
    sources: dict[str, None] = {}
    for table in layers:
        source = table.get("source", unsourced)
        for field, value in table.items():
            if field in ("source", "except"):
                continue
            if not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
                sources[source] = None
            is_one_of_many = field in _LISTS and isinstance(value, str)
            joined[field] = _added(joined.get(field), [value] if is_one_of_many else value, source)
    return joined | ({"source": "; ".join(sources)} if sources else {})


def _added(earlier: object, value: object, source: str) -> object:
    if isinstance(value, list):
        items = [{"source": source} | item if isinstance(item, dict) else item for item in value]
        kept = earlier if isinstance(earlier, list) else []
        return kept + [item for item in items if item not in kept]
    return earlier | value if isinstance(earlier, dict) and isinstance(value, dict) else value
