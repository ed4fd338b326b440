"""Checking every digest and every index. It only reads, so the registry can go on serving."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import psycopg

from app.cli.maintenance import (
    catalog_queries,
    verify_keywords,
    verify_queries,
    verify_recall,
    verify_search,
)
from app.infra.db.database import Database, DriverConnection
from app.infra.db.tables import Base

_RESTORE = "Restore a backup, or purge these versions and publish them again."
_REBUILD = "Run `skillyard-server reindex --rebuild`."
_REINDEX = "Run REINDEX INDEX on each. If one is missing, restore a backup into an empty database."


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
        (
            "Files match their hashes",
            partial(named, verify_queries.LOST_OR_ALTERED_FILES),
            _RESTORE,
        ),
        ("Versions match their digests", partial(named, verify_queries.WRONG_DIGESTS), _RESTORE),
        (
            "Histories are whole",
            partial(named, verify_queries.BROKEN_HISTORIES),
            "Restore a backup.",
        ),
        (
            "Search holds the served versions",
            partial(named, verify_queries.WRONG_SEARCH_ENTRIES),
            _REBUILD,
        ),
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
        return [name for (name,) in connection.execute(verify_queries.VERSION_NAMES.format(query))]


def _postgres_indexes(connection: DriverConnection) -> Check:
    indexes, skipped = catalog_queries.indexes(connection), None
    faults = [name for name, _, valid in indexes if not valid]
    declared = {index.name for table in Base.metadata.tables.values() for index in table.indexes}
    faults += sorted(f"{name} is missing" for name in declared - {name for name, _, _ in indexes})
    try:
        with connection.transaction(force_rollback=True):
            connection.execute(verify_queries.ENABLE_AMCHECK)
            for name, method, valid in indexes:
                if valid and method == "btree" and not _matches_its_table(connection, name):
                    faults.append(name)
    except (psycopg.ProgrammingError, psycopg.NotSupportedError):
        skipped = "their contents, which takes the amcheck extension and a superuser"
    return Check("Postgres's indexes are sound", faults, _REINDEX, skipped)


def _matches_its_table(connection: DriverConnection, index: str) -> bool:
    try:
        with connection.transaction(force_rollback=True):
            connection.execute(verify_queries.CHECK_BTREE, [index])
    except (psycopg.errors.IndexCorrupted, psycopg.errors.DataCorrupted):
        return False
    return True
