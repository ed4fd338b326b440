"""Loading a backup, in one transaction: all of it, or the database stays as it was."""

import zipfile
from dataclasses import dataclass
from typing import IO

import psycopg
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from app.cli.maintenance import backup_queries, catalog_queries
from app.cli.maintenance.carry_forward import carry_forward
from app.cli.maintenance.manifest import FORMAT, MANIFEST, Manifest, Table
from app.cli.maintenance.withdrawals import read_withdrawals
from app.errors import SetupError
from app.infra.db.database import Database, DriverConnection, InTransaction, driver_connection
from app.infra.db.migrate import connect, current_revision, known_revisions, lock_schema, upgrade
from app.infra.providers.embedders import Embedders
from app.infra.registry import Registry
from app.settings import load_settings

_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    # A line for each revocation or withdrawal that the backup did not know of.
    carried: list[str]


def restore_backup(db: Database, source: IO[bytes], *, replace: bool = False) -> Restored:
    archive, manifest = _open_whole(source)
    try:
        with archive, connect(db) as connection, connection.begin():
            lock_schema(connection)
            had_registry = current_revision(connection) is not None
            _prepare(connection, manifest, replace)
            tables = _lock_tables(driver_connection(connection), manifest)
            withdrawals = read_withdrawals(connection) if had_registry else None
            _load(driver_connection(connection), archive, manifest, tables)
            upgrade(connection)
            carried = carry_forward(_registry_in(connection), withdrawals) if withdrawals else []
    except (psycopg.Error, DBAPIError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise SetupError(f"Restoring failed, and nothing was changed ({cause}).") from None
    return Restored(manifest, carried)


def _registry_in(connection: Connection) -> Registry:
    settings = load_settings()
    return Registry(settings, InTransaction(connection), Embedders(settings))


def _open_whole(source: IO[bytes]) -> tuple[zipfile.ZipFile, Manifest]:
    """Checks the whole file before any lock is taken, so a damaged one never blocks a server."""
    try:
        archive = zipfile.ZipFile(source)
        manifest = Manifest.model_validate_json(archive.read(MANIFEST))
        # A later format may name its files otherwise, and is refused as such.
        for table in manifest.tables if manifest.format <= FORMAT else []:
            with archive.open(table.member) as file:
                while file.read(_CHUNK_BYTES):
                    pass
    except Exception as error:  # zipfile and its codecs have no one error for damage.
        raise _damaged(str(error).partition("\n")[0] or "it ends early") from None
    return archive, manifest


def _damaged(cause: str) -> SetupError:
    return SetupError(
        f"This is not a whole Skillyard backup ({cause}), and nothing was changed. "
        "Copy it again, or use an earlier one."
    )


def _prepare(connection: Connection, manifest: Manifest, replace: bool) -> None:
    if manifest.format > FORMAT or manifest.revision not in known_revisions(connection):
        raise SetupError("This backup is from a newer Skillyard. Upgrade, then restore it.")
    present = current_revision(connection)
    if present is not None and present > manifest.revision:
        raise SetupError(
            "This backup is from an earlier release than the database. Restore it into an empty "
            "database or data folder, where it will be upgraded."
        )
    upgrade(connection, manifest.revision)
    if present and not replace and connection.exec_driver_sql(backup_queries.HAS_CONTENT).scalar():
        raise SetupError(
            "This database holds a registry with content. Restore into an empty one, or add "
            "--replace to lose all that is there."
        )


def _lock_tables(connection: DriverConnection, manifest: Manifest) -> list[str]:
    """From here on running servers wait, so nothing is revoked between reading and loading."""
    names = catalog_queries.backed_up_tables(connection)
    if missing := names.keys() ^ {table.name for table in manifest.tables}:
        raise SetupError(
            f"The backup and the database differ in their tables ({', '.join(sorted(missing))}). "
            "Give Skillyard a database of its own."
        )
    connection.execute(backup_queries.lock(names))
    return list(names)


def _load(
    connection: DriverConnection, archive: zipfile.ZipFile, manifest: Manifest, tables: list[str]
) -> None:
    connection.execute(backup_queries.truncate(tables))
    # Constraints and vector indexes are added back after loading. That is far faster, and lets the
    # tables load in any order.
    foreign_keys = catalog_queries.foreign_keys(connection)
    for table_name, name, _ in foreign_keys:
        connection.execute(backup_queries.drop_constraint(table_name, name))
    for name in catalog_queries.vector_indexes(connection):
        connection.execute(backup_queries.drop_index(name))

    for table in manifest.tables:
        _copy_in(connection, archive, table)
    connection.execute(backup_queries.analyze(tables))

    for table_name, name, definition in foreign_keys:
        connection.execute(backup_queries.add_constraint(table_name, name, definition))
    for statement in manifest.vector_indexes:
        connection.execute(statement.encode())
    # A rollback does not undo `setval`, so a sequence is only ever moved forward.
    now = catalog_queries.sequences(connection)
    for name, value in manifest.sequences.items():
        connection.execute(backup_queries.SET_SEQUENCE, [name, max(value, now.get(name, 0))])


def _copy_in(connection: DriverConnection, archive: zipfile.ZipFile, table: Table) -> None:
    statement = backup_queries.copy_in(table)
    cursor = connection.cursor()
    with archive.open(table.member) as file, cursor.copy(statement) as rows:
        while chunk := file.read(_CHUNK_BYTES):
            rows.write(chunk)
    if cursor.rowcount != table.rows:
        raise _damaged(f"{table.name} has {cursor.rowcount:,} of its {table.rows:,} rows")
