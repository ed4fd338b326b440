"""Examples: successful episodes of similar tasks, which are retrieved anew for each turn."""

from collections.abc import Sequence

from pydantic import Field

from app.access import Caller
from app.episodes.sharing import Audience
from app.episodes.steps import Action
from app.evidence.experience.wording import understand
from app.infra.db.tables import Episode
from app.infra.registry import Registry
from app.retrieval.working_memory import queries
from app.skills.search_index.models import active_model
from app.tasks.corpus.task_index import AskedTask, fetch_for_alike
from app.wire import Reply

EXAMPLES = 3
MAX_ACTIONS = 100
_LEAST_LIKENESS = 0.45
_TASKS = 8


class ExampleRun(Reply):
    episode: str | None = Field(description="Null unless you may read that episode.")
    task: str | None = Field(
        description="Its start, masked. Null unless you may read that episode."
    )
    similarity: float = Field(description="Of the tasks: 0 if unrelated, and 1 if the same.")
    step_count: int
    actions: list[Action] = Field(description="From its first on. A long run is cut short.")


def find_examples(
    registry: Registry, caller: Caller, episode: Episode, goal: str, held: Sequence[str]
) -> list[ExampleRun]:
    """Successful episodes of similar tasks. As in recall, values that `held` lacks are masked."""
    meaning = understand(registry, goal)
    task = AskedTask(goal, active_model(registry), meaning.vector if meaning else None)
    if meaning and meaning.model_id != task.model.id:
        return []
    rows = fetch_for_alike(
        registry,
        queries.EXAMPLES_OF_ALIKE_TASKS,
        [episode.namespace_id],
        task,
        "examples",
        tasks=_TASKS,
        least_likeness=_LEAST_LIKENESS,
        own=episode.id,
        examples=EXAMPLES,
        actions=MAX_ACTIONS,
    )
    examples = []
    with registry.db.driver() as connection:
        mask = Audience(registry, connection, held).mask(episode.namespace_id)
        for cosine, owner_id, key, text, step_count, actions in rows:
            may_read = owner_id == caller.principal_id or caller.has_role("reviewer")
            examples.append(
                ExampleRun(
                    episode=key if may_read else None,
                    task=mask.task(text) if may_read else None,
                    similarity=round(task.likeness(cosine), 4),
                    step_count=step_count,
                    actions=list(map(mask.action, actions)),
                )
            )
    return examples
