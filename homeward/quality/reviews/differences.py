"""What a person changed in a plan, in the terminology's words and none of their own."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from homeward.auditor.parsed_plan import ParsedPlan
from homeward.auditor.unmet_needs import due_hours, is_call, tests_ordered
from homeward.knowledge.entries.specialties import SPECIALTIES
from homeward.knowledge.entries.topics import TOPICS
from homeward.knowledge.rules.regimen import Instruction
from homeward.knowledge.terminology.drugs import plain
from homeward.needs.need import Need
from schemas.learning import Aspect, Change, ItemKind
from schemas.plan import Action


class Item(NamedTuple):
    kind: ItemKind
    about: str | None


# What a person adds where the Planner gave no draft.
WHOLE_PLAN = Item("other", None)


class Difference(NamedTuple):
    """`days` is the deadline of what was added. It was `expected` if a rule or an entry asked for it."""

    change: Change
    item: Item
    aspect: Aspect | None = None
    days: float | None = None
    expected: bool = False


@dataclass(frozen=True)
class Part:
    """One action's, or one drug's, share in an item."""

    words: str
    days: float | None = None
    owner: str | None = None
    drug: Instruction | None = None


# The second of a key tells apart the items that the terminology does not know. It is never stored.
Key = tuple[Item, str]
Contents = Mapping[Key, list[Part]]


def contents(parsed: ParsedPlan) -> Contents:
    found: dict[Key, list[Part]] = {}
    for drug in parsed.decisions:
        about = "+".join(drug.drug.ingredients) or None
        key = Item("medicine", about), "" if about else plain(drug.name)
        found.setdefault(key, []).append(Part(plain(drug.words), drug=drug))
    for action in parsed.actions:
        if action.type != "medication" and not action.medication:
            for item, hours in _items(action):
                key = item, plain(action.details) if item.kind == "other" else ""
                days = None if hours is None else hours / 24
                found.setdefault(key, []).append(Part(plain(action.details), days, plain(action.owner or "")))
    return found


def differences(edits: Iterable[tuple[Contents, Contents]]) -> list[Difference]:
    """The net effect of edits, each a plan before and after. What one adds and the next removes is none."""
    first: dict[Key, list[Part]] = {}
    last: dict[Key, list[Part]] = {}
    for before, after in edits:
        for key in [*before, *after]:
            old, new = before.get(key, []), after.get(key, [])
            if _compared(key[0], old, new):
                first.setdefault(key, old)
                last[key] = new
    found = [each for key in first for each in _compared(key[0], first[key], last[key])]
    return _rewordings_paired(list(dict.fromkeys(found)))


def asked_for(needs: Iterable[Need]) -> set[Item]:
    """The items by which a plan would answer these needs."""
    items: set[Item] = set()
    for need in needs:
        items |= {Item("test", test) for test in need.tests}
        items |= {Item("medicine", key) for key in need.ingredients}
        items |= {Item("teaching", topic) for topic in _topics(need.say or "")}
        if need.kind == "include" and not need.subject:
            items |= {Item("medicine", key) for key in need.rule.ingredients}
        elif need.kind == "call":
            items.add(Item("call", None))
        elif need.kind == "visit":
            items.add(Item("visit", specialty_in(need.say or "") or specialty_in(need.owner or "")))
    return items


def specialty_in(text: str) -> str | None:
    """Several answer to "surgeon", so the one that the text names most exactly is taken."""
    spans = {
        key: [found.span() for found in specialty.words.finditer(text)]
        for key, specialty in SPECIALTIES.items()
    }
    spans = {key: own for key, own in spans.items() if own}

    def exactness(key: str) -> tuple[bool, int, bool]:
        specialty = SPECIALTIES[key]
        names = (specialty.owner, plain(specialty.who).partition(" ")[2])
        named = max((len(name) for name in names if f" {name} " in f" {plain(text)} "), default=0)
        others = [span for other, own in spans.items() if other != key for span in own]
        has_own_words = any(
            all(end <= other_start or other_end <= start for other_start, other_end in others)
            for start, end in spans[key]
        )
        is_its_stem = any(specialty.owner.startswith(text[start:end].lower()) for start, end in spans[key])
        return has_own_words, named, is_its_stem

    return max(spans, key=exactness, default=None)


def _items(action: Action) -> list[tuple[Item, float | None]]:
    """Each with the hours in which it is due. One action may book a visit, order a test and teach."""
    due = due_hours(action)
    topics = [(Item("teaching", topic), None) for topic in _topics(action.details)]
    found = [(Item("test", test), hours) for tests, hours in tests_ordered(action) for test in sorted(tests)]
    if action.type == "follow_up" and is_call(action):
        found.append((Item("call", None), due))
    elif action.type == "follow_up":
        specialty = specialty_in(action.details) or specialty_in(action.owner or "")
        found.append((Item("visit", specialty), due))
    return [*found, *topics] or [(Item("other", action.type), due)]


def _topics(text: str) -> list[str]:
    return [key for key, topic in TOPICS.items() if topic.words.search(text)]


def _compared(item: Item, old: list[Part], new: list[Part]) -> list[Difference]:
    if old and new:
        return [Difference("changed", item, aspect) for aspect in _aspects(old, new)]
    if new:
        decision = new[0].drug.decision if new[0].drug else None
        return [Difference("added", item, decision, _soonest(new))]
    return [Difference("removed", item)] if old else []


def _aspects(old: list[Part], new: list[Part]) -> list[Aspect]:
    was, now = [part.drug for part in old if part.drug], [part.drug for part in new if part.drug]
    found = list(_of_a_medicine(was, now) if was else _of_a_duty(old, new))
    is_reworded = {part.words for part in old} != {part.words for part in new}
    return found or (["wording"] if is_reworded else [])


def _of_a_medicine(was: list[Instruction], now: list[Instruction]) -> Iterator[Aspect]:
    goes_on = any(drug.is_taken for drug in was) and any(drug.is_taken for drug in now)
    if not goes_on and {drug.decision for drug in was} != {drug.decision for drug in now}:
        # A medicine that stops loses its dose too, which is no second change.
        yield next((drug for drug in now if drug.is_taken), now[0]).decision
        return
    old, new = _directions(was), _directions(now)
    changed = [aspect for aspect in old if old[aspect] != new[aspect]]
    yield from changed
    if not changed and was[0].decision != now[0].decision:
        yield now[0].decision


def _directions(drugs: list[Instruction]) -> dict[Aspect, set[object]]:
    return {
        "dose": {plain(drug.dose_text or "") for drug in drugs},
        "frequency": {plain(drug.frequency or "") for drug in drugs},
        "route": {drug.route for drug in drugs},
        "duration": {drug.duration_days for drug in drugs},
    }


def _of_a_duty(old: list[Part], new: list[Part]) -> Iterator[Aspect]:
    was, now = _soonest(old), _soonest(new)
    if was != now:
        yield "sooner" if was is None or (now is not None and now < was) else "later"
    if {part.owner for part in old} - {part.owner for part in new}:
        yield "owner"


def _soonest(parts: list[Part]) -> float | None:
    return min((part.days for part in parts if part.days is not None), default=None)


def _rewordings_paired(found: list[Difference]) -> list[Difference]:
    """An `other` action is known only by its words, so one that is reworded seems to go and to come."""
    added = {each.item for each in found if each.item.kind == "other" and each.change == "added"}
    reworded = {each.item for each in found if each.change == "removed"} & added
    kept = [each for each in found if each.item not in reworded]
    return kept + [Difference("changed", item, "wording") for item in sorted(reworded)]
