"""Sending a review to a stay's workflow, and learning what came of it."""

import asyncio
import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from homeward.auditor.submission import as_edit, from_json, parse
from homeward.errors import NotFoundError
from homeward.services.connections import UNAVAILABLE, Homeward
from homeward.services.editing import check_times
from homeward.services.permissions import permitted_stay
from homeward.store import access, inbox
from schemas.access import Caller
from schemas.inbox import InboxReply, Pending, Review
from schemas.plan import Plan

_OUTAGE_POLL_SECONDS = 1


@dataclass(frozen=True)
class SentReview:
    """It is stored before it is judged, so a refusal loses no typing. With no `reply`, it is pending."""

    review_id: str
    review: Review
    reply: InboxReply | None


def read_edit(written: str | Mapping[str, Any], name: str) -> Plan:
    """The whole new plan of an edit, as JSON that is parsed or not. `name` is what an error calls it."""
    return as_edit(parse(written, name) if isinstance(written, str) else from_json(written, name), name)


async def send(
    homeward: Homeward,
    caller: Caller,
    stay_id: str,
    review: Review,
    wait_seconds: float,
    form_id: str | None = None,
) -> SentReview:
    """The same review from the same `form_id`, as from a double click, is one review with one reply."""
    stay_id = await permitted_stay(homeward, caller, stay_id, "reviewer")
    if review.plan:
        check_times(review.plan)
    sent = f"{stay_id} {form_id} {review.model_dump_json()}"
    row_id = hashlib.sha256(sent.encode()).hexdigest()[:32] if form_id else None
    row = await inbox.add_review(homeward.db, stay_id, review, row_id)
    return SentReview(row.row_id, review, await _reply_within(homeward, row, wait_seconds))


async def _reply_within(homeward: Homeward, row: Pending, seconds: float) -> InboxReply | None:
    """The review is stored and will be applied, so an outage from here on must not look like its failure."""
    with suppress(*UNAVAILABLE):
        await homeward.workflows.announce([row])
        if reply := (await inbox.replies(homeward.db, [row.row_id])).get(row.row_id):
            return reply
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while True:
                with suppress(*UNAVAILABLE):
                    return await anext(inbox.replies_as_stored(homeward.db, [row]))
                await asyncio.sleep(_OUTAGE_POLL_SECONDS)
    return None


async def reply_to(homeward: Homeward, caller: Caller, stay_id: str, review_id: str) -> InboxReply | None:
    """None while it is pending."""
    stay_id = await permitted_stay(homeward, caller, stay_id, "reviewer")
    if not await inbox.has_row(homeward.db, stay_id, review_id):
        raise NotFoundError("The stay has no review with this id.")
    await access.note_read(homeward.db, caller, "review", [stay_id])
    replies = await inbox.replies(homeward.db, [review_id])
    return replies.get(review_id)


async def own_review(
    homeward: Homeward, caller: Caller, stay_id: str, review_id: str | None
) -> SentReview | None:
    """None unless this caller sent it."""
    if review_id is None:
        return None
    stay_id = await permitted_stay(homeward, caller, stay_id, "reviewer")
    stored = await inbox.review(homeward.db, stay_id, review_id)
    if stored is None:
        return None
    review, reply = stored
    return SentReview(review_id, review, reply) if review.account == caller.account else None
