"""Whether the keyword lists and counts are what search's entries say they should be."""

import struct
from collections import Counter
from typing import NamedTuple

from app.cli.maintenance import verify_queries
from app.cli.maintenance.snapshot import snapshot
from app.infra.db.database import Database
from app.skills.search_index.packing import Cursor, binary_cursor, unpack_terms
from app.skills.search_index.postings import Listing, are_whole
from app.skills.search_index.serving import partition_of


class Counts(NamedTuple):
    """How many of a namespace's skills are in the search index, by partition and by term."""

    # By partition, kind and granularity.
    partitions: Counter[tuple[int, str, str | None]]
    terms: Counter[int]


def faults(db: Database) -> list[str]:
    with snapshot(db) as session:
        cursor = binary_cursor(session)
        found = [f"namespace {name}" for name in miscounted(cursor).values()]
        skills = mislisted(cursor)
        cursor.execute(
            verify_queries.SKILL_NAMES, [[key[0] for key in skills], [key[1] for key in skills]]
        )
        return found + [name for (name,) in cursor]


def mislisted(cursor: Cursor) -> set[tuple[int, int]]:
    """The keys of the skills whose postings are wrong, or have no entry."""
    found = set()
    for namespace_id, skill_id, *about, terms, postings in cursor.stream(verify_queries.POSTINGS):
        number, partition, name, title = about
        if not (terms and postings) or not are_whole(
            set(struct.iter_unpack(">if", postings)),
            Listing(skill_id, number, partition, name, title, *unpack_terms(terms)),
        ):
            found.add((namespace_id, skill_id))
    return found


def miscounted(cursor: Cursor) -> dict[int, str]:
    """The namespaces whose counts are off, by id. Call it in a snapshot."""
    namespaces = cursor.execute(verify_queries.NAMESPACES).fetchall()
    return {id_: name for id_, name in namespaces if count(cursor, id_) != _stored(cursor, id_)}


def count(cursor: Cursor, namespace_id: int) -> Counts:
    counts = Counts(Counter(), Counter())
    for kind, granularity, terms in cursor.stream(verify_queries.LISTED_TERMS, [namespace_id]):
        counts.partitions[partition_of(kind, granularity), kind, granularity] += 1
        counts.terms.update(unpack_terms(terms)[0].tolist())
    return counts


def _stored(cursor: Cursor, namespace_id: int) -> Counts:
    partitions = Counter(
        {row[:3]: row[3] for row in cursor.execute(verify_queries.PARTITION_COUNTS, [namespace_id])}
    )
    return Counts(
        partitions,
        Counter(dict(cursor.execute(verify_queries.TERM_COUNTS, [namespace_id]).fetchall())),
    )
