"""Finding the stored tasks that are like a given one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from app.infra.db.tables import TaskUse
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.skills.search_index.models import Model
from app.skills.search_index.nearest import fetch_by_index
from app.skills.search_index.packing import binary_cursor, pack_array, pack_vector
from app.tasks.corpus.tasks import cut, task_key

# Up to this many tasks are all compared. Beyond it, an HNSW index is cheaper.
MOST_COMPARED = 1000

# The model and the use are written into it, or a prepared plan could not take the partial index.
_COMPARED = """
    (SELECT namespace_id, task_key, -(embedding <#> %(vector)s::halfvec) AS cosine
     FROM task_vectors WHERE {wanted} AND namespace_id = ANY (%(namespaces)s::int4[]) {only_if}
     ORDER BY 3 DESC LIMIT %(tasks)s)
"""
_ARE_MANY = """
    EXISTS (SELECT FROM task_vectors
            WHERE {wanted} AND namespace_id = ANY (%(namespaces)s::int4[]) OFFSET {most:d})
"""
# `+ 0` keeps the planner from the B-tree.
_BY_INDEX = """
    UNION ALL (
        SELECT namespace_id, task_key, -(embedding <#> %(vector)s::halfvec) FROM task_vectors
        WHERE {wanted} AND namespace_id + 0 = ANY (%(namespaces)s::int4[]) AND {are_many}
        ORDER BY embedding::halfvec({dimensions:d}) <#> %(vector)s::halfvec LIMIT %(tasks)s)
"""
# The very same task needs no vector, so it counts at once, and whatever the embedder can read.
_SAME = """
    SELECT unnest(%(namespaces)s::int4[]) AS namespace_id, %(task_key)s::bytea AS task_key,
           1::float8 AS cosine
"""
_OTHERS = """
    UNION ALL SELECT * FROM ({nearest}) others WHERE task_key <> %(task_key)s::bytea
"""
_ALIKE = "SELECT * FROM nearest WHERE cosine >= %(least_cosine)s::float8"


@dataclass(frozen=True)
class AskedTask:
    text: str
    model: Model
    # None if the embedder is down, or cannot read it.
    vector: Vectors | None

    def likeness(self, cosine: float) -> float:
        """0 for an unrelated task, and 1 for the same."""
        calibration = self.model.calibration
        return min(calibration.likeness(cosine) if calibration else cosine, 1)


def fetch_for_alike(
    registry: Registry,
    statement: str,
    namespace_ids: Sequence[int],
    task: AskedTask,
    use: TaskUse,
    *,
    tasks: int,
    least_likeness: float,
    **values: Any,
) -> list[tuple[Any, ...]]:
    """Run a statement that reads from `nearest (namespace_id, task_key, cosine)`, which is in
    order, or from `alike`, which holds those of them that have the least likeness."""
    values |= {"namespaces": pack_array(namespace_ids), "task_key": task_key(cut(task.text))}
    nearest, least = _SAME, 1.0
    if task.vector is not None and (calibration := task.model.calibration):
        nearest += _others(use, task.model.id, calibration.dimensions)
        least = calibration.unrelated + least_likeness * (1 - calibration.unrelated)
        values |= {"vector": pack_vector(task.vector), "tasks": tasks}
    with registry.db.driver() as connection:
        whole = f"WITH nearest AS ({nearest}), alike AS ({_ALIKE}) {statement}"
        return fetch_by_index(binary_cursor(connection), whole, values | {"least_cosine": least})


@lru_cache
def _others(use: TaskUse, model_id: int, dimensions: int) -> str:
    wanted = f"model_id = {model_id:d} AND use = '{use}'"
    if use == "examples":
        return _OTHERS.format(nearest=_COMPARED.format(wanted=wanted, only_if=""))
    are_many = _ARE_MANY.format(wanted=wanted, most=MOST_COMPARED)
    return _OTHERS.format(
        nearest=_COMPARED.format(wanted=wanted, only_if=f"AND NOT {are_many}")
        + _BY_INDEX.format(wanted=wanted, are_many=are_many, dimensions=dimensions)
    )
