"""The bar that a proposal must clear, and that its lines do what it says. No server is needed."""

import random
import tomllib

import pytest

from homeward.auditor.audit import audit
from homeward.knowledge.entries.specialties import SPECIALTIES
from homeward.knowledge.entries.topics import TOPICS
from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from homeward.profile import build_profile, with_lines
from homeward.quality.lessons import Lessons
from homeward.quality.reviews import facts
from homeward.quality.reviews.differences import Difference, Item
from homeward.quality.reviews.evidence import TO_ADD, Chance, patterns
from homeward.quality.reviews.record import Firing, Record, Signature
from homeward.quality.reviews.recurring import edit_lessons
from homeward.quality.reviews.report import proposals
from schemas.learning import EditLesson
from tests.charts import DEFAULT, creatinine, diagnosis, prescription, snapshot
from tests.plans import AMLODIPINE

DIETITIAN = Item("visit", "nutrition")


def record(number, *, traits=(), added=(), asked=None, by=None, patient=None, drafted=(), differences=()):
    by = by or "abc"[number % 3]
    made = [*(Difference("added", item, days=10) for item in added), *differences]
    return Record(
        stay_id=f"s{number}",
        patient_id=patient or f"p{number}",
        planner="protocol",
        model=None,
        lane="yellow",
        causes=[],
        advice=[],
        questions=[Firing(*asked, "fail", "overridden", by)] if asked else [],
        signature=Signature(by=by, minutes=1, traits=traits, drafted=drafted, differences=made),
    )


def others(count=60, **fields):
    return [record(1000 + number, **fields) for number in range(count)]


def proposed(records, written=None):
    return proposals(records, build_profile(written) if written else DEFAULT, written or {})


def adopted(*found):
    return build_profile(tomllib.loads("".join(each.lines for each in found)))


def test_the_lines_for_each_kind_of_addition_make_the_audit_ask_and_the_planner_write():
    items = [
        *(Item("visit", key) for key in SPECIALTIES),
        *(Item("teaching", key) for key in TOPICS),
        *(Item("test", "potassium"), Item("test", "sodium"), Item("call", None)),
    ]
    found = proposed([*(record(n, traits=["has gout"], added=items) for n in range(12)), *others()])
    assert len(found) == len(items) - 1  # The two tests are one panel.
    profile, rules = adopted(*found), {each.rule for each in found}
    with_gout = snapshot(AMLODIPINE, diagnosis("M10.9", "Gout"))

    def outcomes(chart, plan):
        return {f.rule: f.outcome for f in audit(plan, chart, profile).findings if f.rule in rules}

    drafted = protocol_plan(Brief(with_gout, profile))
    medicines_only = drafted.model_copy(update={"actions": drafted.actions[:1]})
    assert outcomes(with_gout, medicines_only) == dict.fromkeys(rules, "fail")
    assert outcomes(with_gout, drafted) == dict.fromkeys(rules, "pass")
    assert outcomes(snapshot(AMLODIPINE), medicines_only) == {}


def test_a_medicine_is_only_suggested_and_is_never_a_lesson():
    records = [
        *(record(n, traits=["has gout"], added=[Item("medicine", "allopurinol")]) for n in range(12)),
        *others(),
    ]
    (found,) = proposed(records)
    profile, chart = adopted(found), snapshot(AMLODIPINE, diagnosis("M10.9", "Gout"))
    plan = protocol_plan(Brief(chart, profile))
    assert "allopurinol" not in plan.model_dump_json().lower()
    assert found.rule in [each.rule for each in audit(plan, chart, profile).advice()]
    assert edit_lessons(records) == {}


def test_the_drug_that_explains_an_edit_is_named_and_not_the_condition_that_goes_with_it():
    tested = [Item("test", "magnesium")]
    records = [
        *(record(n, traits=["has atrial-fibrillation", "takes sotalol"], added=tested) for n in range(30)),
        *(record(100 + n, traits=["has atrial-fibrillation"]) for n in range(6)),
        *(record(200 + n, traits=["takes sotalol"], added=tested) for n in range(4)),
    ]
    (found,) = proposed([*records, *others()])
    assert (found.when, found.warnings) == ("takes sotalol", [])


