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
from app.tasks.links.queries import UNUSED_VALUE

# Of one principal's votes, so many are kept on one skill, so many on one task, and so many on one
# skill for tasks that are all but the same.
MOST_ON_A_SKILL = 100
MOST_ON_A_TASK = 12
MOST_REPEATS = 3
SAME_TASK_LIKENESS = 0.85
_BATCH = 200

_NEW = f"""
    SELECT experience_id, skill_id, principal_id, task_key FROM link_votes
    WHERE namespace_id = %s AND NOT consolidated ORDER BY experience_id DESC LIMIT {_BATCH}
"""
# Rows that a request holds are left: waiting could deadlock with it.
_HELD = """
    ctid = ANY (ARRAY(
        SELECT ctid FROM link_votes WHERE namespace_id = %s AND {} FOR UPDATE SKIP LOCKED))
"""
_DROP = f"DELETE FROM link_votes WHERE {_HELD} RETURNING task_key"
# In the order of keeping. Repeats come last, so no vote outlasts the one that took it back.
# An `unused` is worth what it may cut: a link from this task, from another, or none.
_SURPLUS = f"""
    (skill_id, experience_id) IN (
        SELECT skill_id, experience_id FROM link_votes v
        WHERE (namespace_id, {{}}, principal_id) = (%s, %s, %s)
        ORDER BY
            row_number() OVER (PARTITION BY skill_id, task_key ORDER BY experience_id DESC) > 1,
            CASE WHEN value <> {UNUSED_VALUE} THEN 0
                WHEN EXISTS (
                    SELECT FROM link_votes w
                    JOIN skills s ON (s.namespace_id, s.id) = (w.namespace_id, w.skill_id)
                    WHERE (w.namespace_id, w.task_key) = (v.namespace_id, v.task_key)
                      AND v.skill_id IN (s.id, s.merged_into_id) AND w.value > 0) THEN 1
                WHEN EXISTS (
                    SELECT FROM link_votes
                    WHERE (namespace_id, skill_id) = (v.namespace_id, v.skill_id) AND value > 0)
                THEN 2 ELSE 3 END,
            experience_id DESC
        OFFSET %s)
"""
_DROP_LISTED = _DROP.format("skill_id = %s AND experience_id = ANY (%s)")
_VECTORS = f"""
    SELECT experience_id, embedding FROM link_votes JOIN task_vectors USING (namespace_id, task_key)
    WHERE (namespace_id, skill_id, principal_id, use, model_id) = (%s, %s, %s, 'links', %s)
    ORDER BY experience_id DESC LIMIT {MOST_ON_A_SKILL + _BATCH}
"""
_DONE = """
    UPDATE link_votes SET consolidated = true
    WHERE (namespace_id, skill_id, experience_id, task_key) = (%s, %s, %s, %s)
"""
_UNUSED = """
    task_vectors v WHERE use = 'links' AND NOT EXISTS (
        SELECT FROM link_votes WHERE (namespace_id, task_key) = (v.namespace_id, v.task_key))
"""
_UNUSED_VECTORS = f"SELECT namespace_id, array_agg(task_key) FROM {_UNUSED} GROUP BY 1"
_DROP_UNUSED_VECTORS = f"DELETE FROM {_UNUSED} AND namespace_id = %s AND task_key = ANY (%s)"


def consolidate_links(registry: Registry, *, namespace_id: int) -> None:
    # After a change of model there are vectors to renew, though no vote is new.
    while embed_wanted(registry, namespace_id, "links"):
        with registry.db.driver() as connection:
            new = connection.execute(_NEW, [namespace_id]).fetchall()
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
        # Only now, or a burst of like tasks would push out the others.
        dropped += _drop_surplus(registry, namespace_id, "skill_id", voices, MOST_ON_A_SKILL)
        _drop_unused_vectors(registry, namespace_id, dropped)
        with registry.db.driver() as connection:
            for experience_id, skill_id, _, task_key in new:
                connection.execute(_DONE, [namespace_id, skill_id, experience_id, task_key])


def sweep_vectors(registry: Registry) -> None:
    """Votes go with their episodes and reports, and can leave a task's vector behind."""
    with registry.db.driver() as connection:
        unused = connection.execute(_UNUSED_VECTORS).fetchall()
    for namespace_id, keys in unused:
        for start in range(0, len(keys), _BATCH):
            _drop_unused_vectors(registry, namespace_id, keys[start : start + _BATCH])


def find_repeats(vectors: Vectors, same_cosine: float) -> list[int]:
    """The rows, newest first, that enough newer ones already stand for."""
    is_same = vectors @ vectors.T >= same_cosine
    kept = np.zeros(len(vectors), bool)
    for row in range(len(vectors)):
        kept[row] = (is_same[row] & kept).sum() < MOST_REPEATS
    return [int(row) for row in (~kept).nonzero()[0]]


def _drop_surplus(
    registry: Registry, namespace_id: int, column: str, groups: set[tuple[object, int]], most: int
) -> list[bytes]:
    statement = _DROP.format(_SURPLUS.format(column))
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
        voice = [namespace_id, skill_id, principal_id, model.id]
        rows = binary_cursor(connection).execute(_VECTORS, voice).fetchall()
        if len(rows) <= MOST_REPEATS or model.calibration is None:
            return []
        vectors = np.stack([unpack_vector(embedding) for _, embedding in rows])
        unrelated = model.calibration.unrelated
        repeats = find_repeats(vectors, unrelated + SAME_TASK_LIKENESS * (1 - unrelated))
        listed = [namespace_id, skill_id, [rows[row][0] for row in repeats]]
        return [key for (key,) in connection.execute(_DROP_LISTED, listed)] if repeats else []


def _drop_unused_vectors(registry: Registry, namespace_id: int, keys: Sequence[bytes]) -> None:
    if keys:
        with registry.db.driver() as connection:
            connection.execute(_DROP_UNUSED_VECTORS, [namespace_id, list(set(keys))])
