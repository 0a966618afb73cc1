"""What the Auditor says of a plan."""

import hashlib
from datetime import datetime
from typing import Literal

from pydantic import computed_field

from schemas.base import Contract
from schemas.plan import Category

Outcome = Literal["pass", "fail", "unknown"]
Severity = Literal["block", "advise"]
FixBy = Literal["planner", "prescriber"]
Verdict = Literal["pass", "flagged", "rejected"]
AnswerKind = Literal[
    "stop", "hold", "continue", "end", "dose", "add", "arrange", "delay", "confirm", "intended"
]
Lane = Literal["green", "yellow", "red"]


class Answer(Contract):
    """One way to settle a question. `needs` is what the person must then supply."""

    kind: AnswerKind
    label: str
    needs: Literal["reason", "dose", "date", "text"] | None = None

    @property
    def prompt(self) -> str:
        return f"{self.label} ({self.needs})" if self.needs else self.label


class RecordedAnswer(Contract):
    """What a person answered. `words` say it whole, as in "Hold it for 3 days: her creatinine is rising"."""

    kind: AnswerKind
    words: str
    by: str
    at: datetime

    @property
    def settles(self) -> bool:
        """Putting off the discharge leaves the question to be answered later."""
        return self.kind != "delay"


class Finding(Contract):
    rule: str
    outcome: Outcome
    severity: Severity
    fix_by: FixBy
    message: str
    evidence: list[str]
    threshold: str
    source: str
    subject: str | None = None
    answers: list[Answer] = []
    # The rule of another finding with the same cause, whose message speaks for this one too.
    asked_with: str | None = None
    answered: RecordedAnswer | None = None
    # The entry whose fact it rests on, as a profile names it: "conditions.heart-failure".
    entry: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def question_id(self) -> str | None:
        """None unless it is a question. It changes with the message or the evidence, and so is asked anew."""
        if self.severity != "block" or self.outcome == "pass":
            return None
        asked = "\n".join([self.rule, self.outcome, self.message, *sorted(self.evidence)])
        return hashlib.sha256(asked.encode()).hexdigest()[:8]

    @property
    def is_settled(self) -> bool:
        return self.answered is not None and self.answered.settles


class Audit(Contract):
    verdict: Verdict
    coverage_all: bool
    missing: list[Category]
    findings: list[Finding]
    rule_set: str

    def blocking(self, *outcomes: Outcome) -> list[Finding]:
        """Those that no person has settled. `verdict` is the rules' own word, and ignores answers."""
        return [
            f for f in self.findings if f.severity == "block" and f.outcome in outcomes and not f.is_settled
        ]

    def advice(self) -> list[Finding]:
        """Without what another finding already says."""
        return [
            f for f in self.findings if f.severity == "advise" and f.outcome != "pass" and not f.asked_with
        ]
