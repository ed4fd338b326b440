"""Repairing damaged indexes. Reindexing only adds and subtracts, so it would keep the damage.

Each repair is a short transaction under the writers' own locks, so the registry goes on serving.
"""

from collections import defaultdict

from app.cli.maintenance import repair_queries, verify_keywords, verify_queries
from app.cli.maintenance.snapshot import snapshot
from app.infra.db.database import Database
from app.skills import search_index
from app.skills.search_index.packing import binary_cursor, pack_array
from app.skills.search_index.serving import lock_counts

# Each batch scans the namespace's postings once, while publishing there waits.
_BATCH = 200


def repair_indexes(db: Database) -> None:
    with snapshot(db) as session:
        cursor = binary_cursor(session)
        miscounted = verify_keywords.miscounted(cursor)
        skills = verify_keywords.mislisted(cursor)
        skills.update(row[:2] for row in cursor.execute(verify_queries.WRONG_SEARCH_ENTRIES))
    # Listing a skill both reads and changes the counts, so the counts are repaired first.
    for namespace_id in miscounted:
        _count_again(db, namespace_id)
    by_namespace = defaultdict(list)
    for namespace_id, skill_id in sorted(skills):
        by_namespace[namespace_id].append(skill_id)
    for namespace_id, ids in by_namespace.items():
        for start in range(0, len(ids), _BATCH):
            _list_again(db, namespace_id, ids[start : start + _BATCH])
    with db.driver() as connection:
        connection.execute(repair_queries.DELETE_STRAY_KEYS)


def _count_again(db: Database, namespace_id: int) -> None:
    with db.transaction() as session:
        cursor = binary_cursor(session)
        lock_counts(cursor, namespace_id)
        partitions, terms = verify_keywords.count(cursor, namespace_id)
        for statement in repair_queries.CLEAR_COUNTS:
            cursor.execute(statement, [namespace_id])
        for partition, skills in partitions.items():
            cursor.execute(repair_queries.INSERT_PARTITION, [namespace_id, *partition, skills])
        columns = pack_array(list(terms)), pack_array(list(terms.values()))
        cursor.execute(repair_queries.INSERT_TERMS, [namespace_id, *columns])


def _list_again(db: Database, namespace_id: int, ids: list[int]) -> None:
    with db.transaction() as session:
        cursor = binary_cursor(session)
        served = cursor.execute(repair_queries.LOCK_SKILLS, [namespace_id, ids]).fetchall()
        search_index.serve(session, [search_index.Served(namespace_id, id_, None) for id_ in ids])
        for statement in repair_queries.CLEAR_SKILLS:
            cursor.execute(statement, [namespace_id, ids], prepare=False)
        search_index.serve(session, [search_index.Served(namespace_id, *row) for row in served])
