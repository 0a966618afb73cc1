"""Following a signed plan: its steps and their ledger, the worklist, and notices for the webhook."""

from alembic import op

revision = "0004"
down_revision = "0003"

_SERIAL = "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
_OF = "stay_id text NOT NULL, version integer NOT NULL, FOREIGN KEY (stay_id, version) REFERENCES followings"

_CHANGES = f"""
ALTER TABLE stays ADD reach jsonb NOT NULL DEFAULT '{{}}', ADD reopening jsonb;

CREATE TABLE followings (
    stay_id text,
    version integer,
    state text NOT NULL,
    plan json NOT NULL,
    replans integer NOT NULL,
    began_at timestamptz,
    left_at timestamptz,
    left_is_pretended boolean NOT NULL DEFAULT false,
    counts_from timestamptz,
    looked_at timestamptz,
    seen jsonb NOT NULL DEFAULT '{{}}',
    unread text,
    behind boolean NOT NULL DEFAULT false,
    told text,
    asked text,
    reopening jsonb,
    ending text,
    summary text,
    wake_at timestamptz,
    PRIMARY KEY (stay_id, version),
    FOREIGN KEY (stay_id, version) REFERENCES versions
);
CREATE INDEX followings_to_wake ON followings (wake_at) WHERE wake_at IS NOT NULL;

CREATE TABLE ledger (entry_id {_SERIAL}, {_OF}, step text NOT NULL, outcome text NOT NULL DEFAULT 'unknown',
    why text, retry_at timestamptz, at timestamptz NOT NULL DEFAULT now());
CREATE INDEX ledger_by_stay ON ledger (stay_id, version);

CREATE TABLE step_results ({_OF}, step text, result jsonb NOT NULL, PRIMARY KEY (stay_id, version, step));

CREATE TABLE items (
    item_id {_SERIAL},
    {_OF},
    key text NOT NULL,
    kind text NOT NULL,
    what text NOT NULL,
    owner text,
    due_hours double precision,
    tests text[] NOT NULL,
    awaits text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    counts_from timestamptz,
    due_at timestamptz,
    state text NOT NULL DEFAULT 'open',
    under_way_at timestamptz,
    reminded_at timestamptz,
    escalated_at timestamptz,
    closed_at timestamptz,
    closed_by text,
    note text,
    evidence text[] NOT NULL DEFAULT '{{}}',
    repeat boolean NOT NULL DEFAULT false,
    UNIQUE (stay_id, version, key)
);
CREATE INDEX items_open ON items (due_at) WHERE state = 'open';

CREATE TABLE notices (
    notice_id text PRIMARY KEY,
    stay_id text NOT NULL REFERENCES stays,
    version integer NOT NULL,
    kind text NOT NULL,
    item_id bigint,
    tries integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    next_try_at timestamptz DEFAULT now(),
    sent_at timestamptz
);
CREATE INDEX notices_to_send ON notices (next_try_at) WHERE next_try_at IS NOT NULL
"""


def upgrade() -> None:
    for statement in _CHANGES.split(";"):
        op.execute(statement)
