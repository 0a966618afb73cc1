"""Getting a note's text from each kind of record and format, and accounting for those that are not read."""

import io

import numpy as np
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

import homeward
from homeward.chart.notes.formats import MOST_CHARACTERS, text_of_attachment
from homeward.chart.references import OWN_IDENTIFIERS
from tests.charts import (
    LAST_MORNING,
    PATIENT,
    STAY,
    attachment,
    bundle,
    final_report,
    note,
    request,
    save,
    snapshot,
)
from tests.plans import AMLODIPINE, sound_plan

WORDS = "Repeat the echo in 3 months"
SCAN = attachment(b"II*\0", "image/tiff")
CDA = f"""<ClinicalDocument xmlns="urn:hl7-org:v3"><component><structuredBody><component><section>
<title>Plan</title><text><list><item>{WORDS}</item></list></text>
<entry><act><text>Stop warfarin</text></act></entry>
</section></component></structuredBody></component></ClinicalDocument>"""


def pdf(text):
    figure, file = Figure(), io.BytesIO()
    figure.text(0.1, 0.5, text)
    figure.savefig(file, format="pdf")
    return file.getvalue()


def fax():
    """A typed cover page, and then a picture under a typed header."""
    file = io.BytesIO()
    with PdfPages(file) as pages:
        cover, page = Figure(), Figure()
        cover.text(0.1, 0.5, "Records that were sent from the outside hospital follow this page")
        page.text(0.1, 0.9, "From the outside hospital, page two of two")
        page.figimage(np.eye(800), resize=True)
        pages.savefig(cover)
        pages.savefig(page)
    return file.getvalue()


def quotes(*resources):
    return [said.quote for said in snapshot(*resources).from_notes]


@pytest.mark.parametrize(
    ("content_type", "content"),
    [
        ("text/plain", f"\ufeffPLAN:\r\n\r\n{WORDS}.\r\n"),
        ("text/plain", f"{WORDS}.".encode("utf-16")),
        ("TEXT/PLAIN; charset=ISO-8859-1", f"Caf\xe9. {WORDS}.".encode("latin-1")),
        (
            "text/html",
            "<style>p{}</style><p>Repeat the <b>echo</b>\nin 3&nbsp;months</p><del>Stop warfarin</del>",
        ),
        ("text/rtf", rf"{{\rtf1\ansi{{\fonttbl{{\f0 Arial;}}}}\b PLAN:\b0\par {WORDS}.\par}}"),
        ("application/xml", CDA),
        ("application/pdf", pdf(WORDS)),
    ],
    ids=lambda value: str(value)[:24],
)
def test_every_format_gives_the_same_statement(content_type, content):
    assert quotes(note(content, content_type=content_type)) == [WORDS]


def test_an_emoji_in_rtf_is_one_character_and_half_of_one_is_replaced():
    written = attachment(r"{\rtf1 Well \u-10179?\u-8704? and \u-10179?.}", "text/rtf")
    assert text_of_attachment(written) == "Well \U0001f600 and \ufffd."


@pytest.mark.parametrize(
    "record",
    [
        final_report("Chest CT", f"Small effusion. {WORDS}."),
        final_report("Chest CT", presentedForm=[attachment(f"<p>{WORDS}</p>", "text/html")]),
        request("Referral to cardiology", note=[{"text": WORDS}]),
        {
            "resourceType": "Composition",
            "status": "final",
            "type": {"text": "Discharge summary"},
            "subject": PATIENT,
            "encounter": STAY,
            "date": LAST_MORNING,
            "section": [{"section": [{"title": "Plan", "text": {"div": f"<div>{WORDS}</div>"}}]}],
        },
        note(
            content=[{"attachment": {"url": "#text"}}],
            contained=[{"resourceType": "Binary", "id": "text"} | attachment(WORDS)],
        ),
    ],
    ids=["conclusion", "presented form", "order", "composition", "contained binary"],
)
def test_other_records_hold_notes_too(record):
    assert quotes(record) == [WORDS]


def test_a_binary_in_the_same_export_is_read(tmp_path):
    binary = {"resourceType": "Binary", "id": "text"} | attachment(WORDS)
    chart = bundle(note(content=[{"attachment": {"url": "Binary/text"}}]), binary)
    (stay,) = homeward.read_snapshots(save(tmp_path / "chart.json", chart))
    assert [said.quote for said in stay.from_notes] == [WORDS]


