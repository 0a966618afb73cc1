"""The two sides that the checks compare: what Homeward acknowledged, and what is there at the end."""

from collections.abc import Collection
from dataclasses import dataclass, field
from email.message import EmailMessage

from benchmarks.drill.stories import IN_A_NOTE, IN_AN_AMENDMENT
from homeward.chart.references import Json
from homeward.store.database import Db


@dataclass
class Acts:
    """Each act is a line of text, which reads the same whichever side tells of it."""

    events: list[str] = field(default_factory=list)  # The control id.
    reviews: list[str] = field(default_factory=list)  # The review's id, and "accepted" or "refused".
    signatures: list[str] = field(default_factory=list)  # STAY-VERSION.
    amendments: list[str] = field(default_factory=list)  # The stay, the number and the words.
    answers: list[str] = field(default_factory=list)  # The stay, and what was typed.
    calls: list[str] = field(default_factory=list)  # The item, "attempt" or "call", and the note's last word.
    concerns: list[str] = field(default_factory=list)  # The item.


@dataclass(frozen=True)
class StayAtTheEnd:
    stay_id: str
    encounter_id: str
    status: str
    shows_its_note: bool
    shows_its_amendment: bool


@dataclass(frozen=True)
class DigestAtTheEnd:
    """`matters` are a reason and an item or a stay, as in "urgent_concern 17"."""

    digest_id: str
    tries: int
    is_sent: bool
    matters: list[str]


@dataclass
class Outcome:
    """`written` has the identifier of each resource that Homeward created at the hospital."""

    acts: Acts
    stays: list[StayAtTheEnd]
    digests: list[DigestAtTheEnd]
    notes_with_a_person: list[str]
    written: list[str]
    emails: list[EmailMessage]
    work_left: int


_ACTS = {
    "events": "SELECT notice ->> 'control_id' FROM arrivals WHERE state = 'done'",
    "reviews": """SELECT row_id || CASE outcome ->> 'accepted' WHEN 'true' THEN ' accepted'
        WHEN 'false' THEN ' refused' ELSE ' pending' END FROM inbox WHERE kind = 'review'""",
    "signatures": "SELECT stay_id || '-' || version FROM events WHERE kind = 'approve'",
    "amendments": "SELECT concat_ws(' ', stay_id, number, words) FROM amendments WHERE NOT withdrawn",
    "answers": "SELECT stay_id || ' ' || split_part(answer ->> 'words', ': ', -1) FROM answers",
    "calls": """SELECT concat_ws(' ', item_id, entry ->> 'action', split_part(entry ->> 'words', ' ', -1))
        FROM items, jsonb_array_elements(log) entry WHERE entry ->> 'action' IN ('attempt', 'call')""",
    "concerns": "SELECT item_id::text FROM items WHERE kind = 'concern'",
}
# The snapshot is the one that the stay's last version was made from.
_STAYS = """SELECT stay_id, encounter_id, stays.status,
        coalesce(strpos(snapshot ->> 'from_notes', $1) > 0, false) AS shows_its_note,
        coalesce(strpos(snapshot ->> 'allergies', $2) > 0, false) AS shows_its_amendment
    FROM stays LEFT JOIN versions USING (stay_id, version)
    LEFT JOIN (SELECT id, snapshot FROM snapshots) taken ON taken.id = versions.snapshot_id"""
_DIGESTS = """SELECT digest_id, tries, sent_at IS NOT NULL AS is_sent, array(
        SELECT split_part(key, ' ', 1) || ' ' || split_part(key, ' ', 2) FROM told
        WHERE digest_id = digests.digest_id) AS matters
    FROM digests"""
_WORK_LEFT = """WITH told_of AS (
        SELECT stay_id, split_part(key, ' ', 1) AS reason, split_part(key, ' ', 2) AS which FROM told)
    SELECT (SELECT count(*) FROM arrivals WHERE state = 'waiting')
    + (SELECT count(*) FROM inbox WHERE outcome IS NULL)
    + (SELECT count(*) FROM followings f WHERE state = 'following' AND json_array_length(plan -> 'steps')
        > (SELECT count(*) FROM step_results WHERE (stay_id, version) = (f.stay_id, f.version)))
    + (SELECT count(*) FROM digests WHERE sent_at IS NULL AND NOT given_up)
    + (SELECT count(*) FROM items WHERE kind = 'concern' AND item_id::text NOT IN (SELECT which FROM told_of))
    + (SELECT count(*) FROM stays WHERE waiting_since IS NOT NULL
        AND stay_id NOT IN (SELECT stay_id FROM told_of WHERE reason = 'waiting_review'))"""


async def work_left(db: Db) -> int:
    count: int = await db.fetchval(_WORK_LEFT)
    return count


async def outcome_of(db: Db, resources: Collection[Json], emails: Collection[EmailMessage]) -> Outcome:
    async def column(query: str) -> list[str]:
        return [row[0] for row in await db.fetch(query)]

    return Outcome(
        acts=Acts(**{kind: await column(query) for kind, query in _ACTS.items()}),
        stays=[StayAtTheEnd(**row) for row in await db.fetch(_STAYS, IN_A_NOTE, IN_AN_AMENDMENT)],
        digests=[DigestAtTheEnd(**row) for row in await db.fetch(_DIGESTS)],
        notes_with_a_person=await column(
            "SELECT stay_id || '-' || version FROM items WHERE key LIKE 'file_note%'"
        ),
        written=[resource["identifier"][0]["value"] for resource in resources],
        emails=list(emails),
        work_left=await work_left(db),
    )
