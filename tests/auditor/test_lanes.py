import pytest

from homeward import audit
from homeward.auditor import lanes
from tests.charts import snapshot
from tests.plans import AMLODIPINE, METFORMIN_IN_KIDNEY_FAILURE, sound_plan, take

INCOMPLETE = sound_plan(without=["education"])
PASS = audit(sound_plan(), snapshot(AMLODIPINE))
FLAGGED = audit(sound_plan(), snapshot(AMLODIPINE, allergies_recorded=False))
THE_PLANNERS = audit(INCOMPLETE, snapshot(AMLODIPINE))
ALSO_UNKNOWN = audit(INCOMPLETE, snapshot(AMLODIPINE, allergies_recorded=False))
ALSO_THE_PRESCRIBERS = audit(
    sound_plan(take("metformin", "500 mg", "twice a day"), without=["education"]),
    snapshot(AMLODIPINE, *METFORMIN_IN_KIDNEY_FAILURE),
)


@pytest.mark.parametrize(
    ("result", "confidence", "lane"),
    [
        (PASS, 0.1, "green"),
        (FLAGGED, 1, "yellow"),
        (THE_PLANNERS, 0.8, "red"),
        (THE_PLANNERS, 0.79, "yellow"),
        (ALSO_UNKNOWN, 1, "red"),
        (ALSO_THE_PRESCRIBERS, 1, "yellow"),
    ],
)
def test_the_lane(result, confidence, lane):
    assert lanes.lane(result, confidence, red_confidence=0.8) == lane


def test_the_best_draft_has_fewest_failures_then_fewest_unknowns_then_is_the_latest():
    assert lanes.best([FLAGGED, THE_PLANNERS]) == 0
    assert lanes.best([THE_PLANNERS, ALSO_UNKNOWN]) == 0
    assert lanes.best([THE_PLANNERS, THE_PLANNERS]) == 1
