"""Splitting a plan that came as free text into actions, with a model if the settings choose one."""

from homeward.auditor.submission import Submission, split_by_keywords
from schemas.snapshot import Snapshot
from workers.settings import Settings


async def in_actions(settings: Settings, read: Submission | str, stay: Snapshot) -> Submission:
    if not isinstance(read, str):
        return read
    if settings.planner == "protocol":
        return split_by_keywords(read, "No model was chosen to read free text (see --planner).")
    # The planners are slow to import, and most audits need none.
    from homeward.planner.extraction import extract
    from workers.planners import Planners

    return await extract(read, stay, Planners(settings).model(settings.planner, settings.model))
