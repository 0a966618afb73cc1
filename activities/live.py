"""Reading a stay's chart from the hospital's server."""

from temporalio import activity

from activities.chart import profile_for
from activities.context import Context
from homeward.fhir.faults import RefusedError
from homeward.fhir.live import read_chart
from homeward.fhir.server import FhirServer
from homeward.store import charts
from homeward.store.record import open_record
from schemas.steps import Fetched, Row


class LiveSteps:
    def __init__(self, context: Context, server: FhirServer) -> None:
        self.pool, self.server = context.pool, server

    @activity.defn
    async def fetch_live_chart(self, row: Row) -> Fetched:
        stay, profile_id = await profile_for(self.pool, row)
        source = (await charts.load_profile(self.pool, profile_id)).source
        chart = await read_chart(self.server, stay.encounter_id, source)
        if chart.patient_id != stay.patient_id:
            raise RefusedError("the Encounter now belongs to another patient")
        chart_id = await charts.save_chart(self.pool, chart)
        async with open_record(self.pool, row.stay_id) as record:
            await record.update(chart_id=chart_id)
        return Fetched(row, chart_id)
