"""Bringing a database to the current schema."""

import psycopg
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select, text
from sqlalchemy.exc import DBAPIError, OperationalError

from app.errors import SetupError
from app.infra.db import queries
from app.infra.db.database import Database
from app.infra.installation import shipped_folder

MINIMUM_POSTGRES = 14
MINIMUM_PGVECTOR = (0, 8, 0)
MIGRATION_LOCK = func.hashtext("skillyard.migrate")


def migrate(db: Database) -> None:
    """Runs the missing migrations in one transaction. Processes that start together take turns."""
    try:
        with connect(db) as connection, connection.begin():
            # A running backup holds the schema lock, so the lock is taken only if there is work to
            # do.
            if current_revision(connection) != known_revisions(connection)[-1]:
                lock_schema(connection)
                upgrade(connection)
            else:
                _require_pgvector(connection)
    except DBAPIError as error:
        raise SetupError(
            f"Migrating the database failed, and nothing was changed ({_first_line(error)}). "
            "Check that the user in SKILLYARD_DATABASE_URL owns the database."
        ) from None


def require_current_schema(db: Database) -> None:
    """For commands that only read. They must not migrate, since a migration cannot be undone."""
    with connect(db) as connection:
        revision = require_registry(connection)
        _refuse_newer_schema(connection)
        if revision != known_revisions(connection)[-1]:
            raise SetupError(
                "The database is from an earlier release. Use that release, or take a backup and "
                "run `skillyard-server migrate`."
            )


def require_registry(connection: Connection) -> str:
    """Returns the schema's revision, and refuses a database that holds no registry."""
    if (revision := current_revision(connection)) is None:
        raise SetupError("This database holds no registry. Check SKILLYARD_DATABASE_URL.")
    return revision


def connect(db: Database) -> Connection:
    try:
        return db.engine.connect()
    except OperationalError as error:
        raise SetupError(
            f"Cannot connect to Postgres ({_first_line(error)}). "
            "Check that it is running, and SKILLYARD_DATABASE_URL."
        ) from None


def lock_schema(connection: Connection) -> None:
    connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
    # A migration that waits for a lock would block every request queued behind it.
    connection.execute(select(func.set_config("lock_timeout", "30s", True)))


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Migrates within the connection's transaction, which must have called `lock_schema`."""
    _require_postgres(connection)
    _require_utf8(connection)
    _require_pgvector(connection)
    _refuse_newer_schema(connection)
    command.upgrade(alembic_config(connection), revision)


def current_revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def known_revisions(connection: Connection) -> list[str]:
    """Oldest first."""
    scripts = ScriptDirectory.from_config(alembic_config(connection)).walk_revisions()
    return [script.revision for script in scripts][::-1]


def alembic_config(connection: Connection) -> Config:
    location = shipped_folder(in_wheel="_migrations", in_checkout="migrations")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(location).replace("%", "%%"))
    return config


def is_ours(name: str | None, kind: str, _parents: object) -> bool:
    """Leave the job queue's tables, which procrastinate defines, out of schema comparisons."""
    return not (kind == "table" and name is not None and name.startswith("procrastinate_"))


def _require_postgres(connection: Connection) -> None:
    number = connection.execute(select(func.current_setting("server_version_num"))).scalar_one()
    if (major := int(number) // 10_000) < MINIMUM_POSTGRES:
        raise SetupError(
            f"This is Postgres {major}, and Skillyard needs {MINIMUM_POSTGRES} or later. "
            "Nothing was changed. Upgrade Postgres first."
        )


def _require_utf8(connection: Connection) -> None:
    encoding = connection.scalar(select(func.current_setting("server_encoding")))
    if encoding != "UTF8":
        raise SetupError(
            f"The database's encoding is {encoding}. Use one created with ENCODING 'UTF8'."
        )


def _require_pgvector(connection: Connection) -> None:
    found = connection.execute(text(queries.PGVECTOR_VERSIONS)).first()
    if found is None:
        raise SetupError(
            "This Postgres has no pgvector. Install pgvector 0.8 or later on it, "
            "or unset SKILLYARD_DATABASE_URL to use the embedded database."
        )
    version = found.installed_version or found.default_version
    if tuple(int(part) for part in version.split(".")) < MINIMUM_PGVECTOR:
        raise SetupError(
            f"This Postgres has pgvector {version}. "
            "Install 0.8 or later and run: ALTER EXTENSION vector UPDATE;"
        )
    if found.installed_version is None:
        try:
            connection.execute(text(queries.ENABLE_PGVECTOR))
        except DBAPIError as error:
            if not isinstance(error.orig, psycopg.errors.InsufficientPrivilege):
                raise
            raise SetupError(
                "pgvector is not enabled in this database. "
                "As a superuser, run in it: CREATE EXTENSION vector;"
            ) from None


def _refuse_newer_schema(connection: Connection) -> None:
    current = current_revision(connection)
    if current is not None and current not in known_revisions(connection):
        raise SetupError(
            f"The database has schema {current}, from a newer Skillyard or another program. "
            "Upgrade Skillyard, or give it a database of its own."
        )


def _first_line(error: DBAPIError) -> str:
    return " ".join(str(error.orig).partition("\n")[0].split())
