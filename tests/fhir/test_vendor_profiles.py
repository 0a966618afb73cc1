"""How the profiles `epic` and `oracle` read those vendors' records."""

import re

import pytest

from homeward import load_profile
from homeward.chart.chart import Chart, is_emergency, is_stay
from homeward.chart.summarize import stay_in
from homeward.clock import SYSTEM_CLOCK
from homeward.errors import InputError
from homeward.fhir.export import Export
from homeward.follow_through.contacts import contacts_in
from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from homeward.profile import build_profile
from homeward.services.live_snapshots import from_server
from homeward.services.snapshots import in_export
from tests.charts import ADMITTED, bundle, encounter, prescription, save, snapshot, visit
from tests.fhir_server import outcome, searchset
from tests.follow_through.stays import ago
from tests.plans import AMLODIPINE, protocol_lane, sound_chart
from tests.vendors import Epic, categories, epic_encounter, withheld
from workers.hospital import fhir_server, scopes
from workers.settings import Settings

EPIC, ORACLE = load_profile("epic"), load_profile("oracle")
LATER, LAST_MONTH = "2025-03-28T10:00:00-05:00", "2025-02-20T10:00:00-05:00"


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (epic_encounter("3", "Inpatient", "Hospital Encounter", "Emergency"), "stay"),
        (epic_encounter("6", "Observation"), "stay"),
        (epic_encounter("3", "Emergency", "Hospital Encounter"), "emergency"),
        (epic_encounter("6", "Emergency", "Hospital Encounter"), "emergency"),
        (epic_encounter("6", "Hospital Outpatient Surgery"), None),
        (epic_encounter("13", "Inpatient", "Anesthesia"), None),
        (epic_encounter("3"), None),
        (epic_encounter("3") | {"type": "Inpatient"}, None),
        (encounter(), "stay"),
    ],
)
def test_epics_class_alone_makes_no_stay(record, expected):
    kinds = {"stay": is_stay(record, EPIC.source), "emergency": is_emergency(record, EPIC.source)}
    assert [kind for kind, holds in kinds.items() if holds] == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("code", "kind", "expected"),
    [
        ("13", "Office Visit", ["visit"]),
        ("5", "Appointment", ["visit"]),
        ("13", "Telephone", ["call"]),
        ("13", "Refill", []),
        ("13", "A type of the site's own", []),
        ("4", "Hospital Encounter", []),
    ],
)
def test_epics_visits_and_calls_are_told_from_its_paperwork(code, kind, expected):
    later = epic_encounter(code, kind, id="later", period={"start": LATER})
    chart = Chart("patient", bundle(encounter(), later)["entry"])
    contacts = contacts_in(stay_in(chart, "stay", EPIC.source, SYSTEM_CLOCK.now()))
    assert ["call" if each.by_phone else "visit" for each in contacts] == expected


@pytest.mark.parametrize("profile", [EPIC, ORACLE])
@pytest.mark.parametrize(
    ("codes", "source"),
    [(["outpatient"], "inpatient"), (["community"], "discharge"), (["outpatient", "community"], "discharge")],
)
def test_only_a_community_order_is_for_home(profile, codes, source):
    order = prescription("Lisinopril", "10 mg once a day") | {"category": categories(*codes)}
    (medicine,) = snapshot(order, profile=profile).medications
    assert [each.source for each in medicine.listings] == [source]


@pytest.mark.parametrize(
    ("directions", "written", "lane"),
    [
        ("400 mg IV every 8 weeks", LAST_MONTH, "yellow"),
        ("400 mg IV once", LAST_MONTH, "green"),
        ("400 mg IV every 8 weeks", "2022-01-10", "green"),
    ],
)
def test_a_clinics_order_is_no_home_medicine_but_one_that_goes_on_is_asked_about(directions, written, lane):
    clinic = visit(written)
    order = prescription("Infliximab", directions, "outpatient", authoredOn=written)
    order["encounter"] = {"reference": f"Encounter/{clinic['id']}"}
    found = snapshot(encounter(), clinic, AMLODIPINE, order, profile=EPIC)
    assert [each.name for each in found.medications] == ["Amlodipine"]
    assert protocol_lane(found, EPIC) == lane


def test_epics_timetable_is_dropped_from_a_ward_order_and_from_no_prescription():
    directions = "5 mg, Oral, Daily, First dose on Fri 3/28/25 at 0900"
    on_the_ward = prescription("Amlodipine", directions, "inpatient", authoredOn=ADMITTED)
    assert snapshot(on_the_ward, profile=EPIC).gaps == []
    assert "3/28/25" in snapshot(prescription("Amlodipine", directions), profile=EPIC).gaps[0].message


