"""Processes that a test stops and starts: a Temporal on a fixed port, and Homeward's own parts."""

import os
import re
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.harness import wait_until
from workers.embedded.programs import find
from workers.embedded.sharing import free_port
from workers.embedded.temporal import PROGRAM
from workers.settings import Settings


class OwnTemporal:
    def __init__(self, folder):
        self.port = free_port(0)
        self.address = f"127.0.0.1:{self.port}"
        self._command = [
            *(
                find(PROGRAM, Settings().servers_dir),
                "server",
                "start-dev",
                "--headless",
                "--ip",
                "127.0.0.1",
            ),
            *("--port", str(self.port), "--db-filename", folder / "temporal.db"),
        ]

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


class Part:
    """A command that runs until it is stopped. Its log goes to a file, since a pipe would fill."""

    def __init__(self, log, *args):
        self.log = log
        with log.open("a") as output:
            command = [Path(sys.executable).with_name("homeward"), *args]
            self.process = subprocess.Popen(command, env=os.environ | {"COLUMNS": "300"}, stderr=output)

    def says(self, pattern):
        wait_until(lambda: re.search(pattern, self.log.read_text()) or self.process.poll() is not None)
        found = re.search(pattern, self.log.read_text())
        assert found, self.log.read_text()
        return found[1]

    @property
    def mllp_port(self):
        return int(self.says(r"HL7 is taken at \S+:(\d+)\s"))

    @property
    def url(self):
        return self.says(r"The web service is at (\S+)\s")

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)
