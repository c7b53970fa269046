"""Runs migrations inside the transaction that `Database.migrate` holds."""

from alembic import context

from app.store.tables import schema

context.configure(context.config.attributes["connection"], target_metadata=schema, render_as_batch=True)
context.run_migrations()
