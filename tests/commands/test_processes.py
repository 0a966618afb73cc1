"""What only a process of the command's own can show."""

import json
import subprocess
import sys

from homeward import read_snapshots
from tests import charts

RUN = "from workers.cli import run; import sys; code = run(sys.argv[1:])"


def python(program, *arguments):
    return subprocess.run(
        [sys.executable, "-c", program, *map(str, arguments)], capture_output=True, text=True
    )


def export_of(folder, count):
    for number in range(count):
        chart = json.dumps(charts.bundle(charts.prescription("warfarin", f"{number + 1} mg daily")))
        own = chart.replace('patient"}', f'p{number}"}}').replace('"id": "patient"', f'"id": "p{number}"')
        (folder / f"{number}.json").write_text(own.replace('stay"', f's{number}"'))
    return folder


def test_snapshots_made_on_several_cores_come_whole_and_in_order(tmp_path):
    done = python(RUN, "snapshot", export_of(tmp_path, 7), "--json")
    printed = [json.loads(line) for line in done.stdout.splitlines()]
    assert [each["encounter_id"] for each in printed] == [f"s{number}" for number in range(7)]
    assert [each["text"] for each in printed] == [each.text for each in read_snapshots(tmp_path)]


def test_an_audit_loads_no_planner_and_no_client_of_any_server(tmp_path):
    chart = charts.save(tmp_path / "chart.json", charts.bundle())
    plan = charts.save(tmp_path / "plan.json", {"actions": [], "confidence": 0.5})
    done = python(f"{RUN}; print(*sys.modules, file=sys.stderr)", "audit", plan, "--chart", chart, "--json")
    assert json.loads(done.stdout)["verdict"] == "rejected"
    slow = {"aiosmtplib", "anthropic", "asyncpg", "fastapi", "httpx2", "matplotlib", "pypdf", "temporalio"}
    slow |= {"homeward.planner", "schemas.stay"}
    assert slow & set(done.stderr.split()) == set()


def test_every_public_name_is_there_after_a_bare_import():
    names = "[getattr(homeward, name) for name in homeward.__all__], homeward.reliability.summarize"
    assert python(f"import homeward; {names}").returncode == 0
