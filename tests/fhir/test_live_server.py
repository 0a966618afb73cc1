"""Reading a chart from a server with the habits that Epic and Oracle Health document."""

import itertools
import threading
import time

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

import homeward
from homeward.clock import SYSTEM_CLOCK
from homeward.errors import BusyError, InputError, NotFoundError, RefusedError
from homeward.fhir.auth import public_key_set, read_key
from homeward.services.live_snapshots import from_server
from tests.charts import DEFAULT, attachment, concept, creatinine, diagnosis, note, prescription
from tests.fhir_server import outcome, searchset
from tests.plans import sound_plan, take
from tests.wire import Wire
from workers.hospital import fhir_server
from workers.settings import Settings

LISINOPRIL = prescription("Lisinopril", "10 mg once a day")


async def read(encounter_id="e1", **settings):
    async with fhir_server(Settings(**settings)) as server:
        return await from_server(server, encounter_id, DEFAULT.source, SYSTEM_CLOCK.now())


def drugs(snapshot):
    return sorted(name for each in snapshot.medications for name in each.ingredients)


def is_whole(snapshot):
    findings = homeward.audit(sound_plan(take("lisinopril", "10 mg", "once a day")), snapshot).findings
    return {each.rule: each.outcome for each in findings}["chart-complete"] == "pass"


def in_turn(*answers):
    script = iter(answers)
    return lambda _: next(script, None)


@pytest.fixture(autouse=True)
def one_stay(hospital):
    laboratory = [concept("http://terminology.hl7.org/CodeSystem/observation-category", "laboratory")]
    problem = [concept("http://terminology.hl7.org/CodeSystem/condition-category", "problem-list-item")]
    hospital.admit(
        LISINOPRIL, creatinine(0.9, category=laboratory), diagnosis("I10", "Hypertension", category=problem)
    )


async def test_a_server_like_epic_gives_the_same_snapshot_as_a_plain_one(hospital):
    plain = await read()
    for kind in ("Observation", "Condition", "DiagnosticReport"):
        hospital.habits[kind] = lambda asked: None if "category" in asked.query else (400, outcome("fatal"))
    hospital.habits["Procedure"] = lambda _: (200, searchset(outcome("warning", "4101"), total=1))
    assert (await read()).text == plain.text
    assert "Hypertension" in plain.text and is_whole(plain)
    assert not {"_include", "encounter"} & {name for asked in hospital.asked for name in asked.query}


async def test_a_medication_is_read_by_its_reference(hospital):
    order = prescription("", "5 mg once a day", medicationReference={"reference": "Medication/m"})
    del order["medicationCodeableConcept"]
    hospital.add(order)
    hospital.put({"resourceType": "Medication", "id": "m", "code": {"text": "Warfarin"}})
    assert "warfarin" in drugs(await read())


@pytest.mark.parametrize(
    "link", ["{kind}?session={cursor}", "?session={cursor}", "/r4/{kind}?session={cursor}"]
)
async def test_relative_next_links_are_followed(hospital, link):
    hospital.page_size, hospital.next_link = 1, link
    assert drugs(snapshot := await read()) == ["amlodipine", "lisinopril"]
    assert is_whole(snapshot)


@pytest.mark.parametrize(
    "answer",
    [
        (403, outcome("error")),
        (500, {}),
        (200, searchset(outcome("warning", "4119"))),
        (200, searchset(next_page="AllergyIntolerance?again")),
        (200, searchset(total=3)),
        (200, {"resourceType": "Bundle", "entry": "none"}),
        (200, "<html>Sign in</html>"),
        (302, {}, {"location": "/elsewhere"}),
    ],
)
async def test_a_type_that_cannot_be_read_whole_is_a_gap_and_never_green(hospital, answer):
    hospital.habits["AllergyIntolerance"] = lambda _: answer
    snapshot = await read()
    assert drugs(snapshot) == ["amlodipine", "lisinopril"]
    assert "AllergyIntolerance records may be missing" in snapshot.text
    assert not is_whole(snapshot)


async def test_a_type_that_the_server_does_not_offer_leaves_the_chart_whole(hospital):
    del hospital.offered["MedicationStatement"]
    assert is_whole(await read())


async def test_the_token_goes_to_no_other_origin(hospital):
    hospital.tokens, hospital.page_size = ["secret"], 1
    with Wire() as other:
        hospital.next_link = other.origin + "/{kind}?session={cursor}"
        assert not is_whole(await read(fhir_token="Bearer secret"))
        assert other.asked == []


