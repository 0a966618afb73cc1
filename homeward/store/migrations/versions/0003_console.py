"""Signing in to the console, and the Critic's advice."""

from alembic import op

revision = "0003"
down_revision = "0002"

_CHANGES = """
CREATE TABLE links (digest bytea PRIMARY KEY, caller jsonb NOT NULL, ends_at timestamptz NOT NULL);

CREATE TABLE sessions (
    digest bytea PRIMARY KEY,
    caller jsonb NOT NULL,
    csrf text NOT NULL,
    began_at timestamptz NOT NULL DEFAULT now(),
    used_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE critiques (
    stay_id text,
    version integer,
    critique jsonb NOT NULL,
    PRIMARY KEY (stay_id, version),
    FOREIGN KEY (stay_id, version) REFERENCES versions
);

CREATE INDEX events_by_time ON events USING brin (at)
"""


def upgrade() -> None:
    for statement in _CHANGES.split(";"):
        op.execute(statement)
