"""What each answer does to a plan, and which questions it settles."""

from datetime import UTC, date, datetime

import pytest

from homeward import InputError, audit, load_profile
from homeward.documents.reconciliation import read_plan
from homeward.edits.answering import answer
from homeward.edits.questions import medicines_in, offered, settled
from homeward.follow_through.corrections import corrections
from homeward.planner.brief import Brief
from homeward.planner.protocol import protocol_plan
from schemas.answers import GivenAnswer
from tests.charts import DEFAULT, creatinine, diagnosis, prescription, result, snapshot
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE

NOW = datetime(2025, 3, 25, 14, tzinfo=UTC)
FIBRILLATION = diagnosis("I48.91", "Atrial fibrillation")
NO_DOSE = (FIBRILLATION, prescription("Warfarin", "as directed"))
NO_END = (diagnosis("N39.0", "Urinary tract infection"), prescription("Cephalexin", "500 mg twice a day"))


class Settling:
    def __init__(self, chart, profile=DEFAULT):
        self.chart, self.profile, self.answers = chart, profile, []
        self.plan = protocol_plan(Brief(chart, profile))

    @property
    def audit(self):
        return settled(audit(self.plan, self.chart, profile=self.profile), self.answers)

    @property
    def open(self):
        return self.audit.blocking("fail", "unknown")

    def answer(self, question, kind, **fields):
        given = GivenAnswer(question=question, kind=kind, **fields)
        answered = answer(self.plan, self.audit, given, self.chart, self.profile, "Reviewer A", NOW)
        self.plan = answered.plan
        self.answers.append(answered.answer)
        return self

    def words(self, name):
        return " ".join(
            a.details for a in self.plan.actions if a.medication and name in a.medication.name.lower()
        )


def settling(*records):
    return Settling(snapshot(*records))


def test_stopping_a_prescription_settles_its_hazard_and_leaves_the_order_to_be_corrected():
    stay = settling(*METFORMIN_IN_KIDNEY_FAILURE).answer(
        "metformin-egfr", "stop", text="your kidneys are weak"
    )
    assert stay.words("metformin") == "Stop Metformin. Why: your kidneys are weak."
    assert stay.open == []
    (item,) = corrections(stay.audit, [])
    assert "The plan stops Metformin, which is prescribed" in item.what


def test_a_dose_is_written_into_the_sentence_and_a_harmful_one_is_asked_about():
    stay = settling(*NO_DOSE).answer("high-alert-dose-stated", "dose", dose="5 mg qd")
    assert "Warfarin: 5 mg by mouth once a day." in stay.words("warfarin")
    assert stay.open == []
    (question,) = settling(*NO_DOSE).answer("high-alert-dose-stated", "dose", dose="40 mg daily").open
    assert question.outcome == "fail"
    assert "40" in question.message


def test_a_stopped_medicine_takes_its_tests_with_it():
    stay = settling(*NO_DOSE)
    assert "INR" in stay.plan.model_dump_json()
    stay.answer("high-alert-dose-stated", "stop", text="you bled")
    assert "INR" not in stay.plan.model_dump_json()


@pytest.mark.parametrize("length", [{"days": 7}, {"until": date(2025, 3, 31)}])
def test_a_course_gets_its_end_in_days_or_by_its_last_day(length):
    stay = settling(*NO_END).answer("course-end", "end", **length)
    assert "500 mg by mouth twice a day for 7 days" in stay.words("cephalexin")
    assert stay.open == []


def test_a_last_day_counts_from_today_once_the_expected_discharge_has_passed():
    chart = snapshot(*NO_END)
    overstaying = {"discharged_at": None, "expected_discharge": datetime(2025, 3, 22, 14, tzinfo=UTC)}
    stay = Settling(chart.model_copy(update={"banner": chart.banner.model_copy(update=overstaying)}))
    assert "for 7 days" in stay.answer("course-end", "end", until=date(2025, 3, 31)).words("cephalexin")


def test_an_answer_stands_until_the_question_changes():
    stay = settling(*METFORMIN_IN_KIDNEY_FAILURE).answer(
        "metformin-egfr", "intended", text="Nephrology agrees"
    )
    assert stay.open == []
    assert stay.audit.verdict == "rejected"
    stay.chart = snapshot(*METFORMIN_IN_KIDNEY_FAILURE, creatinine(4.8, when="2025-03-25T09:00:00-05:00"))
    assert "metformin-egfr" in [each.rule for each in stay.open]


def test_putting_off_the_discharge_settles_nothing():
    stay = settling(result("2823-3", 6.9, "mmol/L"))
    asked = stay.open
    still, *others = stay.answer(asked[0].question_id, "delay", text="Repeat it tonight").open
    assert others == asked[1:]
    assert still.answered.words == "Put off the discharge: Repeat it tonight"


@pytest.mark.parametrize(
    ("question", "fields", "says"),
    [
        ("high-alert-dose-stated", {"kind": "dose"}, "needs a dose"),
        ("high-alert-dose-stated", {"kind": "dose", "dose": "5 mg"}, "how often"),
        ("high-alert-dose-stated", {"kind": "dose", "dose": "the usual, daily"}, "how much and how often"),
        ("high-alert-dose-stated", {"kind": "stop", "text": "..."}, "a few words"),
        ("high-alert-dose-stated", {"kind": "hold", "until": date(2025, 3, 1)}, "between the discharge"),
        ("high-alert-dose-stated", {"kind": "end", "days": 3}, "only these answers"),
        ("high-alert-dose-stated", {"kind": "hold", "days": 3, "medicine": "aspirin"}, "not about that"),
        ("0badc0de", {"kind": "intended", "text": "Yes"}, "no longer asked"),
    ],
)
def test_an_answer_that_cannot_be_taken_says_why(question, fields, says):
    with pytest.raises(InputError, match=says):
        settling(*NO_DOSE).answer(question, **fields)


def test_saying_that_a_medicine_goes_on_does_not_settle_its_dose(mimic):
    profile = load_profile("mimic")
    stays = (
        Settling(each, profile)
        for each in mimic
        if "insulin glargine" in each.text.lower() and not each.no_plan
    )
    stay, question = next(
        (stay, each)
        for stay in stays
        for each in stay.open
        if "What is the dose? Also: it was taken at home" in each.message
    )
    with pytest.raises(InputError, match="question remains"):
        stay.answer(question.question_id, "continue")
    stay.answer(question.question_id, "dose", dose="18 units at bedtime")
    assert question.subject not in [each.subject for each in stay.open]


def test_no_answer_to_a_mimic_question_makes_a_plan_contradict_itself(mimic):
    profile, tried = load_profile("mimic"), set()
    for chart in (each for each in mimic[:60] if not each.no_plan):
        stay = Settling(chart, profile)
        for question in stay.open:
            names = medicines_in(question, read_plan(stay.plan, chart))
            for kind in {each.kind for each in offered(question)} & {"hold", "end", "dose", "add"}:
                if not names or (question.rule, kind) in tried:
                    continue
                tried.add((question.rule, kind))
                dose = "10 units at bedtime" if "insulin" in names[0].lower() else "5 mg twice a day"
                after = Settling(chart, profile).answer(
                    question.question_id, kind, dose=dose, days=4, medicine=names[0]
                )
                assert "text-matches-fields" not in [each.rule for each in after.open], after.words("")
    assert len(tried) > 15
