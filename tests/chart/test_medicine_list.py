"""Which medicines a snapshot lists, from orders, statements and fills in every state."""

import pytest

from homeward import load_profile
from tests.charts import (
    ADMITTED,
    HL7,
    LAST_MORNING,
    PATIENT,
    STAY,
    concept,
    encounter,
    home_medicine,
    prescription,
    snapshot,
    ward_order,
)

RXNORM = "http://www.nlm.nih.gov/research/umls/rxnorm"
LAST_MONTH, NEXT_WEEK = "2025-02-20T10:00:00-05:00", "2025-03-31T10:00:00-05:00"
CLINIC = {"reference": "Encounter/clinic"}


def without(resource, *fields):
    return {key: value for key, value in resource.items() if key not in fields}


def listed(*resources):
    """(source, state) of every listing of the take-home medicines."""
    return [(entry.source, entry.state) for m in snapshot(*resources).take_home for entry in m.listings]


def only(*resources):
    (medicine,) = snapshot(*resources).medications
    return medicine


def old_prescription(drug, directions=None, **fields):
    order = prescription(drug, directions, "community", authoredOn=LAST_MONTH)
    return without(order, "encounter") | fields


def fill(category=None, **fields):
    return (
        {
            "resourceType": "MedicationDispense",
            "status": "completed",
            "medicationCodeableConcept": {"text": "apixaban 5 mg tablet"},
            "subject": PATIENT,
            "whenHandedOver": LAST_MONTH,
        }
        | ({"category": concept(f"{HL7}/medicationdispense-category", category)} if category else {})
        | fields
    )


def visit(name, start, kind="AMB"):
    return encounter(id=name, period={"start": start, "end": start}) | {"class": {"code": kind}}


def by_reference(reference, **fields):
    return without(prescription("", medicationReference=reference, **fields), "medicationCodeableConcept")


def medication(name, **fields):
    return {"resourceType": "Medication", "id": "drug", "code": {"text": name}} | fields


def valid(**period):
    return {"dispenseRequest": {"validityPeriod": period}}


@pytest.mark.parametrize(
    ("category", "status", "expected"),
    [
        ("discharge", "active", [("discharge", "in_force")]),
        ("discharge", "completed", [("discharge", "in_force")]),
        ("discharge", "unknown", [("discharge", "in_force")]),
        ("discharge", "on-hold", [("discharge", "held")]),
        ("discharge", "stopped", []),
        ("community", "active", [("discharge", "in_force")]),
        ("outpatient", "active", [("discharge", "in_force")]),
        ("inpatient", "active", [("inpatient", "in_force")]),
        ("inpatient", "on-hold", [("inpatient", "held")]),
        ("inpatient", "completed", []),
        ("inpatient", "stopped", []),
        ("patientspecified", "active", [("home", "in_force")]),
        ("local", "active", [("order", "in_force")]),
        ("local", "unknown", [("order", "in_force")]),
        ("local", "stopped", []),
    ],
)
def test_an_order_of_the_stay_is_read_by_its_category_and_status(category, status, expected):
    assert listed(prescription("lisinopril", category=category, status=status)) == expected


@pytest.mark.parametrize("category", ["discharge", "community", "outpatient", "inpatient", "local"])
@pytest.mark.parametrize("status", ["cancelled", "draft", "entered-in-error", "entered-in-error "])
def test_an_order_that_never_stood_is_left_out(category, status):
    assert listed(prescription("lisinopril", category=category, status=status)) == []


def test_a_draft_discharge_prescription_is_a_gap():
    (gap,) = snapshot(prescription("apixaban", status="draft")).gaps
    assert gap.partial
    assert "apixaban is still a draft" in gap.message


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"intent": "plan"}, [("home", "in_force")]),
        ({"reportedBoolean": True}, [("home", "in_force")]),
        ({"intent": "proposal"}, []),
    ],
)
def test_a_reported_medicine_is_a_home_medicine_and_a_proposal_is_none(fields, expected):
    assert listed(without(prescription("lisinopril", **fields), "category")) == expected


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ("active", [("home", "in_force")]),
        ("unknown", [("home", "in_force")]),
        ("on-hold", [("home", "held")]),
        ("stopped", []),
        ("completed", []),
        ("cancelled", []),
    ],
)
def test_a_prescription_from_before_the_stay_is_a_home_medicine(status, expected):
    assert listed(old_prescription("lisinopril", status=status)) == expected


