"""Events from a hospital, stays that are read from its server, and who may read them."""

from alembic import op

revision = "0002"
down_revision = "0001"

_SERIAL = "bigint GENERATED ALWAYS AS IDENTITY"

_CHANGES = f"""
ALTER TABLE stays ADD live boolean NOT NULL DEFAULT false, ADD course text, ADD number {_SERIAL} UNIQUE,
    ADD banner jsonb NOT NULL DEFAULT '{{}}', ADD risk double precision, ADD leaves_at timestamptz,
    ADD snapshot_id bigint;
UPDATE stays SET snapshot_id = (SELECT max(id) FROM snapshots WHERE stay_id = stays.stay_id);
CREATE INDEX stays_by_chart ON stays (chart_id);
CREATE INDEX stays_by_encounter ON stays (encounter_id);

ALTER TABLE inbox ADD number {_SERIAL}, ADD due_at timestamptz NOT NULL DEFAULT now();
CREATE INDEX inbox_by_stay ON inbox (stay_id, number);

CREATE TABLE arrivals (
    event_id {_SERIAL} PRIMARY KEY,
    digest bytea UNIQUE,
    notice jsonb NOT NULL,
    state text NOT NULL DEFAULT 'waiting',
    reason text,
    next_try_at timestamptz DEFAULT now(),
    received_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX arrivals_waiting ON arrivals (next_try_at) WHERE state = 'waiting';
CREATE INDEX arrivals_looks ON arrivals (received_at) WHERE notice ->> 'kind' = 'look';

CREATE TABLE happenings (
    stay_id text REFERENCES stays,
    event_id bigint REFERENCES arrivals,
    kind text NOT NULL,
    outpatient boolean NOT NULL,
    died boolean NOT NULL,
    at timestamptz,
    PRIMARY KEY (stay_id, event_id)
);

CREATE TABLE numbers (kind text, value text, authority text, stay_id text REFERENCES stays,
    PRIMARY KEY (kind, value, authority, stay_id));
CREATE INDEX numbers_by_stay ON numbers (stay_id);

CREATE TABLE api_keys (
    key_id text PRIMARY KEY,
    digest bytea NOT NULL UNIQUE,
    name text NOT NULL,
    roles text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

CREATE TABLE reads (
    read_id {_SERIAL} PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    name text NOT NULL,
    account text NOT NULL,
    what text NOT NULL,
    stay_ids text[] NOT NULL
);
CREATE INDEX reads_by_stay ON reads USING gin (stay_ids);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON reads
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()
"""


def upgrade() -> None:
    for statement in _CHANGES.split(";"):
        op.execute(statement)
