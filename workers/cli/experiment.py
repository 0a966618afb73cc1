"""The ablation, through the real workflows, on embedded servers in a folder of its own.

Finished trials are in files, and unfinished ones are stored work, so a run that is stopped carries on.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from homeward.errors import InputError
from homeward.fhir.export import Export
from homeward.profile import Profile
from homeward.quality.ablation.figures import Trial
from homeward.quality.ablation.progress import Progress
from homeward.quality.ablation.rows import SPENT, TITLES, RowName, Rows
from homeward.services import ablation
from homeward.services.connections import Homeward
from schemas.draft import Author
from workers.cli.batch import plan_all
from workers.cli.caller import this_user
from workers.cli.running import with_worker
from workers.cli.terminal import note
from workers.servers import Servers
from workers.settings import Settings


class _OutOfTimeError(Exception):
    pass


@dataclass(frozen=True)
class Pick:
    owner: str
    patient_id: str
    encounter_id: str


@dataclass(frozen=True)
class Experiment:
    folder: Path
    settings: Settings
    author: Author
    profile: Profile
    written_profile: dict[str, Any]
    export: Export
    cohort: list[Pick]
    rows: Rows
    # On the monotonic clock.
    deadline: float | None

    def run(self) -> dict[str, list[Trial]]:
        """Each row's trials, all of the same stays."""
        progress = Progress(self.folder)
        with suppress(_OutOfTimeError):
            for size in self._rounds(progress):
                for name in self.rows.names:
                    if len(progress.trials(name)) < size:
                        progress.begin(size)
                        progress.add(name, self._measure(name, self.cohort[:size]))

        measured = {TITLES[name]: progress.trials(name) for name in self.rows.names}
        finished = min(map(len, measured.values()))
        if not finished:
            raise InputError("The time ran out before any stay was finished. Run this again to resume.")
        if finished < len(self.cohort):
            note(f"The time ran out after {finished} of {len(self.cohort)} stays. Run this again to resume.")
        return {title: trials[:finished] for title, trials in measured.items()}

    def _rounds(self, progress: Progress) -> list[int]:
        """How many stays are finished after each round.

        Against the clock, a few stays at a time go through every row. They go in the order of the draw,
        because the stays that would finish first in a race are the simple ones.
        """
        everyone = len(self.cohort)
        step = everyone if self.deadline is None else self.settings.model_concurrency
        # An earlier release began with every stay, and left no record of that but its first database.
        is_from_earlier = (self.folder / "unaided").exists()
        first = progress.begun() or (everyone if is_from_earlier else step)
        return [*range(first, everyone, step), everyone]

    def _measure(self, name: RowName, picks: list[Pick]) -> list[Trial]:
        async def measure(homeward: Homeward, _: Servers) -> list[Trial] | None:
            try:
                async with asyncio.timeout(self._seconds_left()) as limit:
                    await self._work(homeward, name, picks)
            except TimeoutError:
                if limit.expired():
                    return None
                raise
            required = self.profile.required_categories
            return await ablation.measured(homeward, this_user(), SPENT[name], required)

        if self._seconds_left() == 0:
            raise _OutOfTimeError
        note(f"Measuring: {TITLES[name]}, on {len(picks)} of {len(self.cohort)} stays.")
        aids = self.rows.aids(name)
        measured = with_worker(self._apart("aided" if aids.recall else "unaided"), measure, aids=aids)
        if measured is None:
            raise _OutOfTimeError
        return measured

    def _seconds_left(self) -> float | None:
        return None if self.deadline is None else max(0, self.deadline - time.monotonic())

    def _apart(self, name: str) -> Settings:
        """Never the site's own servers. No stay leaves the buffer for its age or for want of room."""
        outside = {
            setting: field.default
            for setting, field in Settings.model_fields.items()
            if setting.startswith(("database_", "temporal_"))
        }
        unbounded = {"replay_deadline_seconds": 366 * 86_400, "replay_buffer_size": len(self.cohort)}
        return self.settings.model_copy(update={"data_dir": self.folder / name} | outside | unbounded)

    async def _work(self, homeward: Homeward, name: RowName, picks: list[Pick]) -> None:
        if name is RowName.REPLAY:
            await ablation.replay_until_done(homeward, this_user())
            return
        times = 2 if name is RowName.CACHE else 1
        asked, under_way = await ablation.progress(homeward, this_user(), times)
        found: dict[str, list[str]] = {}
        for pick in picks:
            if (pick.patient_id, pick.encounter_id) not in asked:
                found.setdefault(pick.owner, []).append(pick.encounter_id)
        request = await ablation.request_for(homeward, this_user(), self.author, self.written_profile)
        await plan_all(homeward, self.export, found, request, under_way)
