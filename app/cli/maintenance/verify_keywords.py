"""Whether the keyword lists and counts are what search's entries say they should be."""

import struct
from collections import Counter
from typing import NamedTuple

from app.cli.maintenance.snapshot import snapshot
from app.infra.db.database import Database
from app.skills.search_index.packing import Cursor, binary_cursor, unpack_terms
from app.skills.search_index.postings import Listing, are_whole
from app.skills.search_index.serving import partition_of

_KEY = "namespace_id, skill_id, number"
_LISTED = f"search_entries JOIN search_documents USING ({_KEY})"
# No index leads from a skill to its postings, so all are read in one pass.
_POSTINGS = f"""
    SELECT {_KEY}, shelf, name, title, terms, postings FROM {_LISTED} FULL JOIN (
        SELECT {_KEY}, shelf, string_agg(int4send(term) || float4send(weight), '') AS postings
        FROM search_postings GROUP BY {_KEY}, shelf) p USING ({_KEY}, shelf)
"""
_NAMES = """
    SELECT n.name || '/' || coalesce(s.name, '#' || bad.id)
    FROM unnest(%s::int4[], %s::int8[]) bad (namespace_id, id)
    LEFT JOIN skills s USING (namespace_id, id) JOIN namespaces n ON n.id = namespace_id ORDER BY 1
"""
_TO_COUNT = f"SELECT kind, granularity, terms FROM {_LISTED} WHERE namespace_id = %s"
_PARTITIONS = "SELECT shelf, kind, granularity, skills FROM search_shelves WHERE namespace_id = %s"
_TERMS = "SELECT term, skills FROM search_terms WHERE namespace_id = %s"


class Counts(NamedTuple):
    """A namespace's listed skills."""

    # By partition, kind and granularity.
    partitions: Counter[tuple[int, str, str | None]]
    terms: Counter[int]


def faults(db: Database) -> list[str]:
    with snapshot(db) as session:
        cursor = binary_cursor(session)
        found = [f"namespace {name}" for name in miscounted(cursor).values()]
        skills = mislisted(cursor)
        cursor.execute(_NAMES, [[key[0] for key in skills], [key[1] for key in skills]])
        return found + [name for (name,) in cursor]


def mislisted(cursor: Cursor) -> set[tuple[int, int]]:
    """The keys of the skills whose postings are wrong, or have no entry."""
    found = set()
    for namespace_id, skill_id, *about, terms, postings in cursor.stream(_POSTINGS):
        number, partition, name, title = about
        if not (terms and postings) or not are_whole(
            set(struct.iter_unpack(">if", postings)),
            Listing(skill_id, number, partition, name, title, *unpack_terms(terms)),
        ):
            found.add((namespace_id, skill_id))
    return found


def miscounted(cursor: Cursor) -> dict[int, str]:
    """The namespaces whose counts are off, by id. Call it in a snapshot."""
    namespaces = cursor.execute("SELECT id, name FROM namespaces ORDER BY name").fetchall()
    return {id_: name for id_, name in namespaces if count(cursor, id_) != _stored(cursor, id_)}


def count(cursor: Cursor, namespace_id: int) -> Counts:
    counts = Counts(Counter(), Counter())
    for kind, granularity, terms in cursor.stream(_TO_COUNT, [namespace_id]):
        counts.partitions[partition_of(kind, granularity), kind, granularity] += 1
        counts.terms.update(unpack_terms(terms)[0].tolist())
    return counts


def _stored(cursor: Cursor, namespace_id: int) -> Counts:
    partitions = Counter({row[:3]: row[3] for row in cursor.execute(_PARTITIONS, [namespace_id])})
    return Counts(partitions, Counter(dict(cursor.execute(_TERMS, [namespace_id]).fetchall())))
