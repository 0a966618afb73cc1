"""Runs `homeward plan` twice on an empty data folder: time, peak memory, lanes by cause, findings per plan.

python benchmarks/batch.py ../shared/data/mimic --profile mimic
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil


def plan(arguments: list[str], folder: str) -> list[dict[str, Any]]:
    settings = {name: value for name, value in os.environ.items() if not name.startswith("HOMEWARD_")}
    command = [str(Path(sys.executable).with_name("homeward")), "plan", *arguments, "--json"]
    started, own, together = time.monotonic(), 0, 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, stdout=output, env=settings | {"HOMEWARD_DATA_DIR": folder})
        while process.poll() is None:
            with suppress(psutil.Error):
                # PSS shares out the pages that processes have in common, as Postgres's do.
                sizes = [each.memory_full_info().pss for each in [process, *process.children(recursive=True)]]
                own, together = max(own, sizes[0]), max(together, sum(sizes))
            time.sleep(0.5)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        seconds = time.monotonic() - started
        print(f"{seconds:.1f} s; peak {own / 1e6:.0f} MB, or {together / 1e6:.0f} MB with both servers")
        output.seek(0)
        return [json.loads(line) for line in output]


def raised(stay: dict[str, Any], severity: str) -> list[str]:
    findings = stay["audit"]["findings"] if stay["audit"] else []
    return [
        f"{f['rule']} ({f['outcome']})"
        for f in findings
        if f["severity"] == severity and f["outcome"] != "pass"
    ]


def main(arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        stays, again = plan(arguments, folder), plan(arguments, folder)
    print(
        f"drafts: {sum(s['drafts'] for s in stays)}, and after a second run {sum(s['drafts'] for s in again)}"
    )
    print(f"lanes: {dict(Counter(stay['lane'] or stay['status'] for stay in stays))}")
    for severity in ("block", "advise"):
        per_plan = [raised(stay, severity) for stay in stays if stay["audit"]]
        print(f"\n{severity}: {sum(map(len, per_plan)) / len(per_plan):.2f} findings a plan; stays by rule:")
        for rule, count in Counter(rule for rules in per_plan for rule in set(rules)).most_common():
            print(f"{count:5} {rule}")


if __name__ == "__main__":
    main(sys.argv[1:])
