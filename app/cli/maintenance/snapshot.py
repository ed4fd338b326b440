"""A read-only snapshot of a live registry, so that concurrent writes do not look like damage."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import text
from sqlalchemy.orm import Session

from app.infra.db.database import Database
from app.infra.db.queries import READ_ONE_SNAPSHOT


@contextmanager
def snapshot(db: Database) -> Iterator[Session]:
    with db.transaction() as session:
        session.execute(text(READ_ONE_SNAPSHOT))
        yield session
