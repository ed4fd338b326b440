"""Fetching the neighbours of a situation, with work that does not grow with the memory."""

from collections.abc import Sequence
from typing import NamedTuple

from app.infra.db.database import DriverConnection
from app.skills.search_index.packing import binary_cursor, pack_array
from app.skills.search_index.words import Ids

# The newest entries under each key are read, and those that share the most keys come back.
ENTRIES_PER_KEY = 40
NEIGHBOURS = 192

# `OFFSET 0` keeps each subquery a look-up by key, whatever the planner believes about sizes.
_STATEMENT = f"""
    WITH found AS (
        SELECT scope.id AS namespace_id, k.entry_id, count(*) AS shared
        FROM unnest(%(namespaces)s::int4[]) scope (id), unnest(%(keys)s::int4[]) q (key), LATERAL (
            SELECT entry_id FROM recall_keys WHERE (namespace_id, key) = (scope.id, q.key) {{only}}
            ORDER BY entry_id DESC LIMIT {ENTRIES_PER_KEY}) k
        GROUP BY 1, 2 ORDER BY shared DESC, entry_id DESC LIMIT {NEIGHBOURS})
    SELECT found.namespace_id, e.episode_id, e.position, e.identity, run.success, e.sketch
    FROM found, LATERAL (
        SELECT episode_id, position, identity, sketch FROM recall_entries
        WHERE (namespace_id, id) = (found.namespace_id, found.entry_id) OFFSET 0) e, LATERAL (
        SELECT success FROM episodes
        WHERE (namespace_id, id) = (found.namespace_id, e.episode_id) OFFSET 0) run
"""
# Before the limits: the asking run's own steps are the newest, and would take every place.
_NOT_OWN = """
    AND (namespace_id, entry_id) NOT IN (
        SELECT own.namespace_id, own.id FROM unnest(%(namespaces)s::int4[]) home (id), LATERAL (
            SELECT id FROM episodes
            WHERE (namespace_id, key, owner_id) = (home.id, %(episode)s::text, %(principal)s::int4)
            OFFSET 0) own_run, LATERAL (
            SELECT namespace_id, id FROM recall_entries
            WHERE (namespace_id, episode_id) = (home.id, own_run.id) OFFSET 0) own)
"""
_OF_ALL_RUNS = _STATEMENT.format(only="")
_OF_OTHER_RUNS = _STATEMENT.format(only=_NOT_OWN)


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
    statement = _OF_ALL_RUNS if own_episode is None else _OF_OTHER_RUNS
    rows = binary_cursor(connection).execute(statement, values, prepare=True).fetchall()
    return list(map(Neighbour._make, rows))
