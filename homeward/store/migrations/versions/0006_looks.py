"""A count of the times that a follow-through was asked to read the chart again."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("ALTER TABLE followings ADD looks_asked integer NOT NULL DEFAULT 0")
