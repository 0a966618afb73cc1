"""Why the patient was in hospital, as far as the record says."""

from functools import cache
from importlib.resources import files

import rtoml

from homeward.documents.translation import Catalogue, Line
from schemas.diagnosis import Diagnosis
from schemas.snapshot import Snapshot

_MOST_FOR_A_PATIENT = 3


@cache
def plain_names() -> dict[str, dict[str, str]]:
    return rtoml.loads(files(__package__).joinpath("plain_names.toml").read_text(encoding="utf-8"))


def principal_diagnoses(snapshot: Snapshot) -> list[Diagnosis]:
    return [each for each in snapshot.diagnoses if each.principal]


def acute_diagnoses(snapshot: Snapshot) -> list[Diagnosis]:
    """Of this stay, in the order of plain_names.toml. Which of them brought the patient in is unknown."""
    order = list(plain_names()["acute"])

    def place(diagnosis: Diagnosis) -> int:
        return min(map(order.index, _acute(diagnosis)))

    found = [each for each in snapshot.diagnoses if each.this_stay and not each.principal and _acute(each)]
    return sorted(found, key=place)


def reason_in_plain_words(snapshot: Snapshot, words: Catalogue) -> list[Line]:
    names = (_first_named(plain_names()["operations"], each.operations) for each in snapshot.procedures)
    operations = [words.fill("You had {words}.", words=words.term(name)) for name in filter(None, names)]
    return [*_illness(snapshot, words), *dict.fromkeys(operations)]


def _illness(snapshot: Snapshot, words: Catalogue) -> list[Line]:
    if principal := principal_diagnoses(snapshot):
        names = dict.fromkeys(_plain_name(each.active) or each.name for each in principal)
        return [words.fill("You were in the hospital for {words}.", words=words.term(name)) for name in names]
    lines = [words.line("Your record does not name one main reason for your stay.")]
    known = dict.fromkeys(filter(None, (_plain_name(_acute(each)) for each in acute_diagnoses(snapshot))))
    if not known:
        return [*lines, words.line("Ask your nurse to explain it.")]
    terms = [words.term(name) for name in list(known)[:_MOST_FOR_A_PATIENT]]
    listed = Line(
        "; ".join(term.english for term in terms),
        "; ".join(term.translated for term in terms),
        any(term.has_english for term in terms),
    )
    return [*lines, words.fill("It does list: {words}.", words=listed)]


def _acute(diagnosis: Diagnosis) -> list[str]:
    return [key for key in diagnosis.active if key in plain_names()["acute"]]


def _plain_name(conditions: list[str]) -> str | None:
    return _first_named(plain_names()["acute"] | plain_names()["other"], conditions)


def _first_named(names: dict[str, str], ids: list[str]) -> str | None:
    return next((name for key, name in names.items() if key in ids), None)