@pytest.mark.parametrize(
    ("status", "period", "expected"),
    [
        ("active", None, "in_force"),
        ("intended", None, "in_force"),
        ("unknown", None, "in_force"),
        ("on-hold", None, "held"),
        ("on-hold", {"end": LAST_MONTH}, None),
        ("active", {"end": LAST_MONTH}, None),
        ("active", {"start": NEXT_WEEK}, None),
        ("stopped", {"end": LAST_MORNING}, "stopped"),
        ("stopped", {"end": LAST_MONTH}, None),
        ("stopped", {"end": NEXT_WEEK}, "in_force"),
        ("completed", {"end": NEXT_WEEK}, "in_force"),
        ("completed", None, None),
        ("not-taken", None, None),
        ("entered-in-error", None, None),
    ],
)
def test_a_statement_is_read_as_it_stood_at_discharge(status, period, expected):
    statement = home_medicine("lisinopril", status=status) | ({"effectivePeriod": period} if period else {})
    assert listed(statement) == ([("home", expected)] if expected else [])


@pytest.mark.parametrize(
    ("category", "source"),
    [("inpatient", "inpatient"), ("outpatient", "home"), ("community", "home"), ("patientspecified", "home")],
)
def test_only_an_inpatient_statement_is_a_ward_entry(category, source):
    category = concept(f"{HL7}/medication-statement-category", category)
    assert listed(home_medicine("lisinopril", category=category)) == [(source, "in_force")]


@pytest.mark.parametrize("status", ["completed", "in-progress", "preparation", "unknown"])
def test_a_recent_fill_with_no_order_is_a_home_medicine(status):
    assert listed(fill(status=status)) == [("home", "in_force")]


@pytest.mark.parametrize("status", ["cancelled", "declined", "stopped", "on-hold", "entered-in-error"])
def test_a_fill_that_was_not_made_is_left_out(status):
    assert listed(fill(status=status)) == []


@pytest.mark.parametrize(
    ("category", "expected"),
    [
        ("discharge", ["discharge"]),
        ("community", ["discharge"]),
        ("outpatient", ["discharge"]),
        ("inpatient", []),
        (None, []),
    ],
)
def test_a_fill_during_the_stay_counts_only_if_it_is_for_home(category, expected):
    found = listed(fill(category, context=STAY, whenHandedOver=LAST_MORNING))
    assert [source for source, _ in found] == expected


def test_the_discharge_fill_of_an_earlier_stay_is_a_home_medicine():
    earlier = visit("clinic", LAST_MONTH, "IMP")
    assert listed(encounter(), earlier, fill("discharge", context=CLINIC)) == [("home", "in_force")]


@pytest.mark.parametrize(
    ("value", "code", "count"), [(7, "d", 0), (30, "d", 1), (2, "mo", 1), (2, "wk", 0), (90, "min", 0)]
)
def test_a_fill_lasts_as_long_as_its_supply(value, code, count):
    assert len(listed(fill(daysSupply={"value": value, "code": code}))) == count


def test_an_order_takes_its_frequency_from_the_latest_real_fill():
    def filled(frequency, when, status="completed"):
        dosage = [{"timing": {"code": {"text": frequency}}}]
        order = [{"reference": "MedicationRequest/order"}]
        return fill(
            authorizingPrescription=order, dosageInstruction=dosage, whenHandedOver=when, status=status
        )

    medicine = only(
        ward_order("apixaban", id="order"),
        filled("BID", "2025-03-24"),
        filled("DAILY", "2025-03-22"),
        filled("TID", LAST_MORNING, "cancelled"),
        filled("QID", NEXT_WEEK),
    )
    assert [entry.frequency for entry in medicine.listings] == ["BID"]


def test_an_order_not_to_give_a_drug_is_no_order_to_take_it():
    assert listed(prescription("ibuprofen", doNotPerform=True)) == []


