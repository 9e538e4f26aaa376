"""Alembic's entry point. `database.py` supplies the connection, inside a transaction."""

from alembic import context

context.configure(**context.config.attributes, transactional_ddl=True)
context.run_migrations()
