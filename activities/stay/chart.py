"""From a stay to its snapshot."""

from temporalio import activity

from activities.context import Activities, Context
from activities.stay.summarizer import Reading, Summarizer
from homeward.chart.chart import Chart
from homeward.errors import NotFoundError, RefusedError
from homeward.store import charts, inbox, site_profile
from homeward.store.code_digest import code_digest
from homeward.store.database import Db
from homeward.store.locked_stay import LockedStay, lock_stay
from homeward.store.snapshot_inputs import inputs_of_snapshot
from schemas.execution import WritePermissions
from schemas.inbox import Look, Request, Review
from schemas.stay import StoredStay
from schemas.workflow import Fetched, InboxRow, Summarized


class ChartActivities(Activities):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        # A file's ids may not be the server's, so nothing is written for its stays.
        self._permissions = WritePermissions(webhook=context.site_permissions.webhook)
        self._summarizer = Summarizer(context)
        code_digest()  # Now, before an upgrade can replace the files of the code that is running.

    @activity.defn
    async def fetch_chart(self, row: InboxRow) -> Fetched:
        """The latest chart that was imported for this stay, or read from the server."""
        async with lock_stay(self.db, row.stay_id) as locked:
            chart_id = kept_chart(locked.stay)
            await adopt_site_profile(locked, row, self.context)
            if not locked.stay.live and locked.stay.reach != self._permissions:
                await locked.update(reach=self._permissions)
            return Fetched(row, chart_id)

    @activity.defn
    async def summarize(self, fetched: Fetched) -> Summarized:
        row = fetched.row
        stay, profile_id = await profile_for(self.db, row)
        source = (await charts.load_profile(self.db, profile_id)).source
        inputs = await inputs_of_snapshot(
            self.db, stay, fetched.chart_id, profile_id, model_reads_notes=bool(self.context.note_reader)
        )
        if snapshot_id := await charts.reuse_snapshot(self.db, row.stay_id, inputs.digest):
            return Summarized(row, snapshot_id, fetched.chart_id)
        reading = Reading(
            stay.encounter_id,
            source,
            self.clock.now(),
            inputs.pointers,
            inputs.amendments,
            past_the_discharge=inputs.was_reopened,
        )
        snapshot, is_live = await self._summarizer.summary(fetched.chart_id, reading)
        # Only a finished stay from a file is read the same way at any time.
        is_timeless = snapshot.banner.discharged_at is not None and not is_live
        snapshot_id = await charts.save_snapshot(
            self.db, row.stay_id, profile_id, snapshot, inputs.digest if is_timeless else None
        )
        return Summarized(row, snapshot_id, fetched.chart_id)


def check_patient(chart: Chart, stay: StoredStay) -> None:
    if chart.patient_id != stay.patient_id:
        raise RefusedError("the Encounter now belongs to another patient")


def kept_chart(stay: StoredStay) -> int:
    if stay.chart_id is None:
        raise NotFoundError(
            "it was deleted after its retention period, so plan the stay again from its source"
        )
    return stay.chart_id


async def adopt_site_profile(locked: LockedStay, row: InboxRow, context: Context) -> None:
    """A review is under the site's rules of today. With no site profile, a stay keeps the one it has."""
    if isinstance(await inbox.read(locked.db, row.stay_id, row.row_id), Review):
        profile_id = context.site_profile_id or await site_profile.recorded(locked.db)
        if profile_id:
            await locked.update(profile_id=profile_id)


async def profile_for(db: Db, row: InboxRow) -> tuple[StoredStay, int]:
    """A request or a look names its profile. A review is under the stay's."""
    async with lock_stay(db, row.stay_id) as locked:
        asked = await inbox.read(locked.db, row.stay_id, row.row_id)
    profile_id = asked.profile_id if isinstance(asked, Request | Look) else locked.stay.profile_id
    if profile_id is None:  # A look gave way to other work just as its activity began.
        raise NotFoundError("this work has already been given up")
    return locked.stay, profile_id
