"""Making versions findable, and taking them out of search."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy.orm import Session

from app.skills.search_index import postings
from app.skills.search_index.packing import Cursor, binary_cursor, pack_array, unpack_terms
from app.skills.search_index.postings import Listing
from app.skills.search_index.words import term_id

# Each statement looks its rows up one by one, through a subquery that the planner cannot flatten.
# A join would be planned while a table is small, and prepared plans outlive that.
_SERVED_NOW = """
    SELECT e.* FROM unnest(%(skills)s::int8[]) wanted (id), LATERAL (
        SELECT skill_id, number, name, title, kind, granularity, terms
        FROM search_entries JOIN search_documents USING (namespace_id, skill_id, number)
        WHERE namespace_id = %(namespace)s AND skill_id = wanted.id OFFSET 0) e
"""
_TO_SERVE = """
    SELECT v.* FROM unnest(%(skills)s::int8[], %(numbers)s::int4[]) wanted (id, number), LATERAL (
        SELECT skill_id, number,
               (SELECT name FROM skills WHERE namespace_id = %(namespace)s AND id = wanted.id),
               title, kind, granularity, terms, description
        FROM versions JOIN search_documents USING (namespace_id, skill_id, number)
        WHERE (namespace_id, skill_id, number) = (%(namespace)s, wanted.id, wanted.number)
        OFFSET 0) v
"""
_DELETE_ENTRY = "DELETE FROM search_entries WHERE namespace_id = %s AND skill_id = %s"
_INSERT_ENTRY = """
    INSERT INTO search_entries
        (namespace_id, skill_id, number, shelf, name, title, description, kind, granularity)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s)
"""
_SHELVE_VECTORS = """
    UPDATE search_vectors SET shelf = %s::int4
    WHERE namespace_id = %s AND skill_id = %s AND number = %s
"""
_COUNT_SHELF = """
    INSERT INTO search_shelves AS s (namespace_id, shelf, kind, granularity, skills)
    VALUES (%s, %s, %s, %s, %s)
    ON CONFLICT (namespace_id, shelf) DO UPDATE SET skills = s.skills + excluded.skills
"""


class Served(NamedTuple):
    namespace_id: int
    skill_id: int
    # None withdraws the skill.
    number: int | None


class _Version(NamedTuple):
    skill_id: int
    number: int
    name: str
    title: str | None
    kind: str
    granularity: str | None
    terms: bytes
    description: str = ""

    @property
    def shelf(self) -> int:
        return shelf_of(self.kind, self.granularity)

    def listing(self) -> Listing:
        terms, weights = unpack_terms(self.terms)
        return Listing(
            self.skill_id, self.number, self.shelf, self.name, self.title, terms, weights
        )


def serve(session: Session, changes: Sequence[Served]) -> None:
    """The caller holds the locks of these skills. Search sees the change when it commits."""
    session.flush()
    cursor = binary_cursor(session)
    wanted: dict[int, dict[int, int | None]] = defaultdict(dict)
    for namespace_id, skill_id, number in changes:
        wanted[namespace_id][skill_id] = number
    # In order, so that two transactions cannot each hold a lock that the other waits for.
    for namespace_id in sorted(wanted):
        old, new = _differences(cursor, namespace_id, wanted[namespace_id])
        if old or new:
            _replace_entries(cursor, namespace_id, old, new)
            _replace_postings(cursor, namespace_id, old, new)


def _differences(
    cursor: Cursor, namespace_id: int, wanted: dict[int, int | None]
) -> tuple[list[_Version], list[_Version]]:
    values: dict[str, Any] = {"namespace": namespace_id, "skills": pack_array(list(wanted), "int8")}
    current = [_Version(*row) for row in cursor.execute(_SERVED_NOW, values)]
    unchanged = {item.skill_id for item in current if wanted[item.skill_id] == item.number}
    coming = {id: n for id, n in wanted.items() if n is not None and id not in unchanged}
    values["skills"] = pack_array(list(coming), "int8")
    values["numbers"] = pack_array(list(coming.values()))
    new = [_Version(*row) for row in cursor.execute(_TO_SERVE, values)]
    return [item for item in current if item.skill_id not in unchanged], new


def _replace_entries(
    cursor: Cursor, namespace_id: int, old: list[_Version], new: list[_Version]
) -> None:
    for item in old:
        cursor.execute(_DELETE_ENTRY, [namespace_id, item.skill_id])
        cursor.execute(_SHELVE_VECTORS, [None, namespace_id, item.skill_id, item.number])
    for item in new:
        key = [namespace_id, item.skill_id, item.number]
        shown = [item.name, item.title, item.description, item.kind, item.granularity]
        cursor.execute(_INSERT_ENTRY, [*key, item.shelf, *shown])
        cursor.execute(_SHELVE_VECTORS, [item.shelf, *key])


def _replace_postings(
    cursor: Cursor, namespace_id: int, old: list[_Version], new: list[_Version]
) -> None:
    lock_counts(cursor, namespace_id)
    growth = Counter((item.kind, item.granularity) for item in new)
    growth.subtract((item.kind, item.granularity) for item in old)
    for labels, count in growth.items():
        cursor.execute(_COUNT_SHELF, [namespace_id, shelf_of(*labels), *labels, count])
    if old:
        postings.remove(cursor, namespace_id, [item.listing() for item in old])
    if new:
        cursor.execute("SELECT skills FROM search_shelves WHERE namespace_id = %s", [namespace_id])
        skills = sum(count for (count,) in cursor)
        postings.add(cursor, namespace_id, [item.listing() for item in new], skills)


def lock_counts(cursor: Cursor, namespace_id: int) -> None:
    """Any two skills share terms, so their counts would collide anyway; this way they queue."""
    cursor.execute(
        "SELECT pg_advisory_xact_lock(hashtext('skillyard.search_terms'), %s::int4)", [namespace_id]
    )


def shelf_of(kind: str, granularity: str | None) -> int:
    return term_id(f"{kind}/{granularity or ''}")
