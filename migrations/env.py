"""Runs on the connection, and inside the transaction, that `app.infra.db.migrate` opened."""

from alembic import context

from app.infra.db.migrate import is_ours
from app.infra.db.tables import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    include_name=is_ours,
)
context.run_migrations()
