"""Cultures and final reports, in the shapes that laboratories and radiologists send."""

import base64

import pytest

from tests import charts
from tests.charts import (
    HL7,
    LOINC,
    SECOND_DAY,
    SNOMED,
    attachment,
    concept,
    final_report,
    observation,
    snapshot,
)

URINE_CULTURE, CIPROFLOXACIN = "630-4", "18906-8"
AFTER_DISCHARGE = "2025-03-27T06:00:00-05:00"
RESISTANT = [concept(f"{HL7}/v3-ObservationInterpretation", "R")]
E_COLI = concept(SNOMED, "112283007", "Escherichia coli")


def refs(*ids):
    return [{"reference": f"Observation/{each}"} for each in ids]


def named(name, when=SECOND_DAY, **fields):
    return observation("", when, code={"text": name}, **fields)


def grew(*resources):
    return {
        organism.name: (organism.resistant, organism.susceptible)
        for culture in snapshot(*resources).cultures
        for organism in culture.organisms
    }


ISOLATE = observation(URINE_CULTURE, SECOND_DAY, id="isolate", valueCodeableConcept=E_COLI)
TESTED = observation(CIPROFLOXACIN, SECOND_DAY, id="tested", valueCodeableConcept={"text": "Resistant"})
MIC = {"valueQuantity": {"value": 4, "comparator": ">=", "unit": "ug/mL"}, "interpretation": RESISTANT}
SHAPES = {
    "a report's flat list": [
        final_report("Urine culture", result=refs("tested", "isolate")),
        ISOLATE,
        TESTED,
    ],
    "members": [ISOLATE | {"hasMember": refs("tested")}, TESTED],
    "derived": [ISOLATE, TESTED | {"derivedFrom": refs("isolate")}],
    "components": [ISOLATE | {"component": [{"code": concept(LOINC, CIPROFLOXACIN), **MIC}]}],
    "contained": [final_report("Urine culture", contained=[ISOLATE, TESTED])],
    "unlinked": [ISOLATE, named("Cipro MIC", **MIC)],
    "named members": [
        named("URINE CULTURE", hasMember=refs("germ")),
        named("ESCHERICHIA COLI", id="germ", hasMember=refs("tested")),
        TESTED,
    ],
    "words": [final_report("Urine culture", ">100,000 CFU/mL Escherichia coli. Ciprofloxacin-resistant.")],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_one_culture(shape):
    (culture,) = snapshot(*SHAPES[shape]).cultures
    (organism,) = culture.organisms
    assert (culture.specimen, organism.name, organism.resistant) == (
        "urine",
        "Escherichia coli",
        ["ciprofloxacin"],
    )


@pytest.mark.parametrize(
    "words",
    [
        "E. coli resistant to ampicillin and TMP-SMX, susceptible to cefazolin.",
        "E. coli. Resistant: ampicillin, trimethoprim/sulfa. Sensitive: cefazolin.",
        "E. coli\nAmpicillin >=32 R\nCefazolin <=4 S\nTrimethoprim-sulfamethoxazole >=320 R",
        "E. coli (ampicillin: R, cefazolin: S, Bactrim: R)",
        "E. coli, not susceptible to ampicillin or Bactrim, cefazolin susceptible",
    ],
)
def test_susceptibilities_are_read_from_words(words):
    expected = {"E. coli": (["ampicillin", "sulfamethoxazole"], ["cefazolin"])}
    assert grew(final_report("Urine culture", words)) == expected


def test_each_organism_keeps_its_own_susceptibilities():
    words = (
        "Proteus mirabilis, resistant to ampicillin, and Enterococcus faecalis, susceptible to ampicillin."
    )
    assert grew(final_report("Urine culture", words)) == {
        "Proteus mirabilis": (["ampicillin"], []),
        "Enterococcus faecalis": ([], ["ampicillin"]),
    }


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Blood culture", "No growth at 5 days."),
        ("Stool culture", "No Salmonella, Shigella or Campylobacter isolated."),
        ("MRSA screen", "MRSA not detected."),
        ("Blood culture", "Methicillin-resistant Staphylococcus aureus (MRSA) not detected."),
        ("Stool culture", "C. difficile GDH negative."),
        ("C. difficile toxin", "Negative"),
        ("Wound culture", "Any growth of S. aureus will be reported."),
        ("CBC with diff", "Positive for blasts."),
    ],
)
def test_what_did_not_grow_is_no_culture(name, words):
    assert grew(final_report(name, words)) == {}


def test_an_organism_that_we_do_not_know_keeps_its_name():
    assert list(grew(named("Blood culture", valueCodeableConcept={"text": "Kingella kingae"}))) == [
        "Kingella kingae"
    ]


def test_a_susceptibility_from_after_the_discharge_leaves_the_culture_pending():
    found = snapshot(ISOLATE | {"hasMember": refs("tested")}, TESTED | {"effectiveDateTime": AFTER_DISCHARGE})
    (culture,) = found.cultures
    assert (culture.final, culture.organisms[0].resistant, len(found.pending)) == (False, [], 1)


def test_members_that_hold_each_other_are_read_once():
    assert len(grew(ISOLATE | {"hasMember": refs("tested")}, TESTED | {"hasMember": refs("isolate")})) == 1


def findings(*reports):
    return [finding.kind for report in snapshot(*reports).reports for finding in report.findings]


