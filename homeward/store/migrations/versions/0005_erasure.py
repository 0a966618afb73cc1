"""Erasing a patient: the one transaction that may delete from the append-only record."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.execute(
        """CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF TG_OP = 'DELETE' AND TG_TABLE_NAME != 'reads'
                AND current_setting('homeward.erasing', true) = 'on' THEN RETURN NULL; END IF;
            RAISE EXCEPTION 'the record of a stay is append-only';
        END $$"""
    )
    op.execute("CREATE INDEX charts_by_age ON charts (created_at)")
