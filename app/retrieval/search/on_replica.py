"""Ranking on a replica, when there is one and it gives what the primary would."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from app.infra.db.database import DATABASE_ERRORS
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.retrieval.search.results import Found
from app.retrieval.search.scope import Scope
from app.skills.search_index.packing import binary_cursor, pack_array
from app.wire import Message

_COUNT_SERVED = """
    SELECT count(*) FROM unnest(%s::int4[], %s::int8[], %s::int4[]) v (namespace_id, id, number),
    LATERAL (
        SELECT FROM skills
        WHERE (namespace_id, id, served_version) = (v.namespace_id, v.id, v.number) OFFSET 0) s
"""


@dataclass(frozen=True)
class Ranked:
    scope: Scope
    # One of each for the task, then for each sub-task.
    vectors: Sequence[Vectors | None]
    lists: Sequence[list[Found]]
    warnings: list[Message]


def prefer_replica(registry: Registry, rank: Callable[[Registry], Ranked]) -> Ranked:
    replica = registry.replica
    if replica is not None and replica.has_caught_up(registry.db):
        try:
            ranked = rank(replace(registry, db=replica.db))
        except DATABASE_ERRORS as error:
            replica.failed(error)
        else:
            if _are_served(registry, ranked):
                replica.outcomes["used"] += 1
                return ranked
            replica.outcomes["behind"] += 1
    return rank(registry)


def _are_served(registry: Registry, ranked: Ranked) -> bool:
    keys = {item.key for found in ranked.lists for item in found}
    if not keys:
        return True
    columns = map(pack_array, zip(*keys, strict=True), ("int4", "int8", "int4"))
    with registry.db.driver() as connection:
        ((served,),) = binary_cursor(connection).execute(_COUNT_SERVED, list(columns))
    return bool(served == len(keys))
