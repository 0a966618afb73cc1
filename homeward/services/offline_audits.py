"""Auditing a plan against a chart that the caller has in hand. It needs no server."""

import asyncio
from collections.abc import Awaitable, Callable

from homeward.auditor.audit import audit
from homeward.auditor.submission import MAX_JSON_CHARACTERS, Submission, parse
from homeward.chart.text import why_no_plan
from homeward.errors import InputError
from homeward.profile import Profile
from schemas.audit import Audit
from schemas.snapshot import Snapshot

LONGEST_PLAN = MAX_JSON_CHARACTERS

# Splits free text into actions, with a model if the site has chosen one.
Splitter = Callable[[Submission | str, Snapshot], Awaitable[Submission]]


def read_plan(text: str, name: str) -> Submission | str:
    """A plan's JSON, or else free text. `name` is what an error calls it."""
    return parse(text, name)


async def against(plan: Submission | str, snapshot: Snapshot, profile: Profile, split: Splitter) -> Audit:
    if why := why_no_plan(snapshot):
        raise InputError(f"{why} There is no discharge to audit.")
    return await asyncio.to_thread(audit, await split(plan, snapshot), snapshot, profile)
