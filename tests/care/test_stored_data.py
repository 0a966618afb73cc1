"""What a release stored must open in every later one, and a backup must be enough to carry on from.

`story.py` makes the data. At a release, add its database beside the old ones, under its last migration:

    pytest tests/care/test_stored_data.py --record 0014
"""

import asyncio
import json
from dataclasses import dataclass
from datetime import timedelta

import asyncpg
import pytest

from homeward.services import accounts, amendments, board, follow_through, holds, stays, transitional_care
from homeward.services.worklist import act, close_item, every_item
from homeward.store import database, escalations, reports
from schemas.amendments import AllergyAmendment, BarrierAmendment
from schemas.board import BoardFilter
from schemas.item_actions import Reopen
from schemas.lists import ItemFilter
from schemas.transitional_care import CareDate
from tests.care import recordings, story
from tests.databases import DROP_TABLES, run_sql
from tests.fhir_server import Hospital
from tests.follow_through.stays import on_day
from tests.harness import PATIENCE_SECONDS, REVIEWER, MovableClock, Ward, eventually, soon
from tests.plans import sound_plan
from tests.wire import Wire

# By the first format whose recording has them.
STATUSES = {
    "0005": {"e1": "signed", "e2": "admitted", "e3": "cancelled", "red": "in_review", "kidney": "in_review"},
    "0014": {
        "recalled": "ready",
        "answered": "ready",
        "noted": "in_review",
        "ewest": "admitted",
        "eheld": "admitted",
        "eworked": "signed",
    },
}
A_YEAR_IN_SECONDS = 365 * 86_400


@dataclass
class Restored:
    """`stays` are as they were found. `team` is the webhook, which has been sent nothing before."""

    service: Ward
    stays: dict
    hospital: Hospital
    team: Wire

    def on(self, name):
        """The first arguments of a service that acts on this stay."""
        return self.service.homeward, REVIEWER, self.stays[name].stay_id

    async def amended(self, name):
        """The stay, once its stored chart has been read and audited anew."""
        await amendments.amend(*self.on(name), AllergyAmendment(substance="latex"), PATIENCE_SECONDS)
        stay = await stays.show(*self.on(name))
        assert stay.version > self.stays[name].version
        return stay

    def posted(self, kind):
        bodies = [json.loads(each.body) for each in self.team.asked]
        return [body["data"] for body in bodies if body["type"] == kind]


async def a_plan_is_still_followed_and_another_reviewed(site):
    (following,) = await follow_through.show(*site.on("e1"))
    assert (following.effects, following.results["note"].state) == (following.plan.digest, "done")
    item = following.items[0]
    assert (
        await close_item(site.service.homeward, REVIEWER, item.item_id, done=True, note="")
    ).state == "done"
    edited = await site.service.review(site.stays["kidney"], "edit", plan=sound_plan())
    assert edited.accepted, edited.message


async def amendments_and_answers_stand_through_a_new_audit(site):
    stay = await site.amended("answered")
    assert [(each.number, each.words) for each in stay.amendments] == [
        (2, "Allergy: penicillin (anaphylaxis)"),
        (3, "Allergy: latex"),
    ]
    assert [(each.rule, each.words) for each in stay.answers] == [
        ("allergy", "Stop Amoxicillin: you are allergic to it"),
        ("metformin-egfr", "Intended: Agreed with the kidney team"),
    ]
    medicines = [action.medication for action in stay.plan.actions if action.medication]
    assert [each.name.lower() for each in medicines if each.decision == "stop"] == ["amoxicillin"]
    assert not {"allergy", "metformin-egfr"} & {each.rule for each in stay.audit.blocking("fail")}


async def a_models_reading_of_a_note_is_used_again(site):
    for stay in (await stays.show(*site.on("noted")), await site.amended("noted")):
        (pointed,) = [said for said in stay.from_notes if said.pointed_out_by_model]
        assert (pointed.kind, story.BARRIER in pointed.quote) == ("barrier", True)
    assert story.BARRIER in await stays.note_text(*site.on("noted"), pointed.reference)


