"""Other people's implementations, to test against: Medplum's FHIR store and MLLP client, and axe."""

import json
import os
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from workers.embedded.locks import exclusive
from workers.embedded.programs import Program, find

FOLDER = Path(__file__).parent


@cache
def node():
    """Installs Node and the packages, once."""
    program = find(Program("node", "nodejs 22.*", "v22."), None)
    with exclusive(FOLDER / ".install.lock"):
        if not (FOLDER / "node_modules" / ".package-lock.json").exists():
            path = {"PATH": f"{program.parent}:{os.environ['PATH']}"}
            npm = [program.with_name("npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
            subprocess.run(npm, cwd=FOLDER, env=os.environ | path, check=True)
    return program


@contextmanager
def medplum():
    with subprocess.Popen([node(), FOLDER / "store.js"], stdout=subprocess.PIPE, text=True) as store:
        try:
            yield f"http://127.0.0.1:{int(store.stdout.readline())}"
        finally:
            store.terminate()


def send_with_medplum(port, message):
    command = [node(), FOLDER / "send.js", str(port)]
    return json.loads(subprocess.run(command, input=message.encode(), capture_output=True, check=True).stdout)
