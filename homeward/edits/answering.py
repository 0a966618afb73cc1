"""Answering a question: check the answer, make its edit, and note which questions it has settled."""

from dataclasses import dataclass
from datetime import date, datetime

from homeward.auditor.answers import INTENDED
from homeward.auditor.audit import audit
from homeward.auditor.parsed_plan import ParsedPlan, read
from homeward.auditor.submission import Submission
from homeward.documents.wording import days as in_days
from homeward.edits.answer_edits import Picked, actions_after
from homeward.edits.following_needs import with_needs_followed
from homeward.edits.questions import drug_key, medicines_in, offered
from homeward.errors import InputError
from homeward.profile import Profile
from schemas.answers import GivenAnswer, StoredAnswer
from schemas.audit import Answer, Audit, Finding
from schemas.plan import Plan
from schemas.snapshot import Snapshot

_ABOUT_A_MEDICINE = ("stop", "hold", "continue", "end", "dose", "add")
# These checks only say that the plan differs from the orders, which whoever changed a medicine knows.
_DIFFERS_FROM_ORDERS = frozenset(
    {"departure", "dose-as-ordered", "dose-unsourced", "withdrawn", "not-prescribed", "resumed-unordered"}
)
_LONGEST_DAYS = 3_660


@dataclass(frozen=True)
class Answered:
    plan: Plan
    audit: Audit
    answer: StoredAnswer


def answer(
    plan: Plan,
    audited: Audit,
    given: GivenAnswer,
    snapshot: Snapshot,
    profile: Profile,
    by: str,
    now: datetime,
) -> Answered:
    """Raises InputError, in words for the person, if the answer cannot be taken."""
    question = _question(audited, given.question)
    choice = _choice(question, given)
    parsed = read(Submission(plan), snapshot, profile)
    picked = Picked(given, _medicine(question, given, parsed), _days(given, snapshot, now))

    edited = plan.model_copy(update={"actions": actions_after(picked, parsed, profile)})
    if edited != plan:
        edited = with_needs_followed(plan, edited, snapshot, profile)
    after = audit(edited, snapshot, profile)

    covers = [
        each.question_id for each in after.findings if _is_covered(each, question, picked, after, profile)
    ]
    if edited == plan and question.question_id not in covers:
        raise InputError("The plan already says that, and the question remains. Pick another answer.")
    stored = StoredAnswer(
        kind=given.kind,
        words=_in_words(choice, picked),
        by=by,
        at=now,
        rule=question.rule,
        question=question.message,
        covers=[each for each in covers if each],
    )
    return Answered(edited, after, stored)


def _question(audited: Audit, named: str) -> Finding:
    named = named.lower()
    found = [each for each in audited.findings if each.question_id == named]
    found = found or [each for each in audited.blocking("fail", "unknown") if each.rule == named]
    if len(found) > 1 and found[0].question_id != named:
        raise InputError("That rule has several questions open. Name one by its question_id.")
    if not found:
        raise InputError("That question is no longer asked. Read the plan as it now stands.")
    return found[0]


def _choice(question: Finding, given: GivenAnswer) -> Answer:
    choices = {each.kind: each for each in offered(question)}
    choice = INTENDED if given.kind == "intended" else choices.get(given.kind)
    if choice is None:
        raise InputError(f"This question takes only these answers: {', '.join(choices)}.")
    if choice.needs in ("reason", "text") and not any(map(str.isalpha, given.text or "")):
        raise InputError(f'"{choice.label}" needs a few words.')
    if choice.needs == "dose" and not given.dose:
        raise InputError(f'"{choice.label}" needs a dose, as in "5 mg once a day".')
    if choice.needs == "date" and not (given.days or given.until):
        raise InputError(f'"{choice.label}" needs a last day, or a number of days.')
    return choice