@pytest.mark.parametrize(
    ("words", "kinds"),
    [
        ("No pulmonary embolism, nodule or mass.", []),
        ("Negative for pulmonary embolism.", []),
        ("Pulmonary embolism is not seen.", []),
        ("Pulmonary nodules: none.", []),
        ("The pneumothorax has resolved.", []),
        ("Mild mass effect on the bronchus.", []),
        ("Stable 7 mm nodule, unchanged for 3 years.", []),
        ("Effusion. No further imaging is recommended.", []),
        ("No pulmonary embolism, 12 mm nodule in the lingula.", ["lung-nodule"]),
        ("No change in the 12 mm nodule.", ["lung-nodule"]),
        ("Non-calcified 9 mm nodule, not seen on the prior study.", ["lung-nodule"]),
        ("Malignancy cannot be excluded.", ["cancer"]),
        ("No effusion but there is a hilar mass. Recommend PET.", ["mass"]),
        ("Acute segmental pulmonary emboli without right heart strain.", ["clot"]),
        ("2.1 cm nodule in the left thyroid lobe.", ["thyroid-nodule"]),
    ],
)
def test_a_finding_counts_only_where_it_is_asserted(words, kinds):
    assert findings(final_report("CT chest", words)) == kinds


def attached(text, kind="text/plain"):
    return [{"contentType": kind, "data": base64.b64encode(text.encode()).decode()}]


def test_an_attached_report_is_read_without_its_indication():
    text = (
        "INDICATION: lung cancer?\nFINDINGS: No evidence of\npulmonary embolism.\nIMPRESSION: 5 cm aneurysm."
    )
    (report,) = snapshot(final_report("CT chest", presentedForm=attached(text))).reports
    assert ([each.kind for each in report.findings], report.conclusion) == (["aneurysm"], "5 cm aneurysm.")


def test_an_attachment_that_cannot_be_read_is_stated():
    found = snapshot(final_report("Skin biopsy", presentedForm=attached("%PDF", "application/pdf")))
    assert "A report (Skin biopsy) was not read" in found.text


@pytest.mark.parametrize(
    "fields",
    [{"status": "preliminary"}, {"status": "entered-in-error"}, {"issued": AFTER_DISCHARGE}],
    ids=str,
)
def test_only_a_report_that_was_final_by_the_discharge_counts(fields):
    assert findings(final_report("CT chest", "Hilar mass.", **fields)) == []


def test_a_reports_own_deadline_is_kept():
    (report,) = snapshot(final_report("CT chest", "7 mm nodule. Repeat CT in 6 to 12 months.")).reports
    assert report.follow_up_days == 360


@pytest.mark.parametrize(("accession", "pending"), [("A1", []), ("A2", ["Urine culture"])])
def test_a_final_report_settles_the_preliminary_one_of_its_accession(accession, pending):
    first = charts.pending_report("Urine culture", identifier=[{"value": "A1"}])
    final = charts.final_report("Urine culture", "No growth", identifier=[{"value": accession}])
    assert [each.name for each in charts.snapshot(first, final).pending] == pending


@pytest.mark.parametrize(
    ("words", "kinds"),
    [
        ("No hemorrhage, large vessel occlusion, dissection or aneurysm.", []),
        ("No hemorrhage, large aneurysm of the basilar tip.", ["aneurysm"]),
        ("The structure does not fill with contrast and is an abscess.", ["abscess"]),
    ],
)
def test_a_denial_runs_to_the_end_of_its_list(words, kinds):
    (report,) = snapshot(final_report("CT angiogram", words)).reports
    assert [finding.kind for finding in report.findings] == kinds


@pytest.mark.parametrize(
    ("conclusion", "count"),
    [
        ("Salmonella, Shigella, Campylobacter and C. difficile not detected.", 0),
        ("C. difficile, Salmonella, and Shigella were all negative.", 0),
        ("Salmonella detected, C. difficile, Shigella and Yersinia not detected.", 1),
        ("Positive for C. difficile, Salmonella and Shigella not detected.", 1),
        ("Heavy growth of Salmonella, Shigella and Campylobacter not isolated.", 1),
        ("C. difficile, Salmonella not detected.", 1),
        ("C. difficile, and Salmonella not detected.", 1),
    ],
)
def test_a_denial_after_a_list_covers_the_list(conclusion, count):
    assert len(grew(final_report("Stool culture", conclusion))) == count


@pytest.mark.parametrize(
    ("conclusion", "organism"),
    [
        ("Staphylococcus aureus, mecA and vanA not detected.", "Staphylococcus aureus"),
        ("Staphylococcus aureus, MRSA and VRE not detected.", "Staphylococcus aureus"),
        ("Staphylococcus aureus (mecA not detected).", "Staphylococcus aureus"),
        ("Enterococcus faecium vanA not detected.", "Enterococcus faecium"),
        ("Staphylococcus aureus PBP2a negative.", "Staphylococcus aureus"),
        ("Escherichia coli, ESBL and carbapenemase not detected.", "Escherichia coli"),
        ("Escherichia coli ESBL not detected.", "Escherichia coli"),
    ],
)
def test_the_denial_of_a_marker_leaves_its_organism(conclusion, organism):
    assert list(grew(final_report("Blood culture", conclusion))) == [organism]


@pytest.mark.parametrize(
    "words",
    [
        "Invasive ductal carcinoma, ER and PR negative.",
        "Invasive ductal carcinoma triple-negative.",
        "Adenocarcinoma, margins and lymph nodes negative.",
        "Adenocarcinoma margins are negative.",
        "Invasive ductal carcinoma HER2: negative.",
        "Adenocarcinoma with lymphovascular invasion not identified.",
    ],
)
def test_the_denial_of_a_margin_or_a_receptor_leaves_its_cancer(words):
    (report,) = snapshot(final_report("Surgical pathology", words)).reports
    assert len(report.findings) == 1


def test_a_finding_in_a_cover_note_is_read():
    cover = attachment("Acute pulmonary embolism. See the full report in PACS.")
    (report,) = snapshot(final_report("CT chest", "Emphysema.", presentedForm=[cover])).reports
    assert [finding.words for finding in report.findings] == ["Acute pulmonary embolism"]
