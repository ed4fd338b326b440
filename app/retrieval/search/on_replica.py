"""Ranking on a replica, when there is one and it gives what the primary would."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from app.infra.db.database import DATABASE_ERRORS
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.retrieval.search.queries import COUNT_SERVED
from app.retrieval.search.results import Found
from app.retrieval.search.scope import Scope
from app.skills.search_index.packing import binary_cursor, pack_keys
from app.wire import Message


@dataclass(frozen=True)
class Ranked:
    scope: Scope
    # The first vector and list are for the task, and the others for its sub-tasks.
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
    with registry.db.driver() as connection:
        ((served,),) = binary_cursor(connection).execute(COUNT_SERVED, pack_keys(keys))
    return bool(served == len(keys))
