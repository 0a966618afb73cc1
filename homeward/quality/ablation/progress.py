"""How far an ablation has come, in files, so that a run that is stopped carries on."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from homeward.quality.ablation.figures import Trial
from homeward.quality.ablation.rows import TITLES, RowName

_TRIALS = TypeAdapter(list[Trial])


@dataclass(frozen=True)
class Progress:
    folder: Path

    def begun(self) -> int | None:
        """How many of the drawn stays the Planner has been given, if that was recorded."""
        file = self.folder / "begun"
        return int(file.read_bytes()) if file.exists() else None

    def begin(self, stays: int) -> None:
        _replace(self.folder / "begun", str(stays).encode())

    def trials(self, row: RowName) -> list[Trial]:
        file = self._file(row)
        return _TRIALS.validate_json(file.read_bytes()) if file.exists() else []

    def add(self, row: RowName, measured: list[Trial]) -> None:
        """A stay keeps the trial that it has, because later rows have changed its plan since."""
        stored = self.trials(row)
        known = {(trial.patient_id, trial.encounter_id) for trial in stored}
        new = [trial for trial in measured if (trial.patient_id, trial.encounter_id) not in known]
        _replace(self._file(row), _TRIALS.dump_json([*stored, *new]))

    def _file(self, row: RowName) -> Path:
        return self.folder / "rows" / f"{TITLES[row].replace(' ', '-')}.json"


def _replace(file: Path, content: bytes) -> None:
    file.parent.mkdir(exist_ok=True)
    file.with_suffix(".part").write_bytes(content)
    file.with_suffix(".part").replace(file)
