"""The one interface of every Planner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from homeward.profile import Profile
from schemas.audit import Finding
from schemas.draft import Author, Draft
from schemas.learning import EditLesson
from schemas.plan import Plan
from schemas.snapshot import Snapshot


@dataclass(frozen=True)
class Brief:
    """For a second draft, also the `earlier` one, the `faults` that the Planner can mend, and any `note`.

    `lessons` are rules that this Planner often breaks, and `edit_lessons` what reviewers often change in its
    drafts. Replay adds other drafts' `earlier_faults`.
    `late_results` are those that reopened a signed plan. The new plan must give each.
    """

    snapshot: Snapshot
    profile: Profile
    earlier: Plan | None = None
    faults: Sequence[Finding] = ()
    note: str | None = None
    guidelines: Literal["none", "brief", "full"] = "brief"
    lessons: Sequence[str] = ()
    earlier_faults: Sequence[Finding] = ()
    late_results: Sequence[str] = ()
    edit_lessons: Sequence[EditLesson] = ()


class Planner(Protocol):
    @property
    def author(self) -> Author: ...

    async def draft(self, brief: Brief) -> Draft:
        """Raises ModelBusyError if it is worth asking again later."""
