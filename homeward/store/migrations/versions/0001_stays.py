"""Stays, their inbox, and their append-only record."""

from alembic import op

revision = "0001"
down_revision = None

_ID = "id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
# A planner with no model has "" for one, so that it can be part of a key.
_AUTHOR = "planner text NOT NULL, model text NOT NULL"
_CREATED = "created_at timestamptz NOT NULL DEFAULT now()"

_TABLES = f"""
CREATE TABLE profiles ({_ID}, digest bytea NOT NULL UNIQUE, name text NOT NULL, written json NOT NULL,
    {_CREATED});

CREATE TABLE charts ({_ID}, digest bytea NOT NULL UNIQUE, patient_id text NOT NULL, zlib_json bytea NOT NULL,
    {_CREATED});
ALTER TABLE charts ALTER zlib_json SET STORAGE EXTERNAL;

CREATE TABLE stays (
    stay_id text PRIMARY KEY,
    patient_id text NOT NULL,
    encounter_id text NOT NULL,
    chart_id bigint REFERENCES charts,
    status text NOT NULL,
    lane text,
    reason text,
    version integer NOT NULL DEFAULT 0,
    drafts integer NOT NULL DEFAULT 0,
    revisions integer NOT NULL DEFAULT 0,
    profile_id bigint REFERENCES profiles,
    author jsonb,
    basis text,
    planning_for text,
    before_replay integer,
    waiting_since timestamptz,
    reminders integer NOT NULL DEFAULT 0,
    escalated_at timestamptz,
    signed_by text,
    signed_at timestamptz,
    {_CREATED},
    UNIQUE (patient_id, encounter_id)
);
CREATE INDEX stays_by_status ON stays (status);

CREATE TABLE inbox (
    row_id text PRIMARY KEY,
    stay_id text NOT NULL REFERENCES stays,
    kind text NOT NULL,
    body jsonb NOT NULL,
    signalled_at timestamptz,
    outcome jsonb,
    {_CREATED}
);
CREATE INDEX inbox_pending ON inbox (created_at) WHERE outcome IS NULL;

CREATE TABLE snapshots (
    {_ID},
    stay_id text NOT NULL REFERENCES stays,
    profile_id bigint NOT NULL REFERENCES profiles,
    fingerprint bytea NOT NULL,
    digest text NOT NULL,
    snapshot json NOT NULL,
    {_CREATED},
    UNIQUE (stay_id, profile_id, fingerprint)
);

CREATE TABLE versions (
    stay_id text NOT NULL REFERENCES stays,
    version integer NOT NULL,
    origin text NOT NULL,
    author jsonb,
    editor text,
    snapshot_id bigint NOT NULL REFERENCES snapshots,
    basis text,
    plan jsonb NOT NULL,
    {_CREATED},
    PRIMARY KEY (stay_id, version)
);

CREATE TABLE drafts (
    row_id text NOT NULL REFERENCES inbox,
    snapshot_id bigint NOT NULL REFERENCES snapshots,
    attempt integer NOT NULL,
    stay_id text NOT NULL REFERENCES stays,
    version integer,
    author jsonb NOT NULL,
    failure text,
    answered boolean NOT NULL,
    usage jsonb NOT NULL,
    seconds double precision,
    {_CREATED},
    PRIMARY KEY (row_id, snapshot_id, attempt),
    UNIQUE (stay_id, version),
    FOREIGN KEY (stay_id, version) REFERENCES versions
);

CREATE TABLE audits (
    stay_id text NOT NULL,
    version integer NOT NULL,
    at_signing boolean NOT NULL,
    snapshot_id bigint NOT NULL REFERENCES snapshots,
    audit jsonb NOT NULL,
    {_CREATED},
    PRIMARY KEY (stay_id, version, at_signing),
    FOREIGN KEY (stay_id, version) REFERENCES versions
);

CREATE TABLE events (
    {_ID},
    stay_id text NOT NULL REFERENCES stays,
    kind text NOT NULL,
    version integer NOT NULL,
    actor text,
    detail jsonb NOT NULL,
    at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX events_by_stay ON events (stay_id, id);

CREATE TABLE discrepancies (
    {_ID},
    stay_id text NOT NULL,
    version integer NOT NULL,
    risk double precision NOT NULL,
    failures integer NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    claimed_by text,
    claimed_until timestamptz,
    row_id text UNIQUE,
    closed_at timestamptz,
    {_CREATED},
    FOREIGN KEY (stay_id, version) REFERENCES versions
);
CREATE UNIQUE INDEX discrepancies_open ON discrepancies (stay_id) WHERE closed_at IS NULL;

CREATE TABLE episodes (
    {_ID},
    {_AUTHOR},
    stay_id text NOT NULL REFERENCES stays,
    stage text NOT NULL,
    episode json NOT NULL,
    faults text[] NOT NULL,
    {_CREATED}
);
CREATE INDEX episodes_by_author ON episodes (planner, model, stage, id);

CREATE TABLE lessons ({_AUTHOR}, version integer, rules text[] NOT NULL, {_CREATED},
    PRIMARY KEY (planner, model, version));

CREATE TABLE baselines ({_ID}, {_AUTHOR}, kinds jsonb NOT NULL, last_episode bigint NOT NULL, {_CREATED})
"""


def upgrade() -> None:
    for statement in _TABLES.split(";"):
        op.execute(statement)
    op.execute(
        "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE EXCEPTION 'the record of a stay is append-only'; END $$"
    )
    for table in ("snapshots", "versions", "drafts", "audits", "events", "episodes", "lessons"):
        op.execute(
            f"CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()"
        )
