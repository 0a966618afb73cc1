"""The account of a stay's records: each is used, set aside for a named reason, or unread."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import NamedTuple

from homeward.chart.references import Json, reference_to
from schemas.ledger import Records, Unread

MOST_REFERENCES = 20


class Aside(Enum):
    """Why a record has no part in the snapshot. A reader returns one in place of a fact."""

    ENTERED_IN_ERROR = "entered in error"
    CANCELLED = "cancelled or not done"
    DENIED = "refuted or denied"
    ANOTHER_VISIT = "of another visit"
    AFTER_DISCHARGE = "recorded after the stay"
    TOO_OLD = "too old to rely on"
    ENDED = "ended"
    REPLACED = "replaced by a later record"
    OUR_OWN = "written by Homeward"
    NO_BEARING = "of no bearing on a discharge"

    __hash__ = object.__hash__  # Enum's own is slow, and a long chart counts these by the ten thousand.


class Used(Enum):
    USED = "used"


class NotRead(NamedTuple):
    """`why` is a sentence. It `matters` if the record could change the plan."""

    why: str
    matters: bool


State = Used | Aside | NotRead
USED = Used.USED


class Ledger:
    """Several readers may see one record. The gravest thing that any of them says of it stands."""

    def __init__(self) -> None:
        self._states: dict[str, State] = {}

    def mark(self, record: Json, state: State) -> None:
        key = _key(record)
        earlier = self._states.get(key)
        if earlier is None or (state is not earlier and _gravity(state) > _gravity(earlier)):
            self._states[key] = state

    def pass_over(self, reasons: Mapping[str, Aside]) -> None:
        """Sets aside, by their references, records that no reader has spoken of."""
        self._states = {**reasons, **self._states}

    def state_of(self, record: Json) -> State | None:
        return self._states.get(_key(record))

    @property
    def states(self) -> Mapping[str, State]:
        """By reference."""
        return self._states


def _key(record: Json) -> str:
    return f"{record['resourceType']}/{record.get('id', '')}"


def _gravity(state: State) -> int:
    if isinstance(state, NotRead):
        return 4 if state.matters else 3
    if state is USED:
        return 2
    return 0 if state is Aside.NO_BEARING else 1


def tally(states: Iterable[tuple[Json, State]], others: Iterable[Aside], *, from_server: bool) -> Records:
    """`others` has the reason of each further record that is set aside."""
    used = 0
    set_aside = Counter(others)
    unread: dict[tuple[str, NotRead], list[str]] = defaultdict(list)
    for record, state in states:
        if isinstance(state, NotRead):
            unread[record["resourceType"], state].append(reference_to(record))
        elif isinstance(state, Aside):
            set_aside[state] += 1
        else:
            used += 1
    groups = [
        Unread(
            kind=kind,
            why=state.why,
            matters=state.matters,
            count=len(references),
            references=sorted(references)[:MOST_REFERENCES],
        )
        for (kind, state), references in unread.items()
    ]
    groups.sort(key=lambda group: (not group.matters, group.kind, group.why))
    reasons = dict(sorted((reason.value, count) for reason, count in set_aside.items()))
    return Records(used=used, set_aside=reasons, unread=groups, from_server=from_server)
