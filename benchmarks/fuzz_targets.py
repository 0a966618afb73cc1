"""What the fuzzer calls, with good inputs to start from. Each may refuse its input, and may do nothing worse.

A target goes on to use what it has read, since a value that parses can still break the audit or the sheet.
"""

import io
import json
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from pydantic import ValidationError

import homeward
from homeward.chart.amendments import in_words
from homeward.chart.chart import Chart
from homeward.chart.concepts import UnreadableError
from homeward.chart.notes.anonymous import without_identifiers
from homeward.chart.notes.formats import text_of_attachment
from homeward.chart.summarize import summarize
from homeward.documents.sheet import patient_sheet
from homeward.documents.translation import catalogue_for, languages
from homeward.dosing.measures import read_dose
from homeward.dosing.mentions import deadline_hours, read_schedule
from homeward.dosing.parser import parse as parse_dosing
from homeward.edits.answering import answer
from homeward.edits.medicines import fields_of
from homeward.errors import InputError
from homeward.events import adt
from homeward.events.message import Message, UnusableError
from homeward.events.notifications import notices_in
from homeward.events.times import in_site_zone
from homeward.fhir.files import entries_in
from homeward.knowledge.entries.emergencies import names_an_emergency
from homeward.knowledge.rules.language import parse as parse_rule
from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from homeward.planner.reply import DraftedPlan
from homeward.profile import Profile
from schemas.amendments import AMENDMENT, HomeMedicineAmendment, StoredAmendment
from schemas.answers import GivenAnswer
from schemas.plan import Plan
from schemas.snapshot import Snapshot
from tests import adt as messages
from tests import charts
from tests.chart.test_cultures_and_reports import SHAPES
from tests.charts import DEFAULT, snapshot
from tests.plans import AMLODIPINE, METFORMIN_IN_KIDNEY_FAILURE, sound_chart, sound_plan, take
from workers.settings import Settings
from workers.web.claims import caller_in, why_no_role
from workers.web.console.times import local_time

NOW = datetime(2025, 4, 1, tzinfo=UTC)
STAY = snapshot(AMLODIPINE)
KIDNEY_STAY = snapshot(AMLODIPINE, *METFORMIN_IN_KIDNEY_FAILURE)
KIDNEY_PLAN = Plan.model_validate(sound_plan(take("metformin", "500 mg", "twice a day")))
KIDNEY_AUDIT = homeward.audit(KIDNEY_PLAN, KIDNEY_STAY)
OIDC = Settings(oidc_issuer="https://issuer.test", oidc_audience="homeward", oidc_units_claim="site.units")


@dataclass(frozen=True)
class Target:
    """A JSON target is given parsed documents, and its seeds are changed one value at a time."""

    read: Callable[[Any], None]
    seeds: Sequence[bytes]
    is_json: bool = False

    def __call__(self, data: bytes) -> None:
        if not self.is_json:
            return self.read(data)
        try:
            document = json.loads(data)
        except (ValueError, RecursionError):
            return None
        return self.read(document)


def _of_text(read: Callable[[str], None], *seeds: str) -> Target:
    return Target(lambda data: read(data.decode(errors="replace")), [seed.encode() for seed in seeds])


def _of_json(read: Callable[[Any], None], *seeds: object) -> Target:
    return Target(read, [json.dumps(seed).encode() for seed in seeds], is_json=True)


def _use(stay: Snapshot, profile: Profile = DEFAULT) -> None:
    drafted = protocol_plan(Brief(stay, profile))
    homeward.audit(drafted, stay, profile=profile)
    patient_sheet(drafted, stay, catalogue_for("es"))


def hl7(data: bytes) -> None:
    with suppress(UnusableError):
        message = Message(data)
        message.acknowledgement("accepted", "")
        message.second_acknowledgement("accepted", "")
        if adt.is_acted_on(message):
            for notice in adt.notices_in(message):
                notice.model_dump_json()
                if notice.happened_at:
                    in_site_zone(notice.happened_at, UTC, received_at=NOW, last_known=None)


def fhir(document: Any) -> None:
    with suppress(InputError):
        notices_in(document, "fuzzer")
    with suppress(InputError):
        chart = Chart("patient", list(entries_in(document, "input")))
        for stay in chart.stays(DEFAULT.source):
            _use(summarize(chart, stay["id"], DEFAULT.source, NOW))


def note(text: str) -> None:
    without_identifiers(text, ["Testpatient"])
    _use(snapshot(AMLODIPINE, charts.note(text)))


def attachment(content_type: str, data: bytes) -> None:
    with suppress(UnreadableError):
        text_of_attachment(charts.attachment(data, content_type)).encode()


def content_type(text: str) -> None:
    attachment(text, b"Stop warfarin. Caf\xe9 \\ud800")


