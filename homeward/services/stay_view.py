"""One stay, with all that its pages and papers are made from."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from homeward.auditor.parsed_plan import ParsedPlan
from homeward.auditor.pending import chasing
from homeward.auditor.unmet_needs import due_hours
from homeward.documents.changes import Changes, changes
from homeward.documents.drug_results import results_that_bear_on
from homeward.documents.evidence import facts_of
from homeward.documents.reconciliation import Line, read_plan, reconciliation, undecided_actions
from homeward.documents.wording import due_at
from homeward.edits.questions import drug_key, medicines_in, offered
from homeward.errors import NotFoundError
from homeward.lifecycle.transitions import EDITABLE
from homeward.quality.discharge import Discharge
from homeward.store.charts import StoredSnapshot
from schemas.answers import StoredAnswer
from schemas.audit import Answer, Finding
from schemas.events import Hold
from schemas.following import Following
from schemas.lists import Contact
from schemas.medicine import Medicine
from schemas.plan import Action, Plan
from schemas.results import Result
from schemas.snapshot import Snapshot
from schemas.stay import Event, EventKind, FullReport, Version
from schemas.transitional_care import CareRecord


@dataclass(frozen=True)
class StayView:
    """`stored` is the chart that the current version was audited against.

    `earlier` is the discharge from which this stay is a return.
    """

    stay: FullReport
    stored: StoredSnapshot | None
    followings: list[Following]
    holds: list[Hold]
    contact: Contact
    care_record: CareRecord | None = None
    earlier: Discharge | None = None
    can_be_amended: bool = False

    @property
    def signed(self) -> list[Following]:
        return [each for each in self.followings if each.state != "unsigned"]

    @property
    def preview(self) -> Following | None:
        return next((each for each in self.followings if each.state == "unsigned"), None)

    @property
    def snapshot(self) -> Snapshot | None:
        return self.stored.snapshot if self.stored else None

    @property
    def version(self) -> Version | None:
        return self.numbered(self.stay.version) if self.stay.plan else None

    @property
    def approval(self) -> Event | None:
        approvals = [event for event in self.stay.events if event.kind == EventKind.APPROVE]
        return approvals[-1] if self.stay.status == "signed" else None

    @property
    def can_be_changed(self) -> bool:
        return self.stay.status in EDITABLE and self.stored is not None

    @cached_property
    def facts(self) -> dict[str, str]:
        return facts_of(self.snapshot) if self.snapshot else {}

    @cached_property
    def parsed(self) -> ParsedPlan:
        return read_plan(self.stay.plan or Plan(actions=[], confidence=0), self.chart.snapshot)

    @property
    def medicines(self) -> list[Line]:
        return reconciliation(self.parsed)

    @property
    def about_medicines(self) -> list[Action]:
        return undecided_actions(self.parsed)

    @property
    def chart(self) -> StoredSnapshot:
        if self.stored is None:
            raise NotFoundError("This stay's chart has not been read yet.")
        return self.stored

    @property
    def is_replanned(self) -> bool:
        return any(each.reopening and each.version < self.stay.version for each in self.signed)

    @staticmethod
    def due_hours(action: Action) -> float | None:
        return due_hours(action)

    @property
    def reopened_because(self) -> str | None:
        """From when a signed plan is reopened until the next signature."""
        last = self.signed[-1] if self.signed else None
        is_reopened = last is not None and last.state == "replanning" and self.stay.status != "signed"
        return last.reopening.words if last and last.reopening and is_reopened else None

    def due_at(self, action: Action) -> datetime | None:
        """After a replan, only the worklist knows what an action's deadline counts from."""
        items = [item for each in self.signed if each.version == self.stay.version for item in each.items]
        pending = self.chart.snapshot.pending
        chased = {result.reference for result in pending if chasing(result, [action], pending)}
        own = (each for each in items if each.what.startswith(action.details) or chased & set(each.awaits))
        listed = next((item.due_at for item in own), None)
        banner = self.chart.snapshot.banner
        due = listed or (None if self.is_replanned else due_at(action, banner.discharged_at))
        if due is None:
            return None
        # Postgres gives UTC, where an American evening is already the next day.
        charted = banner.discharged_at or banner.admitted_at
        return due.astimezone(self.chart.profile.time_zone or (charted.tzinfo if charted else None))

    @staticmethod
    def answers_to(finding: Finding) -> list[Answer]:
        return offered(finding)

    def medicines_in(self, finding: Finding) -> list[str]:
        return medicines_in(finding, self.parsed)

    def charted(self, name: str) -> list[Medicine]:
        """What the chart lists of a medicine that is being edited."""
        return [each for each in self.chart.snapshot.medications if drug_key(each.name) == drug_key(name)]

    def results_for(self, name: str) -> list[Result]:
        return results_that_bear_on(name, self.chart.snapshot, self.chart.profile)

    @property
    def answers_that_changed_the_plan(self) -> list[StoredAnswer]:
        """Their questions are no longer asked, so no finding shows them."""
        asked = {each.question_id for each in self.stay.audit.findings} if self.stay.audit else set()
        return [each for each in self.stay.answers if asked.isdisjoint(each.covers)]

    def quoted_in(self, finding: Finding) -> list[int]:
        """The places, among the snapshot's statements, of those that a finding quotes."""
        statements = self.snapshot.from_notes if self.snapshot else []
        cited = [(at, said) for at, said in enumerate(statements) if said.reference in finding.evidence]
        return [at for at, said in cited if said.quotation(60)[:-2] in finding.message][:1]

    def numbered(self, number: int) -> Version | None:
        return next((each for each in self.stay.versions if each.version == number), None)

    def changes(self, since: int, until: int) -> Changes | None:
        before, after = self.numbered(since), self.numbered(until)
        return changes(before.plan, after.plan) if before and after and since != until else None
