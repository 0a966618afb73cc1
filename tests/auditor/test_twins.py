"""Pairs of stays that differ by one hazard. They are model-labelled."""

import json
from collections import Counter

import homeward
from tests.charts import save


def audit(twin, folder):
    (snapshot,) = homeward.read_snapshots(save(folder / "chart.json", twin["chart"]))
    report = homeward.audit(twin["plan"], snapshot)
    return report.verdict, Counter((f.rule, f.outcome) for f in report.findings if f.outcome != "pass")


def test_every_hazard_is_caught_and_every_safe_twin_passes(shared_data, tmp_path):
    cases = [json.loads(path.read_text()) for path in (shared_data.parent / "cases/twins").glob("*.json")]
    missed, false_alarms = [], []
    for case in cases:
        safe_verdict, safe_findings = audit(case["safe"], tmp_path)
        verdict, findings = audit(case["harmful"], tmp_path)
        if not findings - safe_findings or (case["expect"] == "stop" and verdict == "pass"):
            missed.append(case["name"])
        if safe_verdict != "pass":
            false_alarms.append(case["name"])
    assert len(cases) >= 18
    assert (missed, false_alarms) == ([], [])
