"""Large charts are read in a process of their own, and nobody can tell."""

import asyncio
import multiprocessing
import os
import uuid
from functools import partial

import pytest

from activities.stay.turns import Turns
from homeward.errors import BusyError
from homeward.services import planning
from homeward.store import charts as stored_charts
from tests import charts
from tests.harness import PROTOCOL, REVIEWER
from workers.second_core import SecondCore


@pytest.fixture
def core():
    core = SecondCore()
    yield core
    core.close()


async def test_a_process_that_dies_is_a_reason_to_try_again(core):
    first = await core.run(os.getpid)
    with pytest.raises(BusyError):
        await core.run(partial(os._exit, 1))
    assert await core.run(os.getpid) not in (first, os.getpid())


async def test_a_fault_is_logged_by_its_place_and_not_by_its_words(core, capfd):
    with pytest.raises(RuntimeError, match=r"^ValueError$") as raised:
        await core.run(partial(int, "Ada Example"))
    logged = capfd.readouterr().err
    assert "second_core.py" in logged
    assert "Ada" not in logged + str(raised.value.__cause__)


async def test_a_large_chart_gives_the_snapshot_that_it_gives_in_one_process(open_ward):
    ids = [str(uuid.uuid5(uuid.NAMESPACE_OID, str(number))) for number in range(2_500)]
    records = [
        charts.prescription("warfarin", "5 mg daily"),
        *(charts.creatinine(1.1) | {"id": x} for x in ids),
    ]
    before = set(multiprocessing.active_children())
    async with open_ward() as ward:
        request = await planning.request_under(ward.homeward, "default", PROTOCOL)
        bundle, source = charts.bundle(*records), charts.DEFAULT.source
        (row,) = await planning.plan_bundle(ward.homeward, REVIEWER, bundle, None, source, request)
        assert (await ward.outcome(row)).accepted
        stored = await stored_charts.latest_snapshot(ward.db, row.stay_id)
        (process,) = set(multiprocessing.active_children()) - before
    assert stored.snapshot.text == charts.snapshot(*records).text
    process.join(60)
    assert not process.is_alive()


async def test_a_charts_stays_go_in_a_row_and_each_returns_before_the_next_is_done():
    turns, happened = Turns(), []

    async def job(name):
        async with turns.take(ord(name[0])):
            await asyncio.sleep(0)
            happened.append(name)
        happened.append(name.upper())

    jobs = {name: asyncio.create_task(job(name)) for name in ("a1", "b1", "c1", "a2", "b2")}
    await asyncio.sleep(0)
    jobs.pop("b1").cancel()
    await asyncio.gather(*jobs.values())
    assert happened == ["a1", "A1", "a2", "A2", "b2", "B2", "c1", "C1"]
