"""Among 200 scripted reviews, two planted patterns become proposals, and nothing else does."""

import asyncio
import json
import random

from tests.charts import creatinine, diagnosis, encounter, prescription
from tests.learning.desk import blood_test, teaching, visit
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE, sound_chart

REVIEWERS = [f"Reviewer {letter}" for letter in "ABCDE"]
PRIVATE = "Mrs Zzyzx"

GOUT, HYPERTENSION = diagnosis("M10.9", "Gout"), diagnosis("I10", "Hypertension")
ASTHMA, OBESITY = diagnosis("J45.909", "Asthma"), diagnosis("E66.9", "Obesity")
THYROID, LIPIDS = diagnosis("E03.9", "Hypothyroidism"), diagnosis("E78.5", "Hyperlipidemia")
TWO_QT_DRUGS = [
    prescription("Sotalol", "80 mg by mouth twice a day"),
    prescription("Azithromycin", "250 mg by mouth once a day for 3 days"),
    creatinine(0.8),
]
TWO_RAS_BLOCKERS = [
    prescription("Lisinopril", "10 mg by mouth once a day"),
    prescription("Losartan", "50 mg by mouth once a day"),
    creatinine(0.8),
]
ENDLESS_COURSE = [prescription("Cephalexin", "500 mg by mouth four times a day"), creatinine(0.8)]
# For each rule: the records that make it ask, in how many stays, and in how many it is overridden.
HAZARDS = {
    "two-qt-drugs": (TWO_QT_DRUGS, 32, 31),  # Planted.
    "metformin-egfr": (METFORMIN_IN_KIDNEY_FAILURE, 30, 19),  # Often, but far from always.
    "two-ras-blockers": (TWO_RAS_BLOCKERS, 6, 6),  # Always, in too few.
    "course-end": (ENDLESS_COURSE, 20, 20),  # Always, by one reviewer.
}
NOW_AND_THEN = [
    visit("See a physical therapist."),
    blood_test("CBC"),
    teaching("Do not smoke."),
    teaching(f"{PRIVATE} should rest."),
]


def script():
    """For each stay: its records, its reviewer, the rule to override or heed, and the actions to add."""
    draw = random.Random(0)
    hazards = [
        (rule, records, number < overridden)
        for rule, (records, stays, overridden) in HAZARDS.items()
        for number in range(stays)
    ]
    hazards += [(None, [], False)] * (200 - len(hazards))
    draw.shuffle(hazards)
    for number, (rule, records, overrides) in enumerate(hazards):
        reviewer = REVIEWERS[0] if rule == "course-end" else draw.choice(REVIEWERS)
        has_gout = number % 6 == 0
        # Most with gout have hypertension, and most with hypertension have gout.
        odds = [
            (HYPERTENSION, 0.9 if has_gout else 0.08),
            (ASTHMA, 0.3),
            (OBESITY, 0.3),
            (THYROID, 0.2),
            (LIPIDS, 0.4),
        ]
        conditions = [GOUT] * has_gout + [each for each, chance in odds if draw.random() < chance]
        added = [action for action in NOW_AND_THEN if draw.random() < 0.06]
        if draw.random() < (0.85 if has_gout else 0.02):  # Planted, in several people's words.
            words = draw.choice(
                ["Rheumatology clinic", "See a rheumatologist", f"{PRIVATE} to the arthritis clinic"]
            )
            added.append(visit(words, draw.choice([14, 21, 21, 28])))
        if ASTHMA in conditions and reviewer == REVIEWERS[0]:  # One reviewer's habit.
            added.append(visit("See an allergist."))
        if OBESITY in conditions and draw.random() < 0.3:  # For one condition, but not as a rule.
            added.append(visit("See a dietitian."))
        if draw.random() < 0.55:  # As a rule, but for everyone.
            added.append(teaching("Get your flu shot."))
        nowhere = [encounter(hospitalization={})] if draw.random() < 0.12 else []  # Always answered.
        yield sound_chart(*records, *conditions, *nowhere), reviewer, rule, overrides, added


async def review(desk, name, chart, reviewer, rule, overrides, added):
    stay = await desk.plan(chart, name=name)
    answers = [
        {"question": each.rule, "kind": "confirm", "text": "Home"}
        for each in stay.audit.blocking("unknown")
        if each.rule == "destination-known"
    ]
    if rule and not overrides:
        answers.append({"question": rule, "kind": "stop", "text": "It is unsafe"})
    elif rule and (rule == "course-end" or reviewer in REVIEWERS[:2]):  # The console's way to override.
        answers.append({"question": rule, "kind": "intended", "text": f"{PRIVATE} tolerates it"})
    if answers:
        stay = await desk.review(stay, "answer", reviewer, answers=answers)
    if added:
        stay = await desk.add(stay, *added, reviewer=reviewer)
    await desk.sign(stay, reviewer, f"{PRIVATE} tolerates it")


async def test_the_planted_rule_and_the_planted_edit_are_proposed_and_nothing_else(desk, homeward, tmp_path):
    stays = list(enumerate(script()))

    async def work_through(share):
        for number, stay in share:
            await review(desk, f"p{number}", *stay)

    await asyncio.gather(*(work_through(stays[start::3]) for start in range(3)))
    (learned,) = await asyncio.to_thread(homeward.json, "learn")

    assert learned["planners"][0]["signed"] == 200
    overridden = {each["rule"]: each["responses"]["overridden"] for each in learned["rules"]}
    assert {rule: overridden[rule] for rule in HAZARDS} == {rule: n for rule, (_, _, n) in HAZARDS.items()}
    assert "zzyzx" not in json.dumps(learned).lower()
    proposals = {each["proposal_id"]: each for each in learned["proposals"]}
    assert set(proposals) == {"soften-two-qt-drugs", "add-site-visit-rheumatology-if-treated-for-gout"}

    noisy, recurring = sorted(proposals.values(), key=lambda each: each["kind"] == "add")
    assert "should never happen" in noisy["warnings"][0] and "# WARNING" in noisy["lines"]
    assert noisy["effect"]["findings"][0] == {
        "rule": "two-qt-drugs",
        "was": "blocks",
        "would_be": "advises",
        "stays": 32,
    }
    assert [(each["before"], each["after"]) for each in noisy["effect"]["lanes"]] == [("yellow", "green")]
    assert recurring["effect"]["lanes"] == []
    assert recurring["effect"]["findings"] == [
        {"rule": recurring["rule"], "was": "absent", "would_be": "advises", "stays": 34}
    ]

    # A person adopts both. The planner then writes the visit, and neither is proposed again.
    site = tmp_path / "site.toml"
    site.write_text(noisy["lines"] + recurring["lines"])
    after = await desk.plan(sound_chart(GOUT, *TWO_QT_DRUGS), profile=site, name="later")
    assert after.lane == "green"
    assert "See your rheumatologist within 3 weeks." in [action.details for action in after.plan.actions]
    assert (await asyncio.to_thread(homeward.json, "learn", "--profile", site))[0]["proposals"] == []
