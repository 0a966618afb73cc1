"""Free text. The model points at passages, and nothing that it says or leaves out can win a pass."""

import anthropic
import pytest

from homeward import audit_text
from tests.anthropic_server import error, message
from tests.charts import patient, prescription, snapshot
from tests.plans import AMLODIPINE

PASSAGES = [
    {
        "type": "medication",
        "quote": "Amlodipine 5 mg once a day",
        "drug": "Amlodipine",
        "decision": "continue",
    },
    {"type": "follow_up", "quote": "See your doctor in 1 week."},
    {"type": "monitoring", "quote": "Check your blood\npressure each morning."},
    {"type": "education", "quote": "Call us if you feel faint."},
]
TEXT = """Dear Ottoline,
Keep taking:
  * Amlodipine 5 mg once a day
See your doctor in 1 week. Check your blood pressure each morning. Call us if you feel faint.
"""


@pytest.fixture
def audited(claude):
    async def run(text, reply, *chart):
        claude.replies({"actions": reply} if isinstance(reply, list) else reply)
        stay = snapshot(patient(name=[{"given": ["Ottoline"]}]), AMLODIPINE, *chart)
        return await audit_text(text, stay, client=anthropic.AsyncAnthropic(max_retries=0), model="claude-x")

    return run


def raised(audit):
    return {finding.rule for finding in audit.blocking("fail", "unknown")}


async def test_a_faithful_extraction_of_a_sound_text_passes(audited, claude):
    assert (await audited(TEXT, PASSAGES)).verdict == "pass"
    assert "Ottoline" not in claude.prompt(0)


async def test_an_invented_quotation_is_dropped_and_flagged(audited):
    audit = await audited(TEXT.replace("Call us if you feel faint.", ""), PASSAGES)
    assert (audit.verdict, audit.missing) == ("flagged", ["education"])


@pytest.mark.parametrize(
    "missed", ["Also take ibuprofen 400 mg three times a day.", "Take Zorblatex 20 mg daily."]
)
async def test_a_drug_that_the_extraction_missed_is_never_a_pass(audited, missed):
    assert "plan-readable" in raised(await audited(TEXT + missed, PASSAGES))


async def test_a_missed_drug_still_meets_the_rules(audited):
    nitrate = {"type": "medication", "quote": "Take isosorbide mononitrate 30 mg once a day."}
    text = f"{TEXT}{nitrate['quote']} Take sildenafil 50 mg as needed."
    audit = await audited(
        text, [*PASSAGES, nitrate], prescription("Isosorbide mononitrate", "30 mg once a day")
    )
    assert "nitrate-pde5" in raised(audit)


@pytest.mark.parametrize("wording", ["Stop taking:", "Do not take"])
async def test_a_quotation_out_of_its_context_is_not_believed(audited, wording):
    text = TEXT.replace("Keep taking:\n  *", f"{wording}\n" if wording.endswith(":") else wording)
    assert (await audited(text, PASSAGES)).verdict != "pass"


async def test_a_quotation_that_stops_short_of_a_wrong_dose_is_not_believed(audited):
    cut = [{**PASSAGES[0], "quote": "Amlodipine"}, *PASSAGES[1:]]
    assert (await audited(TEXT.replace("5 mg", "50 mg"), cut)).verdict != "pass"


@pytest.mark.parametrize("reply", [message("I cannot"), message("", "refusal"), error(529), []])
async def test_text_that_no_model_read_is_flagged(audited, reply):
    audit = await audited(TEXT, reply)
    assert (audit.verdict, raised(audit)) == ("flagged", {"plan-readable"})
