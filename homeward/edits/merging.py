"""Making a person's change again in another version: a colleague's, or a Planner's new draft."""

from collections.abc import Sequence

from homeward.edits.questions import drug_key
from schemas.plan import Action, Plan

# A medicine, whatever it is called and however many actions it has. Any other action is its whole content.
_Subject = tuple[str, ...] | str


def redone(plan: Plan, before: Plan, after: Plan) -> Plan:
    """`plan`, with the change from `before` to `after` made in it. Where they differ, the change wins."""
    changed = _changed(before, after)
    waiting = {subject: actions for subject, actions in _by_subject(after).items() if subject in changed}
    actions: list[Action] = []
    for action in plan.actions:
        subject = _subject(action)
        actions += waiting.pop(subject, []) if subject in changed else [action]
    actions += [action for added in waiting.values() for action in added]
    return plan.model_copy(update={"actions": actions})


def with_edits(draft: Plan, edits: Sequence[tuple[Plan, Plan]]) -> Plan:
    for before, after in edits:
        draft = redone(draft, before, after)
    return draft


def conflicts(base: Plan, mine: Plan, theirs: Plan) -> list[str]:
    """What two people have both changed, and not alike. Each is named for a reader."""
    first, own, other = _by_subject(base), _by_subject(mine), _by_subject(theirs)
    found = []
    for subject in _changed(base, mine) & _changed(base, theirs):
        action = (first.get(subject) or own[subject])[0]
        if action.medication and own.get(subject) != other.get(subject):
            found.append(action.medication.name)
        elif (
            not action.medication
            and subject in first
            and _added(base, mine, action) != _added(base, theirs, action)
        ):
            found.append(f'"{action.details}"')
    return sorted(found)


def _added(base: Plan, plan: Plan, like: Action) -> list[Action]:
    return [action for action in plan.actions if action.type == like.type and action not in base.actions]


def _changed(before: Plan, after: Plan) -> set[_Subject]:
    old, new = _by_subject(before), _by_subject(after)
    return {subject for subject in old.keys() | new.keys() if old.get(subject) != new.get(subject)}


def _by_subject(plan: Plan) -> dict[_Subject, list[Action]]:
    grouped: dict[_Subject, list[Action]] = {}
    for action in plan.actions:
        grouped.setdefault(_subject(action), []).append(action)
    return grouped


def _subject(action: Action) -> _Subject:
    if action.medication is None:
        return action.model_dump_json(exclude={"evidence"})
    return drug_key(action.medication.name)
