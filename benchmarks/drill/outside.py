"""A FHIR server, a model and a mail server that stall, throttle and fail at random."""

import asyncio
import itertools
import json
import random
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from aiosmtpd.smtp import SMTP, Envelope

from benchmarks.drill.stories import IN_A_CHART, IN_A_CHART_THAT_NEEDS_A_CALL
from homeward.chart.references import Json, patient_key
from tests.anthropic_server import message
from tests.fhir_server import Hospital, searchset
from tests.mail_server import Mailbox
from tests.plans import sound_plan
from tests.wire import Asked, Wire

STALL_SECONDS = 4
_CALL = {
    "type": "follow_up",
    "details": "A nurse will call you in 2 days.",
    "deadline_hours": 48,
    "owner": "transitions nurse",
}
PLAN = sound_plan(_CALL)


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
        return None if isinstance(kind, str) else (kind, {"error": IN_A_CHART}, {"retry-after": "1"})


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

    def created(self) -> list[Json]:
        """What Homeward wrote. The charts' own notes have no identifier."""
        kinds = ("DocumentReference", "CarePlan", "Task")
        return [each for kind in kinds for each in self.all(kind) if "identifier" in each]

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
        calls = [_CALL] if IN_A_CHART_THAT_NEEDS_A_CALL.encode() in asked.body else []
        plan = sound_plan(*calls, without=["education"] if self.faults.chance.random() < 0.2 else [])
        return 200, message(json.dumps(plan | {"reasoning": IN_A_CHART})).body

    def handle_error(self, *_: object) -> None:
        """Its clients are killed."""


class FaultyMail(Mailbox):
    """Few digests are sent, so it fails in turn and not at random, from the first message on."""

    def __init__(self) -> None:
        super().__init__()
        self.faults = Faults("mail", 1)
        self._turns = itertools.cycle(["lose the answer", None, "refuse", None, "stall", None, None, None])

    async def handle_DATA(self, server: SMTP, session: object, envelope: Envelope) -> str:  # noqa: N802
        fault = next(self._turns) if self.faults.rate else None
        self.faults.count += fault is not None
        if fault == "stall":
            while self.faults.rate:  # noqa: ASYNC110 (It is cancelled when the client hangs up.)
                await asyncio.sleep(0.5)
        if fault in ("refuse", "stall"):
            return f"451 {IN_A_CHART}: try later"
        taken: str = await super().handle_DATA(server, session, envelope)
        if fault == "lose the answer":
            server.transport.abort()
        return taken


@dataclass
class Outside:
    hospital: FaultyHospital
    model: FaultyModel
    mail: FaultyMail
    smtp_port: int

    @property
    def faults(self) -> dict[str, Faults]:
        return {"FHIR": self.hospital.faults, "model": self.model.faults, "mail": self.mail.faults}

    def stop_failing(self) -> None:
        for faults in self.faults.values():
            faults.rate = 0

    def environment(self) -> dict[str, str]:
        """The settings that point Homeward at these servers."""
        settings = {
            "PLANNER": "claude",
            "MODEL_TIMEOUT_SECONDS": str(STALL_SECONDS - 1),
            "FHIR_URL": self.hospital.url,
            "FHIR_TIMEOUT_SECONDS": str(STALL_SECONDS - 1),
            "WRITE_BACK": "true",
            "SMTP_HOST": "127.0.0.1",
            "SMTP_PORT": str(self.smtp_port),
            "SMTP_SECURITY": "none",
            "EMAIL_FROM": "homeward@hospital.test",
            "EMAIL_TO": "desk@hospital.test",
        }
        anthropic = {"ANTHROPIC_BASE_URL": self.model.origin, "ANTHROPIC_API_KEY": "drill"}
        return {f"HOMEWARD_{name}": value for name, value in settings.items()} | anthropic


@asynccontextmanager
async def outside_world(seed: int) -> AsyncIterator[Outside]:
    mail, loop = FaultyMail(), asyncio.get_running_loop()
    with FaultyHospital(seed) as hospital, FaultyModel(seed) as model:
        async with await loop.create_server(lambda: SMTP(mail, hostname="mail.test"), "127.0.0.1", 0) as smtp:
            yield Outside(hospital, model, mail, smtp.sockets[0].getsockname()[1])
