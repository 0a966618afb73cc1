"""Imported charts, the profiles that they were read under, and their snapshots. Each is stored once."""

import asyncio
import hashlib
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import timedelta
from functools import lru_cache
from typing import Any

from homeward.chart.banner import what_differs, wristband
from homeward.chart.chart import Chart, Shortfall
from homeward.errors import InputError
from homeward.needs.huddle import barriers_of
from homeward.profile import Profile, build_profile
from homeward.store.database import Db
from homeward.store.units import key_of, keys_of, on_units
from schemas.access import Units
from schemas.snapshot import Banner, Snapshot


@dataclass(frozen=True)
class StoredSnapshot:
    """A stored snapshot, with the profile that it was made under."""

    snapshot_id: int
    snapshot: Snapshot
    profile: Profile


async def save_profile(db: Db, name: str, written: Mapping[str, Any]) -> int:
    profile_id: int = await db.fetchval(
        "INSERT INTO profiles (digest, name, written) VALUES ($1, $2, $3) "
        "ON CONFLICT (digest) DO UPDATE SET name = excluded.name RETURNING id",
        hashlib.sha256(json.dumps(written).encode()).digest(),
        name,
        written,
    )
    return profile_id


async def load_profile(db: Db, profile_id: int) -> Profile:
    return _built(await db.fetchval("SELECT written::text FROM profiles WHERE id = $1", profile_id))


@lru_cache(maxsize=16)
def _built(written: str) -> Profile:
    return build_profile(json.loads(written))


async def save_chart(db: Db, chart: Chart, units: Units = None, made_from: bytes | None = None) -> int:
    """An imported chart becomes the current one of every imported stay that it holds, on these units."""
    digest, packed = await asyncio.to_thread(_pack, chart)
    async with db.transaction() as db:
        chart_id: int = await db.fetchval(
            "INSERT INTO charts (digest, patient_id, zlib_json, created_at, made_from) "
            "VALUES ($1, $2, $3, $4, $5) "
            "ON CONFLICT (digest) DO UPDATE SET created_at = $4, made_from = $5 RETURNING id",
            *(digest, chart.patient_id, packed, db.clock.now(), made_from),
        )
        if not chart.live:
            await make_current(db, chart_id, chart, units)
    return chart_id


async def renew_chart(db: Db, made_from: bytes) -> int | None:
    """The chart that was imported from the same records before. Its retention begins again."""
    chart_id: int | None = await db.fetchval(
        "UPDATE charts SET created_at = $2 WHERE made_from = $1 RETURNING id", made_from, db.clock.now()
    )
    return chart_id


async def make_current(db: Db, chart_id: int, chart: Chart, units: Units) -> None:
    """Of `chart`, only the Patient and the Encounters are needed."""
    await _check_same_person(db, chart)
    await db.execute(
        "UPDATE stays SET chart_id = $1 WHERE patient_id = $2 AND encounter_id = ANY($3) AND NOT live "
        f"AND {on_units(4)}",
        *(chart_id, chart.patient_id, [encounter["id"] for encounter in chart.all("Encounter")]),
        keys_of(units),
    )


async def _check_same_person(db: Db, chart: Chart) -> None:
    """Two exports may both call their patient "1". The newcomer must not inherit the other's plans."""
    newcomer = wristband(chart.get(f"Patient/{chart.patient_id}") or {})
    for row in await db.fetch(
        "SELECT DISTINCT banner::text FROM stays WHERE patient_id = $1 AND banner IS NOT NULL",
        chart.patient_id,
    ):
        if differs := what_differs(Banner.model_validate_json(row["banner"]), newcomer):
            raise InputError(
                f"A stored patient has this Patient's id and another {differs}, so the chart was not "
                "imported. If the stored one is wrong, erase it first. If not, use another data folder."
            )


def _pack(chart: Chart) -> tuple[bytes, bytes]:
    content = {each.name: getattr(chart, each.name) for each in fields(chart)}
    encoded = json.dumps(content, separators=(",", ":")).encode()
    return hashlib.sha256(encoded).digest(), zlib.compress(encoded, level=1)


async def load_chart(db: Db, chart_id: int) -> Chart:
    return await asyncio.to_thread(unpack, await load_packed(db, chart_id))