def test_two_conditions_that_cannot_be_told_apart_give_one_proposal_that_says_so():
    both = [record(n, traits=["has gout", "has obesity"], added=[DIETITIAN]) for n in range(12)]
    (found,) = proposed([*both, *others()])
    assert found.when == "has gout" and "has obesity" in found.warnings[0]


def test_two_true_conditions_each_get_one():
    records = [
        record(n, traits=["has gout" if n < 15 else "has obesity"], added=[DIETITIAN]) for n in range(30)
    ]
    assert {each.when for each in proposed([*records, *others(100)])} == {"has gout", "has obesity"}


def gout(count, **fields):
    return [record(n, **{"traits": ["has gout"], "added": [DIETITIAN]} | fields) for n in range(count)]


NOT_ENOUGH = {
    "too few": [*gout(9), *others()],
    "one reviewer": [*gout(30, by="a"), *others()],
    "one reviewer, and another once": [
        *gout(30, by="a"),
        record(50, traits=["has gout"], added=[DIETITIAN]),
        *others(),
    ],
    "one patient": [*gout(30, patient="p"), *others()],
    "only half": [*gout(15), *others(15, traits=["has gout"]), *(record(n) for n in range(100, 200))],
    "for everyone": [*gout(20), *others(added=[DIETITIAN])],
    "nobody to compare with": gout(30),
    "these reviewers add it for anyone": [
        *gout(30),
        *(record(100 + n, added=[DIETITIAN]) for n in range(6)),
        *others(by="d"),
    ],
    "a rule asks already": [
        *gout(20, added=[], differences=[Difference("added", DIETITIAN, expected=True)]),
        *others(),
    ],
}


@pytest.mark.parametrize("why", NOT_ENOUGH)
def test_no_addition_is_proposed(why):
    assert proposed(NOT_ENOUGH[why]) == []


def test_chance_alone_names_no_condition():
    draw = random.Random(0)
    for _ in range(50):
        chances = [
            Chance(f"p{n}", "abc"[n % 3], draw.random() < 0.6, frozenset(map(str, draw.sample(range(60), 8))))
            for n in range(200)
        ]
        assert list(patterns(chances, TO_ADD)) == []


def test_a_rule_is_softened_after_sixteen_overrides_in_a_row_and_only_a_grave_one_is_warned_of():
    def overridden(rule, count=16, **fields):
        return proposed([record(n, asked=(rule, None, None), **fields) for n in range(count)])

    assert overridden("allergy", 15) == overridden("allergy", 40, by="a") == []
    assert overridden("order-in-plan")[0].warnings == []
    assert "should never happen" in overridden("allergy")[0].warnings[0]
    assert "high-alert drug (methotrexate)" in overridden("methotrexate-weekly")[0].warnings[0]
    assert "should never happen" in overridden("warfarin-inr")[0].warnings[0]


def test_an_overridden_fact_is_softened_and_the_rule_still_blocks_for_other_drugs():
    def kidney(drug, directions, profile):
        chart = snapshot(prescription(drug, directions), creatinine(3.0))
        findings = audit(protocol_plan(Brief(chart, DEFAULT)), chart, profile).blocking("fail")
        return [each for each in findings if each.rule == "drug-kidney"]

    gabapentin = ("Gabapentin", "600 mg by mouth three times a day")
    (finding,) = kidney(*gabapentin, DEFAULT)
    limits = DEFAULT.knowledge.drugs["gabapentin"].kidney
    (fact,) = {each.why for each in limits if each.why in finding.message}
    (found,) = proposed([record(n, asked=("drug-kidney", finding.entry, fact)) for n in range(20)])
    assert kidney(*gabapentin, adopted(found)) == []
    assert kidney("Pregabalin", "200 mg by mouth three times a day", adopted(found))


