"""Homeward's processes and its two servers. Each can be killed, and whatever ends is started again."""

import asyncio
import os
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from tests.harness import wait_until
from tests.outside import OwnTemporal
from workers.embedded.postgres import Postgres
from workers.embedded.sharing import free_port

WORKERS = ("worker 1", "worker 2", "worker 3")


class Site:
    def __init__(self, folder: Path, environment: dict[str, str]) -> None:
        self.folder, self.kills = folder, Counter[str]()
        self.http_port, self.mllp_port = free_port(0), free_port(0)
        self._postgres, self.temporal = Postgres(folder / "postgres", None), OwnTemporal(folder)
        self._postgres.folder.mkdir()
        self._environment = environment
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

    async def keep_killing(self, chance: random.Random, every_seconds: float, stop: asyncio.Event) -> None:
        """In rounds, so that even a short drill kills one of each."""
        victims: list[str] = []
        while True:
            await asyncio.sleep(chance.uniform(0.5, 1.5) * every_seconds)
            if stop.is_set() and len(self.kills) == 3:
                return
            victims = victims or chance.sample(["Postgres", "Temporal", chance.choice(WORKERS)], 3)
            self.kill(victim := victims.pop())
            self.kills[victim.split()[0]] += 1
            await asyncio.sleep(chance.uniform(0, 3))
            await asyncio.to_thread(self.start_what_is_down)

    def kill(self, name: str) -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self._running[name].pid)
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        self._running[name].wait()

    def stop(self) -> None:
        for name in reversed(self._running):
            self.kill(name)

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