def test_an_order_not_to_give_a_home_medicine_withdraws_it():
    medicine = only(home_medicine("ibuprofen"), prescription("ibuprofen", doNotPerform=True))
    assert (medicine.withdrawn.source, medicine.orders) == ("discharge", [])


def test_an_order_not_to_give_a_drug_ends_with_its_period():
    pause = ward_order("metformin", doNotPerform=True, **valid(end="2025-03-23"))
    assert only(home_medicine("metformin"), pause).withdrawn is None


@pytest.mark.parametrize("link", [{"encounter": STAY}, {}, {"encounter": {"reference": "Encounter/absent"}}])
@pytest.mark.parametrize(
    ("written", "count"), [(LAST_MORNING, 1), ("2025-03-25T16:00:00-05:00", 1), (NEXT_WEEK, 0)]
)
def test_a_discharge_prescription_may_be_signed_just_after_the_patient_leaves(link, written, count):
    order = without(prescription("apixaban", authoredOn=written), "encounter") | link
    assert listed(order) == [("discharge", "in_force")] * count


def test_a_ward_order_whose_encounter_is_not_in_the_chart_is_placed_by_its_time():
    unit = {"reference": "Encounter/absent"}
    orders = [
        ward_order("digoxin", encounter=unit),
        ward_order("warfarin", encounter=unit, authoredOn=LAST_MONTH),
    ]
    assert [medicine.name for medicine in snapshot(*orders).take_home] == ["digoxin"]


def test_a_ward_order_of_another_stay_is_left_out():
    other = visit("clinic", LAST_MONTH, "IMP")
    assert listed(encounter(), other, ward_order("digoxin", encounter=CLINIC, authoredOn=LAST_MONTH)) == []


@pytest.mark.parametrize(("refills", "count"), [(0, 0), (5, 1)])
def test_an_old_course_is_over_unless_its_refills_reach_the_stay(refills, count):
    request = {"numberOfRepeatsAllowed": refills}
    order = old_prescription("sertraline", "50 mg daily for 30 days", dispenseRequest=request)
    assert len(listed(order)) == count


def test_a_course_that_was_completed_after_discharge_stood_at_discharge():
    dosage = [{"timing": {"repeat": {"boundsPeriod": {"end": NEXT_WEEK}}}}]
    order = old_prescription("doxycycline", status="completed", dosageInstruction=dosage)
    assert listed(order) == [("home", "in_force")]


def test_an_active_prescription_that_lately_expired_is_named_as_perhaps_in_use():
    found = snapshot(old_prescription("levothyroxine", **valid(end=ADMITTED)))
    assert found.medications == []
    assert "perhaps in use: levothyroxine" in found.text


@pytest.mark.parametrize("status", ["stopped", "completed"])
@pytest.mark.parametrize("fields", [{}, valid(end="2026-02-20")])
def test_a_prescription_that_ended_at_some_time_before_the_export_is_perhaps_in_use(status, fields):
    found = snapshot(
        encounter(),
        visit("clinic", NEXT_WEEK),
        old_prescription("amlodipine", status=status, **fields),
        old_prescription("Cisplatin 50 MG Injection", status=status, **fields),
    )
    assert "perhaps in use: amlodipine." in found.text


def test_a_warfarin_order_that_ran_out_last_night_is_still_listed():
    lapsed = {"status": "completed", **valid(start="2025-03-24", end="2025-03-24")}
    medicine = only(ward_order("warfarin", "5 mg once", **lapsed), ward_order("senna", **lapsed))
    assert (medicine.name, medicine.hospital_only, medicine.listings[0].state) == (
        "warfarin",
        False,
        "lapsed",
    )


@pytest.mark.parametrize(
    "resources",
    [
        [prescription("Coumadin 5 mg tablet")],
        [prescription("", medicationCodeableConcept={"coding": [{"code": "1"}, {"display": "WARFARIN"}]})],
        [prescription("", medicationCodeableConcept=concept(RXNORM, "855332", "Warfarin Sodium 5 MG"))],
        [by_reference({"reference": "Medication/drug"}), medication("warfarin")],
        [by_reference({"reference": "#drug"}, contained=[medication("warfarin")])],
        [by_reference({"reference": "Medication/absent", "display": "warfarin (COUMADIN) tablet"})],
        [by_reference({"display": "warfarin"})],
        [
            by_reference({"reference": "Medication/drug"}),
            medication("Pharmacy item 12", ingredient=[{"itemReference": {"reference": "Medication/part"}}]),
            medication("warfarin", id="part"),
        ],
    ],
    ids=["brand", "display", "coded", "referenced", "contained", "dangling", "displayed", "ingredient"],
)
def test_every_way_of_naming_a_drug_gives_its_ingredient(resources):
    assert only(*resources).ingredients == ["warfarin"]


