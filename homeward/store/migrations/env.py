"""Alembic runs this with the connection that `homeward.store.schema` gives it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
