"""From files to snapshots: beside validation by fhir.resources, and at ten times the stays and the chart.

uv sync --inexact --group benchmarks && python -m benchmarks.snapshots ../shared/data/mimic
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from multiprocessing import get_context
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from homeward import load_profile
from homeward.chart.chart import Chart
from homeward.chart.references import Json
from homeward.chart.summarize import summarize
from homeward.fhir.export import Export
from homeward.fhir.files import read_entries
from homeward.fhir.folders import files_in
from homeward.planner.brief import Brief
from homeward.planner.prompt import as_data, plan_question
from schemas.snapshot import Snapshot
from workers.cli import prepare_process

PROFILE = load_profile("mimic")
# Claude's tokenizer is not public.
TOKENIZER = "HuggingFaceTB/SmolLM3-3B"
_ID_START = re.compile(r"[0-9a-f]{2}(?=[0-9a-f]{6}-[0-9a-f]{4}-)")


def snapshots(folder: Path) -> Iterator[Snapshot]:
    with Export([folder]) as export:
        for owner, stays in export.find_stays(PROFILE.source).items():
            chart = export.chart(owner)
            yield from (summarize(chart, stay, PROFILE.source, datetime.now(UTC)) for stay in stays)


def entries_of(folder: Path) -> Iterator[Json]:
    with ExitStack() as opened:
        for file in files_in(folder, opened):
            yield from read_entries(file) if file.is_named_as_json else []


def count_snapshots(folder: Path) -> str:
    return f"{sum(1 for _ in snapshots(folder)):,} stays"


def validate(folder: Path) -> str:
    from fhir.resources.R4B import get_fhir_model_class

    count = 0
    for entry in entries_of(folder):
        with suppress(ValueError):
            count += 1
            get_fhir_model_class(entry["resource"]["resourceType"]).model_validate(entry["resource"])
    return f"{count:,} resources"


class Job(NamedTuple):
    name: str
    work: Callable[[Path], str]
    folder: Path


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    size: str


def _measured(job: Job) -> Cost:
    prepare_process()
    started = time.process_time()
    size = job.work(job.folder)
    # A spawned process inherits its parent's ru_maxrss, and not this.
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return Cost(time.process_time() - started, int(peak) / 1000, size)


def compare(short: Job, long: Job) -> None:
    """The short job repeats while the long one runs, since shared cores change speed by the minute."""
    with ProcessPoolExecutor(2, get_context("spawn"), max_tasks_per_child=1) as fresh:
        running = fresh.submit(_measured, long)
        repeats = [fresh.submit(_measured, short).result()]
        while not running.done():
            repeats.append(fresh.submit(_measured, short).result())
    for job, cost in ((short, median_low(repeats)), (long, running.result())):
        print(f"| {job.name} | {cost.size} | {cost.seconds:.1f} | {cost.peak_mb:.0f} |", flush=True)


def by_the_clock(source: Path) -> None:
    """The whole command on every core, and then the validation, which uses one. Each has the machine."""
    command = [Path(sys.executable).with_name("homeward"), "snapshot", source, "--profile", "mimic", "--json"]
    started = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    halfway = time.perf_counter()
    validate(source)
    ours, theirs = halfway - started, time.perf_counter() - halfway
    print(f"`homeward snapshot` takes {ours:.1f} s, and validation {theirs:.1f}: {theirs / ours:.1f} times.")


def ten_times_the_stays(source: Path, folder: Path) -> None:
    with (folder / "export.ndjson").open("w") as file:
        for entry in entries_of(source):
            line = json.dumps(entry["resource"]) + "\n"
            file.writelines(_ID_START.sub(f"0{copy}", line) for copy in range(10))


def one_chart(chart: Chart, times: int, folder: Path) -> None:
    with (folder / "export.ndjson").open("w") as file:
        for record in (entry["resource"] for entry in chart.entries):
            is_shared = record["resourceType"] in ("Patient", "Encounter", "Medication", "Specimen")
            for copy in range(1 if is_shared else times):
                file.write(json.dumps(record | {"id": record["id"] + "x" * copy}) + "\n")


def largest_prompt(source: Path) -> None:
    from tokenizers import Tokenizer

    tokenizer, most, left_out = Tokenizer.from_pretrained(TOKENIZER).compile(), 0, 0
    for snapshot in snapshots(source):
        question = plan_question(Brief(snapshot, PROFILE))
        text = "\n".join([question.instructions, *question.parts])
        most = max(most, len(tokenizer.encode(text)))
        left_out += sum(
            as_data(drug.name, snapshot).lower() not in text.lower() for drug in snapshot.take_home
        )
    print(f"The largest first prompt has {most:,} tokens. Take-home medicines left out of any: {left_out}.")


def main(source: Path) -> None:
    prepare_process()
    by_the_clock(source)
    print("| | Size | CPU seconds | Peak MB |")
    whole = Job("Homeward makes its snapshots", count_snapshots, source)
    compare(whole, Job("fhir.resources validates the export", validate, source))
    with Export([source]) as export:
        largest = max(
            map(export.chart, export.find_stays(PROFILE.source)), key=lambda chart: len(chart.entries)
        )
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as ten:
        ten_times_the_stays(source, Path(ten))
        compare(whole, Job("Ten times the export", count_snapshots, Path(ten)))
        one_chart(largest, 1, Path(one))
        one_chart(largest, 10, Path(ten))
        compare(
            Job("The largest chart", count_snapshots, Path(one)),
            Job("Ten times that chart", count_snapshots, Path(ten)),
        )
    largest_prompt(source)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
