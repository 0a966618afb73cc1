"""The stay's time, the person, diagnoses, allergies, results and scores."""

import pytest

from homeward.knowledge.formulas import creatinine_clearance, egfr, lace
from tests.charts import (
    ADMITTED,
    DISCHARGED,
    HL7,
    LAST_MORNING,
    LOINC,
    PATIENT,
    SNOMED,
    STAY,
    allergy,
    concept,
    creatinine,
    diagnosis,
    encounter,
    home_medicine,
    no_known_allergy,
    patient,
    pending_report,
    prescription,
    procedure,
    result,
    snapshot,
)

NEXT_WEEK = "2025-03-31T10:00:00-05:00"
LATER_VISIT = encounter(id="later", period={"start": NEXT_WEEK})
LATER = {"reference": "Encounter/later"}
LABORATORY = [concept(f"{HL7}/observation-category", "laboratory")]


def without(resource, *fields):
    return {key: value for key, value in resource.items() if key not in fields}


def verified(status):
    return {"verificationStatus": concept(f"{HL7}/condition-ver-status", status)}


def lab_order(name, **fields):
    order = {"resourceType": "ServiceRequest", "status": "active", "intent": "order", "code": {"text": name}}
    return order | {"subject": PATIENT, "encounter": STAY, "authoredOn": LAST_MORNING} | fields


def local_lab(name, value, unit="mg/dL", **fields):
    limits = [{"low": {"value": 1, "unit": unit}, "high": {"value": 10, "unit": unit}}]
    return result("", value, unit, code={"text": name}, category=LABORATORY, referenceRange=limits, **fields)


def values(*resources):
    return {found.name: [r.value for r in found.readings] for found in snapshot(*resources).results}


def pending(*resources):
    return [item.name for item in snapshot(*resources).pending]


@pytest.mark.parametrize(
    "record",
    [
        creatinine(9.9, when=NEXT_WEEK),
        creatinine(9.9, when="2025-03-25T14:00:01-05:00"),
        creatinine(9.9, when="2025-03-25T14:30:00"),
        creatinine(9.9, when="2025-04"),
        without(creatinine(9.9, encounter=LATER), "effectiveDateTime"),
        diagnosis("I50.9", "Heart failure", encounter=LATER),
        without(diagnosis("I50.9", "Heart failure", recordedDate=NEXT_WEEK), "encounter"),
        allergy("penicillin", recordedDate=NEXT_WEEK),
        allergy("penicillin", encounter=LATER),
        procedure("Colonoscopy", performedDateTime=NEXT_WEEK),
        prescription("warfarin", category="community", authoredOn=NEXT_WEEK),
        without(prescription("warfarin", encounter=LATER), "authoredOn"),
        without(
            prescription(
                "warfarin", None, "community", dispenseRequest={"validityPeriod": {"start": "2026"}}
            ),
            "authoredOn",
            "encounter",
        ),
        home_medicine("warfarin", dateAsserted=NEXT_WEEK),
        without(home_medicine("warfarin", context=LATER), "dateAsserted"),
        pending_report("Blood culture", effectiveDateTime=NEXT_WEEK),
        lab_order("Blood culture", authoredOn=NEXT_WEEK),
    ],
    ids=lambda record: record["resourceType"],
)
def test_nothing_after_discharge_leaks_in(record):
    usual = (encounter(), LATER_VISIT, no_known_allergy())
    assert snapshot(*usual, record).text == snapshot(*usual).text


@pytest.mark.parametrize(
    "when",
    [
        "2025",
        "2025-03",
        "2025-03-25",
        "2025-03-25T13:30:00",
        "2025-03-25T19:00:00Z",
        "2025-03-25T14:00:00.1234567-05:00",
        "2025-03-24T23:59:60-05:00",
    ],
)
def test_a_partial_or_zoneless_date_that_may_be_before_discharge_counts(when):
    found = snapshot(creatinine(1.2, when=when))
    assert ([r.test for r in found.results], found.gaps) == (["creatinine"], [])


def test_a_discharge_with_only_a_date_includes_that_whole_day():
    stay = encounter(period={"start": ADMITTED, "end": "2025-03-25"})
    assert values(stay, creatinine(1.2, when="2025-03-25T23:00:00-05:00")) == {"creatinine": [1.2]}


