"""The embedded Temporal: the real dev server, on a file, with its UI."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import psutil

from workers.embedded.programs import Program, find
from workers.embedded.sharing import LOOPBACK, Ports, free_port

PROGRAM = Program("temporal", "temporalio-cli", "Server")


@dataclass(frozen=True)
class Temporal:
    folder: Path
    servers_dir: Path | None
    namespace: str

    def spawn(self) -> tuple[subprocess.Popen[bytes], Ports]:
        """On Temporal's usual ports if they are free, so that its own CLI needs no address."""
        program = find(PROGRAM, self.servers_dir)
        ports = {"frontend": free_port(7233), "ui": free_port(8233)}
        command = [
            *(str(program), "server", "start-dev", "--ip", LOOPBACK, "--namespace", self.namespace),
            *("--port", str(ports["frontend"]), "--ui-port", str(ports["ui"])),
            *("--db-filename", str(self.folder / "temporal.db"), "--log-level", "error"),
        ]
        with (self.folder / "server.log").open("wb") as log:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={"HOME": str(self.folder)},
                start_new_session=True,
            )
        return process, ports

    def is_ready(self, process: psutil.Process, ports: Ports) -> bool:
        """That the port answers is not enough: another data folder's server may have taken it."""
        listening = {c.laddr.port for c in process.net_connections("tcp") if c.status == psutil.CONN_LISTEN}
        return listening >= set(ports.values())