async def test_a_record_of_another_patient_never_enters(hospital):
    hospital.admit(prescription("Warfarin", "5 mg once a day"), name="2")
    hospital.habits["MedicationRequest"] = lambda _: (200, searchset(*hospital.all("MedicationRequest")))
    assert drugs(snapshot := await read()) == ["amlodipine", "lisinopril"]
    assert not is_whole(snapshot)


async def test_a_short_retry_after_is_sat_out_and_a_long_one_is_handed_on(hospital):
    hospital.habits["Condition"] = in_turn((429, {}, {"retry-after": "1"}), (503, {}))
    assert is_whole(await read())
    hospital.habits["Condition"] = in_turn((429, {}, {"retry-after": "90"}))
    with pytest.raises(BusyError) as busy:
        await read()
    assert busy.value.retry_after_seconds == 90


async def test_a_charts_searches_run_together_within_half_of_the_limit(hospital):
    in_flight, most, company = [], [], threading.Barrier(3)
    arrivals = itertools.count()

    def slowly(_):
        in_flight.append(1)
        most.append(len(in_flight))
        company.wait(60) if next(arrivals) < 3 else time.sleep(0.05)
        in_flight.pop()

    hospital.habits = dict.fromkeys(hospital.offered, slowly)
    await read(fhir_concurrency=6)
    assert max(most) == 3


@pytest.mark.parametrize("encounter_id", ["absent", "..", "e1/_history", "e1?x=1"])
async def test_an_unknown_encounter_is_said_to_be(encounter_id):
    with pytest.raises(NotFoundError):
        await read(encounter_id)


async def test_a_wrong_token_is_no_empty_chart(hospital):
    hospital.tokens = ["right"]
    with pytest.raises(RefusedError, match="401"):
        await read(fhir_token="wrong")


def key_file(folder, key):
    (path := folder / "key.pem").write_bytes(
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    return path


@pytest.mark.parametrize("algorithm", ["RS384", "ES384"])
async def test_backend_services_signs_in_once_and_again_when_the_token_ends(hospital, tmp_path, algorithm):
    key = (
        rsa.generate_private_key(65537, 2048)
        if algorithm == "RS384"
        else ec.generate_private_key(ec.SECP384R1())
    )
    path = key_file(tmp_path, key)
    hospital.tokens, hospital.client_keys = [], public_key_set([read_key(path)])
    async with fhir_server(Settings(fhir_client_id="ward-7", fhir_key_file=path)) as server:
        assert is_whole(await from_server(server, "e1", DEFAULT.source, SYSTEM_CLOCK.now()))
        (assertion,) = hospital.assertions
        hospital.tokens.clear()
        hospital.grant = {"expires_in": 0}
        await server.read("Patient", "p1")
        await server.read("Patient", "p1")
    claims = assertion.claims
    assert (assertion.header["alg"], claims["iss"], claims["sub"]) == (algorithm, "ward-7", "ward-7")
    assert claims["aud"] == f"{hospital.origin}/token" and claims["exp"] <= time.time() + 300
    assert len({each.claims["jti"] for each in hospital.assertions}) == 3
    assert "d" not in hospital.client_keys["keys"][0]


def test_a_key_that_smart_does_not_allow_is_refused(tmp_path):
    with pytest.raises(InputError, match="P-384"):
        read_key(key_file(tmp_path, ec.generate_private_key(ec.SECP256R1())))


async def test_only_this_stays_notes_are_fetched_and_only_from_the_same_server(hospital):
    def pointing_to(url, **fields):
        return note(content=[{"attachment": {"url": url}}], **fields)

    for name, words in (("new", "Stop lisinopril."), ("old", "Stop amlodipine.")):
        hospital.put({"resourceType": "Binary", "id": name} | attachment(words))
    hospital.add(pointing_to(f"{hospital.url}/Binary/new"))
    hospital.add(pointing_to("Binary/old", context={}, date="2020-01-01T00:00:00Z"))
    hospital.add(pointing_to(f"{hospital.origin}/other-server/Binary/old", kind="Consult note"))
    snapshot = await read()
    assert [said.quote for said in snapshot.from_notes] == ["Stop lisinopril"]
    assert [each.path for each in hospital.asked if "Binary" in each.path] == ["/r4/Binary/new"]
    assert ["Consult note" in gap.message for gap in snapshot.gaps] == [True]


@pytest.mark.parametrize("has_notes", [True, False])
async def test_refused_notes_are_a_question_unless_the_site_says_that_it_has_none(hospital, has_notes):
    hospital.habits["DocumentReference"] = lambda _: (403, outcome("error"))
    source = DEFAULT.source.model_copy(update={"has_notes": has_notes})
    async with fhir_server(Settings()) as server:
        stay = await from_server(server, "e1", source, SYSTEM_CLOCK.now())
    assert "no note was read" in stay.text
    assert is_whole(stay) is not has_notes
