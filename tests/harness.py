"""Driving Homeward from a test: inside the test's own process, or as the `homeward` command."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from homeward.chart.chart import Chart
from homeward.planner.prompt import PLAN, prompt
from homeward.planner.protocol import ProtocolPlanner
from homeward.profile import read_profile
from homeward.store import charts, followings, reports
from schemas.draft import Author
from schemas.inbox import Request, Review
from schemas.steps import Drain, StayVersion
from tests.charts import DEFAULT
from workers.client import Homeward
from workers.hospital import site_request
from workers.settings import Settings

PATIENCE_SECONDS = 120
CLAUDE = Author(planner="claude", model="claude-sonnet-5-6", prompt_version=prompt(PLAN).version)
PROTOCOL = ProtocolPlanner.author


@dataclass
class Ward:
    homeward: Homeward

    @property
    def pool(self):
        return self.homeward.pool

    async def request(self, bundle, author=PROTOCOL, profile="default", name="patient"):
        """`name` is the patient's id, so that one bundle can serve for many stays."""
        written = profile if isinstance(profile, dict) else read_profile(profile)
        request = Request(author=author, profile_id=await charts.save_profile(self.pool, "test", written))
        entries = json.loads(
            re.sub(r'(?<="id": ")patient"|(?<=Patient/)patient"', f'{name}"', json.dumps(bundle["entry"]))
        )
        (row,) = await self.homeward.request_plans(Chart(name, entries), ["stay"], request)
        return row

    async def plan(self, bundle, author=PROTOCOL, profile="default", name="patient"):
        row = await self.request(bundle, author, profile, name)
        await self.outcome(row)
        return await self.stay(row.stay_id)

    async def plan_live(self, encounter_id):
        request = await site_request(self.pool, Settings(), PROTOCOL)
        row = await self.homeward.request_live_plan(encounter_id, DEFAULT.source, request)
        await self.outcome(row)
        return await self.stay(row.stay_id)

    async def review(self, stay, decision, **fields):
        review = Review(**{"decision": decision, "version": stay.version, "reviewer": "Reviewer A"} | fields)
        return await self.outcome(await self.homeward.review(stay.stay_id, review))

    async def replay(self, planner=None):
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await self.homeward.replay(Drain(planner))

    async def outcome(self, row):
        async with asyncio.timeout(PATIENCE_SECONDS):
            return (await anext(self.homeward.outcomes([row])))[1]

    async def stay(self, stay_id):
        return await reports.stay(self.pool, stay_id)

    async def until(self, stay, holds):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not holds(now := await self.stay(stay.stay_id)):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        return now

    async def following(self, stay, holds=lambda following: "read-chart" in following.results):
        """The follow-through of the stay's version, once it `holds`."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not holds(now := await followings.load(self.pool, StayVersion(stay.stay_id, stay.version))):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        return now

    def workflow(self, stay):
        return self.homeward.temporal.get_workflow_handle(stay.stay_id)


@dataclass
class Command:
    env: dict

    def start(self, *args, **env):
        command = [Path(sys.executable).with_name("homeward"), *map(str, args)]
        pipe = subprocess.PIPE
        return subprocess.Popen(
            command,
            env=os.environ | self.env | env,
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            text=True,
        )

    def __call__(self, *args, **env):
        process = self.start(*args, **env)
        try:
            output = process.communicate(timeout=5 * PATIENCE_SECONDS)
        finally:
            process.terminate()
        return subprocess.CompletedProcess(args, process.returncode, *output)

    def json(self, *args, **env):
        done = self(*args, "--json", **env)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]


async def eventually(holds):
    await asyncio.to_thread(wait_until, holds)
    return await asyncio.to_thread(holds)


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


async def soon(ask, seconds=PATIENCE_SECONDS):
    """What `ask` gives, once that is true."""
    async with asyncio.timeout(seconds):
        while not (answer := await ask()):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    return answer