@pytest.mark.parametrize("status", ["in-progress", "arrived", "onleave"])
def test_a_stay_that_is_not_over_is_read_as_of_now_whatever_its_expected_end(status):
    assert values(encounter(status=status), creatinine(1.2, when=NEXT_WEEK)) == {"creatinine": [1.2]}


@pytest.mark.parametrize(
    "period",
    [
        {"start": ADMITTED},
        {"start": DISCHARGED, "end": ADMITTED},
        {"start": ADMITTED, "end": "9999-12-31T23:59:59Z"},
        {"start": "0002-01-01T00:00:00+05:00", "end": DISCHARGED},
    ],
)
def test_a_finished_stay_with_no_usable_period_is_only_partly_read(period):
    assert any(gap.partial for gap in snapshot(encounter(period=period), creatinine(1)).gaps)


@pytest.mark.parametrize("placeholder", ["0001-01-01T00:00:00", "9999-12-31"])
def test_a_placeholder_is_no_date(placeholder):
    found = snapshot(prescription("warfarin", authoredOn=placeholder), creatinine(1, when=placeholder))
    assert (len(found.medications), len(found.results)) == (1, 1)


def test_a_loinc_code_is_read_without_its_system():
    assert values(creatinine(1, code={"coding": [{"code": "2160-0"}]})) == {"creatinine": [1]}


def test_a_diagnosis_coded_after_discharge_belongs_to_the_stay():
    (found,) = snapshot(diagnosis("I50.9", "Heart failure", recordedDate=NEXT_WEEK)).diagnoses
    assert (found.this_stay, found.conditions) == (True, ["heart-failure"])


@pytest.mark.parametrize(
    "record",
    [
        diagnosis("I50.9", "Heart failure", **verified("refuted")),
        diagnosis("I50.9", "Heart failure", **verified("entered-in-error")),
        allergy("penicillin", **verified("refuted")),
        allergy("penicillin", verificationStatus={"text": "Entered in Error"}),
        creatinine(9.9, status="entered-in-error"),
        creatinine(9.9, status="cancelled"),
        procedure("Colonoscopy", status="entered-in-error"),
        procedure("Colonoscopy", status="not-done"),
        pending_report("Blood culture", status="entered-in-error"),
        lab_order("Blood culture", status="revoked"),
        lab_order("Blood culture", doNotPerform=True),
    ],
    ids=lambda record: record["resourceType"],
)
def test_a_retracted_record_is_left_out(record):
    assert snapshot(no_known_allergy(), record).text == snapshot().text


def test_the_reason_for_the_stay_comes_first():
    found = snapshot(encounter(reason=("J18.9", "Pneumonia")), diagnosis("D64.9", "Anemia")).diagnoses
    assert [(d.name, d.principal) for d in found] == [("Pneumonia", True), ("Anemia", False)]


@pytest.mark.parametrize(("latest", "names"), [("77386006", ["Pregnant"]), ("60001007", [])])
def test_the_latest_pregnancy_status_stands(latest, names):
    def status(code, when):
        answer = concept(SNOMED, code)
        return without(result("82810-3", 0, "", when, valueCodeableConcept=answer), "valueQuantity")

    found = snapshot(status("77386006", "2025-01-10"), status(latest, LAST_MORNING))
    assert [d.name for d in found.diagnoses] == names


def test_a_list_that_is_cut_says_so():
    assert "Only 25 of 30 are shown." in snapshot(*(procedure(f"Operation {n}") for n in range(30))).text


MASKED = {
    "extension": [
        {"url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason", "valueCode": "masked"}
    ]
}


@pytest.mark.parametrize(
    ("records", "state"),
    [
        ([], "not_recorded"),
        ([no_known_allergy()], "none_known"),
        ([allergy("NKDA")], "none_known"),
        ([allergy("penicillin")], "known"),
        ([no_known_allergy(), allergy("penicillin")], "known"),
        ([allergy("", code=concept(SNOMED, "1631000175102", "Not on File"))], "not_recorded"),
        ([allergy("No known latex allergy")], "not_recorded"),
        ([allergy("penicillin", **verified("refuted"))], "not_recorded"),
        ([no_known_allergy(), allergy("penicillin", recordedDate="last year")], "not_recorded"),
        ([allergy("", code=MASKED)], "withheld"),
        ([allergy("penicillin"), allergy("", code=MASKED)], "withheld"),
    ],
)
def test_unknown_allergies_are_never_read_as_none(records, state):
    found = snapshot(*records, allergies_recorded=False)
    assert found.allergy_state == state
    assert ("No known allergies" in found.text) == (state == "none_known")


