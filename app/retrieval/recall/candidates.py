"""Fetching the stored steps that resemble a situation, at a cost that does not grow."""

from collections.abc import Sequence
from typing import NamedTuple

from app.infra.db.database import DriverConnection
from app.retrieval.recall import queries
from app.skills.search_index.packing import binary_cursor, pack_array
from app.skills.search_index.words import Ids


class Neighbour(NamedTuple):
    namespace_id: int
    episode_id: int
    position: int
    identity: int
    success: bool | None
    sketch: bytes


def find_neighbours(
    connection: DriverConnection,
    namespace_ids: Sequence[int],
    keys: Ids,
    principal_id: int,
    own_episode: str | None,
) -> list[Neighbour]:
    values = {
        "namespaces": pack_array(namespace_ids),
        "keys": pack_array(keys),
        "principal": principal_id,
        "episode": own_episode,
    }
    statement = (
        queries.ALL_NEIGHBOURS if own_episode is None else queries.NEIGHBOURS_OF_OTHER_EPISODES
    )
    rows = binary_cursor(connection).execute(statement, values, prepare=True).fetchall()
    return list(map(Neighbour._make, rows))
