"""Learning from reviewers. Only `reasons` gives anything of a patient's."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from homeward.errors import NotFoundError
from homeward.profile import Profile, build_profile, with_lines
from homeward.quality.reviews import report
from homeward.quality.reviews.record import Record
from homeward.services.connections import Homeward
from homeward.services.permissions import READERS, require
from homeward.services.what_if import Trial, effect_on
from homeward.store import access, review_records, site_profile
from schemas.access import Caller
from schemas.base import one_line
from schemas.learning import Learning, Proposal, Reason
from schemas.what_if import TriedProposal

DAYS, MOST_DAYS = 90, 3_660
MOST_REASONS = 200
# A request works out so many records itself, and leaves the rest to the worker.
REFRESHED_IN_A_REQUEST = 50
TRIED_ON_STAYS = 100

# The profile to which proposals would be added: as it is written, or its stored id. With None it is the
# site's, or else the one that the newest stay was planned under.
SiteProfile = Mapping[str, Any] | int | None


@dataclass(frozen=True)
class _Period:
    records: list[Record]
    not_counted: int


async def catch_up(homeward: Homeward, days: int = DAYS) -> None:
    """Brings the record of every stay of these last days up to date."""
    stay_ids = await review_records.out_of_date(homeward.db, _since(homeward, days))
    await review_records.refresh(homeward.db, stay_ids)


async def overview(homeward: Homeward, caller: Caller, site: SiteProfile, days: int = DAYS) -> Learning:
    period = await _period(homeward, caller, days)
    profile, written = await _profile(homeward, site)
    return await asyncio.to_thread(
        report.learning, period.records, profile, written, days, period.not_counted
    )


async def tried_proposal(
    homeward: Homeward, caller: Caller, site: SiteProfile, proposal_id: str, days: int = DAYS
) -> TriedProposal:
    """With what it would have changed in past stays."""
    records = (await _period(homeward, caller, days)).records
    profile, written = await _profile(homeward, site)
    for proposal in await asyncio.to_thread(report.proposals, records, profile, written):
        if proposal.proposal_id == proposal_id:
            return await _tried(homeward, caller, proposal, records, profile, written)
    raise NotFoundError("There is no such proposal. It may have been adopted, or later reviews may differ.")


async def reasons(
    homeward: Homeward, caller: Caller, rule: str, entry: str | None = None, days: int = DAYS
) -> list[Reason]:
    """The latest that reviewers gave for overriding a rule, or for answering it with no change."""
    require(caller, *READERS)
    await _refresh_some(homeward, caller, days)
    rule, entry = one_line(rule).lower(), one_line(entry or "").lower()
    found = await review_records.reasons(
        homeward.db, rule, entry, _since(homeward, days), caller.units, MOST_REASONS
    )
    found = [reason for reason in found if not caller.is_kept_from(reason.stay_id)]
    if found:
        await access.note_read(homeward.db, caller, "reasons", sorted({each.stay_id for each in found}))
    return found


async def _tried(
    homeward: Homeward,
    caller: Caller,
    proposal: Proposal,
    records: list[Record],
    now: Profile,
    written: Mapping[str, Any],
) -> TriedProposal:
    """The very lines that a person would adopt are loaded and tried."""
    adopted = await asyncio.to_thread(build_profile, with_lines(written, proposal.lines))
    stay_ids = report.concerned(proposal, records)
    trial = Trial(adopted, against=now, as_first_routed=True)
    effect = await effect_on(homeward.db, trial, stay_ids[:TRIED_ON_STAYS], caller.units)
    return TriedProposal(**dict(proposal), concerns=len(stay_ids), effect=effect)


async def _profile(homeward: Homeward, site: SiteProfile) -> tuple[Profile, Mapping[str, Any]]:
    written = site if isinstance(site, Mapping) else await site_profile.written(homeward.db, site)
    return await asyncio.to_thread(build_profile, written), written


async def _period(homeward: Homeward, caller: Caller, days: int) -> _Period:
    require(caller, "reviewer", "operator")
    left = await _refresh_some(homeward, caller, days)
    return _Period(await review_records.latest(homeward.db, _since(homeward, days), caller.units), left)


async def _refresh_some(homeward: Homeward, caller: Caller, days: int) -> int:
    """Returns how many are left."""
    stay_ids = await review_records.out_of_date(homeward.db, _since(homeward, days), caller.units)
    failed = await review_records.refresh(homeward.db, stay_ids[:REFRESHED_IN_A_REQUEST])
    return failed + len(stay_ids[REFRESHED_IN_A_REQUEST:])


def _since(homeward: Homeward, days: int) -> datetime:
    return homeward.clock.now() - timedelta(days=days)
