"""A FHIR server and a model that stall, throttle and fail at random."""

import json
import random
import time
from collections import defaultdict
from typing import Any

from homeward.chart.references import Json, patient_key
from tests.anthropic_server import message
from tests.fhir_server import Hospital, searchset
from tests.plans import sound_plan
from tests.wire import Asked, Wire

PLANTED = "Zebrafinch"
STALL_SECONDS = 4


class Faults:
    """The rate is for each request. Errors quote the chart, as real ones do."""

    def __init__(self, seed: str, rate: float) -> None:
        self.chance, self.rate, self.count = random.Random(seed), rate, 0

    def strike(self, rate: float | None = None) -> bool:
        struck = bool(self.rate) and self.chance.random() < (rate or self.rate)
        self.count += struck
        return struck

    def answer(self) -> Any:
        if (kind := self.chance.choice(["stall", "drop", 429, 500, 503])) == "stall":
            time.sleep(STALL_SECONDS)
        return None if isinstance(kind, str) else (kind, {"error": PLANTED}, {"retry-after": "1"})


class FaultyHospital(Hospital):
    """A note has no conditional create, as in Epic. A CarePlan and a Task have."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.faults = Faults(f"hospital {seed}", 0.01)
        self._by_patient: dict[tuple[str, str | None], list[Json]] = defaultdict(list)
        self.takes("DocumentReference")
        self.takes("CarePlan", "Task", conditionally=True)

    def put(self, *resources: Json) -> None:
        super().put(*resources)
        for resource in resources:
            self._by_patient[resource["resourceType"], patient_key(resource)].append(resource)

    def answer(self, asked: Asked) -> Any:
        self.asked.clear()
        if asked.method == "POST" and self.faults.strike(0.1):
            if self.faults.chance.random() < 0.5:
                return 429, {}
            self.create(asked)
            return None
        if self.faults.strike():
            return self.faults.answer()
        if patient := asked.query.get("patient"):
            return 200, searchset(*self._by_patient[asked.path.rpartition("/")[2], f"Patient/{patient}"])
        return super().answer(asked)

    def handle_error(self, *_: object) -> None:
        """Its clients are killed."""


class FaultyModel(Wire):
    """One draft in five leaves out the teaching."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.faults = Faults(f"model {seed}", 0.1)

    def answer(self, asked: Asked) -> Any:
        self.asked.clear()
        if self.faults.strike():
            return self.faults.answer()
        plan = sound_plan(without=["education"] if self.faults.chance.random() < 0.2 else [])
        return 200, message(json.dumps(plan | {"reasoning": PLANTED})).body

    def handle_error(self, *_: object) -> None:
        """Its clients are killed."""
