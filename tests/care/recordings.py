"""A database in `tests/stored`, with what the hospital's server held at the time."""

import gzip
import json
import re
import subprocess
from pathlib import Path

from schemas.execution import ExecutionPlan
from tests.databases import run_sql
from workers.embedded.postgres import MAJOR_VERSION, program_for
from workers.embedded.programs import find
from workers.settings import Settings

FOLDER = Path(__file__).parents[1] / "stored"
NAMES = sorted(path.name.removesuffix(".sql.gz") for path in FOLDER.glob("*.sql.gz"))
_RECORDED_SERVER = "https://fhir.test/r4"
_SIGNED_PLAN = re.compile(r"INSERT INTO public\.followings VALUES .*?'(\{(?:[^']|'')*)'")


def tool(name, *arguments):
    program = find(program_for(MAJOR_VERSION), Settings().servers_dir).with_name(name)
    return subprocess.run([program, *arguments], capture_output=True, check=True).stdout.decode()


def record(name, database_url, hospital):
    script = re.sub(r"(?m)^(--|\\).*\n", "", tool("pg_dump", "--inserts", "--no-owner", database_url))
    files = {
        f"{name}.sql.gz": _with_server_moved(script, hospital.url, _RECORDED_SERVER),
        f"{name}.fhir.json.gz": json.dumps(list(hospital.resources.values())),
    }
    for file, text in files.items():
        assert "127.0.0.1" not in text, f"{file} would hold an address of this machine"
        (FOLDER / file).write_bytes(gzip.compress(text.encode(), mtime=0))


async def restore(name, database_url, hospital):
    """The oldest recordings are of the database alone."""
    script = gzip.decompress((FOLDER / f"{name}.sql.gz").read_bytes()).decode()
    await run_sql(database_url, _with_server_moved(script, _RECORDED_SERVER, hospital.url))
    if (held := FOLDER / f"{name}.fhir.json.gz").exists():
        for resource in json.loads(gzip.decompress(held.read_bytes())):
            hospital.resources[resource["resourceType"], resource["id"]] = resource


def _with_server_moved(script, old, new):
    """A signature covers the server's address, so each digest is checked as it was, and then made anew."""
    for quoted in _SIGNED_PLAN.findall(script):
        plan = quoted.replace("''", "'")
        signed = ExecutionPlan.model_validate_json(plan).digest
        assert signed in script, "the digest of a stored plan is no longer the one that was signed"
        script = script.replace(signed, ExecutionPlan.model_validate_json(plan.replace(old, new)).digest)
    return script.replace(old, new)
