"""From a stay's history to its record: what became of each question, and what people changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from homeward.auditor.parsed_plan import ParsedPlan, read
from homeward.auditor.submission import Submission
from homeward.knowledge.terminology.drugs import formulary
from homeward.needs.recall import needs
from homeward.needs.traits import traits
from homeward.profile import Profile
from homeward.quality.reviews import facts
from homeward.quality.reviews.differences import WHOLE_PLAN, Difference, asked_for, contents, differences
from homeward.quality.reviews.record import Firing, Record, Signature
from schemas.audit import Finding
from schemas.draft import Author
from schemas.learning import Reason, Response
from schemas.snapshot import Snapshot
from schemas.stay import Event, EventKind, FullReport, Version

ROUTED = ("ready", "in_review")
_VOIDED = ("cancelled", "not_applicable", "failed")
_INTERVENTIONS = (EventKind.EDIT, EventKind.ANSWER, EventKind.REVISE, EventKind.AMENDED)
# Only these can change a stay's record.
EVENTS = (*ROUTED, *_VOIDED, *_INTERVENTIONS, EventKind.APPROVE, EventKind.REJECT)


class Chart(NamedTuple):
    snapshot: Snapshot
    profile: Profile


@dataclass(frozen=True)
class History:
    """`charts` are by snapshot id. `based_on` gives the version from which a person made each of theirs."""

    stay: FullReport
    charts: Mapping[int, Chart]
    based_on: Mapping[int, int]

    def version(self, number: int) -> Version | None:
        return next((each for each in self.stay.versions if each.version == number), None)

    def parsed(self, version: Version) -> ParsedPlan:
        return read(Submission(version.plan), *self.charts[version.snapshot_id])


class _Key(NamedTuple):
    """A question is the same one in a later version, even if its wording has moved with the plan."""

    rule: str
    entry: str | None
    fact: str | None
    subject: str | None


@dataclass
class _Question:
    finding: Finding
    of_an_edit: bool
    response: Response = "open"
    by: str | None = None
    reason: Reason | None = None

    def firing(self, key: _Key) -> Firing:
        outcome, by = self.finding.outcome, _person(self.by)
        return Firing(key.rule, key.entry, key.fact, outcome, self.response, by, self.of_an_edit)


@dataclass
class _Review:
    """Follows a stay's events in order. Only a version that was routed was ever before a person."""

    history: History
    questions: dict[_Key, _Question] = field(default_factory=dict)
    advice: dict[tuple[str, str | None], None] = field(default_factory=dict)
    shown: Version | None = None
    # Who has acted on the plan or the chart since `shown` was routed.
    actor: str | None = None

    def take(self, event: Event) -> None:
        if event.kind in ROUTED:
            self._show(self.history.version(event.version))
        elif event.kind in _INTERVENTIONS:
            self.actor = event.actor
        elif event.kind == EventKind.APPROVE:
            self._sign(event)
        elif event.kind == EventKind.REJECT or event.kind in _VOIDED:
            for question in self._unsettled().values():
                question.response = "rejected" if event.kind == EventKind.REJECT else "lapsed"
                question.by = event.actor

    def _unsettled(self) -> dict[_Key, _Question]:
        return {key: each for key, each in self.questions.items() if each.response in ("open", "rejected")}

    def _show(self, version: Version | None) -> None:
        if version is None or version.audit is None:
            return
        chart, earlier = self.history.charts[version.snapshot_id], self.shown
        asked: dict[_Key, Finding] = {}
        for finding in sorted(version.audit.findings, key=lambda each: not each.is_settled):
            if finding.question_id:
                asked[_key(finding, chart)] = finding
            elif finding.outcome != "pass":
                self.advice[finding.rule, _entry(finding, chart.snapshot)] = None

        same_rules = bool(earlier and earlier.audit and earlier.audit.rule_set == version.audit.rule_set)
        for key, question in self._unsettled().items():
            if key not in asked and not self._is_folded(key, version):
                question.response = "changed" if self.actor and same_rules else "lapsed"
                question.by = self.actor
            elif key not in asked:
                question.response = "lapsed"
            elif asked[key].is_settled:
                self._answer(key, asked[key], is_edited=bool(earlier and earlier.plan != version.plan))
        for key, finding in asked.items():
            # One that an answer both raised and settled was never put to anyone.
            if not finding.is_settled:
                known = self.questions.get(key)
                is_an_edit = version.origin in ("edit", "answer")
                self.questions[key] = _Question(finding, known.of_an_edit if known else is_an_edit)
        self.shown, self.actor = version, None

    def _is_folded(self, key: _Key, version: Version) -> bool:
        """Whether it still stands, and is now asked as part of another question."""
        findings = version.audit.findings if version.audit else []
        return any(
            each.asked_with and (each.rule, each.subject) == (key.rule, key.subject) for each in findings
        )

    def _answer(self, key: _Key, finding: Finding, *, is_edited: bool) -> None:
        answer, question = finding.answered, self.questions[key]
        assert answer
        question.by = answer.by
        if answer.kind == "intended":
            question.response = "overridden"
        elif answer.kind == "confirm" or not is_edited:
            question.response = "unchanged"
        else:
            question.response = "changed"
            return
        question.reason = self._reason(key, question.response, answer.words, answer.by, answer.at)

    def _sign(self, event: Event) -> None:
        overrides = event.detail.get("overrides", {})
        for key, question in self._unsettled().items():
            question.by = event.actor
            question.response = "overridden" if key.rule in overrides else "unanswered"
            if key.rule in overrides:
                words = overrides[key.rule]
                question.reason = self._reason(key, "overridden", words, event.actor or "", event.at)

    def _reason(self, key: _Key, response: Response, words: str, by: str, at: datetime) -> Reason:
        stay_id = self.history.stay.stay_id
        return Reason(
            stay_id=stay_id, rule=key.rule, entry=key.entry, response=response, words=words, by=by, at=at
        )


