"""`homeward audit` on a small chart, from a cold start: beside an earlier commit, and beside its libraries.

python -m benchmarks.cold_start b3e54f3
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests import charts

ROOT = Path(__file__).parent.parent
ROUNDS = 15
AUDIT = "from workers.cli import main; main()"
LIBRARIES = "import pydantic_settings, rich.table, structlog, typer"
VALIDATION = f"""{LIBRARIES}, json, sys
from fhir.resources.R4B import get_fhir_model_class
for entry in json.load(open(sys.argv[4]))["entry"]:
    get_fhir_model_class(entry["resource"]["resourceType"]).model_validate(entry["resource"])
"""
CHART = charts.bundle(
    charts.diagnosis("I48.91", "Atrial fibrillation"),
    charts.creatinine(1.1),
    charts.prescription("apixaban", "5 mg twice a day"),
)
APIXABAN = {"name": "apixaban", "decision": "start", "dose": "5 mg", "frequency": "twice a day"}
PLAN = {
    "confidence": 0.8,
    "actions": [
        {"type": "medication", "details": "Start apixaban 5 mg twice a day.", "medication": APIXABAN},
        {"type": "follow_up", "details": "See your heart doctor.", "deadline_hours": 168},
    ],
}


def seconds(program: str, code: Path, arguments: list[str]) -> float:
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=code, env=settings, capture_output=True, text=True
    )
    taken = time.perf_counter() - started
    assert not done.stderr, done.stderr
    assert program != AUDIT or json.loads(done.stdout)["verdict"]
    return taken


def main(commit: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        earlier = Path(name)
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "-x"], cwd=earlier, input=archive.stdout, check=True)
        plan, chart = charts.save(earlier / "plan.json", PLAN), charts.save(earlier / "chart.json", CHART)
        arguments = ["audit", str(plan), "--chart", str(chart), "--json"]
        jobs = {
            f"The audit at {commit}": (AUDIT, earlier),
            "The audit today": (AUDIT, ROOT),
            "Importing its libraries, and no more": (LIBRARIES, ROOT),
            "That, and fhir.resources validating the chart": (VALIDATION, ROOT),
        }
        # The jobs take turns, so that all meet the same speed of the cores. The first round compiles.
        rounds = [[seconds(*job, arguments) for job in jobs.values()] for _ in range(ROUNDS + 1)][1:]
    for title, times in zip(jobs, zip(*rounds, strict=True), strict=True):
        print(f"| {title} | {median(times):.2f} |")


if __name__ == "__main__":
    main(sys.argv[1])
