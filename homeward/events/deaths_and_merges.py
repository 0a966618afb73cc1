"""A death or a merge reaches every stay of its patient. Where that patient is in doubt, it is held."""

from dataclasses import dataclass

import structlog

from homeward.events.effects import Effects
from homeward.events.identity import Identity, named_in
from homeward.events.lookup import Visit
from homeward.follow_through.summary import at_the_end
from homeward.lifecycle.transitions import NEEDING_A_PLAN
from homeward.store import arrivals, followings, holds, registry, worklist
from homeward.store.database import Db
from homeward.store.locked_stay import LockedStay, lock_stay
from schemas.events import Arrival, HoldState, Notice
from schemas.following import Item
from schemas.inbox import Pending
from schemas.stay import EventKind, StoredStay

log = structlog.get_logger("homeward")


def is_death_or_merge(notice: Notice) -> bool:
    return notice.died or notice.kind in ("merged", "visit_merged")


@dataclass(frozen=True)
class DeathsAndMerges:
    db: Db
    identity: Identity
    effects: Effects

    async def own_stay(self, notice: Notice) -> str | None:
        """The stay of the visit in which the patient died, or of the visit that is merged away."""
        if notice.kind == "merged":  # Its visit is the surviving record's.
            return None
        if notice.kind == "visit_merged":
            notice = notice.model_copy(update={"visit": notice.retired})
        return await registry.by_visit(self.db, notice)

    async def is_in_doubt(self, notice: Notice, own: str | None) -> bool:
        """Whether it has a number of a patient whom the feed alone does not show it to be about."""
        stays = await self._named_stays(notice, [own] if own else [])
        shown = await self.identity.shown_by_feed(notice, stays, own)
        return any(stay.patient_id not in shown for stay in stays)

    async def apply_or_hold(
        self, arrival: Arrival, own: str | None, surviving_visit: Visit | None = None
    ) -> list[Pending]:
        """It may be called at each try of the event, and applies it to each stay once."""
        notice, rows = arrival.notice, []
        states = await holds.of_event(self.db, arrival.event_id)
        stays = await self._named_stays(notice, [*states, own] if own else [*states])
        stays = [stay for stay in stays if states.get(stay.stay_id) != "dismissed"]
        identified = await self._identified(notice, stays, own, states)
        for stay in stays:
            is_own = stay.stay_id == own
            async with lock_stay(self.db, stay.stay_id) as locked:
                state = (await holds.of_event(locked.db, arrival.event_id)).get(stay.stay_id)
                if state in ("applied", "dismissed"):
                    continue
                if stay.patient_id in identified:
                    await holds.put(locked.db, arrival.event_id, stay.stay_id, "applied")
                    if notice.died:
                        rows += await self._pass_on_death(locked, arrival, is_own=is_own)
                    else:
                        rows += await self._merge_away(locked, arrival, surviving_visit)
                elif state is None and await _would_change(locked, notice, is_own=is_own):
                    await holds.put(locked.db, arrival.event_id, stay.stay_id, "open")
                    await locked.log(EventKind.EVENT_HELD)
                    log.warning("event held for a reviewer", event_id=arrival.event_id, stay_id=stay.stay_id)
        return rows

    async def survivors(self, notice: Notice) -> list[str]:
        """Stays whose charts a merge may have added to. They are only read again, so any number will do."""
        if notice.kind == "merged":
            return await registry.by_patient(self.db, notice.patient)
        known = await registry.by_visit(self.db, notice) if notice.kind == "visit_merged" else None
        return [known] if known else []

    async def _named_stays(self, notice: Notice, also: list[str]) -> list[StoredStay]:
        named = [] if notice.kind == "visit_merged" else await registry.by_patient(self.db, named_in(notice))
        return await registry.load(self.db, named + also)

    async def _identified(
        self, notice: Notice, stays: list[StoredStay], own: str | None, states: dict[str, HoldState]
    ) -> set[str]:
        """The patients, among those of `stays`, whom the event is shown to be about."""
        identified = await self.identity.shown_by_feed(notice, stays, own)
        identified |= {
            each.patient_id for each in stays if states.get(each.stay_id) in ("confirmed", "applied")
        }
        for stay in stays:
            if stay.patient_id not in identified and await self.identity.is_shown_by_server(notice, stay):
                identified.add(stay.patient_id)
        return identified

    async def _pass_on_death(self, locked: LockedStay, arrival: Arrival, *, is_own: bool) -> list[Pending]:
        """A signed plan for an earlier stay is history, and stands. Nobody must phone that patient."""
        await followings.tell(locked.db, locked.stay_id, "died")
        await worklist.save(locked.db, await _leftovers_after_a_death(locked))
        if is_own:
            return await self.effects.apply(locked, arrival, arrival.notice.kind)
        if locked.stay.course == "died" or locked.stay.status == "signed":
            return []
        return await self.effects.apply(locked, arrival, "updated")

    async def _merge_away(self, locked: LockedStay, arrival: Arrival, visit: Visit | None) -> list[Pending]:
        """`visit` is the one that remains, if visits were merged and not patients."""
        db, was, notice = locked.db, locked.stay, arrival.notice
        if visit and visit.patient["id"] == was.patient_id and visit.encounter["id"] == was.encounter_id:
            await registry.register(db, visit.patient, visit.encounter, notice)  # Only its number is new.
            return await self.effects.apply(locked, arrival, "updated")
        rows = await self.effects.apply(locked, arrival, notice.kind)
        await registry.forget_numbers(db, was.stay_id)
        if was.status in (*NEEDING_A_PLAN, "admitted") and await registry.is_current(db, was.stay_id):
            # The stay goes on, once the server has it under what survives.
            again: dict[str, object] = {
                "kind": "admitted" if was.status == "admitted" else "discharge_expected",
                "encounter_id": visit.encounter["id"] if visit else was.encounter_id,
                "visit": [],
                "patient_class": "",
                "retired": [],
            }
            await arrivals.add(db, notice.model_copy(update=again))
        return rows


async def _would_change(locked: LockedStay, notice: Notice, *, is_own: bool) -> bool:
    """Nobody is asked about a stay that the answer would leave as it is."""
    if notice.died and locked.stay.status == "signed" and not is_own:
        is_followed = await followings.is_open(locked.db, locked.stay_id)
        return is_followed or bool(await _leftovers_after_a_death(locked))
    return locked.stay.course != "died"


async def _leftovers_after_a_death(locked: LockedStay) -> list[Item]:
    """Items that outlasted their follow-through, now dropped. They have no Observer to do that."""
    dropped = []
    for following in await followings.of_stay(locked.db, locked.stay_id):
        for item in following.items:
            ended = at_the_end(item, "died", locked.db.clock.now())
            if ended != item and not following.is_open:
                dropped.append(ended)
    return dropped