async def load_packed(db: Db, chart_id: int) -> bytes:
    packed: bytes = await db.fetchval("SELECT zlib_json FROM charts WHERE id = $1", chart_id)
    return packed


async def current_chart(db: Db, stay_id: str) -> Chart | None:
    chart_id = await db.fetchval("SELECT chart_id FROM stays WHERE stay_id = $1", stay_id)
    return None if chart_id is None else await load_chart(db, chart_id)


def unpack(packed: bytes) -> Chart:
    content = json.loads(zlib.decompress(packed))
    return Chart(**content | {"shortfalls": [Shortfall(*each) for each in content["shortfalls"]]})


async def drop_unused(db: Db, retention: timedelta) -> None:
    """Those past their `retention`, and those replaced. The hour is for a step that has one in hand."""
    await db.execute(
        """UPDATE stays SET chart_id = NULL WHERE stay_id IN (
            SELECT stay_id FROM stays JOIN charts ON charts.id = chart_id
            WHERE charts.created_at < $1 FOR NO KEY UPDATE OF stays SKIP LOCKED
        )""",
        db.clock.now() - retention,
    )
    await db.execute(
        "DELETE FROM charts WHERE created_at < $1 "
        "AND NOT EXISTS (SELECT FROM stays WHERE chart_id = charts.id)",
        db.clock.now() - timedelta(hours=1),
    )
    await db.execute(
        "DELETE FROM note_readings n WHERE NOT EXISTS (SELECT FROM charts WHERE patient_id = n.patient_id)"
    )


async def save_snapshot(
    db: Db, stay_id: str, profile_id: int, snapshot: Snapshot, made_from: bytes | None = None
) -> int:
    """`made_from` is a digest of all that decides the snapshot. There is none if the clock has a say."""
    key = (stay_id, profile_id, hashlib.sha256(snapshot.model_dump_json(exclude={"as_of"}).encode()).digest())
    await db.execute(
        "INSERT INTO snapshots (stay_id, profile_id, fingerprint, digest, snapshot) "
        "VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
        *key,
        snapshot.digest,
        snapshot,
    )
    snapshot_id: int = await db.fetchval(
        "SELECT id FROM snapshots WHERE (stay_id, profile_id, fingerprint) = ($1, $2, $3)", *key
    )
    await _show_on_stay(db, stay_id, snapshot_id, snapshot, made_from)
    return snapshot_id


async def reuse_snapshot(db: Db, stay_id: str, made_from: bytes) -> int | None:
    """The stay's latest snapshot, if it was made from the same."""
    snapshot_id: int | None = await db.fetchval(
        "SELECT snapshot_id FROM stays WHERE stay_id = $1 AND snapshot_made_from = $2", stay_id, made_from
    )
    if snapshot_id is not None:
        stored = await load_snapshot(db, snapshot_id)
        await _show_on_stay(db, stay_id, snapshot_id, stored.snapshot, made_from)
    return snapshot_id


async def _show_on_stay(
    db: Db, stay_id: str, snapshot_id: int, snapshot: Snapshot, made_from: bytes | None
) -> None:
    banner, lace = snapshot.banner, snapshot.scores.get("lace")
    leaves_at = banner.discharged_at or banner.expected_discharge
    await db.execute(
        "UPDATE stays SET snapshot_id = $2, banner = $3, risk = $4, leaves_at = $5, "
        "unit_key = $6, team = $7, barriers = $8, snapshot_made_from = $9 WHERE stay_id = $1",
        *(stay_id, snapshot_id, banner, lace and lace.value, leaves_at),
        *(key_of(banner.unit), banner.team, barriers_of(snapshot), made_from),
    )


async def latest_snapshot(db: Db, stay_id: str) -> StoredSnapshot | None:
    snapshot_id = await db.fetchval("SELECT snapshot_id FROM stays WHERE stay_id = $1", stay_id)
    return None if snapshot_id is None else await load_snapshot(db, snapshot_id)


async def load_snapshot(db: Db, snapshot_id: int) -> StoredSnapshot:
    (row,) = await db.fetch(
        "SELECT snapshot::text, written::text FROM snapshots JOIN profiles ON profiles.id = profile_id "
        "WHERE snapshots.id = $1",
        snapshot_id,
    )
    return StoredSnapshot(snapshot_id, Snapshot.model_validate_json(row["snapshot"]), _built(row["written"]))
