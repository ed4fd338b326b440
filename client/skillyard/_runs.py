"""An episode while it runs. As on the clients, a method is written once, as an operation."""

import uuid
import warnings
from typing import Any, Literal, Self, Unpack

from skillyard._calls import Awaiting, Blocking, Flow, operation
from skillyard._drivers import AsyncDriver, BlockingDriver
from skillyard._operations import context as live
from skillyard._operations.context import Action, ContextOptions, Seen
from skillyard._operations.episodes import hand_over, record_episode
from skillyard._operations.experiences import Effect, Outcome, report
from skillyard._operations.searching import SearchOptions, search
from skillyard._refs import DEFAULT_NAMESPACE, SkillLike
from skillyard.errors import InvalidInput
from skillyard.models import (
    Context,
    EpisodeState,
    Experience,
    HistoryState,
    ScratchpadState,
    SearchReply,
    WorkingMemory,
)


class UnfinishedEpisodeWarning(UserWarning):
    """An episode's block was left without `finish`."""


class _BaseRun:
    def __init__(
        self,
        client: BlockingDriver | AsyncDriver,
        task: str,
        *,
        model: str | None,
        namespace: str | None,
        id: str | None,
    ) -> None:
        self.id = str(uuid.uuid4()) if id is None else id
        self.task = task
        self.model = model
        self.namespace = DEFAULT_NAMESPACE if namespace is None else namespace
        self.success: bool | None = None
        """The outcome, once the registry has it."""
        self._declared: bool | None = None
        self._score: float | None = None
        self._handed_over = False
        self._run: Any = client._run

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.namespace}/{self.id}>"

    @operation
    def search(self, q: str | None = None, **options: Unpack[SearchOptions]) -> Flow[SearchReply]:
        """As `Client.search`, by default for the task. A trial may withhold a skill, or give
        another version of it: pass the results themselves to `pull` and `report`."""
        return search(self.task if q is None else q, self.id, **options)

    @operation
    def report(
        self,
        skill: SkillLike,
        *,
        outcome: Outcome | None = None,
        effect: Effect | None = None,
        note: str | None = None,
    ) -> Flow[Experience]:
        """Say how a skill did. `outcome` is by default the episode's: unknown before `finish`."""
        if outcome is None:
            outcome = (
                "unknown" if self.success is None else "success" if self.success else "failure"
            )
        context = {"task": self.task, "model": self.model, "episode": self.id}
        return report(skill, outcome=outcome, effect=effect, note=note, **context)

    @operation
    def step(
        self,
        action: Action,
        *,
        observation: Seen | None = None,
        state: Seen | None = None,
        thought: str | None = None,
        result: Seen | None = None,
        subtask: str | None = None,
    ) -> Flow[EpisodeState]:
        """Add a step. `observation` is what the agent saw before it acted."""
        seen = {"observation": observation, "state": state, "result": result}
        taken = {"action": action, "thought": thought, "subtask": subtask, **seen}
        return live.append_steps(self.id, self.namespace, [taken], None)

    @operation
    def message(self, role: Literal["user", "assistant"], content: str) -> Flow[HistoryState]:
        """Add to the history. A user's message starts a new turn."""
        said = {"role": role, "content": content}
        return live.append_history(self.id, self.namespace, [said], None)

    @operation
    def write_scratchpad(
        self, text: str, *, base_revision: int | None = None
    ) -> Flow[ScratchpadState]:
        return live.write_scratchpad(self.id, self.namespace, text, base_revision)

    @operation
    def working_memory(self) -> Flow[WorkingMemory]:
        return live.get_working_memory(self.id, self.namespace)

    @operation
    def context(self, **options: Unpack[ContextOptions]) -> Flow[Context]:
        """As `Client.get_context`."""
        return live.get_context(self.id, self.namespace, options)

    @operation
    def hand_over(self, to: str) -> Flow[EpisodeState]:
        """Leave the rest, and the outcome, to the principal `to`."""
        state = yield from hand_over(self.id, self.namespace, to)
        self._handed_over = True
        return state

    @operation
    def finish(self, *, success: bool, score: float | None = None) -> Flow[EpisodeState]:
        """Say whether the task was done, and how well from 0 to 1. Neither can be changed."""
        # NumPy's booleans are not instances of `bool`, so compare the value and not the type.
        if success not in (True, False):
            raise InvalidInput("invalid_request", f"`success` is True or False, not {success!r}.")
        if score is not None and not 0 <= score <= 1:
            raise InvalidInput("invalid_request", f"`score` is from 0 to 1, not {score!r}.")
        self._declared, self._score = bool(success), None if score is None else float(score)
        return self._record(self._declared)

    def _record(self, success: bool | None) -> Flow[EpisodeState]:
        state = yield from record_episode(
            self.id,
            self.namespace,
            task=self.task,
            model=self.model,
            success=success,
            score=self._score,
        )
        self.success = state.success
        return state

    def _closing(self) -> Flow[EpisodeState]:
        # The exception may have come from `finish` itself. Its outcome then still counts.
        return self._record(self._declared or False)

    def _note_unreported(self, error: BaseException, failure: Exception) -> None:
        error.add_note(f"The outcome of episode {self.id} could not be reported: {failure}")

    def _warn_unfinished(self) -> None:
        message = (
            f"Episode {self.id} has no outcome. Call finish(success=...) inside the block: "
            "in trials, silence counts as failure."
        )
        warnings.warn(message, UnfinishedEpisodeWarning, stacklevel=3)


class Run(_BaseRun, Blocking):
    """From `Client.episode`. An exception that leaves the block ends the episode as a failure."""

    def __enter__(self) -> Self:
        self._run(self._record(None))
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self.success is not None or self._handed_over:
            return
        if error is None:
            self._warn_unfinished()
            return
        try:
            self._run(self._closing())
        except Exception as failure:
            self._note_unreported(error, failure)


class AsyncRun(_BaseRun, Awaiting):
    """`Run` for asyncio, from `AsyncClient.episode`. Being cancelled is a failure too."""

    async def __aenter__(self) -> Self:
        await self._run(self._record(None))
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self.success is not None or self._handed_over:
            return
        if error is None:
            self._warn_unfinished()
            return
        try:
            await self._run(self._closing())
        except Exception as failure:
            self._note_unreported(error, failure)