async def a_unit_sees_its_own_look_and_the_next(site):
    homeward = site.service.homeward
    (key,) = await accounts.list_keys(homeward, story.OPERATOR)
    nurse = REVIEWER.model_copy(update={"units": key.units})

    async def on_the_board():
        (entry,) = (await board.page_by_place(homeward, nurse, BoardFilter(), 0, timedelta(days=1))).entries
        assert (entry.banner.unit, entry.banner.team, entry.is_stale) == ("4 West", "Medicine", False)
        assert any("Is home safe" in question for question in entry.questions)
        return {barrier.owner for barrier in entry.barriers.found}

    assert await on_the_board() == {"case manager"}
    lift = BarrierAmendment(barrier="The lift is broken", owner="her son")
    await amendments.amend(*site.on("ewest"), lift, PATIENCE_SECONDS)
    assert await on_the_board() == {"case manager", "her son"}


async def a_held_death_is_applied_once_it_is_confirmed(site):
    (hold,) = await holds.still_open(site.service.homeward, REVIEWER)
    assert (hold.stay_id, hold.notice.died) == (site.stays["eheld"].stay_id, True)
    await holds.settle(*site.on("eheld"), hold.event_id, same_patient=True)
    await site.service.until(site.stays["eheld"], lambda now: now.status == "not_applicable")


async def the_dates_of_transitional_care_are_kept_and_added_to(site):
    record = await transitional_care.record_of(*site.on("eworked"))
    assert (record.attempts, record.reached_at) == ([story.NOW], story.NOW)
    assert (record.reconciled_on, record.reconciled) == (on_day(2).date(), "no_visit_yet")
    seen = CareDate(what="visit", on=on_day(4).date())
    record = await transitional_care.record_date(*site.on("eworked"), seen)
    assert (record.visit, record.reconciled) == ("within_7_days", "by_the_visit")


async def worked_items_keep_their_logs_and_their_tasks_follow_them(site):
    homeward, caller, stay_id = site.on("eworked")
    items = {each.kind: each for each in await every_item(homeward, caller, ItemFilter("all", stay_id))}
    call, visit, concern = items["call"], items["visit"], items["concern"]
    assert (call.state, call.escalated_at) == ("done", story.NOW)
    assert [entry.action for entry in call.log] == ["attempt", "call"]
    assert set(call.log[-1].answers.values()) == {"not_asked"}
    assert [entry.action for entry in visit.log] == ["assign", "redate", "defer"]
    assert (visit.assignee, visit.first_due_at) == ("Nurse B", on_day(14))
    assert (visit.due_at, visit.deferred_until) == (on_day(15), on_day(8))
    assert (concern.what, concern.topic, concern.urgency) == ("More tired.", "feeling_worse", "urgent")

    def tasks():
        own = [each for each in site.hospital.all("Task") if each["for"]["reference"] == "Patient/pworked"]
        statuses = {task["description"]: task["status"] for task in own}
        return {item.kind: statuses[item.what] for item in (call, visit)}

    # Homeward takes back only an ending that its ledger shows to be its own.
    assert tasks() == {"call": "completed", "visit": "requested"}
    await act(homeward, caller, call.item_id, Reopen(note="The wrong patient."))
    await close_item(homeward, caller, visit.item_id, done=True, note="")
    await eventually(lambda: tasks() == {"call": "requested", "visit": "completed"})


async def an_escalation_goes_on_to_the_next_in_its_chain_and_repeats_nothing(site):
    def told():
        return [each["role"] for each in site.posted("escalation.digest") if "urgent_concern" in each["new"]]

    async def is_sent():
        return "on-call physician" in told() and not await escalations.unsent(site.service.db)

    site.service.homeward.clock.time = story.NOW + timedelta(hours=1)
    await soon(is_sent)
    assert (told(), site.posted("plan.signed")) == (["on-call physician"], [])


async def the_chart_is_read_again_when_its_time_comes(site):
    following = await site.service.at(story.NOW + timedelta(hours=13), site.stays["eworked"])
    assert (following.state, following.unread) == ("following", None)
    states = {item.kind: item.state for item in following.items}
    assert states == {"call": "open", "visit": "done", "concern": "open"}


