"""A stay's barriers, as the board for the morning huddle lists them."""

from collections.abc import Sequence

from homeward.knowledge.entries.barriers import barriers
from homeward.needs.barriers import is_a_question
from schemas.audit import Finding
from schemas.board import Barriers, BoardBarrier
from schemas.snapshot import Gap, Snapshot

_LONGEST_QUOTE = 140


def barriers_of(snapshot: Snapshot) -> Barriers:
    """Each once, however many notes speak of it. Those that stop the discharge come first."""
    found: dict[tuple[str, str], BoardBarrier] = {}
    for said in snapshot.barriers:
        entry = barriers()[said.subject]
        if snapshot.destination in entry.not_for:
            continue
        barrier = BoardBarrier(
            called=f"{entry.called} ({said.about})" if said.about else entry.called,
            owner=said.owner or entry.owner,
            quote=said.quotation(_LONGEST_QUOTE),
            origin=said.origin,
            reference=said.reference,
            stops_discharge=is_a_question(said, entry),
        )
        # What a person entered with an owner is never taken for a repeat.
        key = (barrier.called, said.quote if said.owner else "")
        if key not in found or (barrier.stops_discharge and not found[key].stops_discharge):
            found[key] = barrier
    return Barriers(
        found=sorted(found.values(), key=lambda barrier: not barrier.stops_discharge),
        is_partial=any(map(_may_hide_a_barrier, snapshot.gaps)),
    )


def with_answers(listed: Barriers, findings: Sequence[Finding]) -> Barriers:
    found = [each.model_copy(update={"answer": _answer_to(each, findings)}) for each in listed.found]
    return listed.model_copy(update={"found": found})


def _answer_to(barrier: BoardBarrier, findings: Sequence[Finding]) -> str | None:
    for finding in findings:
        is_about_it = barrier.reference in finding.evidence and finding.message.startswith(barrier.called)
        if is_about_it and finding.answered:
            return finding.answered.words
    return None


def _may_hide_a_barrier(gap: Gap) -> bool:
    """A site may say that it has no notes, but most barriers are in notes."""
    return gap.partial or "DocumentReference" in gap.message
