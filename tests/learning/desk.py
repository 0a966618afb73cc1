"""Planning and reviewing with the real activities on real Postgres, in the workflow's order.

Temporal is left out, since it is not what these tests are about, and would take most of their time.
"""

from activities.stay.chart import ChartActivities
from activities.stay.editing import EditActivities
from activities.stay.planning import PlanningActivities
from activities.stay.requests import RequestActivities
from activities.stay.review import ReviewActivities
from activities.stay.signing import SigningActivities
from homeward.services import learning
from homeward.store import inbox
from schemas.inbox import Review
from schemas.workflow import Attempt, InboxRow, Routing
from tests.harness import PROTOCOL, REVIEWER, Ward
from workers.planners import Planners
from workers.settings import Settings
from workers.worker import context_for

DEFAULT = {"extends": "default"}


class Desk(Ward):
    def __init__(self, homeward):
        super().__init__(homeward)
        settings = Settings()
        self.context = context_for(homeward, settings, Planners(settings))

    async def plan(self, bundle, author=PROTOCOL, profile="default", name="patient"):
        work = await self._summarized(await self.request(bundle, author, profile, name))
        await RequestActivities(self.context).begin_planning(work)
        planning, attempt = PlanningActivities(self.context), Attempt(work, 1)
        drafted = await planning.draft_plan(attempt)
        if drafted.version:
            await planning.audit_plan(drafted)
        await planning.route_plan(Routing(attempt))
        return await self.stay(work.row.stay_id)

    async def review(self, stay, decision, reviewer="Reviewer A", **fields):
        """Returns the stay as it then is. The review must be accepted."""
        review = Review(decision=decision, version=stay.version, reviewer=reviewer, **fields)
        row = await inbox.add_review(self.db, stay.stay_id, review)
        if decision == "reject":
            await ReviewActivities(self.context).reject_plan(InboxRow(row.stay_id, row.row_id))
        elif decision == "approve":
            await SigningActivities(self.context).sign_plan(await self._summarized(row))
        else:
            await EditActivities(self.context).save_edit(await self._summarized(row))
        reply = (await inbox.replies(self.db, [row.row_id]))[row.row_id]
        assert reply.accepted, reply.message
        return await self.stay(stay.stay_id)

    async def add(self, stay, *actions, reviewer="Reviewer A"):
        plan = stay.plan.model_dump()
        return await self.review(
            stay, "edit", reviewer, plan=plan | {"actions": [*plan["actions"], *actions]}
        )

    async def sign(self, stay, reviewer="Reviewer A", reason="Agreed with the consultant"):
        """Overrides whatever still fails."""
        overrides = {finding.rule: reason for finding in stay.audit.blocking("fail")}
        return await self.review(stay, "approve", reviewer, overrides=overrides)

    async def learned(self, caller=REVIEWER, written=DEFAULT):
        await learning.catch_up(self.homeward)
        return await learning.overview(self.homeward, caller, written)

    async def _summarized(self, row):
        charts = ChartActivities(self.context)
        return await charts.summarize(await charts.fetch_chart(InboxRow(row.stay_id, row.row_id)))


def visit(details, days=14):
    return {"type": "follow_up", "details": details, "deadline_hours": 24 * days}


def blood_test(name, days=7):
    return {
        "type": "monitoring",
        "details": f"Blood test: {name}.",
        "tests": [name],
        "deadline_hours": 24 * days,
    }


def teaching(details):
    return {"type": "education", "details": details}
