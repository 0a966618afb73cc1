"""Answering a request that could change nothing, without waking the stay's workflow."""

from homeward.lifecycle.requests import NOTHING_HAS_CHANGED, Inputs, decide_request
from homeward.store import charts, inbox
from homeward.store.database import Db
from homeward.store.locked_stay import lock_stay
from homeward.store.snapshot_inputs import inputs_of_snapshot
from schemas.inbox import Pending, Request


async def answer_if_unchanged(db: Db, row: Pending, request: Request) -> bool:
    """For a site where no model reads notes. In any doubt, it leaves the request to the workflow."""
    async with lock_stay(db, row.stay_id) as locked:
        stay, db = locked.stay, locked.db
        if stay.live or not (stay.lane and stay.version and stay.chart_id) or stay.status == "signed":
            return False
        if await inbox.count_pending(db, stay.stay_id) > 1:
            return False
        made_from = await inputs_of_snapshot(
            db, stay, stay.chart_id, request.profile_id, model_reads_notes=False
        )
        snapshot_id = await charts.reuse_snapshot(db, stay.stay_id, made_from.digest)
        if snapshot_id is None:
            return False
        chart = await charts.load_snapshot(db, snapshot_id)
        inputs = Inputs(chart.snapshot.digest, chart.profile.rule_set, request.author)
        if decide_request(stay, await locked.version(stay.version), inputs) != "unchanged":
            return False
        await locked.finish(row.row_id, NOTHING_HAS_CHANGED)
        return True
