"""Repairing what indexing again cannot: that works by increments, and so trusts what is there.

Each repair is a short transaction under the writers' own locks, so the registry goes on serving.
"""

from collections import defaultdict

from app.cli.maintenance import verify_keywords, verify_search
from app.cli.maintenance.snapshot import snapshot
from app.infra.db.database import Database
from app.skills import search_index
from app.skills.search_index.packing import binary_cursor, pack_array
from app.skills.search_index.serving import lock_counts

# Each batch scans the namespace's postings once, while publishing there waits.
_BATCH = 200

_LOCK_SKILLS = """
    SELECT id, served_version FROM skills WHERE namespace_id = %s AND id = ANY (%s::int8[])
    ORDER BY id FOR NO KEY UPDATE
"""
_OF_SKILLS = "WHERE namespace_id = %s AND skill_id = ANY (%s::int8[])"
_CLEAR = (
    f"DELETE FROM search_entries {_OF_SKILLS}",
    f"DELETE FROM search_postings {_OF_SKILLS}",
    f"UPDATE search_vectors SET shelf = NULL {_OF_SKILLS} AND shelf IS NOT NULL",
)
_INSERT_PARTITION = """
    INSERT INTO search_shelves (namespace_id, shelf, kind, granularity, skills)
    VALUES (%s, %s, %s, %s, %s)
"""
_INSERT_TERMS = """
    INSERT INTO search_terms (namespace_id, term, skills)
    SELECT %s, * FROM unnest(%s::int4[], %s::int4[])
"""
# Deleting an entry removes only the keys that it names.
_DELETE_STRAY_KEYS = """
    DELETE FROM recall_keys k WHERE NOT EXISTS (
        SELECT FROM recall_entries e
        WHERE (e.namespace_id, e.id) = (k.namespace_id, k.entry_id) AND k.key = ANY (e.keys))
"""


def mend(db: Database) -> None:
    with snapshot(db) as session:
        cursor = binary_cursor(session)
        miscounted = verify_keywords.miscounted(cursor)
        skills = verify_keywords.mislisted(cursor)
        skills.update(row[:2] for row in cursor.execute(verify_search.ENTRIES))
    # First, since listing a skill adds to the counts, and chooses its terms by them.
    for namespace_id in miscounted:
        _count_again(db, namespace_id)
    by_namespace = defaultdict(list)
    for namespace_id, skill_id in sorted(skills):
        by_namespace[namespace_id].append(skill_id)
    for namespace_id, ids in by_namespace.items():
        for start in range(0, len(ids), _BATCH):
            _list_again(db, namespace_id, ids[start : start + _BATCH])
    with db.driver() as connection:
        connection.execute(_DELETE_STRAY_KEYS)


def _count_again(db: Database, namespace_id: int) -> None:
    with db.transaction() as session:
        cursor = binary_cursor(session)
        lock_counts(cursor, namespace_id)
        partitions, terms = verify_keywords.count(cursor, namespace_id)
        for table in ("search_shelves", "search_terms"):
            cursor.execute(f"DELETE FROM {table} WHERE namespace_id = %s", [namespace_id])
        for partition, skills in partitions.items():
            cursor.execute(_INSERT_PARTITION, [namespace_id, *partition, skills])
        columns = pack_array(list(terms)), pack_array(list(terms.values()))
        cursor.execute(_INSERT_TERMS, [namespace_id, *columns])


def _list_again(db: Database, namespace_id: int, ids: list[int]) -> None:
    with db.transaction() as session:
        cursor = binary_cursor(session)
        served = cursor.execute(_LOCK_SKILLS, [namespace_id, ids]).fetchall()
        search_index.serve(session, [search_index.Served(namespace_id, id_, None) for id_ in ids])
        for statement in _CLEAR:
            cursor.execute(statement, [namespace_id, ids], prepare=False)
        search_index.serve(session, [search_index.Served(namespace_id, *row) for row in served])
