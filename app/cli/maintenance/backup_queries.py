"""Raw SQL for backups and restores, which copy whole tables of any release's schema."""

from collections.abc import Iterable

from psycopg import sql

from app.cli.maintenance.catalog_queries import JOBS
from app.cli.maintenance.manifest import Table
from app.infra.job_types import PERIODIC_QUEUE

# These formats let any Postgres read dates and floats back exactly, whatever its settings.
USE_EXACT_FORMATS = "SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3"
SET_SEQUENCE = "SELECT setval(%s, %s)"

# A registry without any of these rows is unused, so a restore over it needs no `--replace`.
_CONTENT = (
    *("versions", "episodes", "tasks", "feeds", "webhooks"),
    *("namespaces WHERE name <> 'default'", "tokens WHERE role <> 'admin'"),
)
HAS_CONTENT = "SELECT " + " OR ".join(f"EXISTS (SELECT FROM {rows})" for rows in _CONTENT)

# No worker will hold a running job after a restore, so such a job is saved as waiting.
_JOB_VALUES = {
    "status": sql.SQL("CASE status WHEN 'doing' THEN 'todo' ELSE status END"),
    "worker_id": sql.SQL("NULL"),
}


def copy_out(table: Table) -> sql.Composed:
    replaced = _JOB_VALUES if table.name == JOBS else {}
    return sql.SQL("COPY (SELECT {} FROM {} WHERE {}) TO STDOUT").format(
        sql.SQL(", ").join(replaced.get(name, sql.Identifier(name)) for name in table.columns),
        sql.Identifier(table.name),
        sql.SQL("queue_name <> {}").format(PERIODIC_QUEUE) if table.name == JOBS else True,
    )


def copy_in(table: Table) -> sql.Composed:
    name, columns = sql.Identifier(table.name), _listed(table.columns)
    return sql.SQL("COPY {} ({}) FROM STDIN").format(name, columns)


def lock(tables: Iterable[str]) -> sql.Composed:
    return sql.SQL("LOCK TABLE {}").format(_listed(tables))


def truncate(tables: Iterable[str]) -> sql.Composed:
    return sql.SQL("TRUNCATE {} CASCADE").format(_listed(tables))


def analyze(tables: Iterable[str]) -> sql.Composed:
    return sql.SQL("ANALYZE {}").format(_listed(tables))


def drop_index(name: str) -> sql.Composed:
    return sql.SQL("DROP INDEX {}").format(sql.Identifier(name))


def drop_constraint(table: str, name: str) -> sql.Composed:
    statement = sql.SQL("ALTER TABLE {} DROP CONSTRAINT {}")
    return statement.format(sql.Identifier(table), sql.Identifier(name))


def add_constraint(table: str, name: str, definition: str) -> sql.Composed:
    statement = sql.SQL("ALTER TABLE {} ADD CONSTRAINT {} {}")
    return statement.format(sql.Identifier(table), sql.Identifier(name), sql.SQL(definition))


def _listed(names: Iterable[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, names))
