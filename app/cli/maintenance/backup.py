"""Writing one moment of a registry to a file, while it goes on serving."""

import io
import zipfile
from datetime import UTC, datetime
from typing import IO

from psycopg import sql

from app.cli.maintenance import catalog_queries
from app.cli.maintenance.manifest import FORMAT, MANIFEST, Manifest, Table
from app.errors import SetupError
from app.infra.db.database import Database, DriverConnection, driver_connection
from app.infra.db.migrate import MIGRATION_LOCK, connect, require_registry
from app.infra.job_types import PERIODIC_QUEUE

_BUFFER_BYTES = 1 << 20
# No worker will hold a running job after a restore, so such a job is saved as waiting.
_JOB_VALUES = {
    "status": sql.SQL("CASE status WHEN 'doing' THEN 'todo' ELSE status END"),
    "worker_id": sql.SQL("NULL"),
}


def write_backup(db: Database, target: IO[bytes]) -> Manifest:
    """A backup does not migrate the database, so it can be taken before an upgrade."""
    with connect(db) as connection, connection.begin():
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        # A migration or a restore that committed meanwhile would not be in our snapshot.
        if not connection.exec_driver_sql(
            f"SELECT pg_try_advisory_xact_lock_shared({MIGRATION_LOCK})"
        ).scalar():
            raise SetupError("The database is being migrated or restored. Try again afterwards.")
        revision = require_registry(connection)
        driver = driver_connection(connection)
        # These formats let any Postgres read dates and floats back exactly, whatever its settings.
        driver.execute("SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3")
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
    is_jobs = table.name == catalog_queries.JOBS
    values = [_JOB_VALUES.get(name) if is_jobs else None for name in table.columns]
    statement = sql.SQL("COPY (SELECT {} FROM {} WHERE {}) TO STDOUT").format(
        sql.SQL(", ").join(
            value or sql.Identifier(name) for name, value in zip(table.columns, values, strict=True)
        ),
        sql.Identifier(table.name),
        sql.SQL("queue_name <> {}").format(PERIODIC_QUEUE) if is_jobs else True,
    )
    cursor = connection.cursor()
    member = archive.open(table.member, "w", force_zip64=True)
    with io.BufferedWriter(member, _BUFFER_BYTES) as file, cursor.copy(statement) as rows:
        for row in rows:
            file.write(row)
    return table.model_copy(update={"rows": cursor.rowcount})
