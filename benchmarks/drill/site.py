"""Homeward's processes and its two servers. Each can be killed, and whatever ends is started again."""

import asyncio
import itertools
import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from temporalio.client import Client

from tests.harness import wait_until
from tests.outside import OwnTemporal
from workers.embedded.postgres import Postgres
from workers.embedded.sharing import free_port

WORKERS = ("worker 1", "worker 2", "worker 3")
_WORK_BETWEEN_KILLS = 40
# What would take hours takes seconds.
_HASTE = {
    "HOMEWARD_HEARTBEAT_SECONDS": "8",
    "HOMEWARD_ESCALATE_SECONDS": "5",
    "HOMEWARD_RETRY_SECONDS": "0.25",
}
_PROFILE = """
[escalation]
digest_minutes = 0
urgent_minutes = 0

[escalation.chains]
urgent_concern = [{ role = "owner" }]

[escalation.addresses]
"discharging physician" = ["physician@hospital.test"]
"""


class Site:
    def __init__(self, folder: Path, environment: dict[str, str], sweep_seconds: float) -> None:
        self.folder, self.kills = folder, Counter[str]()
        self.http_port, self.mllp_port = free_port(0), free_port(0)
        self._postgres, self.temporal = Postgres(folder / "postgres", None), OwnTemporal(folder)
        self._postgres.folder.mkdir()
        (profile := folder / "drill.toml").write_text(_PROFILE)
        own = {"HOMEWARD_PROFILE": str(profile), "HOMEWARD_PUBLIC_URL": f"http://127.0.0.1:{self.http_port}"}
        own["HOMEWARD_SWEEP_SECONDS"] = str(sweep_seconds)
        self._environment = environment | _HASTE | own
        self._cpu_of_the_killed = Counter[str]()
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        self._starts: dict[str, Callable[[], subprocess.Popen[bytes]]] = {
            "Postgres": self._start_postgres,
            "Temporal": self._start_temporal,
            "listener": partial(self._command, "listen", "--mllp-port", str(self.mllp_port)),
            "web": partial(self._command, "web", "--http-port", str(self.http_port)),
            **dict.fromkeys(WORKERS, partial(self._command, "worker")),
        }

    def start_what_is_down(self) -> None:
        for name, start in self._starts.items():
            if name not in self._running or self._running[name].poll() is not None:
                self._running[name] = start()

    async def keep_killing(
        self, chance: random.Random, every_seconds: float, stop: asyncio.Event, work_done: Callable[[], int]
    ) -> None:
        """In rounds, so that even a short drill kills both servers, a worker and the web service.

        After the first round a kill also waits for some work, or a slow machine would only ever restart.
        """
        for number, front in enumerate(itertools.cycle(["web", "listener"])):
            for victim in chance.sample(["Postgres", "Temporal", chance.choice(WORKERS), front], 4):
                due = time.monotonic() + chance.uniform(0.5, 1.5) * every_seconds
                enough = work_done() + _WORK_BETWEEN_KILLS if number else 0
                while not stop.is_set() and (time.monotonic() < due or work_done() < enough):
                    await asyncio.sleep(0.5)
                    # A process that starts while a server is down ends at once.
                    await asyncio.to_thread(self.start_what_is_down)
                if stop.is_set() and number:
                    return
                self.kill(victim)
                self.kills[_kind(victim)] += 1
                await asyncio.sleep(chance.uniform(0, min(3, every_seconds / 4)))
                await asyncio.to_thread(self.start_what_is_down)

    def kill(self, name: str) -> None:
        self._cpu_of_the_killed[_kind(name)] += self._cpu_of(name)
        for process in self._family(name):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._running[name].wait()

    def cpu_seconds(self) -> Counter[str]:
        spent = self._cpu_of_the_killed.copy()
        for name in self._running:
            spent[_kind(name)] += self._cpu_of(name)
        return spent

    def logs(self) -> list[str]:
        files = [*self.folder.glob("*.log"), self._postgres.folder / "server.log"]
        return [file.read_text(errors="replace") for file in files]

    async def histories(self) -> list[str]:
        """As they are on the wire, where a payload's JSON can be read as text."""
        temporal = await Client.connect(self.temporal.address)
        return [
            b"".join(event.SerializeToString() for event in history.events).decode("latin-1")
            async for history in temporal.list_workflows().map_histories()
        ]

    def stop(self) -> None:
        for name in reversed(self._running):
            self.kill(name)

    def _family(self, name: str) -> list[psutil.Process]:
        if self._running[name].poll() is not None:
            return []
        try:
            process = psutil.Process(self._running[name].pid)
            return [process, *process.children(recursive=True)]
        except psutil.NoSuchProcess:
            return []

    def _cpu_of(self, name: str) -> int:
        seconds = 0.0
        for process in self._family(name):
            with suppress(psutil.NoSuchProcess):
                times = process.cpu_times()
                seconds += times.user + times.system + times.children_user + times.children_system
        return round(seconds)

    def _start_postgres(self) -> subprocess.Popen[bytes]:
        process, ports = self._postgres.spawn()
        wait_until(
            lambda: process.poll() is not None or self._postgres.is_ready(psutil.Process(process.pid), ports)
        )
        self.database_url = self._postgres.url(ports)
        return process

    def _start_temporal(self) -> subprocess.Popen[bytes]:
        self.temporal.start()
        return self.temporal.process

    def _command(self, *arguments: str) -> subprocess.Popen[bytes]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("HOMEWARD_", "ANTHROPIC_"))
        }
        servers = {
            "HOMEWARD_DATABASE_URL": self.database_url,
            "HOMEWARD_TEMPORAL_ADDRESS": self.temporal.address,
        }
        with (self.folder / f"{arguments[0]}.log").open("a") as log:
            command = [str(Path(sys.executable).with_name("homeward")), *arguments]
            return subprocess.Popen(
                command, env=inherited | self._environment | servers, stdout=log, stderr=log
            )


def _kind(name: str) -> str:
    return "worker" if name in WORKERS else name
