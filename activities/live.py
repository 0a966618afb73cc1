"""Reading a stay's chart from the hospital's server."""

from temporalio import activity

from activities.chart import check_patient, profile_for
from activities.context import Context
from homeward.fhir.live import read_chart
from homeward.fhir.server import FhirServer
from homeward.fhir.writing import reach_of
from homeward.store import charts
from homeward.store.record import open_record
from schemas.steps import Fetched, Row


class LiveSteps:
    def __init__(self, context: Context, server: FhirServer) -> None:
        self.pool, self.server, self.reach = context.pool, server, context.reach

    @activity.defn
    async def fetch_live_chart(self, row: Row) -> Fetched:
        stay, profile_id = await profile_for(self.pool, row)
        source = (await charts.load_profile(self.pool, profile_id)).source
        chart = await read_chart(self.server, stay.encounter_id, source)
        check_patient(chart, stay)
        chart_id, reach = await charts.save_chart(self.pool, chart), await reach_of(self.server, self.reach)
        async with open_record(self.pool, row.stay_id) as record:
            await record.update(chart_id=chart_id, reach=reach)
        return Fetched(row, chart_id)
