"""What each stay's review comes to, and the lessons that reviewers' edits teach."""

from alembic import op

revision = "0015"
down_revision = "0014"

_CHANGES = """
CREATE TABLE review_records (
    stay_id text PRIMARY KEY REFERENCES stays,
    last_event bigint NOT NULL,
    format integer NOT NULL,
    planner text NOT NULL,
    model text NOT NULL,
    at timestamptz NOT NULL,
    signed boolean NOT NULL,
    record json NOT NULL,
    reasons jsonb NOT NULL
);
CREATE INDEX review_records_by_time ON review_records (at);

ALTER TABLE lessons ADD edits jsonb NOT NULL DEFAULT '[]'
"""


def upgrade() -> None:
    for statement in _CHANGES.split(";"):
        op.execute(statement)
