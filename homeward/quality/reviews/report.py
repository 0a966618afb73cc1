"""All that is learned from a period's reviews."""

from collections.abc import Mapping, Sequence
from typing import Any

from homeward.profile import Profile
from homeward.quality.reviews import figures
from homeward.quality.reviews.additions import additions
from homeward.quality.reviews.record import Record
from homeward.quality.reviews.softening import softenings
from schemas.learning import Learning, Proposal


def learning(
    records: Sequence[Record], profile: Profile, written: Mapping[str, Any], days: int, not_counted: int
) -> Learning:
    """`records` are latest first. `profile` is the site's, which is `written` so."""
    return Learning(
        days=days,
        stays=len(records),
        not_counted=not_counted,
        first_lanes=figures.first_lanes(records),
        why_yellow=figures.why_yellow(records),
        rules=figures.firings(records, by_entry=False),
        entries=figures.firings(records, by_entry=True),
        planners=figures.planners(records),
        proposals=proposals(records, profile, written),
    )


def proposals(records: Sequence[Record], profile: Profile, written: Mapping[str, Any]) -> list[Proposal]:
    found = [*softenings(records, profile, written), *additions(records, profile, written)]
    return sorted(found, key=lambda each: (-each.support.stays, each.proposal_id))


def concerned(proposal: Proposal, records: Sequence[Record]) -> list[str]:
    """The stays in which its rule asked, or the signed ones of which its condition holds."""

    def concerns(record: Record) -> bool:
        if proposal.when:
            return record.signature is not None and proposal.when in record.signature.traits
        return any(
            each.rule == proposal.rule and proposal.entry in (None, each.entry) for each in record.questions
        )

    return [record.stay_id for record in records if concerns(record)]
