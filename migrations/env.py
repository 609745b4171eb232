"""Alembic's hook. placement.db.admin.schema runs it, on a connection whose transaction it owns."""

from alembic import context

from placement.db.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
