"""Reading an episode's whole working memory, so that one agent can take up another's task."""

from pydantic import Field

from app.access import Caller, find_namespace
from app.episodes.ownership import find_episode
from app.episodes.steps import Step
from app.episodes.storage import load_steps
from app.episodes.trial_outcomes import went_silent
from app.episodes.views import EpisodePath, EpisodeSummary, summarise
from app.infra.registry import Registry
from app.retrieval.working_memory.examples import ExampleRun, find_examples
from app.retrieval.working_memory.history import (
    HistoryMessage,
    Turn,
    messages_between,
    present_turn,
)
from app.retrieval.working_memory.own_values import held_texts
from app.retrieval.working_memory.scratchpad import ScratchpadView, read_scratchpad
from app.text import cut_to_bytes
from app.wire import MAX_INT32

# This much of a task says what it is about, and leaves room in the embedder's input for the turn.
_TASK_OPENING = 300


class WorkingMemory(EpisodeSummary):
    history: list[HistoryMessage]
    scratchpad: ScratchpadView
    examples: list[ExampleRun] = Field(description="For the present turn, the most alike first.")
    trajectory: list[Step] = Field(description="The steps since the user last spoke.")


def get_working_memory(registry: Registry, caller: Caller, path: EpisodePath) -> WorkingMemory:
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, path.namespace)
        episode = find_episode(session, caller, namespace.id, path.id)
        turn = present_turn(session, episode)
        history = messages_between(session, episode, 0, MAX_INT32)
        scratchpad = read_scratchpad(session, episode)
        trajectory = load_steps(session, episode, turn.first_step, episode.step_count)
        held = held_texts(session, episode)
        summary = summarise(namespace.name, episode, went_silent(session, episode))
    goal = episode.task and goal_of(episode.task, turn, registry.settings.max_text_bytes)
    return WorkingMemory(
        **dict(summary),
        history=history,
        scratchpad=scratchpad,
        examples=find_examples(registry, caller, episode, goal, held) if goal else [],
        trajectory=trajectory,
    )


def goal_of(task: str, turn: Turn, max_bytes: int) -> str:
    """The text to search by.

    A turn such as "Yes, do that" means nothing alone, so the task is added.
    """
    request = (turn.request or "").strip()
    goal = task if request in task else f"{request}\n{task[:_TASK_OPENING]}"
    return cut_to_bytes(goal, max_bytes)