def test_the_lines_for_any_built_in_fact_load_and_change_only_that_fact():
    """One blocking fact of each entry, for each rule that reads a list."""
    subjects = {"drugs": "drug", "conditions": "condition", "operations": "operation", "devices": "device"}
    for subject, word in subjects.items():
        for rule in [
            f"{word}-care",
            "harmful-words",
            "drug-companion" if word == "drug" else f"{word}-treatment",
        ] + (["drug-dose", "drug-pair", "drug-condition"] if word == "drug" else []):
            entries = [f"{subject}.{key}" for key in getattr(DEFAULT.knowledge, subject).ids()]
            blocking = {e: [f for f in facts.facts_of(rule, e, DEFAULT) if facts.blocks(f)] for e in entries}
            names = dict([(entry, facts.name(own[0])) for entry, own in blocking.items() if own][:15])
            asked = [(rule, entry, name) for entry, name in names.items()]
            found = proposed([record(n, asked=each) for each in asked for n in range(16)])
            assert len(found) == len(names)
            profile = adopted(*found) if found else None
            for entry, name in names.items():
                for was, now in zip(
                    *(facts.facts_of(rule, entry, p) for p in (DEFAULT, profile)), strict=True
                ):
                    assert facts.blocks(now) == (facts.blocks(was) and facts.name(was) != name)
                    assert now.model_dump(exclude={"must", "advise"}) == was.model_dump(
                        exclude={"must", "advise"}
                    )


def test_reviewers_who_stand_by_their_own_edits_soften_no_rule():
    own = [
        Firing("departs-from-orders", None, None, "fail", "overridden", by, of_an_edit=True) for by in "ab"
    ]
    assert proposed([record(n).model_copy(update={"questions": [own[n % 2]]}) for n in range(40)]) == []


def test_one_fact_that_many_drugs_share_does_not_silence_the_rule_that_reads_it():
    drugs = ["ibuprofen", "naproxen", "meloxicam", "diclofenac"]
    assert (
        proposed([record(n, asked=("drug-kidney", f"drugs.{drugs[n % 4]}", "Why")) for n in range(40)]) == []
    )


def test_lines_for_a_table_that_the_profile_has_say_where_they_go():
    written = {"rules": {"warfarin-inr": {"within_days": 5}}}
    (found,) = proposed([record(n, asked=("warfarin-inr", None, None)) for n in range(20)], written)
    assert "Your profile has [rules.warfarin-inr] already" in found.lines
    rule = build_profile(with_lines(written, found.lines)).rules["warfarin-inr"]
    assert (rule.severity, rule.within_days) == ("advise", 5)


def test_a_lesson_outlasts_its_edit_until_reviewers_undo_it():
    add = EditLesson(change="added", kind="visit", about="nutrition", when="has gout")
    taught = Lessons(version=3, rules=["allergy"]).after_edits(edit_lessons([*gout(6), *others()]))
    assert taught == taught.after_edits({}) == Lessons(version=4, rules=["allergy"], edits=[add])
    assert taught.after({"new": 3}).edits == [add]
    removals = gout(8, added=[], drafted=[DIETITIAN], differences=[Difference("removed", DIETITIAN)])
    assert [each.change for each in taught.after_edits(edit_lessons(removals)).edits] == ["removed"]


def test_an_addition_is_taught_for_every_stay_only_if_no_one_kind_of_patient_accounts_for_it():
    assert edit_lessons(gout(8)) == edit_lessons([*gout(5), *others(2)]) == {}
    (for_anyone,) = edit_lessons([*gout(8), *others(8, added=[DIETITIAN])])
    narrowed = Lessons(edits=[for_anyone]).after_edits(edit_lessons([*gout(8), *others()]))
    assert (for_anyone.when, [each.when for each in narrowed.edits]) == (None, ["has gout"])
