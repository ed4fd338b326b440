"""Queries of Postgres's own catalog, which describe the schema of any release."""

from app.infra.db.database import DriverConnection

JOBS = "procrastinate_jobs"

_OURS = "c.relnamespace = current_schema()::regnamespace"
_NOT_OF_AN_EXTENSION = "NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e')"


def backed_up_tables(connection: DriverConnection) -> dict[str, list[str]]:
    """The tables to back up, with their columns. Of the queue's tables, that is only the jobs."""
    query = f"""
        SELECT c.relname::text, array_agg(a.attname::text ORDER BY a.attnum)
        FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
        WHERE {_OURS} AND {_NOT_OF_AN_EXTENSION} AND c.relkind = 'r' AND c.relpersistence = 'p'
          AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
          AND c.relname <> 'alembic_version'
          AND (c.relname = '{JOBS}' OR NOT starts_with(c.relname, 'procrastinate_'))
        GROUP BY c.relname ORDER BY c.relname
    """
    return dict(connection.execute(query).fetchall())


def sequences(connection: DriverConnection) -> dict[str, int]:
    query = """
        SELECT sequencename::text, last_value FROM pg_sequences
        WHERE schemaname = current_schema() AND last_value IS NOT NULL
    """
    return dict(connection.execute(query).fetchall())


def vector_indexes(connection: DriverConnection) -> dict[str, str]:
    """Each one's name, and the statement that makes it."""
    query = f"""
        SELECT c.relname::text, pg_get_indexdef(c.oid, 0, true)
        FROM pg_class c JOIN pg_am am ON am.oid = c.relam WHERE {_OURS} AND am.amname = 'hnsw'
    """
    return dict(connection.execute(query).fetchall())


def foreign_keys(connection: DriverConnection) -> list[tuple[str, str, str]]:
    """Table, name and definition."""
    query = f"""
        SELECT c.relname::text, k.conname::text, pg_get_constraintdef(k.oid)
        FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid
        WHERE {_OURS} AND k.contype = 'f' AND NOT starts_with(c.relname, 'procrastinate_')
    """
    return [(table, name, definition) for table, name, definition in connection.execute(query)]


def indexes(connection: DriverConnection) -> list[tuple[str, str, bool]]:
    """Name, method, and whether Postgres may use it."""
    query = f"""
        SELECT c.relname::text, am.amname::text, i.indisvalid
        FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am am ON am.oid = c.relam
        WHERE {_OURS} ORDER BY c.relname
    """
    return [(name, method, valid) for name, method, valid in connection.execute(query)]
