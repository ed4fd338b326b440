"""Writing one moment of a registry to a file, while it goes on serving."""

import io
import zipfile
from datetime import UTC, datetime
from typing import IO

from sqlalchemy import func, select

from app.cli.maintenance import backup_queries, catalog_queries
from app.cli.maintenance.manifest import FORMAT, MANIFEST, Manifest, Table
from app.errors import SetupError
from app.infra.db.database import Database, DriverConnection, driver_connection
from app.infra.db.migrate import MIGRATION_LOCK, connect, require_registry
from app.infra.db.queries import READ_ONE_SNAPSHOT

_BUFFER_BYTES = 1 << 20


def write_backup(db: Database, target: IO[bytes]) -> Manifest:
    """A backup does not migrate the database, so it can be taken before an upgrade."""
    with connect(db) as connection, connection.begin():
        connection.exec_driver_sql(READ_ONE_SNAPSHOT)
        # A migration or a restore that committed meanwhile would not be in our snapshot.
        if not connection.scalar(select(func.pg_try_advisory_xact_lock_shared(MIGRATION_LOCK))):
            raise SetupError("The database is being migrated or restored. Try again afterwards.")
        revision = require_registry(connection)
        driver = driver_connection(connection)
        driver.execute(backup_queries.USE_EXACT_FORMATS)
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            manifest = Manifest(
                format=FORMAT,
                created_at=datetime.now(UTC),
                revision=revision,
                tables=[
                    _copy_out(driver, archive, Table(name=name, columns=columns, rows=0))
                    for name, columns in catalog_queries.backed_up_tables(driver).items()
                ],
                sequences=catalog_queries.sequences(driver),
                vector_indexes=list(catalog_queries.vector_indexes(driver).values()),
            )
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _copy_out(connection: DriverConnection, archive: zipfile.ZipFile, table: Table) -> Table:
    statement = backup_queries.copy_out(table)
    cursor = connection.cursor()
    member = archive.open(table.member, "w", force_zip64=True)
    with io.BufferedWriter(member, _BUFFER_BYTES) as file, cursor.copy(statement) as rows:
        for row in rows:
            file.write(row)
    return table.model_copy(update={"rows": cursor.rowcount})