def result(text: str) -> None:
    reports = [charts.final_report(name, text) for name in ("Urine culture", "Chest CT")]
    _use(snapshot(AMLODIPINE, *reports, charts.observation("2823-3", valueString=text)))


def directions(text: str) -> None:
    read_dose(text, ("metformin",), text)
    read_schedule(text)
    deadline_hours(text)
    for catalogue in languages().values():
        catalogue.writer.steps(parse_dosing(text).dosing)


def order(text: str) -> None:
    _use(snapshot(charts.prescription("Prednisone 10 mg tablet", text)))


def plan(text: str) -> None:
    with suppress(InputError):
        homeward.audit(text, STAY)


def reply(document: Any) -> None:
    try:
        drafted = DraftedPlan.model_validate_json(json.dumps(document)).as_plan()
    except ValidationError:
        return
    homeward.audit(drafted, KIDNEY_STAY)
    patient_sheet(drafted, KIDNEY_STAY, catalogue_for("es"))


def amendment(document: Any) -> None:
    try:
        amended = AMENDMENT.validate_python(document)
        if isinstance(amended, HomeMedicineAmendment):
            fields_of(amended.medicine, amended.dose, None, None)
    except (ValidationError, InputError):
        return
    stored = StoredAmendment(number=1, amendment=amended, words=in_words(amended), by="Nurse", at=NOW)
    chart = Chart("patient", sound_chart()["entry"])
    _use(summarize(chart, "stay", DEFAULT.source, NOW, amendments=[stored]))


def answers(document: Any) -> None:
    try:
        given = GivenAnswer.model_validate(document)
    except ValidationError:
        return
    with suppress(InputError):
        answer(KIDNEY_PLAN, KIDNEY_AUDIT, given, KIDNEY_STAY, DEFAULT, "Doctor", NOW)


def rule(text: str) -> None:
    with suppress(ValueError):
        parse_rule(text)


def profile(data: bytes) -> None:
    with tempfile.NamedTemporaryFile(suffix=".toml", buffering=0) as file:
        file.write(data)
        try:
            loaded = homeward.load_profile(Path(file.name))
        except InputError:
            return
    _use(snapshot(AMLODIPINE, *METFORMIN_IN_KIDNEY_FAILURE, profile=loaded), loaded)


def translation(text: str) -> None:
    """The catalogues are the package's own. What comes from outside is the text that is looked up in them."""
    catalogue_for(text)
    for catalogue in languages().values():
        catalogue.lines(text)


def claims(document: Any) -> None:
    if isinstance(document, dict) and "sub" in document:  # A token without one is refused before this.
        caller_in(document, OIDC).model_dump_json()
        why_no_role(document, OIDC)


def typed(text: str) -> None:
    """What a nurse types on the worklist: a time, or a concern."""
    names_an_emergency(text)
    with suppress(InputError):
        local_time(text, UTC)


def _pdf(text: str) -> bytes:
    figure, file = Figure(), io.BytesIO()
    figure.text(0.1, 0.5, text)
    figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    return file.getvalue()


_NOTE = """ALLERGIES: penicillin (hives)
DISCHARGE MEDICATIONS:
1. Amlodipine 5 mg daily
2. Hold metformin until creatinine is rechecked in 3 days.
PLAN: Seen by Dr. Roe on 3/24. Follow up with cardiology in 2 weeks. Blood cultures are pending.
K 5.9. No driving for 6 weeks. She cannot afford apixaban. 8 mm nodule, repeat CT in 6-12 months."""
_HTML = b"<h1>Plan</h1><ul><li>Repeat <b>echo</b>&nbsp;soon<del>no</del></ul><table><tr><td>K<td>5</table>"
_RTF = rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0\fcharset0 Arial;}}\uc1\b Plan:\b0\par Caf\'e9 \u8805? 5\cell}"
_CDA = b"""<?xml version="1.0" encoding="UTF-8"?><ClinicalDocument xmlns="urn:hl7-org:v3"><section>
<title>Plan</title><text><list><item>Repeat the echo</item></list></text></section></ClinicalDocument>"""
_DIRECTIONS = (
    "Take 1-2 tablets (0.5 mg) by mouth q6h PRN pain for 10 days, max 8 tablets a day",
    "40 mg daily x 3 days, then 20 mg daily x 3 days, then decrease by 5 mg every week until off",
    "5 mg Mon/Wed/Fri and 2.5 mg all other days; hold if SBP < 100",
    "1 1/2 tabs in the morning and 10 units/kg at bedtime until 4/12/2025, within two weeks",
    "Sliding scale: 150-200 2 units, 201-250 4 units. 5 mL (250 mg/5 mL) every other day",
)
_PROFILES = (
    b'extends = "epic"\ntime_zone = "America/Chicago"\n[calendar]\nholidays = "US-MA"\nclosed = [2026-11-27]',
    b'[drugs.metformin]\nkidney = [{ when = "egfr < 30", most_daily = 600, why = "Ours.", source = "Us" }]',
    b'[conditions.heart-failure]\ncare = [{ visit = "cardiology", within_days = 5, must = true }]',
    b'[results.creatinine]\nstops = [{ above = 2, why = "Ours." }]',
    b'[source.drug_names]\n"Amlo" = "amlodipine"',
    b'[rules.ours]\nsays = "No."\nsource = "Us"\nseverity = "block"\ncheck = "drug"\ndrugs = "metformin"\n'
    b'fails_if = "egfr < 45"\n[rules.teach-back]\nenabled = false',
    b'[escalation.chains]\noverdue_item = [{ role = "owner", after_hours = 12 }]',
)
_QUESTION = KIDNEY_AUDIT.blocking("fail")[0].question_id

