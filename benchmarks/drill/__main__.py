"""Runs the drill. The seed decides the stories and the faults; the machine decides their timing."""

import argparse
import asyncio
import logging
import os
import random
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

import httpx2

from benchmarks.drill import checks, facts
from benchmarks.drill.client import Client
from benchmarks.drill.day import Day
from benchmarks.drill.outside import Outside, outside_world
from benchmarks.drill.site import Site
from benchmarks.drill.stories import Story, shuffled_stories
from homeward.store import access, database
from tests.follow_through.stays import ago

# A bed is added as each stay ends, so that a slow machine is not swamped before its first plan.
FIRST_BEDS, MOST_BEDS = 10, 80
# The drill has no deadline, so a slow machine only takes longer. It gives up when nothing moves.
STANDSTILL_SECONDS = 600
PROGRESS_SECONDS = 30
STARTED = time.monotonic()


def say(words: str) -> None:
    print(f"{time.monotonic() - STARTED:5.0f} s  {words}", flush=True)


async def follow(what_is_left: Callable[[], Awaitable[str | None]]) -> None:
    """Prints what is left, until nothing is, or until it has long been the same."""
    last, moved_at, said_at = None, time.monotonic(), time.monotonic()
    while left := await what_is_left():
        now = time.monotonic()
        if left != last:
            last, moved_at = left, now
        if now - moved_at > STANDSTILL_SECONDS:
            say(f"Nothing has moved for {STANDSTILL_SECONDS} s. {left}")
            return
        if now - said_at > PROGRESS_SECONDS:
            said_at = now
            say(left)
        await asyncio.sleep(0.5)


async def live_through(day: Day, stories: list[Story], site: Site, asked: argparse.Namespace) -> None:
    beds, over = asyncio.Semaphore(FIRST_BEDS), asyncio.Event()

    async def live(story: Story) -> None:
        async with beds:
            await day.live(story)
        if day.finished <= MOST_BEDS - FIRST_BEDS:
            beds.release()

    async def what_is_left() -> str | None:
        done = day.acknowledged
        counts = (
            f"{len(done.events)} events, {day.requests_done} requests done, {len(done.signatures)} signed"
        )
        return f"{day.finished} of {len(stories)} stays: {counts}." if day.finished < len(stories) else None

    async with asyncio.TaskGroup() as tasks:
        chance = random.Random(asked.seed)
        tasks.create_task(site.keep_killing(chance, asked.kill_every, over, lambda: day.requests_done))
        people = [tasks.create_task(each) for each in (day.watch(), *map(live, stories))]
        await follow(what_is_left)
        for task in people:
            task.cancel()
        over.set()


async def settle(site: Site, db: database.Db) -> None:
    async def what_is_left() -> str | None:
        await asyncio.to_thread(site.start_what_is_down)
        count = await facts.work_left(db)
        return f"The faults have stopped, and {count} pieces of work are left." if count else None

    await follow(what_is_left)


async def report(db: database.Db, day: Day, outcome: facts.Outcome, site: Site, outside: Outside) -> None:
    print(f"\n{'':14}{'Acknowledged':>14}{'Stored':>10}")
    for kind, told in vars(day.acknowledged).items():
        print(f"{kind.capitalize():14}{len(told):14}{len(getattr(outcome.acts, kind)):10}")
    unknown = await db.fetchval("SELECT count(*) FROM step_results WHERE result ->> 'state' = 'unknown'")
    ends = await db.fetch("SELECT concat_ws(' ', status, lane) AS ending, count(*) FROM stays GROUP BY 1")
    notes = sum(value.endswith("-note") for value in outcome.written)
    message_ids = {email["Message-ID"] for email in outcome.emails}
    counted: dict[str, Mapping[str, float]] = {
        "Stays": {row["ending"]: row["count"] for row in ends},
        "Receipts for signatures": day.receipts,
        "Requests sent again after": day.client.resent,
        "Writes": {"all": len(outcome.written), "notes": notes, "of unknown outcome, for a person": unknown},
        "Emails": {"digests": len(message_ids), "second copies": len(outcome.emails) - len(message_ids)},
        "Faults": {name: faults.count for name, faults in outside.faults.items()},
        "Kills": site.kills,
        "CPU seconds": site.cpu_seconds() | {"the drill": time.process_time()},
    }
    print()
    for title, counts in counted.items():
        print(f"{title:27}{'; '.join(f'{what} {count:.0f}' for what, count in counts.items())}")
    print()


async def drill(site: Site, outside: Outside, asked: argparse.Namespace) -> checks.Breaches:
    chance = random.Random(asked.seed)
    stories = shuffled_stories(asked.stays, chance)
    for story in stories:
        outside.hospital.admit(*story.records(), name=story.name, period={"start": ago(96), "end": ago(1)})
    async with database.connect(site.database_url) as db:
        _, key = await access.create_key(db, "Drill", ["reviewer"])
        url, bearer = f"http://127.0.0.1:{site.http_port}", {"authorization": f"Bearer {key}"}
        async with httpx2.AsyncClient(base_url=url, headers=bearer, timeout=60, trust_env=False) as http:
            day = Day(Client(http, site.mllp_port, chance), db)
            await live_through(day, stories, site, asked)
    outside.stop_failing()
    async with database.connect(site.database_url) as db:
        await settle(site, db)
        outcome = await facts.outcome_of(db, outside.hospital.created(), outside.mail.messages)
        say("Reading the histories.")
        histories, logs = await site.histories(), site.logs()
        await report(db, day, outcome, site, outside)
    emails = [f"{email}\n{email.get_content()}" for email in outcome.emails]
    return (
        checks.of_acts(day.acknowledged, outcome.acts)
        | checks.of_stays(stories, outcome)
        | checks.of_writes(outcome)
        | checks.of_email(outcome)
        | checks.of_logs(logs)
        | checks.of_privacy({"histories": histories, "logs": logs, "emails": emails})
    )


async def run(folder: Path, asked: argparse.Namespace) -> checks.Breaches:
    async with outside_world(asked.seed) as outside:
        # Sweeps mend what kills break. More of them would only take the CPU from the stays.
        site = Site(folder, outside.environment(), sweep_seconds=min(max(asked.kill_every / 3, 2), 15))
        try:
            await asyncio.to_thread(site.start_what_is_down)
            return await drill(site, outside, asked)
        finally:
            site.stop()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--stays", type=int, default=1_000, help="at least 10")
    parser.add_argument("--kill-every", type=float, default=30, metavar="SECONDS")
    asked = parser.parse_args()
    if asked.stays < 10:
        parser.error("it takes 10 stays to have every story")
    logging.getLogger("asyncpg").setLevel(logging.ERROR)  # The drill's own pool loses Postgres too.
    os.environ.setdefault("GOGC", "400")  # Temporal's dev server then spends less CPU on its garbage.
    with tempfile.TemporaryDirectory() as folder:
        broken = asyncio.run(run(Path(folder), asked))
    for check, breaches in broken.items():
        print(f"FAILED: {check}: {len(breaches)}, such as {breaches[:5]}" if breaches else f"ok: {check}")
    say(f"{sum(map(bool, broken.values()))} of {len(broken)} checks failed.")
    return any(broken.values())


if __name__ == "__main__":
    sys.exit(main())