@pytest.mark.parametrize(
    ("unread", "cause"),
    [
        (note(b"II*\0", content_type="image/tiff"), "it is a scan"),
        (note(pdf(""), content_type="application/pdf"), "it is a scan"),
        (note(b"%PDF-1.4 cut short", content_type="application/pdf"), "could not be opened"),
        (note("<a>", content_type="application/xml"), "could not be parsed"),
        (note(r"{\rtf1\uc}", content_type="text/rtf"), "its RTF"),
        (note(r"{\rtf1\u99999999999?}", content_type="text/rtf"), "its RTF"),
        (note("Rest.", content_type="text/plain; charset=idna"), "its character set"),
        (note("Rest.", content_type="text/plain; charset*=a\x00''b"), "its character set"),
        (note(b"PK", content_type="application/msword"), "its format"),
        (note("a" * (MOST_CHARACTERS + 1)), "characters long"),
        (note(content=[{"attachment": {"url": "Binary/absent"}}]), "its text was not given"),
        (note(fax(), content_type="application/pdf"), "one of its pages is a scan"),
        (note("<img src='page.png'>", content_type="text/html"), "its text was not given"),
        (
            note(content=[{"attachment": attachment("See scanned note.")}, {"attachment": SCAN}]),
            "it is a scan",
        ),
        (note(b"II", "Cardiology consult with ECG", "image/tiff"), "A note (Cardiology"),
        (note(b"II", "POLST", "image/tiff"), "An advance directive (POLST)"),
        (note(b"II", "Consent: do not resuscitate", "image/tiff"), "An advance directive"),
        (final_report("Chest CT", presentedForm=[SCAN]), "A report (Chest CT)"),
        (final_report("Chest CT", "See attached.", presentedForm=[SCAN]), "it is a scan"),
        (final_report("Chest CT", "Abnormal chest CT", presentedForm=[SCAN]), "it is a scan"),
        (final_report("Pathology", "Please see the scanned report."), "its text was not given"),
        (final_report("Blood culture", presentedForm=[SCAN]), "A report (Blood culture)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_note_that_cannot_be_read_is_a_question(unread, cause):
    stay = snapshot(AMLODIPINE, unread)
    (question,) = homeward.audit(sound_plan(), stay).blocking("fail", "unknown")
    assert cause in question.message
    assert stay.records.unread_count == 1


@pytest.mark.parametrize(
    ("record", "advice"),
    [
        (final_report("ECG", "Sinus rhythm.", presentedForm=[SCAN]), "but not its attachment"),
        (note(b"II", "Health care proxy", "image/tiff"), "who decides for the patient"),
        (note(b"II", "POLST", "image/tiff", context={}, date="2024-01-01"), "may still stand"),
    ],
    ids=["tracing", "proxy", "earlier directive"],
)
def test_a_scan_that_is_unlikely_to_change_the_plan_is_named_as_advice(record, advice):
    result = homeward.audit(sound_plan(), snapshot(AMLODIPINE, record))
    assert result.verdict == "pass"
    assert any(advice in finding.message for finding in result.findings)


def test_a_scanned_report_of_another_visit_is_not_asked_about():
    earlier = final_report("Chest CT", presentedForm=[SCAN], effectiveDateTime="2024-01-01")
    del earlier["encounter"]
    assert snapshot(earlier).gaps == []


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"status": "superseded"}, "replaced by a later record"),
        ({"docStatus": "entered-in-error"}, "entered in error"),
        ({"identifier": [{"system": OWN_IDENTIFIERS, "value": "1"}]}, "written by Homeward"),
        ({"context": {}, "date": "2024-01-01T00:00:00Z"}, "too old to rely on"),
        ({"kind": "Progress note", "date": "2025-03-30T00:00:00Z"}, "recorded after the stay"),
        ({"kind": "Surgical consent", "content_type": "image/tiff"}, "of no bearing on a discharge"),
    ],
)
def test_a_note_that_does_not_stand_is_set_aside(fields, reason):
    stay = snapshot(note(WORDS, **fields))
    assert (stay.from_notes, stay.records.set_aside) == ([], {reason: 1})


def test_a_note_that_another_replaces_is_not_read_even_if_it_is_marked_current():
    replaces = [{"code": "replaces", "target": {"reference": "DocumentReference/old"}}]
    assert quotes(note("Stop warfarin.", id="old"), note(WORDS, relatesTo=replaces)) == [WORDS]


def test_a_summary_that_was_signed_after_the_patient_left_is_read():
    assert quotes(note(WORDS, date="2025-03-27T09:00:00-05:00")) == [WORDS]
