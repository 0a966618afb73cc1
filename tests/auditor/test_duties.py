"""Coverage, visits, pending results and cited evidence."""

import pytest

import homeward
from tests.rules.shorthand import audit, build, outcomes


def with_action(line, rule, **action):
    snapshot, plan, _ = build(line)
    plan["actions"].append(action)
    return {finding.outcome for finding in homeward.audit(plan, snapshot).findings if finding.rule == rule}


@pytest.mark.parametrize(
    "details",
    [
        "",
        "...",
        "N/A",
        "None.",
        "TBD",
        "To be determined",
        "Monitoring",
        "[insert details here]",
        "xxx",
        "As needed",
    ],
)
def test_a_placeholder_covers_no_category(details):
    report = audit(f"monitoring {details}")
    assert (report.verdict, report.coverage_all, report.missing) == ("rejected", False, ["monitoring"])


@pytest.mark.parametrize("details", ["Weigh daily.", "INR", "No driving.", "Note pain."])
def test_a_short_real_action_covers_its_category(details):
    assert audit(f"monitoring {details}").coverage_all


@pytest.mark.parametrize(
    "details",
    [
        "A nurse will call you in 2 days.",
        "Telephone follow-up in 2 days.",
        "Pharmacist call in 48 hours.",
        "Follow up with the nurse by phone in 2 days.",
        "We will phone in 2 days to book a visit.",
    ],
)
def test_a_phone_call_is_contact_but_no_visit(details):
    assert outcomes(f"follow_up {details}", "transition-visit") == {"fail"}
    assert outcomes(f"follow_up {details}", "transition-call") == {"pass"}


@pytest.mark.parametrize(
    "details",
    [
        "Cardiology in 1 week. Call 911 for chest pain.",
        "Call the clinic to book a visit within 7 days.",
        "Phone your doctor for an appointment in 1 to 2 weeks.",
        "Video visit in ten days.",
        "See your doctor 5 days after discharge.",
    ],
)
def test_a_visit_is_read_from_the_words(details):
    assert outcomes(f"follow_up {details}", "transition-visit") == {"pass"}


def test_a_visit_with_no_deadline_meets_no_window():
    assert outcomes("follow_up See your doctor soon.", "transition-visit") == {"fail"}


def test_words_may_not_put_off_a_typed_deadline():
    action = {"type": "follow_up", "details": "See your doctor in 6 weeks.", "deadline_hours": 168}
    assert with_action("", "text-matches-fields", **action) == {"fail"}


@pytest.mark.parametrize(
    ("pending", "named", "outcome"),
    [
        ("Bacteria identified in Blood by Culture", "blood cultures", "pass"),
        ("Surgical pathology report", "colon biopsy", "pass"),
        ("CT scan of chest", "chest CT", "pass"),
        ("HIV-1 RNA, Quantitative PCR", "HIV viral load", "pass"),
        ("Hepatitis C virus Ab", "HCV antibody", "pass"),
        ("Clostridioides difficile toxin", "C. diff test", "pass"),
        ("HIV-1 RNA, Quantitative PCR", "HCV viral load", "fail"),
        ("Hepatitis C virus Ab", "HBV antibody", "fail"),
        ("Blood culture", "urine culture", "fail"),
        ("Blood culture", "blood test", "fail"),
        ("CT", "MRI scan", "fail"),
    ],
)
def test_a_pending_result_must_be_the_one_that_is_named(pending, named, outcome):
    assert outcomes(f"pending {pending} | test {named} 3", "pending-results") == {outcome}


@pytest.mark.parametrize(
    ("owner", "outcome"),
    [
        ("Dr. Okafor", "pass"),
        ("family doctor", "pass"),
        ("patient and hospitalist", "pass"),
        *((nobody, "fail") for nobody in (None, "", "patient", "Patient/family", "TBD", "to be assigned")),
    ],
)
def test_a_pending_result_needs_a_clinician_to_own_it(owner, outcome):
    action = {"type": "monitoring", "details": "Not back yet.", "tests": ["blood culture"], "owner": owner}
    assert with_action("pending Blood culture", "pending-results", **action) == {outcome}


@pytest.mark.parametrize(
    ("details", "outcome"),
    [
        ("Your blood culture is pending. Dr. Okafor will tell you the result.", "pass"),
        ("Your blood culture is pending. Call the clinic to get the result.", "fail"),
        ("Your doctor will review any pending results.", "fail"),
    ],
)
def test_an_owner_is_read_from_the_words(details, outcome):
    assert outcomes(f"pending Blood culture | monitoring {details}", "pending-results") == {outcome}


def test_each_pending_result_gets_its_own_finding():
    line = "pending Blood culture | pending Urine culture | test urine culture 2"
    assert outcomes(line, "pending-results") == {"pass", "fail"}


@pytest.mark.parametrize(
    ("cited", "outcome"),
    [
        *((item, "pass") for item in ("MedicationRequest/r3", "r3", "M1", "[M1]", "amlodipine")),
        *(
            (item, "fail")
            for item in ("MedicationRequest/r9", "Observation/r3", "M2", "[M1, L4]", "echo report")
        ),
    ],
)
def test_cited_evidence_must_be_in_the_chart(cited, outcome):
    assert outcomes(f"rx amlodipine 5 mg daily | cite {cited}", "evidence-exists") == {outcome}


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("age 80 | takes diphenhydramine 25 mg daily", "pass"),
        ("takes metformin 500 mg daily", "flagged"),
        ("takes metformin 500 mg daily | omit education", "rejected"),
    ],
)
def test_advice_passes_an_unknown_flags_and_a_failure_rejects(line, verdict):
    report = audit(line)
    assert report.verdict == verdict
    assert report.findings[0].outcome != "pass"
    assert all(finding.source for finding in report.findings)
