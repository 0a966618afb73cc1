"""The site survey, and that the lines which it prints mend what it found."""

import asyncio
import json
import re
import tomllib

import pytest

from homeward import load_profile
from homeward.clock import SYSTEM_CLOCK
from homeward.services.live_snapshots import from_server
from homeward.survey.profile_lines import Line, as_toml
from tests.anthropic_server import error, message
from tests.charts import concept, diagnosis, prescription, result
from tests.follow_through.stays import ago
from tests.plans import sound_plan
from tests.vendors import EPIC_SITE, LABORATORY, Epic, Oracle, epic_encounter
from workers.hospital import fhir_server
from workers.settings import Settings
from workers.survey import survey_site

LOCAL_TESTS = f"{EPIC_SITE}.2.768282"


@pytest.fixture
def epic(monkeypatch, tmp_path):
    with Epic() as server:
        for name, value in server.register(tmp_path).items():
            monkeypatch.setenv(name, value)
        server.admit_soundly(ago(20))
        yield server


def give_local_habits(epic):
    stay = epic_encounter("3", "Inpatient Psych", "Hospital Encounter", "Emergency")
    went = {"dischargeDisposition": concept(EPIC_SITE, "214", "DC-RTN")}
    epic.change("Encounter", "e1", type=stay["type"], hospitalization=went)
    epic.add(epic_encounter("13", "Video Visit", id="video"))
    epic.add(prescription("Atorvastatn 20 mg tab", "20 mg once a day", "Discharge Rx", authoredOn=ago(2)))
    epic.add(prescription("Ward mixture 7", "5 mL once a day", authoredOn=ago(2)))
    potassium = concept(LOCAL_TESTS, "1534", "Potassium, main lab")
    epic.add(result("", 4.1, "mmol/L", ago(3), code=potassium, category=LABORATORY))
    epic.add(diagnosis("", code=concept("urn:site:diagnoses", "E78.5", "HLD")))
    epic.withholds.append("Condition - Infection")
    takes = epic.takes_search
    epic.takes_search = lambda kind, query: takes(kind, query) and "|" in query.get("identifier", "|")


def troubles(surveyed):
    return sorted({check.part for check in surveyed.checks if check.state != "ok"})


def test_a_sound_stay_needs_no_lines(epic):
    surveyed = survey_site(Settings(), ["e1"], 0)
    assert (troubles(surveyed), surveyed.profile_lines) == ([], "")
    said = {check.part: check.message for check in surveyed.checks}
    assert "2 MedicationRequest" in said["Read"] and "green" in said["Stay 1"]


async def test_pasting_the_lines_mends_what_was_found(epic, tmp_path):
    give_local_habits(epic)
    site = tmp_path / "site.toml"

    async def surveyed_with(lines):
        site.write_text(lines)
        return await asyncio.to_thread(survey_site, Settings(profile=str(site)), ["e1"], 0)

    first = await asyncio.to_thread(survey_site, Settings(), ["e1"], 0)
    for_a_person = ["Codes", "Drugs", "Orders", "Stay 1", "Tests", "Withheld"]
    assert troubles(first) == sorted([*for_a_person, "Encounters", "Visit number"])

    # As printed, they change nothing that needs a clinician's word.
    assert troubles(await surveyed_with(first.profile_lines)) == for_a_person

    decided = re.sub(r"(?m)^# ", "", first.profile_lines)
    answers = {"dc-rtn": "home", '"Ward mixture 7"': "lactulose", "why": "Isolation flags only."}
    for key, answer in answers.items():
        decided = decided.replace(f'{key} = "?"', f'{key} = "{answer}"')
    last = await surveyed_with(decided)
    assert (troubles(last), last.profile_lines) == ([], "")

    async with fhir_server(Settings()) as server:
        read = await from_server(server, "e1", load_profile(site).source, SYSTEM_CLOCK.now())
    assert {"potassium", "creatinine"} <= {each.test for each in read.results}
    assert ["atorvastatin"] in [each.ingredients for each in read.medications]


def test_refusals_are_told_apart_and_nobody_is_named(epic):
    epic.unregistered |= {"AllergyIntolerance", "Coverage", "Medication"}
    epic.withholds.append("Condition - Problems of Testpatient, MRN-1")
    surveyed = survey_site(Settings(), ["e1", "V-1"], 0)
    refused = {check.message.split()[0]: check.state for check in surveyed.checks if check.part == "Refused"}
    assert refused == {"AllergyIntolerance": "fail", "Coverage": "note", "Medications": "note"}
    assert "not a visit number" in surveyed.checks[-1].message
    assert not re.search("Testpatient|MRN-1|V-1", repr(surveyed))


def test_an_inpatients_other_encounter_is_not_made_a_stay_without_a_person(epic):
    epic.add(epic_encounter("13", "Inpatient", "Anesthesia", id="theatre"))
    lines = survey_site(Settings(), ["e1"], 0).profile_lines
    assert '# inpatient = "stay"' in lines and tomllib.loads(lines) == {"extends": "epic"}


def test_the_wrong_profile_for_oracle_is_named_as_the_cause(monkeypatch, tmp_path):
    with Oracle() as oracle:
        for name, value in oracle.register(tmp_path).items():
            monkeypatch.setenv(name, value)
        oracle.admit_soundly(ago(20))
        (refused,) = survey_site(Settings(profile="default"), ["e1"], 0).checks
        assert refused.state == "fail" and "HOMEWARD_PROFILE" in refused.message
        assert troubles(survey_site(Settings(), ["e1"], 0)) == []


def test_a_charts_text_cannot_become_a_setting():
    name = 'x" = "y"\n[rules.teach-back]\nenabled = false \U0001f48a\x7f\\'
    written = tomllib.loads(as_toml([Line(("drug_names",), name, "aspirin", sure=True)], {}))
    assert (list(written), list(written["source"]["drug_names"].values())) == (["source"], ["aspirin"])


def test_a_heading_that_the_profile_has_is_not_printed_again():
    lines = as_toml([Line(("drug_names",), "new")], {"source": {"drug_names": {"old": "aspirin"}}})
    assert "Move these under [source.drug_names]" in lines and tomllib.loads(lines) == {}


def checks_of(done):
    return {check["part"]: check for check in map(json.loads, done.stdout.splitlines())}


def test_the_command_samples_recent_stays_and_tries_the_plans_schema(site, hospital, claude, homeward):
    hospital.admit(prescription("Atorvastatn", "20 mg once a day"))
    claude.replies(sound_plan())
    done = homeward("doctor", "--recent", "5", "--json", HOMEWARD_PLANNER="claude")
    checks = checks_of(done)
    assert (done.returncode, checks["Planner"]["state"]) == (0, "ok")
    assert '# Atorvastatn = "atorvastatin"' in checks["Profile lines"]["message"]
    (asked,) = map(json.dumps, claude.requests)
    assert "deadline_hours" in json.dumps(claude.requests[0]["output_config"]) and "Atorvastatn" not in asked

    for refusal in (message("", "refusal"), error(400)):
        claude.replies(refusal)
        done = homeward("doctor", "--json", HOMEWARD_PLANNER="claude")
        assert (done.returncode, checks_of(done)["Planner"]["state"]) == (1, "fail")


def test_where_the_server_lists_no_stays_the_sample_is_of_those_that_homeward_knows(site, epic, homeward):
    assert "--encounter" in checks_of(homeward("doctor", "--recent", "5", "--json"))["Survey"]["message"]
    assert homeward("plan", "--encounter", "e1").returncode == 0
    assert "green" in checks_of(homeward("doctor", "--recent", "5", "--json"))["Stay 1"]["message"]