def test_a_local_code_is_read_through_the_profile(tmp_path):
    (tmp_path / "site.toml").write_text('[source.drug_names]\nW5 = "warfarin 5 mg"')
    order = prescription("", medicationCodeableConcept=concept("urn:local", "W5"))
    found = snapshot(order, profile=load_profile(tmp_path / "site.toml"))
    assert [medicine.ingredients for medicine in found.medications] == [["warfarin"]]


@pytest.mark.parametrize(
    ("drug", "name"), [({"text": "Zorblax"}, "Zorblax"), (concept(RXNORM, "999"), "code 999")]
)
def test_a_drug_that_is_not_known_is_listed_with_a_gap(drug, name):
    found = snapshot(prescription("", medicationCodeableConcept=drug))
    assert [(medicine.name, medicine.ingredients) for medicine in found.take_home] == [(name, [])]
    assert [gap.message for gap in found.gaps] == [f"The medicine {name} is not in the formulary."]


def test_a_text_and_a_code_that_name_different_drugs_are_a_gap():
    drug = {"text": "hydralazine", "coding": [{"display": "hydroxyzine"}]}
    (gap,) = snapshot(prescription("", medicationCodeableConcept=drug)).gaps
    assert gap.partial
    assert "different drugs" in gap.message


def test_a_medication_that_is_not_in_the_chart_is_a_gap():
    (gap,) = snapshot(by_reference({"reference": "Medication/absent"}, id="order")).gaps
    assert (gap.reference, gap.partial) == ("MedicationRequest/order", True)


def test_brand_and_generic_merge_with_the_prescription_first():
    medicine = only(home_medicine("Lasix 20 mg"), ward_order("furosemide"), prescription("furosemide 40 mg"))
    assert [entry.source for entry in medicine.listings] == ["discharge", "inpatient", "home"]


@pytest.mark.parametrize(
    ("one", "other", "routes"),
    [
        ("hydrocortisone cream", "hydrocortisone", {"topical", "oral"}),
        ("Furosemide 10 MG/ML Injection", "furosemide 40 mg tablet", {None, "oral"}),
    ],
)
def test_one_drug_by_two_routes_is_two_medicines(one, other, routes):
    assert {m.route for m in snapshot(home_medicine(one), home_medicine(other)).medications} == routes


HOSPITAL_ONLY = [
    ("sodium chloride 0.9% flush", "3 mL IV", "line care"),
    ("lactated ringers", "IV", "fluid"),
    ("Dextrose 50%", "12.5 g IV as needed", "low blood sugar protocol"),
    ("ondansetron", "4 mg IV every 8 hours", "given by vein"),
    ("heparin", "5000 units subcutaneous every 8 hours", "clot prevention in hospital"),
    ("enoxaparin", "40 mg daily", "clot prevention in hospital"),
    ("fondaparinux", "2.5 mg daily", "clot prevention in hospital"),
    ("insulin lispro", "sliding scale", "sliding-scale insulin"),
    ("influenza vaccine", None, "vaccine"),
    ("potassium chloride", "40 mEq by mouth once", "single dose"),
]


@pytest.mark.parametrize(("drug", "directions", "why"), HOSPITAL_ONLY)
def test_a_ward_order_that_ends_with_the_stay_is_set_apart(drug, directions, why):
    medicine = only(ward_order(drug, directions))
    assert (medicine.hospital_only, medicine.set_apart_as) == (True, why)


@pytest.mark.parametrize(("drug", "directions", "_"), HOSPITAL_ONLY)
@pytest.mark.parametrize("record", [prescription, home_medicine])
def test_what_is_prescribed_or_taken_at_home_is_never_set_apart(record, drug, directions, _):
    assert not only(record(drug, directions)).hospital_only


