from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from skillyard._calls import Call, Flow, as_json, get, operation, parse, send
from skillyard._objects import plain_record
from skillyard._operations.episodes import Messages, Steps, episode_path
from skillyard._parts import in_parts
from skillyard.models import (
    Context,
    EpisodeState,
    HistoryState,
    ScratchpadState,
    ToolCall,
    WorkingMemory,
)

Action = str | Mapping[str, Any] | ToolCall
Seen = str | Mapping[str, Any] | Sequence[Any]


class ContextOptions(TypedDict, total=False):
    max_tokens: int | None
    observation: Seen | None
    previous_action: Action | None
    subtask: str | None
    parts: Sequence[str] | None
    min_confidence: float | None


class LiveEpisodes:
    @operation
    def append_steps(
        self,
        id: str,
        steps: Steps,
        *,
        namespace: str | None = None,
        start: int | None = None,
    ) -> Flow[EpisodeState]:
        """Add steps to a live episode. With `start`, the first one's position, a repeat is safe."""
        return append_steps(id, namespace, steps, start)

    @operation
    def append_history(
        self,
        id: str,
        messages: Messages,
        *,
        namespace: str | None = None,
        start: int | None = None,
    ) -> Flow[HistoryState]:
        """Add `{role, content}` messages to its dialogue. A user's message starts a new turn."""
        return append_history(id, namespace, messages, start)

    @operation
    def write_scratchpad(
        self, id: str, text: str, *, namespace: str | None = None, base_revision: int | None = None
    ) -> Flow[ScratchpadState]:
        """Replace its notes. A stale `base_revision` raises `Conflict`."""
        return write_scratchpad(id, namespace, text, base_revision)

    @operation
    def get_working_memory(self, id: str, *, namespace: str | None = None) -> Flow[WorkingMemory]:
        return get_working_memory(id, namespace)

    @operation
    def get_context(
        self, id: str, *, namespace: str | None = None, **options: Unpack[ContextOptions]
    ) -> Flow[Context]:
        """Working memory, workflows, rules and recalled actions, within `max_tokens`.

        Recall looks at `observation`, which is by default the last step's result.
        """
        return get_context(id, namespace, options)


def append_steps(
    id: str, namespace: str | None, steps: Steps, start: int | None
) -> Flow[EpisodeState]:
    path = f"{episode_path(id, namespace)}/steps"

    def post(part: list[Any], before: int) -> Flow[EpisodeState]:
        position = None if start is None else start + before
        return _send_steps(path, part, position)

    return (yield from in_parts(steps, post))[-1]


def _send_steps(path: str, steps: list[Any], start: int | None) -> Flow[EpisodeState]:
    content = as_json({"steps": steps, "start": start}, plain_record)
    return parse(EpisodeState, (yield Call("POST", path, content=content)))


def append_history(
    id: str, namespace: str | None, messages: Messages, start: int | None
) -> Flow[HistoryState]:
    path = f"{episode_path(id, namespace)}/history"
    return send(HistoryState, "POST", path, messages=list(messages), start=start)


def write_scratchpad(
    id: str, namespace: str | None, text: str, base_revision: int | None
) -> Flow[ScratchpadState]:
    path = f"{episode_path(id, namespace)}/scratchpad"
    return send(ScratchpadState, "PUT", path, text=text, base_revision=base_revision)


def get_working_memory(id: str, namespace: str | None) -> Flow[WorkingMemory]:
    return get(WorkingMemory, f"{episode_path(id, namespace)}/working-memory")


def get_context(id: str, namespace: str | None, options: ContextOptions) -> Flow[Context]:
    path = f"{episode_path(id, namespace)}/context"
    return parse(Context, (yield Call("POST", path, content=as_json(options), writes=False)))
