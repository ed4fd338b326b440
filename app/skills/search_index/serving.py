"""Making versions findable, and taking them out of search."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy.orm import Session

from app.skills.search_index import postings
from app.skills.search_index.packing import Cursor, binary_cursor, pack_array, unpack_terms
from app.skills.search_index.postings import Listing
from app.skills.search_index.queries import (
    ADD_TO_PARTITION_SIZE,
    DELETE_ENTRY,
    INSERT_ENTRY,
    LOCK_TERM_COUNTS,
    PARTITION_SIZES,
    SERVED_NOW,
    SET_VECTOR_PARTITION,
    TO_SERVE,
)
from app.skills.search_index.words import term_id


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
    def partition(self) -> int:
        return partition_of(self.kind, self.granularity)

    def listing(self) -> Listing:
        terms, weights = unpack_terms(self.terms)
        return Listing(
            self.skill_id, self.number, self.partition, self.name, self.title, terms, weights
        )


def serve(session: Session, changes: Sequence[Served]) -> None:
    """The caller holds the locks of these skills. Search sees the change when it commits."""
    session.flush()
    cursor = binary_cursor(session)
    wanted: dict[int, dict[int, int | None]] = defaultdict(dict)
    for namespace_id, skill_id, number in changes:
        wanted[namespace_id][skill_id] = number
    # Namespaces are locked in order of id, so that two transactions cannot deadlock.
    for namespace_id in sorted(wanted):
        old, new = _differences(cursor, namespace_id, wanted[namespace_id])
        if old or new:
            _replace_entries(cursor, namespace_id, old, new)
            _replace_postings(cursor, namespace_id, old, new)


def _differences(
    cursor: Cursor, namespace_id: int, wanted: dict[int, int | None]
) -> tuple[list[_Version], list[_Version]]:
    values: dict[str, Any] = {"namespace": namespace_id, "skills": pack_array(list(wanted), "int8")}
    current = [_Version(*row) for row in cursor.execute(SERVED_NOW, values)]
    unchanged = {item.skill_id for item in current if wanted[item.skill_id] == item.number}
    coming = {id: n for id, n in wanted.items() if n is not None and id not in unchanged}
    values["skills"] = pack_array(list(coming), "int8")
    values["numbers"] = pack_array(list(coming.values()))
    new = [_Version(*row) for row in cursor.execute(TO_SERVE, values)]
    return [item for item in current if item.skill_id not in unchanged], new


def _replace_entries(
    cursor: Cursor, namespace_id: int, old: list[_Version], new: list[_Version]
) -> None:
    entries = []
    for item in new:
        key = (namespace_id, item.skill_id, item.number)
        shown = (item.name, item.title, item.description, item.kind, item.granularity)
        entries.append((*key, item.partition, *shown))
    withdrawn = [(None, namespace_id, item.skill_id, item.number) for item in old]
    served = [(item.partition, namespace_id, item.skill_id, item.number) for item in new]
    with cursor.connection.pipeline():
        cursor.executemany(DELETE_ENTRY, [(namespace_id, item.skill_id) for item in old])
        cursor.executemany(INSERT_ENTRY, entries)
        cursor.executemany(SET_VECTOR_PARTITION, [*withdrawn, *served])


def _replace_postings(
    cursor: Cursor, namespace_id: int, old: list[_Version], new: list[_Version]
) -> None:
    lock_counts(cursor, namespace_id)
    growth = Counter((item.kind, item.granularity) for item in new)
    growth.subtract((item.kind, item.granularity) for item in old)
    for labels, count in growth.items():
        cursor.execute(ADD_TO_PARTITION_SIZE, [namespace_id, partition_of(*labels), *labels, count])
    if old:
        postings.remove(cursor, namespace_id, [item.listing() for item in old])
    if new:
        cursor.execute(PARTITION_SIZES, [namespace_id])
        skills = sum(count for (count,) in cursor)
        postings.add(cursor, namespace_id, [item.listing() for item in new], skills)


def lock_counts(cursor: Cursor, namespace_id: int) -> None:
    """Serialises a namespace's writers, which could otherwise deadlock on shared term counts."""
    cursor.execute(LOCK_TERM_COUNTS, [namespace_id])


def partition_of(kind: str, granularity: str | None) -> int:
    return term_id(f"{kind}/{granularity or ''}")
