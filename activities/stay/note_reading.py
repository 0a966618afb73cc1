"""Having a model point at statements in a stay's notes, where the site has turned that on."""

from datetime import datetime

import structlog
from temporalio import activity

from activities.context import Activities
from activities.stay.chart import profile_for
from activities.threads import in_thread
from homeward.chart.chart import Chart
from homeward.chart.notes.documents import Note, written_notes
from homeward.chart.source import Source
from homeward.chart.summarize import stay_in, summarize
from homeward.planner.note_reader import LONGEST_NOTE, point_at
from homeward.store import charts, note_readings
from schemas.workflow import NotesToRead

log = structlog.get_logger("homeward")


class NoteActivities(Activities):
    @activity.defn
    async def read_notes(self, asked: NotesToRead) -> None:
        """Each reading is stored as it comes, so a retry asks only for the rest."""
        stay, profile_id = await profile_for(self.db, asked.fetched.row)
        source = (await charts.load_profile(self.db, profile_id)).source
        chart = await charts.load_chart(self.db, asked.fetched.chart_id)
        notes, identifiers = await in_thread(_notes_of, chart, stay.encounter_id, source, self.clock.now())
        known = await note_readings.of_patient(self.db, chart.patient_id)
        model = self.context.model_for(asked.reader.planner, asked.reader.model)
        for version, note in {each.version: each for each in notes if each.version not in known}.items():
            pointers = await point_at(note, identifiers, model)
            if pointers is None:
                log.warning("the model would not read a note", stay_id=stay.stay_id)
                continue
            await note_readings.add(self.db, chart.patient_id, version, model.name, pointers)


def _notes_of(chart: Chart, encounter_id: str, source: Source, now: datetime) -> tuple[list[Note], list[str]]:
    snapshot = summarize(chart, encounter_id, source, now)
    notes = [] if snapshot.no_plan else written_notes(stay_in(chart, encounter_id, source, now))
    return [each for each in notes if 0 < len(each.text) <= LONGEST_NOTE], snapshot.identifiers
