"""Finding the stored tasks that are like a given one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.infra.db.tables import TaskUse
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.skills.search_index.models import Model
from app.skills.search_index.nearest import fetch_by_index
from app.skills.search_index.packing import binary_cursor, pack_array, pack_vector
from app.tasks.corpus import queries
from app.tasks.corpus.tasks import cut, task_key


@dataclass(frozen=True)
class AskedTask:
    text: str
    model: Model
    # None if the embedder is down, or cannot read the text.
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
    """Run a statement that can read two tables of `(namespace_id, task_key, cosine)`.

    `nearest` has the closest tasks, closest first. `alike` has those of them whose likeness is at
    least `least_likeness`.
    """
    values |= {"namespaces": pack_array(namespace_ids), "task_key": task_key(cut(task.text))}
    nearest, least = queries.SAME_TASK, 1.0
    if task.vector is not None and (calibration := task.model.calibration):
        nearest += queries.other_tasks(use, task.model.id, calibration.dimensions)
        least = calibration.unrelated + least_likeness * (1 - calibration.unrelated)
        values |= {"vector": pack_vector(task.vector), "tasks": tasks}
    with registry.db.driver() as connection:
        whole = queries.with_alike_tasks(nearest, statement)
        return fetch_by_index(binary_cursor(connection), whole, values | {"least_cosine": least})
