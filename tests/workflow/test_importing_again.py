"""An unchanged export is not read into a chart, stored or summarized again. A changed one always is."""

from datetime import timedelta

import pytest

from homeward.fhir.export import Export
from homeward.services import planning
from homeward.store import charts as stored_charts
from tests import charts
from tests.harness import PROTOCOL, REVIEWER, MovableClock

WARFARIN = charts.prescription("warfarin", "5 mg daily")
PILL = {"resourceType": "Medication", "id": "pill", "code": {"text": "digoxin"}}
OF_THE_PILL = {key: value for key, value in WARFARIN.items() if key != "medicationCodeableConcept"} | {
    "medicationReference": {"reference": "Medication/pill"}
}
NEXT_PAGE = {"link": [{"relation": "next", "url": "https://example.org/2"}]}


async def imported(ward, bundle):
    request = await planning.request_under(ward.homeward, "default", PROTOCOL)
    (row,) = await planning.plan_bundle(ward.homeward, REVIEWER, bundle, None, charts.DEFAULT.source, request)
    reply = await ward.outcome(row)
    return reply, (await stored_charts.latest_snapshot(ward.db, row.stay_id)).snapshot


def digest(bundle):
    with Export([], sent=bundle) as export:
        return export.digest("Patient/patient")


async def test_an_unchanged_stay_is_settled_without_opening_its_chart(open_ward):
    async with open_ward() as ward:
        _, first = await imported(ward, charts.bundle(WARFARIN))
        await ward.db.execute("UPDATE charts SET zlib_json = 'spoilt', digest = 'spoilt'")
    async with open_ward() as ward:
        reply, again = await imported(ward, charts.bundle(WARFARIN))
        assert (reply.message, again) == ("Nothing has changed.", first)
        assert await ward.db.fetchval("SELECT count(*) FROM charts") == 1


async def test_only_a_request_that_could_change_nothing_is_answered_without_the_workflow(ward):
    async def is_signalled(bundle, profile="default"):
        request = await planning.request_under(ward.homeward, profile, PROTOCOL)
        with Export([], sent=bundle) as export:
            (row,) = await planning.plan_exported(
                ward.homeward, REVIEWER, export, "Patient/patient", ["stay"], request, skip_unchanged=True
            )
        assert (await ward.outcome(row)).accepted
        return await ward.db.fetchval(
            "SELECT signalled_at IS NOT NULL FROM inbox WHERE row_id = $1", row.row_id
        )

    first, other = charts.bundle(WARFARIN), charts.bundle(WARFARIN, charts.allergy("Warfarin"))
    assert [await is_signalled(each) for each in (first, first, other, other, first)] == [
        True,
        False,
        True,
        False,
        True,
    ]
    assert await is_signalled(first, "epic")
    await ward.db.execute("UPDATE stays SET basis = 'of other rules'")
    assert await is_signalled(first, "epic")


async def test_a_change_of_the_records_is_read_and_so_is_a_change_back(ward):
    await imported(ward, charts.bundle(WARFARIN, allergies_recorded=False))
    _, changed = await imported(ward, charts.bundle(WARFARIN, charts.allergy("Warfarin")))
    assert [each.name for each in changed.allergies] == ["Warfarin"]

    _, changed_back = await imported(ward, charts.bundle(WARFARIN, allergies_recorded=False))
    assert changed_back.allergy_state == "not_recorded"


async def test_a_stay_in_progress_is_read_as_of_today(open_ward):
    clock = MovableClock()
    bundle = charts.bundle(
        WARFARIN, charts.encounter(status="in-progress", period={"start": charts.ADMITTED})
    )
    async with open_ward(clock=clock) as ward:
        _, first = await imported(ward, bundle)
        clock.time += timedelta(days=2)
        _, later = await imported(ward, bundle)
    assert later.days_in_hospital == first.days_in_hospital + 2


@pytest.mark.parametrize(
    "changed",
    [
        charts.bundle(OF_THE_PILL | {"status": "stopped"}, PILL),
        charts.bundle(OF_THE_PILL, PILL | {"code": {"text": "digitoxin"}}),
        charts.bundle(OF_THE_PILL, PILL, {"resourceType": "Condition", "code": {"text": "Of nobody"}}),
        charts.bundle(OF_THE_PILL, PILL) | NEXT_PAGE,
    ],
    ids=["its own record", "a record that it points to", "a record of no patient", "a missing page"],
)
def test_all_that_a_chart_is_made_from_is_in_its_digest(changed):
    assert digest(changed) != digest(charts.bundle(OF_THE_PILL, PILL))


def test_another_patients_records_are_not_in_a_charts_digest():
    other = charts.creatinine(1.0, subject={"reference": "Patient/other"}, encounter=None)
    assert digest(charts.bundle(WARFARIN, charts.patient(), charts.patient(id="other"), other)) == digest(
        charts.bundle(WARFARIN, charts.patient())
    )
