"""The actions that answer a list of needs: one visit for each clinic, and one blood test for each week."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from homeward.knowledge.entries.specialties import SPECIALTIES
from homeward.knowledge.terminology.lab_words import in_patients_words, is_a_blood_test
from homeward.knowledge.terminology.labs import LABS
from homeward.needs.need import Need
from schemas.plan import Action, Category

_CATEGORIES: dict[str, Category] = {"visit": "follow_up", "call": "follow_up", "test": "monitoring"}
_USUAL_OWNER = "primary care"
# Tests that fall due between two of these days are drawn together, on the day of the first.
_DRAWS = (4, 28)
_SEE_WITHIN = re.compile(r"See [^.]* within \{days\}\.$")
_FIRST_VISIT_DAYS = 45
# Not inside a quotation.
_SENTENCE_END = re.compile(r"(?<=[.?])(?<!\bDr\.) (?=[A-Z])(?![^\u201c]*\u201d)")


def actions_for(needs: Iterable[Need]) -> list[Action]:
    """Soonest first. A medicine that is missing is the prescriber's to add, so it needs words of its own."""
    groups: dict[Hashable, list[Need]] = defaultdict(list)
    ordered: set[tuple[str, str | None]] = set()
    for need in sorted(needs, key=_soonest):
        if need.kind == "include" and not need.say:
            continue
        if need.kind == "visit" and any(("visit", other) in groups for other in need.or_with):
            continue
        tests = {(test, _draw(need)) for test in need.tests}
        if need.is_arranged or need.noted or not (tests and tests <= ordered):
            groups[_occasion(need)].append(need)
        ordered |= tests
    return _without_repeats([_together(group) for group in groups.values()])


def action_for(need: Need) -> Action:
    return _together([need])


def _soonest(need: Need) -> tuple[float, bool, int, int]:
    """Of two on one day, the one that may serve the other comes first."""
    return need.within_days or math.inf, not need.is_arranged, len(need.or_with), -len(need.tests)


def _draw(need: Need) -> str:
    days = need.within_days or math.inf
    return next((f"by day {last}" for last in _DRAWS if days <= last), f"day {days}")


def _occasion(need: Need) -> Hashable:
    """Needs with the same answer to this are met by one action."""
    owner = need.owner or _USUAL_OWNER
    if need.kind in ("visit", "call"):
        return (need.kind, owner, need.id) if _is_a_visit_of_its_own(need) else (need.kind, owner)
    if need.kind == "test" and all(map(is_a_blood_test, need.tests)) and not need.is_arranged:
        # The clinic that sets the warfarin dose must get its own result.
        return need.kind, _draw(need), owner if "inr" in need.tests else None
    return need.kind, need.id if need.is_arranged else need.tests or need.say or need.id


def _is_a_visit_of_its_own(need: Need) -> bool:
    """A note's visit "in three months" is not the first one, and two doctors are two visits."""
    if need.noted is None or need.noted.kind != "visit":
        return False
    return need.noted.subject not in SPECIALTIES or (need.within_days or 0) > _FIRST_VISIT_DAYS


def _together(needs: Sequence[Need]) -> Action:
    first = needs[0]
    tests = list(dict.fromkeys(test for need in needs for test in need.tests))
    days = first.within_days
    is_service = first.kind == "teach" and first.subject and first.owner and days
    category = first.category or ("follow_up" if is_service else _CATEGORIES.get(first.kind, "education"))
    noted = [said for need in needs for said in (need.noted, *need.also_noted) if said]
    cited = list(dict.fromkeys(said.reference for said in noted))
    owner = next((need.owner for need in needs if need.must and need.owner), first.owner)
    return Action(
        type=category,
        details=_words(needs, tests).replace("{days}", _in_words(days) if days else "the time advised"),
        tests=[LABS[test].label for test in tests] or None,
        deadline_hours=days and days * 24,
        owner=owner or (None if category == "education" else _USUAL_OWNER),
        evidence=cited or None,
    )


def _words(needs: Sequence[Need], tests: list[str]) -> str:
    """The sentence with the deadline is said once. What else each need has to say is kept."""
    first = needs[0]
    said = [_SENTENCE_END.split(need.say) for need in needs if need.say]
    if first.say and set(first.tests) == set(tests):
        opening, *_ = said[0]
    elif tests:
        kind = "a blood test" if all(map(is_a_blood_test, tests)) else "a test"
        opening = f"Get {kind} within {{days}} to check your {in_patients_words(tests)}."
    else:
        opening = first.rule.says
    more = [sentence for sentences in said for sentence in sentences[1:]]
    if "{days}" in opening:
        more = [sentence for sentence in more if not _SEE_WITHIN.match(sentence)]
    if first.kind == "visit" and any(map(_is_a_booking, needs)) and not _is_booked_in_time(needs):
        more.append("That booking is later than advised, so ask for an earlier one.")
    return " ".join(dict.fromkeys([opening, *more]))


def _is_a_booking(need: Need) -> bool:
    return need.is_arranged and need.called == "booked"


def _is_booked_in_time(needs: Sequence[Need]) -> bool:
    soonest = needs[0].within_days or math.inf
    return any((need.within_days or 0) <= soonest + 1 for need in needs if _is_a_booking(need))


def _without_repeats(actions: list[Action]) -> list[Action]:
    return list({action.details: action for action in actions}.values())


def _in_words(days: float) -> str:
    for length, unit in ((7, "week"), (30, "month"), (30.5, "month"), (1, "day")):
        count = round(days / length)
        if count and abs(days - count * length) <= (0.5 if unit == "month" else 0):
            return f"{count} {unit}{'s' * (count != 1)}"
    return f"{days:g} days"
