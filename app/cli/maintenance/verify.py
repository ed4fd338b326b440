"""Checking every digest and every index. It only reads, so the registry can go on serving."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import psycopg

from app.cli.maintenance import catalog, verify_keywords, verify_recall, verify_search
from app.infra.db.database import Database, DriverConnection
from app.infra.db.tables import Base

_RESTORE = "Restore a backup, or purge these versions and publish them again."
_REBUILD = "Run `skillyard-server reindex --rebuild`."
_REINDEX = "Run REINDEX INDEX on each. If one is missing, restore a backup into an empty database."

_KEY = "namespace_id, skill_id, number"
_NAMED = """
    SELECT DISTINCT n.name || '/' || s.name || coalesce('@' || bad.number, '')
    FROM ({}) bad (namespace_id, skill_id, number)
    JOIN skills s ON (s.namespace_id, s.id) = (bad.namespace_id, bad.skill_id)
    JOIN namespaces n ON n.id = s.namespace_id ORDER BY 1
"""
_LOST_OR_ALTERED_FILES = f"""
    SELECT {_KEY} FROM blobs b FULL JOIN (
        SELECT {_KEY}, sha256, size FROM version_files
        UNION ALL
        SELECT {_KEY}, original_sha256, NULL FROM versions WHERE original_sha256 IS NOT NULL
    ) f USING (namespace_id, skill_id, sha256)
    WHERE b.content IS NULL OR encode(sha256(b.content), 'hex') <> b.sha256
       OR length(b.content) <> f.size
"""
# The manifest of `app.skill_format.digest_of`, from the hashes that the check above vouches for.
_WRONG_DIGESTS = f"""
    SELECT {_KEY} FROM versions v LEFT JOIN version_files f USING ({_KEY})
    WHERE v.status <> 'purged' GROUP BY {_KEY}, v.digest
    HAVING v.digest IS DISTINCT FROM 'sha256:' || encode(sha256(convert_to(string_agg(
        f.sha256 || CASE WHEN f.executable THEN ' x ' ELSE ' - ' END || f.path || E'\\n',
        '' ORDER BY f.path), 'UTF8')), 'hex')
"""
_BROKEN_HISTORIES = """
    SELECT s.namespace_id, s.id, NULL::int
    FROM skills s LEFT JOIN versions v ON (v.namespace_id, v.skill_id) = (s.namespace_id, s.id)
    GROUP BY s.namespace_id, s.id
    HAVING count(v.number) <> s.newest_version OR max(v.number) <> s.newest_version
        OR count(s.served_version) > 0
            AND NOT bool_or(v.number = s.served_version AND v.status = 'approved')
"""


@dataclass(frozen=True)
class Check:
    subject: str
    faults: list[str]
    remedy: str
    skipped: str | None = None


def verify(db: Database) -> Iterator[Check]:
    """Each check is one statement or one snapshot, so writes meanwhile raise no false alarm."""
    named = partial(_named, db)
    checks: list[tuple[str, Callable[[], list[str]], str]] = [
        ("Files match their hashes", partial(named, _LOST_OR_ALTERED_FILES), _RESTORE),
        ("Versions match their digests", partial(named, _WRONG_DIGESTS), _RESTORE),
        ("Histories are whole", partial(named, _BROKEN_HISTORIES), "Restore a backup."),
        ("Search holds the served versions", partial(named, verify_search.ENTRIES), _REBUILD),
        ("Keyword lists and counts are right", partial(verify_keywords.faults, db), _REBUILD),
        ("Vectors are whole, and found", partial(verify_search.vectors, db), _REBUILD),
        ("Recall holds the stored steps", partial(verify_recall.faults, db), _REBUILD),
    ]
    for subject, find_faults, remedy in checks:
        yield Check(subject, find_faults(), remedy)
    with db.driver() as connection:
        yield _postgres_indexes(connection)


def _named(db: Database, query: str) -> list[str]:
    with db.driver() as connection:
        return [name for (name,) in connection.execute(_NAMED.format(query))]


def _postgres_indexes(connection: DriverConnection) -> Check:
    indexes, skipped = catalog.indexes(connection), None
    faults = [name for name, _, valid in indexes if not valid]
    declared = {index.name for table in Base.metadata.tables.values() for index in table.indexes}
    faults += sorted(f"{name} is missing" for name in declared - {name for name, _, _ in indexes})
    try:
        with connection.transaction(force_rollback=True):
            connection.execute("CREATE EXTENSION IF NOT EXISTS amcheck")
            for name, method, valid in indexes:
                if valid and method == "btree" and not _matches_its_table(connection, name):
                    faults.append(name)
    except (psycopg.ProgrammingError, psycopg.NotSupportedError):
        skipped = "their contents, which takes the amcheck extension and a superuser"
    return Check("Postgres's indexes are sound", faults, _REINDEX, skipped)


def _matches_its_table(connection: DriverConnection, index: str) -> bool:
    try:
        with connection.transaction(force_rollback=True):
            connection.execute("SELECT bt_index_check(%s::regclass, true)", [index])
    except (psycopg.errors.IndexCorrupted, psycopg.errors.DataCorrupted):
        return False
    return True