def record_of(history: History) -> tuple[Record, list[Reason]]:
    """For a stay that has been routed. The reasons are kept apart, since they may be about the patient."""
    stay, review = history.stay, _Review(history)
    for event in stay.events:
        review.take(event)
    routed = next(event for event in stay.events if event.kind in ROUTED)
    first = history.version(routed.version)
    causes = first.audit.blocking("fail", "unknown") if first and first.audit else []
    author = _author(history)
    record = Record(
        stay_id=stay.stay_id,
        patient_id=stay.patient_id,
        planner=author.planner if author else stay.planner or "",
        model=author.model if author else stay.model,
        lane=routed.detail["lane"],
        causes=list(dict.fromkeys((each.rule, each.outcome) for each in causes)),
        questions=[question.firing(key) for key, question in review.questions.items()],
        advice=list(review.advice),
        signature=_signature(history, routed),
    )
    return record, list(dict.fromkeys(each.reason for each in review.questions.values() if each.reason))


def _author(history: History) -> Author | None:
    """Of the last draft that was routed before a signature. Replay may have used another planner."""
    author = None
    for event in takewhile(lambda event: event.kind != EventKind.APPROVE, history.stay.events):
        version = history.version(event.version) if event.kind in ROUTED else None
        author = version.author if version and version.author else author
    return author


def _signature(history: History, routed: Event) -> Signature | None:
    """The first one. What is changed after a plan is reopened answers a late result, and not the draft."""
    approval = next((event for event in history.stay.events if event.kind == EventKind.APPROVE), None)
    signed = history.version(approval.version) if approval else None
    if approval is None or signed is None:
        return None
    edits = [
        (history.parsed(base), history.parsed(version))
        for version in history.stay.versions
        if version.version <= signed.version
        if (base := history.version(history.based_on.get(version.version, 0))) and base.plan != version.plan
    ]
    draft = edits[0][0] if edits else history.parsed(signed)
    found = differences((contents(before), contents(after)) for before, after in edits)
    if any(each.change == "added" for each in found):
        profile = history.charts[signed.snapshot_id].profile
        expected = asked_for(needs(edits[-1][1].case, profile.active_rules, profile.knowledge))
        found = [each._replace(expected=each.item in expected) for each in found]
    is_drafted = any(version.author for version in history.stay.versions[: signed.version])
    return Signature(
        by=_person(approval.actor) or "",
        minutes=max((approval.at - routed.at).total_seconds(), 0) / 60,
        traits=traits(draft.case),
        drafted=list(dict.fromkeys(item for item, _ in contents(draft))),
        differences=found if is_drafted else [Difference("added", WHOLE_PLAN)],
    )


def _key(finding: Finding, chart: Chart) -> _Key:
    entry = _entry(finding, chart.snapshot)
    names = map(facts.name, facts.facts_of(finding.rule, entry, chart.profile)) if entry else []
    fact = min((name for name in names if name in finding.message), key=finding.message.index, default=None)
    return _Key(finding.rule, entry, fact, finding.subject)


def _entry(finding: Finding, snapshot: Snapshot) -> str | None:
    """A finding that names none, and is about one of the chart's medicines, counts under that drug's."""
    if finding.entry or not finding.subject:
        return finding.entry
    for medicine in (*snapshot.medications, *snapshot.finished):
        if any(listing.reference in finding.evidence for listing in medicine.listings):
            named = [key for key in formulary().resolve(finding.subject).parts if key in medicine.ingredients]
            if named:
                return f"drugs.{named[0]}"
    return None


def _person(name: str | None) -> str | None:
    """A name that is typed in another case is still one reviewer."""
    return name and " ".join(name.casefold().split())
