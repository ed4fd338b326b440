"""The job that embeds new votes' tasks and drops the votes that add nothing.

It keeps a search's work bounded, and one principal from crowding out the others' votes.
"""

from collections.abc import Sequence

import numpy as np

from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.skills.search_index.models import Model, active_model
from app.skills.search_index.packing import binary_cursor, unpack_vector
from app.tasks.corpus.task_vectors import embed_wanted, want_vectors
from app.tasks.links import consolidation_queries as queries

# Limits on one principal's votes: per skill, per task, and per skill among near-identical tasks.
MOST_ON_A_SKILL = 100
MOST_ON_A_TASK = 12
MOST_REPEATS = 3
SAME_TASK_LIKENESS = 0.85


def consolidate_links(registry: Registry, *, namespace_id: int) -> None:
    # A change of model makes vectors stale without any new vote, so embedding comes first.
    while embed_wanted(registry, namespace_id, "links"):
        with registry.db.driver() as connection:
            new = connection.execute(queries.NEW_VOTES, [namespace_id]).fetchall()
        if not new:
            return
        voices = {(skill_id, principal_id) for _, skill_id, principal_id, _ in new}
        tasks = {(task_key, principal_id) for _, _, principal_id, task_key in new}
        keys = sorted({task_key for task_key, _ in tasks})
        with registry.db.transaction() as session:
            want_vectors(session, namespace_id, keys, "links")
        dropped = _drop_surplus(registry, namespace_id, "task_key", tasks, MOST_ON_A_TASK)
        _drop_unused_vectors(registry, namespace_id, dropped)
        if not embed_wanted(registry, namespace_id, "links"):
            return
        model = active_model(registry)
        dropped = [
            key for voice in voices for key in _drop_repeats(registry, model, namespace_id, *voice)
        ]
        # The limit per skill comes after the repeats are dropped. Otherwise a burst of similar
        # tasks would displace the votes on other tasks.
        dropped += _drop_surplus(registry, namespace_id, "skill_id", voices, MOST_ON_A_SKILL)
        _drop_unused_vectors(registry, namespace_id, dropped)
        with registry.db.driver() as connection:
            for experience_id, skill_id, _, task_key in new:
                connection.execute(
                    queries.MARK_DONE, [namespace_id, skill_id, experience_id, task_key]
                )


def sweep_vectors(registry: Registry) -> None:
    """Votes go with their episodes and reports, and can leave a task's vector behind."""
    with registry.db.driver() as connection:
        unused = connection.execute(queries.UNUSED_VECTORS).fetchall()
    for namespace_id, keys in unused:
        for start in range(0, len(keys), queries.BATCH):
            _drop_unused_vectors(registry, namespace_id, keys[start : start + queries.BATCH])


def find_repeats(vectors: Vectors, same_cosine: float) -> list[int]:
    """The indexes of the rows that have MOST_REPEATS newer, near-identical rows.

    `vectors` must be ordered newest first.
    """
    is_same = vectors @ vectors.T >= same_cosine
    kept = np.zeros(len(vectors), bool)
    for row in range(len(vectors)):
        kept[row] = (is_same[row] & kept).sum() < MOST_REPEATS
    return [int(row) for row in (~kept).nonzero()[0]]


def _drop_surplus(
    registry: Registry, namespace_id: int, column: str, groups: set[tuple[object, int]], most: int
) -> list[bytes]:
    statement = queries.drop_surplus(column)
    with registry.db.driver() as connection:
        return [
            key
            for group in groups
            for (key,) in connection.execute(statement, [namespace_id, namespace_id, *group, most])
        ]


def _drop_repeats(
    registry: Registry, model: Model, namespace_id: int, skill_id: int, principal_id: int
) -> list[bytes]:
    with registry.db.driver() as connection:
        voice = [namespace_id, skill_id, principal_id, model.id, MOST_ON_A_SKILL + queries.BATCH]
        rows = binary_cursor(connection).execute(queries.VECTORS, voice).fetchall()
        if len(rows) <= MOST_REPEATS or model.calibration is None:
            return []
        vectors = np.stack([unpack_vector(embedding) for _, embedding in rows])
        unrelated = model.calibration.unrelated
        repeats = find_repeats(vectors, unrelated + SAME_TASK_LIKENESS * (1 - unrelated))
        listed = [namespace_id, skill_id, [rows[row][0] for row in repeats]]
        return (
            [key for (key,) in connection.execute(queries.DROP_LISTED, listed)] if repeats else []
        )


def _drop_unused_vectors(registry: Registry, namespace_id: int, keys: Sequence[bytes]) -> None:
    if keys:
        with registry.db.driver() as connection:
            connection.execute(queries.DROP_UNUSED_VECTORS, [namespace_id, list(set(keys))])
