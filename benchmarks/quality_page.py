"""How fast Quality answers with 10,000 reviewed stays, and what it costs to count one review.

python -m benchmarks.quality_page ../shared/data/mimic [PATIENTS]

Each stay is edited and signed by a script, and is then copied as another patient's. A copy has no
follow-through, so it adds nothing to the page's outcomes after discharge.
"""

import asyncio
import sys
import time
from ipaddress import ip_address
from itertools import islice
from pathlib import Path

import httpx2

from benchmarks.console import multiply, timed
from benchmarks.embedded import own_servers
from homeward.services import learning, reviews, stays
from homeward.store import review_records
from homeward.store.database import Db
from schemas.inbox import Review
from schemas.plan import Action
from schemas.stay import StayReport
from workers import sockets
from workers.cli.batch import plan_all
from workers.cli.caller import this_user
from workers.cli.inputs import open_export
from workers.cli.login import sign_in_link
from workers.client import Connected
from workers.planners import Planners
from workers.servers import Servers
from workers.settings import Settings
from workers.web.app import serving
from workers.worker import working

TIMES, WAIT_SECONDS = 7, 120
_ADDED = ["See a dietitian.", "See a podiatrist.", "See a physical therapist.", "See a pharmacist."]
_COPIED = {
    "episodes": {},
    "review_records": {
        "last_event": "(SELECT max(id) FROM events)",
        "record": "(record::jsonb || "
        "jsonb_build_object('stay_id', stay_id || n, 'patient_id', stay_id || n))::json",
    },
}


async def edit_and_sign(homeward: Connected, stay: StayReport, number: int) -> None:
    async def send(**decided: object) -> None:
        review = Review.model_validate({"reviewer": f"Reviewer {number % 3}"} | decided)
        sent = await reviews.send(homeward, this_user(), stay.stay_id, review, WAIT_SECONDS)
        assert sent.reply and sent.reply.accepted

    assert stay.plan and stay.audit
    added = Action(type="follow_up", details=_ADDED[number % len(_ADDED)], deadline_hours=336)
    edited = stay.plan.model_copy(update={"actions": [*stay.plan.actions, added]})
    await send(decision="edit", version=stay.version, plan=edited)
    overrides = {finding.rule: "Scripted" for finding in stay.audit.blocking("fail", "unknown")}
    await send(decision="approve", version=stay.version + 1, overrides=overrides, acknowledge=True)


async def seconds_to_count(db: Db, stay_ids: list[str]) -> float:
    started = time.perf_counter()
    await review_records.refresh(db, stay_ids)
    return (time.perf_counter() - started) / len(stay_ids)


async def measure(homeward: Connected, settings: Settings, data: Path, patients: int | None) -> None:
    with sockets.bind(ip_address("127.0.0.1"), 0, "port") as bound:
        url = f"http://{sockets.address_of(bound)}"
        async with (
            serving(bound, homeward, settings) as site,
            httpx2.AsyncClient(base_url=url, trust_env=False, timeout=WAIT_SECONDS) as http,
        ):
            with open_export([data], site.profile) as export:
                found = dict(islice(export.find_stays(site.profile.source, []).items(), patients))
                await plan_all(homeward, export, found, site.request)
            planned = [stay async for stay in stays.every(homeward, this_user()) if stay.plan]
            for number, stay in enumerate(planned):
                await edit_and_sign(homeward, stay, number)
            seconds = await seconds_to_count(homeward.db, [stay.stay_id for stay in planned])
            print(f"Counting one review takes {1000 * seconds:.0f} ms, over {len(planned)} stays.")

            await multiply(homeward.db, _COPIED)
            learned = await learning.overview(homeward, this_user(), site.request.profile_id)
            await http.get(await sign_in_link(homeward, settings, url))
            print(
                f"| With {learned.stays:,} stays and {len(learned.proposals)} proposals | Median, ms | 95th |"
            )
            await timed("`/healthz`, which does nothing", http, "/healthz", times=TIMES)
            await timed("Quality", http, "/quality", times=TIMES)
            await timed(
                "A rule's reasons", http, f"/quality/reasons?rule={learned.rules[0].rule}", times=TIMES
            )
            for proposal in learned.proposals[:1]:
                await timed("A proposal", http, f"/quality/proposals/{proposal.proposal_id}", times=TIMES)


async def main(settings: Settings, servers: Servers) -> None:
    async with working(settings, servers, Planners(settings)) as homeward:
        await measure(homeward, settings, Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None)


if __name__ == "__main__":
    with own_servers(profile="mimic") as own:
        asyncio.run(main(*own))