# They run in this order, and some move the clock.
CHECKS = {
    "0005": [a_plan_is_still_followed_and_another_reviewed],
    "0014": [
        amendments_and_answers_stand_through_a_new_audit,
        a_models_reading_of_a_note_is_used_again,
        a_unit_sees_its_own_look_and_the_next,
        a_held_death_is_applied_once_it_is_confirmed,
        the_dates_of_transitional_care_are_kept_and_added_to,
        worked_items_keep_their_logs_and_their_tasks_follow_them,
        an_escalation_goes_on_to_the_next_in_its_chain_and_repeats_nothing,
        the_chart_is_read_again_when_its_time_comes,
    ],
}


@pytest.fixture
def settings_at(hospital, tmp_path):
    """The site's settings, with a clock that stands at this time and a webhook at `team`."""
    hospital.takes("DocumentReference", "CarePlan", "Task")
    hospital.lets_update("CarePlan", "Task")
    (profile := tmp_path / "site.toml").write_text(story.SITE_PROFILE)

    def settings(time, team):
        clock = MovableClock()
        clock.time = time
        return {
            "clock": clock,
            "profile": str(profile),
            "write_back": True,
            "webhook_url": team.origin,
            "webhook_secret": story.SECRET,
            "replay_every_seconds": A_YEAR_IN_SECONDS,
        }

    return settings


@pytest.fixture
def opens_whole_and_carries_on(site, hospital, settings_at, open_ward, open_service):
    async def check():
        stored_format, last_event_at = await format_and_time(site.database_url)
        formats = [each for each in CHECKS if each <= stored_format]
        async with database.connect(site.database_url) as db:
            found = {name_of(stay): stay async for stay in reports.stays(db)}
        statuses = {name: status for each in formats for name, status in STATUSES[each].items()}
        assert {name: stay.status for name, stay in found.items()} == statuses

        with Wire() as team:
            settings = settings_at(last_event_at + timedelta(minutes=5), team)
            if "recalled" in found:
                # A command signs under the stored site profile. A resident worker would replace that.
                async with open_ward(**settings) as ward:
                    assert "has been recalled" in (await ward.review(found["recalled"], "approve")).message
            async with open_service(**settings) as service:
                await every_page_opens(service, found)
                for each in formats:
                    for carries_on in CHECKS[each]:
                        await carries_on(Restored(service, found, hospital, team))

    return check


async def format_and_time(database_url):
    """Before any migration."""
    connection = await asyncpg.connect(database_url)
    row = await connection.fetchrow("SELECT version_num, (SELECT max(at) FROM events) FROM alembic_version")
    await connection.close()
    return row


def name_of(stay):
    return stay.encounter_id if stay.patient_id[0] == "p" else stay.patient_id


async def every_page_opens(service, found):
    await service.http.get(await service.link())
    lists = ["/", "/board", "/worklist?view=all", "/transitional-care", "/quality"]
    for path in [*lists, *(f"/stays/{stay.stay_id}" for stay in found.values())]:
        assert (await service.http.get(path)).status_code == 200, path


@pytest.mark.parametrize("name", recordings.NAMES)
async def test_a_stored_database_opens(bare_site, hospital, opens_whole_and_carries_on, name):
    await recordings.restore(name, bare_site.database_url, hospital)
    await opens_whole_and_carries_on()
    assert hospital.writes == []


async def test_a_backup_of_postgres_alone_is_enough(
    site,
    hospital,
    claude,
    settings_at,
    open_service,
    opens_whole_and_carries_on,
    monkeypatch,
    tmp_path,
    request,
):
    with Wire() as team, monkeypatch.context() as patched:
        settings = settings_at(story.NOW, team) | {
            "note_reader": "claude",
            "public_url": "https://homeward.test",
        }
        patched.setenv("HOMEWARD_PROFILE", settings["profile"])
        async with open_service(**settings) as service:
            await story.tell(service, hospital, claude)
    backup, url, written = tmp_path / "homeward.dump", site.database_url, hospital.writes
    await asyncio.to_thread(recordings.tool, "pg_dump", "--format=custom", f"--file={backup}", url)
    if name := request.config.getoption("--record"):
        await asyncio.to_thread(recordings.record, name, url, hospital)

    await run_sql(url, DROP_TABLES)
    restoring = "pg_restore", "--no-owner", "--exit-on-error", f"--dbname={url}", backup
    await asyncio.to_thread(recordings.tool, *restoring)
    await opens_whole_and_carries_on()
    assert hospital.writes == written
