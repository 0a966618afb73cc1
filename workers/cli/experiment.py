"""The ablation, through the real workflows, on embedded servers in a folder of its own.

A finished row is a file, and an unfinished one is stored work, so a run that is stopped carries on.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from activities.context import Method
from homeward.ablation.figures import Trial
from homeward.errors import InputError
from homeward.fhir.export import Export
from homeward.profile import Profile
from homeward.store import buffer, charts, trials
from schemas.draft import Author
from schemas.inbox import Request
from schemas.steps import Drain
from workers.cli.batch import plan_all
from workers.cli.session import with_worker
from workers.cli.terminal import note
from workers.servers import Servers
from workers.settings import Settings

if TYPE_CHECKING:
    from workers.client import Homeward

_TRIALS = TypeAdapter(list[Trial])
_Work = Callable[["Homeward"], Awaitable[None]]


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

    def run(self) -> dict[str, list[Trial]]:
        # Lessons would make a first draft depend on the stays before it, so only replay has them.
        unaided, aided = Method(recall=False, regeneration=False, lessons=False), Method(lessons=False)
        # The row with recall is the first drafts of the row with regeneration: paired, and no call more.
        rows: list[tuple[str, Method, _Work, trials.Spent]] = [
            ("baseline", unaided, self._plan, "all"),
            ("with guideline recall", aided, self._plan, "first draft"),
            ("with regeneration", aided, self._plan, "all"),
            ("with replay", aided, self._replay, "all"),
            ("repeat with the cache", aided, self._repeat, "repeat"),
        ]
        return {row[0]: self._row(*row) for row in rows}

    def _row(self, name: str, method: Method, work: _Work, spent: trials.Spent) -> list[Trial]:
        async def measure(homeward: "Homeward", _: Servers) -> list[Trial]:
            await work(homeward)
            if failures := await trials.unanswered(homeward.pool):
                raise InputError(
                    f"Stays with no answer: {len(failures)}. {failures[0]} Run this again to resume."
                )
            return await trials.trials(homeward.pool, spent, self.profile.required_categories)

        file = self.folder / "rows" / f"{name.replace(' ', '-')}.json"
        if not file.exists():
            note(f"Measuring: {name}.")
            measured = with_worker(
                self._apart("aided" if method.recall else "unaided"), measure, method=method
            )
            file.parent.mkdir(exist_ok=True)
            file.with_suffix(".part").write_bytes(_TRIALS.dump_json(measured))
            file.with_suffix(".part").replace(file)
        return _TRIALS.validate_json(file.read_bytes())

    def _apart(self, name: str) -> Settings:
        """Never the site's own servers. No stay leaves the buffer for its age or for want of room."""
        outside = {
            setting: field.default
            for setting, field in Settings.model_fields.items()
            if setting.startswith(("database_", "temporal_"))
        }
        unbounded = {"replay_deadline_seconds": 366 * 86_400, "replay_buffer_size": len(self.cohort)}
        return self.settings.model_copy(update={"data_dir": self.folder / name} | outside | unbounded)

    async def _plan(self, homeward: "Homeward", times: int = 1) -> None:
        asked = await trials.requested(homeward.pool, times)
        found: dict[str, list[str]] = {}
        for pick in self.cohort:
            if (pick.patient_id, pick.encounter_id) not in asked:
                found.setdefault(pick.owner, []).append(pick.encounter_id)
        profile_id = await charts.save_profile(homeward.pool, "ablation", self.written_profile)
        request = Request(author=self.author, profile_id=profile_id)
        await plan_all(homeward, self.export, found, request, await trials.under_way(homeward.pool))

    async def _replay(self, homeward: "Homeward") -> None:
        while await buffer.waiting(homeward.pool) and (await homeward.replay(Drain())).stay_ids:
            if await trials.unanswered(homeward.pool):
                return

    async def _repeat(self, homeward: "Homeward") -> None:
        await self._plan(homeward, times=2)
