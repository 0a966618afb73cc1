"""replay, metrics and eval."""

import json
import threading

import pytest

from tests.anthropic_server import error, message
from tests.charts import bundle, encounter, save
from tests.harness import SHORT_HEARTBEAT, wait_until
from tests.plans import sound_chart, sound_plan

FAULTY = sound_plan(without=["education"])
INTERFACE = {"planner", "episodes", "coverage_rate", "brier", "ece", "drift_l1", "high_confidence_miss_rate"}


@pytest.fixture
def chart(tmp_path):
    return save(tmp_path / "chart.json", sound_chart())


def test_a_replay_that_is_killed_loses_no_entry(homeward, site, claude, chart):
    claude.replies(FAULTY, FAULTY, FAULTY, message("", gate=(never := threading.Event())), sound_plan())
    homeward("plan", chart, "--planner", "claude")
    (before,) = homeward.json("metrics")
    assert before.keys() >= INTERFACE
    assert (before["buffer_size"], before["brier"]) == (1, pytest.approx(0.81))
    assert "ANTHROPIC_API_KEY" in homeward("replay", ANTHROPIC_API_KEY="").stderr

    killed = homeward.start("replay", **SHORT_HEARTBEAT)
    wait_until(lambda: len(claude.requests) == 4)
    killed.kill()
    killed.communicate()
    (stay,) = homeward.json("replay")
    never.set()
    assert (stay["lane"], stay["drafts"]) == ("green", 4)
    assert "0 red" in homeward("metrics").stdout


def test_the_ablation_runs_apart_from_production_and_resumes(homeward, site, claude, chart, tmp_path):
    never, nothing = threading.Event(), sound_plan(without=["education", "monitoring", "follow_up"])
    claude.replies(error(401), nothing, FAULTY, message("", gate=never), FAULTY, FAULTY, sound_plan())
    args = ("eval", chart, "--planner", "claude", "--out", folder := tmp_path / "run")
    refused = homeward(*args)
    assert (refused.returncode, "check the API key" in refused.stderr) == (2, True)
    stopped = homeward.start(*args, **SHORT_HEARTBEAT)
    wait_until(lambda: len(claude.requests) == 4)
    stopped.terminate()
    assert "Expect 2 to 7 calls to claude" in stopped.communicate()[1]

    (ablation,) = homeward.json(*args)
    never.set()
    rows = [
        (r["coverage"]["value"], r["blocking_faults"]["value"], r["calls"]["value"]) for r in ablation["rows"]
    ]
    assert rows == [(0, 3, 1), (0, 1, 1), (0, 1, 3), (1, 0, 4), (1, 0, 0)]
    assert ["<guidelines>" in claude.prompt(call) for call in (1, 2)] == [False, True]
    assert json.loads((folder / "ablation.json").read_text()) == ablation
    assert "| with replay | 1 (1) | 100 (21" in (folder / "ablation.md").read_text()
    assert (folder / "ablation.png").read_bytes().startswith(b"\x89PNG")
    assert homeward.json("list") == []

    assert (homeward.json(*args), len(claude.requests)) == ([ablation], 7)
    save(chart, sound_chart(encounter(going_to="snf")))
    assert "Choose another --out" in homeward(*args).stderr


def test_checklists_judge_the_stays_that_finished_in_time(homeward, site, claude, tmp_path):
    months = {"a": "2024-01", "b": "2024-04", "unlisted": "2024-08"}
    stays = [
        encounter(id=name, period={"start": f"{month}-01T08:00:00Z", "end": f"{month}-05T08:00:00Z"})
        for name, month in months.items()
    ]
    chart = save(tmp_path / "chart.json", bundle(*stays))
    (lists := tmp_path / "lists").mkdir()
    items = [{"want": "cover", "words": ["faint"]}, {"want": "ask", "words": ["oxygen"], "grave": True}]
    for name in ("a", "b", "elsewhere"):
        save(lists / f"{name}.json", {"encounter": name, "items": items})
    claude.replies(FAULTY, message("", gate=(never := threading.Event())), sound_plan())
    args = ("eval", chart, "--planner", "claude", "--out", folder := tmp_path / "run", "--checklists", lists)
    args += ("--no-baseline", "--last-row", "recall")

    stopped = homeward.start(*args, "--minutes", "60", HOMEWARD_MODEL_CONCURRENCY="1", **SHORT_HEARTBEAT)
    wait_until(lambda: len(claude.requests) == 2)
    stopped.terminate()
    said = stopped.communicate()[1]
    assert "not in these files: 1" in said and "Expect 2 calls" in said
    (so_far,) = homeward.json(*args, "--minutes", "0")
    assert [(row["name"], row["n"]) for row in so_far["rows"]] == [("with guideline recall", 1)]

    (ablation,) = homeward.json(*args)
    never.set()
    totals = ablation["rows"][0]["checklists"]
    assert (totals["met"]["count"], totals["met"]["of"], totals["grave_misses"]["count"]) == (1, 4, 2)
    assert len(claude.requests) == 3
    assert (folder / "misses.txt").read_text().count("GRAVE MISS") == 2
    assert "Choose another --out" in homeward(*args, "--last-row", "replay").stderr