@pytest.mark.parametrize(
    ("profile", "directions"),
    [
        (EPIC, "Take 1 tablet (5 mg total) by mouth 1 (one) time each day., Normal"),
        (EPIC, "Take 1 tablet by mouth daily., Starting Tue 3/25/2025, Until Wed 3/25/2026, Print"),
        (ORACLE, "5 mg = 1 tab, Oral, Daily, 30 tab, 0 Refill(s)"),
    ],
)
def test_the_patient_is_not_told_the_vendors_bookkeeping(profile, directions):
    found = snapshot(prescription("amLODIPine 5 mg tablet", directions), profile=profile)
    (told,) = [each.details for each in protocol_plan(Brief(found, profile)).actions if each.medication]
    assert "once a day" in told and not re.search("Normal|Print|Refill|30 tab", told)


def as_error(warning):
    return warning | {"issue": [warning["issue"][0] | {"severity": "error"}]}


WARNINGS = [
    (withheld("Condition - Genomics"), True),
    (withheld("Observation - SmartData Elements", "59205"), True),
    (outcome("warning", "4119"), True),
    (withheld("Condition - Encounter Diagnosis"), False),
    (withheld("Condition - Outside Record Problems"), False),
    (withheld("Condition - Genomics, Condition - Problems"), False),
    (outcome("warning", "59204"), False),
    (as_error(withheld("Condition - Genomics")), False),
    (as_error(outcome("warning", "4119")), False),
]


async def test_a_warning_is_routine_only_by_its_diagnostics_and_is_still_stated(monkeypatch, tmp_path):
    with Epic() as epic:
        for name, value in epic.register(tmp_path).items():
            monkeypatch.setenv(name, value)
        epic.admit_soundly(ago(20))
        async with fhir_server(Settings()) as server:
            for warning, is_routine in WARNINGS:
                epic.habits["Procedure"] = lambda _, warning=warning: (200, searchset(warning))
                found = await from_server(server, "e1", EPIC.source, SYSTEM_CLOCK.now())
                assert (protocol_lane(found, EPIC) == "green") == is_routine, warning
                assert "leaves some records out" in found.text
    assert all("category" in each.query for each in epic.asked if each.path.endswith("/Observation"))


@pytest.mark.parametrize(("warning", "is_routine"), WARNINGS)
def test_a_saved_warning_is_judged_alike(tmp_path, warning, is_routine):
    chart = sound_chart()
    chart["entry"].append({"resource": warning})
    with Export([save(tmp_path / "chart.json", chart)]) as export:
        (found,) = in_export(export, export.find_stays(EPIC.source, []), EPIC.source, SYSTEM_CLOCK.now())
    assert [gap.partial for gap in found.gaps] == [not is_routine]


def test_scopes_come_from_the_profile_unless_they_are_set():
    assert scopes(Settings(write_back=True)) == "system/*.read"
    assert scopes(Settings(profile="oracle", fhir_scopes="system/Patient.rs")) == "system/Patient.rs"
    assert "write" not in scopes(Settings(profile="oracle"))
    assert scopes(Settings(profile="Oracle", write_back=True)).endswith(" system/DocumentReference.write")


def test_a_site_adds_to_a_vendors_tables_and_keeps_the_rest():
    own = {"encounters": {"3": {"Swing Bed": "stay"}, "amb": {"Nurse Line": "call"}}}
    source = build_profile({"extends": "epic", "source": own}).source
    assert is_stay(epic_encounter("3", "SWING BED"), source)
    assert is_stay(epic_encounter("3", "Inpatient"), source)
    assert source.encounters["AMB"] == {"*": "visit", "nurse line": "call"}


@pytest.mark.parametrize(
    ("own", "said"),
    [
        ({"routine_warnings": {"all": {"why": "Noise."}}}, "every warning"),
        ({"routine_warnings": {"one": {"why": "?", "code": "1"}}}, "say why"),
        ({"always_in_parts": ["Procedure"]}, "no search_parts"),
        ({"encounters": {"3": {"swing bed": "?"}}}, "swing bed"),
        ({"lab_names": {"K": "?"}}, "known test"),
        ({"page_sizes": {"Observation": 0}}, "page_sizes"),
        ({"note_content_type": "application/pdf"}, "note_content_type"),
    ],
)
def test_a_mistake_in_these_settings_is_named(own, said):
    with pytest.raises(InputError, match=said):
        build_profile({"extends": "epic", "source": own})