def test_an_allergy_gives_its_drug_and_reaction_or_says_that_it_is_not_understood():
    drug, other = snapshot(allergy("Amoxil", "hives"), allergy("Zorblax")).allergies
    assert (drug.ingredients, drug.reaction, drug.understood) == (["amoxicillin"], "hives", True)
    assert not other.understood


@pytest.mark.parametrize(
    ("resources", "no_plan"),
    [
        ([encounter("exp")], "died"),
        ([patient(deceasedDateTime=DISCHARGED)], "died"),
        ([patient(deceasedDateTime="2025-03-25")], "died"),
        ([patient(deceasedBoolean=True)], "died"),
        ([patient(deceasedDateTime="2025-03-25T22:00:00-05:00")], None),
        ([patient(deceasedDateTime="2025-03-26")], None),
        ([patient(deceasedDateTime="2025"), encounter(), LATER_VISIT], None),
        ([patient(deceasedBoolean=True), encounter(), LATER_VISIT], None),
        ([patient(deceasedBoolean=False)], None),
        ([encounter(status="cancelled")], "cancelled"),
        ([encounter(status="planned")], "not_begun"),
    ],
)
def test_death_by_discharge_means_no_plan_and_a_later_death_does_not(resources, no_plan):
    assert snapshot(*resources).no_plan == no_plan


@pytest.mark.parametrize(
    ("words", "place"),
    [
        ("Home with skilled nursing", "home_health"),
        ("Left hospital against medical advice", "against_advice"),
        ("Nursing home", "facility"),
        ("Home with hospice", "hospice"),
        ("Expired", "died"),
        ("638671", "unknown"),
    ],
)
def test_a_local_disposition_is_read_by_its_words(words, place):
    found = snapshot(encounter(hospitalization={"dischargeDisposition": {"text": words}}))
    assert (found.destination, len(found.gaps)) == (place, int(place == "unknown"))


@pytest.mark.parametrize(
    ("born", "age"), [("1965-03-25", 60), ("1965-03-26", 59), ("1965", 60), ("2030", None)]
)
def test_age_is_as_of_discharge(born, age):
    assert snapshot(patient(birthDate=born)).age == age


def test_the_trend_is_the_three_latest_samples_in_one_unit():
    series = [creatinine(value, when=f"2025-03-2{day}") for day, value in ((1, 3), (2, 2.5), (3, 2))]
    twice = [creatinine(88.4, "umol/L"), creatinine(88.4, "umol/L")]
    assert values(*series, *twice) == {"creatinine": [1.0, 2, 2.5]}


def test_an_older_value_does_not_stand_in_for_one_in_an_unknown_unit():
    found = snapshot(creatinine(1, when="2025-03-22"), creatinine(300, "furlongs"))
    assert (found.results, "egfr" in found.scores) == ([], False)
    assert 'creatinine UNKNOWN: the latest result (day 5), which reads "300 furlongs"' in found.text


@pytest.mark.parametrize("text", ["<0.2", "<0.2*.", "< 0.2 mg/dL", "<0.2 mg/dL."])
def test_a_number_sent_as_text_is_read(text):
    observation = without(local_lab("creatinine", 0, valueString=text), "valueQuantity")
    (reading,) = snapshot(observation).results[0].readings
    assert (reading.comparator, reading.value) == ("<", 0.2)


def test_a_test_on_urine_says_so_and_is_never_taken_for_the_blood_test():
    urine = {"resourceType": "Specimen", "id": "urine", "type": {"text": "Urine"}}
    found = values(
        urine,
        local_lab("Creatinine", 120, specimen={"reference": "Specimen/urine"}),
        local_lab("Protein", 90, specimen={"display": "Pleural fluid"}),
    )
    assert found == {"Creatinine, urine": [120], "Protein, pleural fluid": [90]}


def test_other_tests_are_shown_only_while_abnormal():
    found = values(
        local_lab("Amylase", 400),
        local_lab("Ammonia", 12, when="2025-03-21"),
        local_lab("Ammonia", 2),
        local_lab("Lymphocytes", 14),
    )
    assert found == {"Amylase": [400]}


def test_an_older_result_by_another_method_is_not_shown_beside_the_latest():
    gas = local_lab("", 0.5, "g/dL", when="2025-03-21") | {"code": concept(LOINC, "0-0", "Hemoglobin")}
    assert values(gas, result("718-7", 11, "g/dL")) == {"hemoglobin": [11]}


