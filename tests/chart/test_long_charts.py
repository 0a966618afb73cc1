"""Records of other visits are passed over by their day, and none that still bears on the stay is."""

import pytest

from tests.charts import (
    SNOMED,
    concept,
    encounter,
    home_medicine,
    observation,
    prescription,
    result,
    snapshot,
    visit,
)

CLINIC = visit("2024-10-01T09:00:00-05:00")
AT_THE_CLINIC = {"encounter": {"reference": f"Encounter/{CLINIC['id']}"}}


@pytest.mark.parametrize(
    ("record", "tests"),
    [
        (result("2160-0", 1.9, "mg/dL", "2024-12-21T10:00:00-05:00"), ["creatinine"]),
        (result("2160-0", 1.9, "mg/dL", "2024-12-19T10:00:00-05:00"), []),
        (result("10230-1", 25, "%", "2022-06-01"), ["ejection-fraction"]),
        (
            observation(
                "24321-2",
                "2025-01-10",
                component=[
                    {"code": result("2160-0", 0, "")["code"], "valueQuantity": {"value": 2, "unit": "mg/dL"}}
                ],
            ),
            ["creatinine"],
        ),
    ],
)
def test_an_earlier_result_counts_for_as_long_as_its_test_is_good(record, tests):
    assert [each.test for each in snapshot(*_with_the_stay(record | AT_THE_CLINIC)).results] == tests


def test_a_pregnancy_that_a_clinic_recorded_months_ago_is_known():
    status = observation("82810-3", "2024-10-01", valueCodeableConcept=concept(SNOMED, "77386006"))
    assert [each.name for each in snapshot(*_with_the_stay(status | AT_THE_CLINIC)).diagnoses] == ["Pregnant"]


def test_an_earlier_result_that_may_be_any_test_is_a_gap():
    broken = result("2160-0", 1.9, "mg/dL", "2025-01-10", code={"coding": "2160-0"}, id="broken")
    gaps = snapshot(*_with_the_stay(broken | AT_THE_CLINIC)).gaps
    assert [gap.reference for gap in gaps if gap.partial] == ["Observation/broken"]


def test_a_prescription_of_any_age_may_still_stand():
    old = prescription("warfarin", "5 mg daily", "community", authoredOn="2011-01-01") | AT_THE_CLINIC
    found = snapshot(*_with_the_stay(old, home_medicine("metformin", "500 mg twice a day")))
    assert [each.name for each in found.take_home] == ["metformin", "warfarin"]


def test_what_is_passed_over_is_counted_with_its_reason():
    def unlinked(when):
        return {key: value for key, value in result("2160-0", 1, "mg/dL", when).items() if key != "encounter"}

    records = [unlinked("2019-01-01"), unlinked("2026-01-01"), unlinked("2019-01-02") | AT_THE_CLINIC]
    assert snapshot(*_with_the_stay(*records)).records.set_aside == {
        "of another visit": 2,
        "recorded after the stay": 1,
        "too old to rely on": 1,
    }


def _with_the_stay(*records):
    return encounter(), CLINIC, *records
