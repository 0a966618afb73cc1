"""What differs between two versions of a plan."""

from dataclasses import dataclass

from homeward.documents.wording import in_full
from schemas.plan import Plan


@dataclass(frozen=True)
class Changes:
    """An action that was altered is in both lists."""

    removed: list[str]
    added: list[str]


def changes(before: Plan, after: Plan) -> Changes:
    old, new = (dict.fromkeys(map(in_full, plan.actions)) for plan in (before, after))
    return Changes([line for line in old if line not in new], [line for line in new if line not in old])
