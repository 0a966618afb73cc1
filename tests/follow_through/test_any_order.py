"""Ticks, results, replans, readmissions and restarts, in seeded random orders, on real servers."""

import random
from collections import Counter
from contextlib import AsyncExitStack, suppress
from datetime import timedelta

import pytest

from homeward.errors import ConflictError
from homeward.services import follow_through, worklist
from homeward.store import followings
from schemas.lists import ItemFilter
from tests.charts import pending_report, visit
from tests.follow_through.stays import ago, discharge
from tests.harness import PATIENCE_SECONDS, REVIEWER, MovableClock, soon

STEPS = 14
CULTURES = {"blood": "Blood culture", "urine": "Urine culture", "wound": "Wound culture"}
GROWTH = "Escherichia coli"


class Month:
    """One stay after its discharge. Each public method is something that may happen next."""

    def __init__(self, seed, hospital, open_service):
        self.chance, self.hospital, self.open_service = random.Random(seed), hospital, open_service
        self.clock, self.running = MovableClock(), AsyncExitStack()
        self.awaited, self.abnormal, self.ticked, self.seen = list(CULTURES), set(), set(), set()
        self.is_readmitted = False

    async def begin(self):
        await self.restart()
        reports = [pending_report(name, id=key, effectiveDateTime=ago(20)) for key, name in CULTURES.items()]
        stay = await discharge(self.service, self.hospital, *reports, left=self.clock.time.isoformat())
        self.stay_id = stay.stay_id
        await self.sign()

    async def restart(self):
        await self.running.aclose()
        self.service = await self.running.enter_async_context(self.open_service(clock=self.clock))

    async def tick(self):
        if still_open := await self.items("open"):
            item = self.chance.choice(sorted(still_open, key=lambda each: each.item_id))
            await worklist.close_item(self.service.homeward, REVIEWER, item.item_id, done=True, note="Seen.")
            self.ticked |= {item.item_id} if item.kind != "result" else set()

    async def result(self):
        if self.awaited:
            key = self.awaited.pop(self.chance.randrange(len(self.awaited)))
            conclusion = self.chance.choice([GROWTH, GROWTH, "No growth"])
            self.hospital.change("DiagnosticReport", key, status="final", conclusion=conclusion)
            self.abnormal |= {key} if conclusion == GROWTH else set()

    async def replan(self):
        with suppress(ConflictError):
            await follow_through.ask_to_replan(self.service.homeward, REVIEWER, self.stay_id, "Again.")

    async def sign(self):
        stay = await self.service.stay(self.stay_id)
        if stay.status in ("ready", "in_review") and not self.is_readmitted:
            overrides = {finding.rule: "Seen." for finding in stay.audit.blocking("fail")}
            if (await self.service.review(stay, "approve", overrides=overrides)).accepted:
                await self.service.following(stay)

    async def readmit(self):
        self.hospital.add(visit(self.clock.time.isoformat(), **{"class": {"code": "IMP"}}))
        self.is_readmitted = True

    async def a_day_passes(self):
        self.clock.time += timedelta(days=1)
        with suppress(ConflictError):
            await follow_through.read_now(self.service.homeward, REVIEWER, self.stay_id, PATIENCE_SECONDS)
        await soon(self.is_quiet)

    async def is_quiet(self):
        return not await followings.are_busy(self.service.db, [self.stay_id])

    async def items(self, view):
        return await worklist.every_item(self.service.homeward, REVIEWER, ItemFilter(view, self.stay_id))

    async def check(self):
        items = await self.items("all")
        assert self.seen <= {item.item_id for item in items}, "an item is lost"
        self.seen = {item.item_id for item in items}
        assert all(item.state == "done" for item in items if item.item_id in self.ticked), "a tick is lost"
        standing = [item for item in items if item.state != "dropped"]
        assert max(Counter((item.kind, item.what) for item in standing).values()) == 1, "an item is doubled"
        for key, name in CULTURES.items():
            (awaiting,) = [item for item in standing if f"DiagnosticReport/{key}" in item.awaits]
            is_told = any(item.topic == "abnormal_result" and name in item.what for item in standing)
            assert is_told == (key in self.abnormal), f"the {name} is wrongly flagged, or not flagged"
            assert awaiting.awaits_its_result == (key in self.awaited)


@pytest.mark.parametrize("seed", range(4))
async def test_no_item_is_lost_or_doubled_and_no_abnormal_result_goes_unseen(seed, hospital, open_service):
    month = Month(seed, hospital, open_service)
    weights = {month.tick: 6, month.result: 4, month.sign: 5, month.replan: 2, month.restart: 1}
    events = month.chance.choices(list(weights), list(weights.values()), k=STEPS)
    if seed % 2:
        events.insert(month.chance.randrange(STEPS // 2, STEPS), month.readmit)
    events.insert(month.chance.randrange(STEPS), month.restart)
    async with month.running:
        await month.begin()
        for event in events:
            await event()
            await month.a_day_passes()
            await month.check()
