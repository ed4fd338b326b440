from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from procrastinate.schema import SchemaManager
from sqlalchemy import text

from app.errors import SetupError
from app.infra.db.database import Database
from app.infra.db.migrate import is_ours, migrate
from app.infra.db.tables import Base


def test_the_migrations_build_the_declared_schema(database_url):
    with closing(Database(database_url)) as db, db.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_ours})
        assert compare_metadata(context, Base.metadata) == []


def test_the_job_queue_has_the_schema_that_the_migrations_assume():
    newest = max(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    assert newest.name.startswith("03.04.00_50"), "Add a migration that applies the newer files."


def test_processes_that_start_together_migrate_once(create_database):
    with create_database() as (_, url), closing(Database(url)) as db:
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(migrate, [db] * 3))
        with db.read() as session:
            assert session.scalars(text("SELECT name FROM namespaces")).all() == ["default"]


def test_a_postgres_that_is_too_old_is_named(create_database, monkeypatch):
    monkeypatch.setattr("app.infra.db.migrate.MINIMUM_POSTGRES", 99)
    with (
        create_database() as (_, url),
        closing(Database(url)) as db,
        pytest.raises(SetupError, match=r"This is Postgres \d\d, and Skillyard needs 99 or later"),
    ):
        migrate(db)


def test_a_database_from_a_newer_release_is_left_alone(database_url):
    with closing(Database(database_url)) as db:
        with db.transaction() as session:
            session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        with pytest.raises(SetupError, match="newer Skillyard"):
            migrate(db)
