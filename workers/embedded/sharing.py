"""One server for all the commands that run at once. The first starts it, and the last to exit stops it.

A server outlives a command that is killed outright. The next command adopts it, and stops it in its turn.
"""

import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import psutil

from homeward.errors import InputError
from workers.embedded import locks

LOOPBACK = "127.0.0.1"
START_SECONDS = 90
STOP_SECONDS = 15

Ports = dict[str, int]


class Server(Protocol):
    @property
    def folder(self) -> Path: ...

    def spawn(self) -> tuple[subprocess.Popen[bytes], Ports]:
        """In a session of its own, so that one command's Ctrl-C does not reach it."""

    def is_ready(self, process: psutil.Process, ports: Ports) -> bool: ...


@contextmanager
def shared(server: Server) -> Iterator[Ports]:
    folder = server.folder
    with (folder / "users.lock").open("a") as users:
        try:
            with locks.exclusive(folder / "start.lock"):
                locks.join(users)
                ports = _adopt(server) or _start(server)
            yield ports
        finally:
            with _uninterrupted(), locks.exclusive(folder / "start.lock"):
                if locks.leave(users):
                    _stop(folder)


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, preferred))
        except OSError:
            probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def _adopt(server: Server) -> Ports | None:
    running = _running(server.folder)
    return running[1] if running and _becomes_ready(server, *running) else None


def _start(server: Server) -> Ports:
    # Another program may take a port before the server does, and a killed server's children take time to go.
    for pause in (0, 0.5, 1, 2, 4):
        _stop(server.folder)
        time.sleep(pause)
        spawned, ports = server.spawn()
        with _uninterrupted():
            process = psutil.Process(spawned.pid)
            state = {
                "pid": process.pid,
                "command": process.name(),
                "started": _started(process),
                "ports": ports,
            }
            (server.folder / "running.json").write_text(json.dumps(state))
        if _becomes_ready(server, process, ports):
            return ports
        # Not poll(): it takes a crashed server for a running one until the last of its threads has gone.
        if _is_alive(process):
            break
        spawned.wait()
    raise InputError(f"The embedded server did not start. Its log is {server.folder / 'server.log'}.")


def _becomes_ready(server: Server, process: psutil.Process, ports: Ports) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while _is_alive(process) and time.monotonic() < deadline:
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            if server.is_ready(process, ports):
                return True
        time.sleep(0.03)
    return False


def _running(folder: Path) -> tuple[psutil.Process, Ports] | None:
    """A process id alone is not enough: after a reboot it is someone else's."""
    with suppress(FileNotFoundError, json.JSONDecodeError, psutil.Error):
        state = json.loads((folder / "running.json").read_text())
        process = psutil.Process(state["pid"])
        if _is_alive(process) and (process.name(), _started(process)) == (state["command"], state["started"]):
            return process, state["ports"]
    return None


def _started(process: psutil.Process) -> float:
    """Counted from boot, so that setting the clock does not change it."""
    return round(process.create_time() - psutil.boot_time(), 2)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _stop(folder: Path) -> None:
    if running := _running(folder):
        process, deadline = running[0], time.monotonic() + STOP_SECONDS
        with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
            process.send_signal(signal.SIGINT)
            while _is_alive(process):
                time.sleep(0.02)
                if time.monotonic() > deadline:
                    process.kill()
            if process.ppid() == os.getpid():
                process.wait(STOP_SECONDS)
    (folder / "running.json").unlink(missing_ok=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A second Ctrl-C must not leave a server behind."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