def _medicine(question: Finding, given: GivenAnswer, parsed: ParsedPlan) -> str | None:
    if given.kind not in _ABOUT_A_MEDICINE:
        return None
    names = medicines_in(question, parsed)
    if given.medicine:
        own = next((name for name in names if drug_key(name) == drug_key(given.medicine)), None)
        if own is None and given.kind != "add":
            raise InputError("The question is not about that medicine.")
        return own or given.medicine
    if len(names) == 1 or (names and drug_key(names[0]) == drug_key(question.subject or "")):
        return names[0]
    raise InputError(f"Say which medicine: {' or '.join(names)}." if names else "Say which medicine.")


def _days(given: GivenAnswer, snapshot: Snapshot, now: datetime) -> int | None:
    """The day of discharge is day 1."""
    if given.until is None:
        return given.days
    days = (given.until - _day_of_discharge(snapshot, now)).days + 1
    if given.days not in (None, days):
        raise InputError("Give a last day or a number of days, and not both.")
    if not 1 <= days <= _LONGEST_DAYS:
        raise InputError("The last day must be between the discharge and ten years after it.")
    return days


def _day_of_discharge(snapshot: Snapshot, now: datetime) -> date:
    banner = snapshot.banner
    local_now = now.astimezone(banner.admitted_at.tzinfo) if banner.admitted_at else now
    if banner.discharged_at:
        return banner.discharged_at.date()
    # Counted from an expected day that has passed, a course would run beyond its last day.
    return max(banner.expected_discharge or local_now, local_now).date()


def _is_covered(finding: Finding, question: Finding, picked: Picked, after: Audit, profile: Profile) -> bool:
    """A hazard that an edit leaves, or brings, is never covered: it is asked in its turn."""
    if finding.question_id is None:
        return False
    is_the_same = finding.rule == question.rule and finding.subject == question.subject
    if picked.medicine is None:
        is_reworded = picked.given.kind == "arrange" and is_the_same and finding.evidence == question.evidence
        return finding.question_id == question.question_id or is_reworded
    if not _is_about(finding, picked.medicine, question):
        return False
    # Findings with one cause are asked as one, and the answer must settle each of them.
    folded = [each for each in after.findings if _is_folded_into(each, finding)]
    return all(
        profile.rules[part.rule].check in _DIFFERS_FROM_ORDERS or _is_settled_by(picked, part, folded)
        for part in (finding, *folded)
    )


def _is_about(finding: Finding, medicine: str, question: Finding) -> bool:
    if finding.subject:
        return drug_key(finding.subject) == drug_key(medicine) or finding.subject == question.subject
    return f" {medicine.lower()}" in f" {finding.message.lower()}"


def _is_folded_into(finding: Finding, leader: Finding) -> bool:
    return finding.asked_with == leader.rule and finding.subject == leader.subject


def _is_settled_by(picked: Picked, finding: Finding, folded: list[Finding]) -> bool:
    """Whoever gives a dose has said that the medicine goes on, and has not said for how long."""
    if finding.outcome != "unknown":
        return False
    kinds = [each.kind for each in finding.answers]
    if folded and finding not in folded:
        # It offers the others' answers too. Only its first is surely its own, and ending the medicine.
        kinds = [kind for kind in kinds if kind in (kinds[0], "stop", "hold")]
    return picked.given.kind in kinds or (picked.given.kind == "dose" and "continue" in kinds)


def _in_words(choice: Answer, picked: Picked) -> str:
    given, name = picked.given, picked.medicine
    length = f"for {in_days(picked.days)}" if picked.days else ""
    decided = {
        "stop": f"Stop {name}",
        "hold": f"Hold {name} {length}",
        "continue": f"Continue {name}",
        "end": f"Continue {name} {length}",
        "dose": f"Give {name} {given.dose} {length}",
        "add": f"Prescribe {name} {given.dose} {length}",
        "confirm": "Checked",
        "intended": "Intended",
    }.get(given.kind, choice.label)
    return f"{decided.strip()}: {given.text}" if given.text else decided.strip()
