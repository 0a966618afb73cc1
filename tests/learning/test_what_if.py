"""Trying a profile on the stored plans."""

import asyncio
from datetime import timedelta

import pytest

from homeward.store import amendments, charts
from schemas.amendments import AllergyAmendment
from tests.charts import creatinine, prescription
from tests.plans import METFORMIN_IN_KIDNEY_FAILURE, sound_chart

KIDNEY = sound_chart(*METFORMIN_IN_KIDNEY_FAILURE)
SOFTER = '[rules.metformin-egfr]\nseverity = "advise"\n'
LOCAL_NAME = '[source.drug_names]\n"Sugar pill 7" = "metformin"\n'
LOCALLY_NAMED = [prescription("Sugar pill 7", "500 mg by mouth twice a day"), creatinine(2.4)]


@pytest.fixture
def what_if(homeward, tmp_path):
    async def run(lines, *flags, as_json=True):
        (path := tmp_path / "site.toml").write_text(lines)
        return await asyncio.to_thread(homeward.json if as_json else homeward, "what-if", path, *flags)

    return run


async def everything_but_reads(db):
    tables = await db.fetch(
        "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename != 'reads'"
    )
    return {name: await db.fetchval(f"SELECT array_agg(t::text) FROM {name} t") for (name,) in tables}


async def test_it_lists_what_would_change_and_changes_nothing(desk, what_if):
    kidney, _ = await desk.plan(KIDNEY, name="a"), await desk.plan(sound_chart(), name="b")
    before = await everything_but_reads(desk.db)

    (stay,) = await what_if(SOFTER)
    assert (stay["stay_id"], stay["lane_before"], stay["lane_after"]) == (kidney.stay_id, "yellow", "green")
    assert [(f["rule"], f["was"], f["would_be"]) for f in stay["findings"]] == [
        ("metformin-egfr", "blocks", "advises")
    ]
    shown = (await what_if(SOFTER, as_json=False)).stdout
    assert "yellow -> green" in shown and "1 of 2 stays would change" in shown
    assert await what_if('extends = "default"') == []
    assert (await what_if(SOFTER, "--summary"))[0]["audited"] == 2
    assert await everything_but_reads(desk.db) == before


async def test_an_answer_still_stands_unless_the_draft_is_asked_for(desk, what_if):
    stay = await desk.plan(KIDNEY)
    await desk.review(
        stay, "answer", answers=[{"question": "metformin-egfr", "kind": "intended", "text": "So"}]
    )
    (current,), (draft,) = await what_if(SOFTER), await what_if(SOFTER, "--drafts", "--stay", stay.stay_id)
    assert [(each["version"], each["lane_before"]) for each in (current, draft)] == [
        (2, "green"),
        (1, "yellow"),
    ]


async def test_another_source_reads_the_chart_again_and_says_so_where_it_cannot(desk, what_if):
    await desk.sign(await desk.plan(sound_chart(*LOCALLY_NAMED)))
    (stay,) = await what_if(LOCAL_NAME)
    assert stay["chart"] == "read_again"
    assert ("drugs-known", "blocks", "absent") in [
        (f["rule"], f["was"], f["would_be"]) for f in stay["findings"]
    ]
    (stay,) = await what_if('[source]\nstay_classes = ["ACUTE"]')
    assert (stay["chart"], stay["lane_after"]) == ("no_stay", None)

    await desk.request(sound_chart(LOCALLY_NAMED[0], creatinine(0.9)))
    assert (await what_if(LOCAL_NAME))[0]["chart"] == "newer"

    desk.homeward.clock.time += timedelta(days=2)
    await charts.drop_unused(desk.db, timedelta(days=1))
    (stay,) = await what_if(LOCAL_NAME)
    assert (stay["chart"], stay["findings"]) == ("not_kept", [])
    assert "1 stay: NOT FULLY TRIED" in (await what_if(LOCAL_NAME, as_json=False)).stdout


async def test_a_chart_is_read_again_with_what_was_amended_after_the_discharge(desk, what_if):
    stay = await desk.plan(sound_chart(*LOCALLY_NAMED))
    await amendments.add(desk.db, stay.stay_id, AllergyAmendment(substance="metformin"), "Allergy", "A")
    await desk.plan(sound_chart(*LOCALLY_NAMED))
    (tried,) = await what_if(LOCAL_NAME)
    assert tried["chart"] == "read_again"
    assert ("allergy", "blocks") in [(each["rule"], each["would_be"]) for each in tried["findings"]]


async def test_a_bad_profile_or_stay_gets_one_clear_line(desk, what_if):
    for lines, flags, words in (
        ("[rules", (), "not valid TOML"),
        (SOFTER, ("--stay", "nope"), "No stay has this id"),
    ):
        done = await what_if(lines, *flags, as_json=False)
        assert (done.returncode, done.stdout, words in done.stderr) == (2, "", True)
