"""What each imported chart and each stay's snapshot were made from, so that they are not made again."""

from alembic import op

revision = "0016"
down_revision = "0015"

_CHANGES = """
ALTER TABLE charts ADD made_from bytea;
CREATE INDEX charts_made_from ON charts (made_from) WHERE made_from IS NOT NULL;
ALTER TABLE stays ADD snapshot_made_from bytea
"""


def upgrade() -> None:
    for statement in _CHANGES.split(";"):
        op.execute(statement)
