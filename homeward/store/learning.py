"""What is learned across stays, for each planner and model: episodes, lessons and the drift baseline."""

import asyncio
from collections.abc import Sequence
from typing import get_args

from homeward.quality.lessons import AMONG_FIRST_DRAFTS, AMONG_SIGNED, Lessons
from homeward.quality.metrics import BASELINE_EPISODES, Decision, Stage, Track
from homeward.quality.reviews.recurring import edit_lessons
from homeward.reliability import Episode
from homeward.reliability.episodes import kinds_in
from homeward.store import review_records
from homeward.store.database import Db
from schemas.draft import Author
from schemas.stay import EventKind

MOST_EPISODES = 10_000
_REFRESHED_BEFORE_A_DRAFT = 20

_DECISIONS = [EventKind.APPROVE, EventKind.EDIT, EventKind.REVISE, EventKind.REJECT]
_OURS = "planner = $1 AND model = $2"
_BY_THEM = "v.author ->> 'planner' = $1 AND coalesce(v.author ->> 'model', '') = $2"


def _key(author: Author) -> tuple[str, str]:
    return author.planner, author.model or ""


async def add_episode(
    db: Db, stay_id: str, author: Author, stage: Stage, episode: Episode, faults: Sequence[str]
) -> None:
    await db.execute(
        "INSERT INTO episodes (planner, model, stay_id, stage, episode, faults) "
        "VALUES ($1, $2, $3, $4, $5, $6)",
        *(*_key(author), stay_id, stage, episode, sorted(set(faults))),
    )


async def lessons(db: Db, author: Author) -> Lessons:
    query = f"SELECT version, rules, edits FROM lessons WHERE {_OURS} ORDER BY version DESC LIMIT 1"
    return Lessons.model_validate(dict(await db.fetchrow(query, *_key(author)) or {}))


async def learn(db: Db, author: Author) -> list[str]:
    """Brings the lessons up to date, and returns the rules that are new to them."""
    counts = await db.fetch(
        f"""SELECT rule, count(DISTINCT stay_id) AS stays FROM (
                SELECT stay_id, faults FROM episodes WHERE {_OURS} AND stage = 'first'
                ORDER BY id DESC LIMIT $3
            ) latest, unnest(faults) rule GROUP BY rule""",
        *(*_key(author), AMONG_FIRST_DRAFTS),
    )
    before = await lessons(db, author)
    after = before.after({row["rule"]: row["stays"] for row in counts})
    stored = after != before and await _add_lessons(db, author, after)
    return [rule for rule in after.rules if stored and rule not in before.rules]


async def current_lessons(db: Db, author: Author) -> Lessons:
    """Brought up to date with the plans that have been signed."""
    stay_ids = await review_records.signed_and_out_of_date(db, author, AMONG_SIGNED)
    await review_records.refresh(db, stay_ids[:_REFRESHED_BEFORE_A_DRAFT])
    records = await review_records.latest_signed(db, author, AMONG_SIGNED)
    recurring = await asyncio.to_thread(edit_lessons, records)
    before = await lessons(db, author)
    after = before.after_edits(recurring)
    if after == before or await _add_lessons(db, author, after):
        return after
    return await lessons(db, author)


async def _add_lessons(db: Db, author: Author, new: Lessons) -> bool:
    """False if another worker has just stored that version."""
    stored = await db.fetchval(
        "INSERT INTO lessons (planner, model, version, rules, edits) VALUES ($1, $2, $3, $4, $5) "
        "ON CONFLICT DO NOTHING RETURNING true",
        *(*_key(author), new.version, new.rules, new.edits),
    )
    return bool(stored)


async def keep_first_baseline(db: Db, author: Author) -> None:
    due = await db.fetchval(
        f"""SELECT NOT EXISTS (SELECT FROM baselines WHERE {_OURS})
            AND (SELECT count(*) FROM episodes WHERE {_OURS} AND stage = 'routed') >= $3""",
        *(*_key(author), BASELINE_EPISODES),
    )
    if due:
        await set_baseline(db, author)


async def set_baseline(db: Db, author: Author) -> None:
    """From the latest routed drafts."""
    kinds = kinds_in(await _episodes(db, author, "routed", BASELINE_EPISODES))
    await db.execute(
        "INSERT INTO baselines (planner, model, kinds, last_episode) "
        "SELECT $1, $2, $3, max(id) FROM episodes",
        *(*_key(author), dict(kinds)),
    )


async def authors(db: Db) -> list[Author]:
    rows = await db.fetch("SELECT DISTINCT planner, nullif(model, '') AS model FROM episodes ORDER BY 1, 2")
    return [Author(**dict(row)) for row in rows]


async def track(db: Db, author: Author) -> Track:
    key = _key(author)
    baseline = await db.fetchrow(f"SELECT * FROM baselines WHERE {_OURS} ORDER BY id DESC LIMIT 1", *key)
    since = (
        await _episodes(db, author, "routed", BASELINE_EPISODES, baseline["last_episode"]) if baseline else []
    )
    buffered = f"SELECT count(*) FROM discrepancies JOIN versions v USING (stay_id, version) WHERE {_BY_THEM}"
    return Track(
        planner=author.planner,
        model=author.model,
        episodes={stage: await _episodes(db, author, stage, MOST_EPISODES) for stage in get_args(Stage)},
        baseline=baseline["kinds"] if baseline else {},
        since_baseline=since,
        decisions=await _decisions(db, author),
        lessons=await lessons(db, author),
        buffer_size=await db.fetchval(f"{buffered} AND closed_at IS NULL", *key),
    )


async def _episodes(db: Db, author: Author, stage: Stage, most: int, after: int = 0) -> list[Episode]:
    rows = await db.fetch(
        f"SELECT episode::text FROM episodes WHERE {_OURS} AND stage = $3 AND id > $4 "
        "ORDER BY id DESC LIMIT $5",
        *(*_key(author), stage, after, most),
    )
    return [Episode.model_validate_json(row["episode"]) for row in rows]


async def _decisions(db: Db, author: Author) -> list[Decision]:
    """The last word on each version, since a rejected one may still be edited. An edit has no confidence."""
    rows = await db.fetch(
        f"""
        SELECT CASE WHEN own.editor IS NULL THEN (own.plan -> 'confidence')::float END AS confidence,
        kind = $4 AS approved, ARRAY(
            SELECT DISTINCT f ->> 'rule' FROM jsonb_array_elements(audit -> 'findings') f
            WHERE (f ->> 'severity', f ->> 'outcome') = ('block', 'fail')
        ) AS failed_rules
        FROM (
            SELECT DISTINCT ON (stay_id, version) id, stay_id, version, kind FROM events
            WHERE kind = ANY($5) ORDER BY stay_id, version, id DESC
        ) decided
        JOIN versions own USING (stay_id, version) JOIN audits USING (stay_id, version)
        JOIN LATERAL (
            SELECT author FROM versions WHERE stay_id = own.stay_id AND version <= own.version
            AND author IS NOT NULL ORDER BY version DESC LIMIT 1
        ) v ON true
        WHERE {_BY_THEM} AND NOT at_signing ORDER BY decided.id DESC LIMIT $3
        """,
        *(*_key(author), MOST_EPISODES, EventKind.APPROVE, _DECISIONS),
    )
    return [Decision(**dict(row)) for row in rows]
