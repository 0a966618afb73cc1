"""The embedded Postgres: on loopback, behind a random password that only the data folder's owner can read."""

import os
import pwd
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from homeward.errors import InputError
from workers.embedded.programs import Program, find
from workers.embedded.sharing import LOOPBACK, Ports, free_port

MAJOR_VERSION = "17"

_SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",
    # An error's statement, detail and context can quote a row.
    "log_error_verbosity": "terse",
    "log_min_error_statement": "panic",
    "log_checkpoints": "off",
}


@dataclass(frozen=True)
class Postgres:
    folder: Path
    servers_dir: Path | None

    def url(self, ports: Ports) -> str:
        password = (self.folder / "password").read_text()
        return f"postgresql://homeward:{password}@{LOOPBACK}:{ports['postgres']}/postgres?sslmode=disable"

    def spawn(self) -> tuple[subprocess.Popen[bytes], Ports]:
        data, port = self.folder / "data", self._port()
        major = (data / "PG_VERSION").read_text().strip() if data.exists() else MAJOR_VERSION
        program = find(program_for(major), self.servers_dir, _user())
        if not data.exists():
            self._create(program.with_name("initdb"), data)
        _forget_dead_owner(data)
        options = [f"--{name}={value}" for name, value in _SETTINGS.items()]
        return self._run([str(program), "-p", str(port), *options], data), {"postgres": port}

    def is_ready(self, process: psutil.Process, ports: Ports) -> bool:
        """The file that pg_ctl reads: its first line is the process id, and its eighth the status."""
        with suppress(FileNotFoundError):
            lines = (self.folder / "data" / "postmaster.pid").read_text().splitlines()
            return lines[:1] == [str(process.pid)] and [line.strip() for line in lines[7:8]] == ["ready"]
        return False

    def _port(self) -> int:
        """The last one, if it is free, so that a worker which outlived the server finds the new one."""
        last = self.folder / "port"
        port = free_port(int(last.read_text() or 0) if last.exists() else 0)
        last.write_text(str(port))
        return port

    def _create(self, initdb: Path, data: Path) -> None:
        """Under another name until it is whole, so that an interrupted first run leaves nothing half made."""
        for abandoned in self.folder.glob("new-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        fresh, password = self.folder / f"new-{os.getpid()}", secrets.token_hex(24)
        fresh.mkdir(mode=0o700)
        (self.folder / "password").touch(mode=0o600)
        (self.folder / "password").write_text(password)
        options = ["--username=homeward", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
        process = self._run([str(initdb), *options, "--pwprompt"], fresh, stdin=subprocess.PIPE)
        try:
            process.communicate(f"{password}\n{password}\n".encode())
        finally:
            process.terminate()
            process.wait()
        if process.returncode:
            raise InputError(
                f"Postgres could not create its database. Its log is {self.folder / 'server.log'}."
            )
        fresh.rename(data)

    def _run(
        self, command: list[str], data: Path, stdin: int = subprocess.DEVNULL
    ) -> subprocess.Popen[bytes]:
        user = _user()
        with (self.folder / "server.log").open("ab") as log, _way_in(data, user) as (path, descriptors):
            return subprocess.Popen(
                [*command, "-D", path],
                stdin=stdin,
                stdout=log,
                stderr=log,
                cwd="/",
                env={"LC_ALL": "C"},
                start_new_session=True,
                pass_fds=descriptors,
                user=user,
                group=pwd.getpwnam(user).pw_gid if user else None,
                extra_groups=[] if user else None,
            )


def program_for(major: str) -> Program:
    return Program("postgres", f"postgresql {major}.*", f"(PostgreSQL) {major}.")


def _user() -> str | None:
    """Postgres refuses to run as root."""
    return "nobody" if os.geteuid() == 0 else None


@contextmanager
def _way_in(data: Path, user: str | None) -> Iterator[tuple[str, list[int]]]:
    """Another user gets an open descriptor of the folder, so the folders above it can stay closed to all."""
    if user is None:
        yield str(data), []
        return
    account = pwd.getpwnam(user)
    if data.stat().st_uid != account.pw_uid:  # New, or restored from a copy.
        for path in (data, *data.rglob("*")):
            os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
    descriptor = os.open(data, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}", [descriptor]
    finally:
        os.close(descriptor)


def _forget_dead_owner(data: Path) -> None:
    """Postgres takes a zombie, or any process that now has the old id, for a server that is still running.

    Only the id is blanked. The rest of the file lets Postgres wait for the dead server's children.
    """
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        owner, rest = (data / "postmaster.pid").read_text().split("\n", 1)
        process = psutil.Process(abs(int(owner)))
        if process.status() == psutil.STATUS_ZOMBIE or process.name() != "postgres":
            (data / "postmaster.pid").write_text(f"{2**31 - 1}\n{rest}")