@pytest.mark.parametrize(
    ("drug", "directions"), [("enoxaparin", "80 mg every 12 hours"), ("insulin glargine", "20 units nightly")]
)
def test_treatment_doses_and_basal_insulin_need_a_decision(drug, directions):
    assert not only(ward_order(drug, directions)).hospital_only


def test_once_that_means_when_is_not_a_single_dose():
    assert not only(ward_order("metformin", "500 mg, resume once eating")).hospital_only


def test_an_antibiotic_still_running_by_vein_is_pointed_out_unless_a_prescription_follows_it():
    drip = ward_order("vancomycin", "1 g IV every 12 hours")
    (gap,) = snapshot(drip).gaps
    assert (gap.partial, "vancomycin was still ordered by vein" in gap.message) == (False, True)
    assert snapshot(drip, prescription("linezolid")).gaps == []


def test_supplies_are_no_medicines_but_a_drug_that_comes_with_them_is():
    found = snapshot(*map(home_medicine, ["insulin syringe", "lancets", "Lantus pen with pen needles"]))
    assert found.supplies == ["insulin syringe", "lancets"]
    assert [medicine.ingredients for medicine in found.medications] == [["insulin glargine"]]


@pytest.mark.parametrize(
    ("repeat", "frequency"),
    [
        ({"frequency": 2, "period": 1, "periodUnit": "d"}, "twice a day"),
        ({"frequency": 1, "period": 4, "periodMax": 6, "periodUnit": "h"}, "every 4 to 6 hours"),
        ({"frequency": 1, "period": 1, "periodUnit": "wk"}, "once a week"),
        ({"frequency": 1, "period": 1, "periodUnit": "d", "when": ["HS"]}, "once a day at bedtime"),
        ({"dayOfWeek": ["mon", "thu"]}, "on Monday and Thursday"),
    ],
)
def test_a_structured_timing_is_put_in_words(repeat, frequency):
    order = prescription("lisinopril", dosageInstruction=[{"timing": {"repeat": repeat}}])
    assert only(order).listings[0].frequency == frequency


def test_the_ordered_dose_is_preferred_to_the_amount_to_give():
    doses = [
        {"type": concept("urn:local", "admin-amount"), "doseQuantity": {"value": 2, "unit": "tablet"}},
        {"type": concept(f"{HL7}/dose-rate-type", "ordered"), "doseQuantity": {"value": 100, "unit": "mg"}},
    ]
    order = prescription("tramadol", dosageInstruction=[{"doseAndRate": doses, "asNeededBoolean": True}])
    (entry,) = only(order).listings
    assert (entry.dose, entry.frequency) == ("100 mg", "as needed")


@pytest.mark.parametrize(
    "dosages",
    [
        [{"text": "40 mg daily for 3 days, then 20 mg daily for 4 days"}],
        [
            {"sequence": 2, "text": "20 mg daily for 4 days"},
            {"sequence": 1, "text": "40 mg daily for 3 days"},
        ],
    ],
)
def test_a_taper_keeps_its_steps_in_order(dosages):
    steps = only(prescription("prednisone", dosageInstruction=dosages)).listings
    assert [(step.dose, step.duration_days) for step in steps] == [("40 mg", 3), ("20 mg", 4)]


def test_the_strength_is_shown_where_the_dose_is_missing():
    drug = {"text": "oxycodone", "coding": [{"display": "oxycodone 5 MG Oral Tablet"}]}
    assert "oxycodone 5 MG" in snapshot(prescription("", medicationCodeableConcept=drug)).text


@pytest.mark.parametrize(
    ("drug", "last_dose", "states"),
    [("Nardil", "2025-03-12", ["stopped"]), ("Nardil", "2025-03-11", []), ("sertraline", "2025-03-16", [])],
)
def test_an_mao_inhibitor_is_listed_for_two_weeks_after_its_last_dose(drug, last_dose, states):
    ended = home_medicine(drug, status="completed", effectivePeriod={"end": last_dose})
    assert [each.state for medicine in snapshot(ended).medications for each in medicine.listings] == states
