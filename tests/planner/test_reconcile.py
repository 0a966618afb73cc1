"""What the protocol planner decides of each medicine, and what it leaves to a question."""

import pytest

import homeward
from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from tests.rules.shorthand import build


def drafted(line):
    """The decision on each drug, and the subject of each question."""
    snapshot, _, profile = build(line)
    plan = protocol_plan(Brief(snapshot, profile))
    decided = [(each.medication.name, each.medication.decision) for each in plan.actions if each.medication]
    questions = homeward.audit(plan, snapshot).blocking("fail", "unknown")
    assert {question.fix_by for question in questions} <= {"prescriber"}
    return sorted(decided), sorted(question.subject for question in questions)


@pytest.mark.parametrize(
    ("line", "decided", "asked"),
    [
        pytest.param(
            "rx amlodipine 5 mg daily | ward docusate 100 mg twice daily",
            [("amlodipine", "start"), ("docusate", "stop")],
            [],
            id="a ward order that the prescriptions leave out ends",
        ),
        pytest.param(
            "rx amlodipine 5 mg daily | dx G40.909 | ward levetiracetam 500 mg twice daily",
            [("amlodipine", "start"), ("levetiracetam", "start")],
            ["levetiracetam"],
            id="unless it must go on",
        ),
        pytest.param(
            "rx amlodipine 5 mg daily | home atorvastatin 20 mg daily | home glipizide 5 mg daily",
            [("amlodipine", "start"), ("atorvastatin", "continue"), ("glipizide", "hold")],
            ["glipizide"],
            id="a home medicine that is left out goes on only if it is low-risk",
        ),
        pytest.param(
            "home omeprazole 20 mg daily | dx K21.9 | ward pantoprazole 40 mg daily",
            [("omeprazole", "continue"), ("pantoprazole", "stop")],
            [],
            id="a formulary substitute gives way to the home drug",
        ),
        pytest.param(
            "home isosorbide mononitrate 30 mg daily | ward isosorbide dinitrate 10 mg 3 times daily",
            [("isosorbide dinitrate", "start"), ("isosorbide mononitrate", "stop")],
            [],
            id="a drug that was changed on purpose does not come back",
        ),
        pytest.param(
            "home amlodipine 5 mg daily | ward amlodipine 5 mg daily | ward famotidine 20 mg twice daily",
            [("amlodipine", "continue"), ("famotidine", "stop")],
            [],
            id="a ward's routine ends",
        ),
        pytest.param(
            "dx Z99.2 | ward amlodipine 5 mg daily | home baclofen 10 mg 3 times daily",
            [("amlodipine", "start"), ("baclofen", "hold")],
            [],
            id="a home drug that its entry bars is held",
        ),
        pytest.param(
            "to hospice | ward rosuvastatin 20 mg daily | ward senna 8.6 mg daily",
            [("rosuvastatin", "stop"), ("senna", "start")],
            [],
            id="prevention ends in hospice",
        ),
        pytest.param(
            "home acetaminophen oral 650 mg every 6 hours | ward acetaminophen rectal 650 mg q6h prn",
            [("acetaminophen oral", "continue")],
            [],
            id="one drug is not both kept and stopped",
        ),
        pytest.param(
            "dx S22.41XA | ward oxycodone 5 mg every 4 hours as needed "
            "| ward morphine IV 2 mg every 4 hours as needed",
            [("oxycodone", "stop")],
            ["oxycodone"],
            id="pain relief is one question",
        ),
        pytest.param(
            "dx I33.0 | ward ceftriaxone IV 2 g daily",
            [],
            ["code I33.0"],
            id="a lost antibiotic and the infection that needs it are one question",
        ),
        pytest.param(
            "ward warfarin 5 mg once | ward warfarin daily",
            [("warfarin daily", "start")],
            ["warfarin"],
            id="tonight's dose is no second regimen",
        ),
        pytest.param(
            "ward amlodipine 5 mg daily | home amoxicillin 500 mg 3 times daily",
            [("amlodipine", "start"), ("amoxicillin", "continue")],
            ["amoxicillin"],
            id="an antibiotic on the home list does not just resume",
        ),
    ],
)
def test_reconciliation(line, decided, asked):
    assert drafted(line) == (decided, asked)
