"""Alembic runs this file to apply the migrations."""

from alembic import context

if hasattr(context, "config"):  # and not when it is merely imported
    context.configure(**context.config.attributes)
    context.run_migrations()