@pytest.mark.parametrize(
    ("fields", "is_pending"),
    [
        ({"status": "registered"}, True),
        ({"status": "partial"}, True),
        ({"status": "preliminary"}, True),
        ({"status": "final", "issued": NEXT_WEEK}, True),
        ({"status": "final", "issued": "2025-03-25T14:00:00.123-05:00"}, False),
        ({"status": "final"}, False),
        ({"status": "cancelled", "issued": NEXT_WEEK}, False),
    ],
)
def test_a_report_is_pending_until_it_is_issued_as_final(fields, is_pending):
    assert pending(pending_report("Blood culture", **fields)) == ["Blood culture"] * is_pending


def test_a_result_issued_after_discharge_is_pending_and_its_value_is_not_shown():
    found = snapshot(creatinine(9.9, name="Creatinine", issued=NEXT_WEEK))
    assert ([item.test for item in found.pending], found.results) == (["creatinine"], [])


def test_the_parts_of_a_pending_report_are_not_listed_again():
    part = creatinine(1, id="part", status="preliminary")
    assert pending(part, pending_report("Panel", result=[{"reference": "Observation/part"}])) == ["Panel"]


@pytest.mark.parametrize(("status", "count"), [("final", 0), ("entered-in-error", 1)])
def test_an_order_for_a_test_is_pending_until_a_report_answers_it(status, count):
    report = pending_report("Culture", status=status, basedOn=[{"reference": "ServiceRequest/order"}])
    orders = [lab_order("Urine culture", id="order"), lab_order("Low salt diet")]
    assert pending(*orders, report) == ["Urine culture"] * count


# Worked by hand from the equation in Inker et al., N Engl J Med 2021;385:1737.
@pytest.mark.parametrize(
    ("serum", "age", "sex", "expected"),
    [(1.0, 50, "male", 92), (1.0, 60, "female", 64), (0.6, 30, "female", 124), (2.5, 75, "male", 26)],
)
def test_egfr_follows_ckd_epi_2021(serum, age, sex, expected):
    assert round(egfr(serum, age, sex)) == expected


@pytest.mark.parametrize(("sex", "expected"), [("male", 40), ("female", 34)])
def test_creatinine_clearance_follows_cockcroft_gault(sex, expected):
    assert creatinine_clearance(1.5, 80, sex, 72) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("days", "points"), [(0, 0), (1, 1), (3, 3), (4, 4), (6, 4), (7, 5), (13, 5), (14, 7)]
)
def test_lace_scores_the_length_of_stay_in_bands(days, points):
    assert lace(days, acute=False, charlson=0, emergency_visits=0) == points


def test_lace_is_at_most_nineteen():
    assert lace(30, acute=True, charlson=9, emergency_visits=9) == 19


def test_scores_come_from_the_chart_and_cite_it():
    found = snapshot(creatinine(1.0, id="serum"), result("29463-7", 72, "kg", id="weight")).scores
    assert (found["egfr"].value, found["egfr"].evidence) == (64.5, ["Observation/serum"])
    assert (found["crcl"].value, found["lace"].value) == (68, 4 + 3)


def test_lace_counts_emergency_visits_in_the_half_year_before_and_not_the_one_that_admitted():
    def emergency(name, start, **fields):
        return encounter(id=name, period={"start": start}, **fields) | {"class": {"code": "EMER"}}

    found = snapshot(
        encounter(),
        encounter(id="january", period={"start": "2025-01-05"}),
        emergency("led-to-a-stay", "2025-01-05", partOf={"reference": "Encounter/january"}),
        emergency("went-home", "2025-02-05"),
        emergency("long-ago", "2024-01-05"),
        emergency("this-one", "2025-03-21T05:00:00-05:00"),
    )
    assert found.scores["lace"].value == 4 + 3 + 2


@pytest.mark.parametrize("person", [patient(age=10), patient(sex="unknown")])
def test_no_egfr_is_computed_where_the_equation_does_not_apply(person):
    assert "egfr" not in snapshot(person, creatinine(1.0)).scores


def test_a_time_with_a_space_for_its_t_keeps_its_zone():
    spaced = encounter(period={"start": "2025-03-21 09:00:00-05:00", "end": "2025-03-25 14:00:00-05:00"})
    (found,) = snapshot(spaced, creatinine(1.0)).results
    assert found.readings[0].taken == "Mar 25, 2025, 06:00"