TARGETS = {
    "hl7": Target(
        hl7,
        [
            message.encode()
            for message in (
                messages.adt("A40", "1", "MRG|OLD^^^GENERAL", "PID|||MRN-2^^^GENERAL^MR", "MRG|OLDER"),
                messages.adt("A42", "1", "MRG|||||V-0"),
                messages.adt("A31", pid={29: "202503250102-0500", 30: "Y"}, msh={15: "AL", 16: "AL"}),
                messages.adt("A02", pv1={3: "4W^12^B"}, msh={18: "8859/1"}),
                messages.adt("A16", "1", "PV2|||||||||202503261000", pv1={36: "20", 45: "20250325"}),
            )
        ],
    ),
    "fhir": _of_json(
        fhir,
        sound_chart(*METFORMIN_IN_KIDNEY_FAILURE, charts.allergy("penicillin", "hives")),
        sound_chart(charts.request("Home oxygen"), charts.appointment("2025-04-02T10:00:00Z", "Cardiology")),
        sound_chart(charts.note(_NOTE), charts.procedure("Hip replacement"), charts.diagnosis("I50.9")),
    ),
    "cultures": _of_json(fhir, *(sound_chart(*records) for records in SHAPES.values())),
    "results": _of_text(
        result,
        ">100,000 CFU/mL Escherichia coli. Cipro-resistant, susceptible to nitrofurantoin (MIC <=16).",
        "No growth at 48 hours. IMPRESSION: 8 mm nodule, no effusion. Recommend CT in 6 months.",
        "6.1 mmol/L (hemolyzed)",
    ),
    "note": _of_text(note, _NOTE),
    "html": Target(partial(attachment, "text/html"), [_HTML]),
    "rtf": Target(partial(attachment, "text/rtf"), [_RTF]),
    "cda": Target(partial(attachment, "application/xml"), [_CDA]),
    "pdf": Target(partial(attachment, "application/pdf"), [_pdf("Repeat the echo in three months, please")]),
    "content-type": _of_text(
        content_type, "text/plain; charset=utf-16", "text/html; charset*=utf-8''latin-1"
    ),
    "directions": _of_text(directions, *_DIRECTIONS),
    "order": _of_text(order, *_DIRECTIONS),
    "plan": _of_text(
        plan, json.dumps(sound_plan()), "Take amlodipine 5 mg daily. See your doctor in a week."
    ),
    "reply": _of_json(reply, KIDNEY_PLAN.model_dump(mode="json")),
    "amendment": _of_json(
        amendment,
        {"kind": "allergy", "substance": "penicillin", "reaction": "hives"},
        {"kind": "weight", "kilograms": 70},
        {"kind": "home_medicine", "medicine": "warfarin", "dose": "5 mg once a day for 7 days"},
        {"kind": "destination", "destination": "facility"},
        {"kind": "expected_discharge", "at": "2025-03-26T10:00:00-05:00"},
        {"kind": "barrier", "barrier": "No ride home", "owner": "social worker"},
    ),
    "answer": _of_json(
        answers,
        {"question": _QUESTION, "kind": "stop", "medicine": "metformin", "text": "Her kidneys"},
        {"question": _QUESTION, "kind": "hold", "until": "2025-04-02"},
        {"question": _QUESTION, "kind": "dose", "dose": "250 mg once a day", "days": 7},
    ),
    "rule": _of_text(rule, "takes warfarin and egfr < 30 or has dialysis"),
    "profile": Target(profile, _PROFILES),
    "translation": _of_text(translation, 'See Dr. Roe in 2 weeks. Stop taking warfarin. "Call us." Rest.'),
    "claims": _of_json(
        claims,
        {"sub": "1", "name": "A", "roles": ["reviewer"], "site": {"units": ["4W"]}, "groups": "a b"},
        {"sub": "1", "resource_access": {"homeward": {"roles": []}}, "_claim_names": {"groups": "src"}},
    ),
    "typed": _of_text(typed, "2025-03-26T10:00", "No chest pain, but she fainted and cannot breathe"),
}
