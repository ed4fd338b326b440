"""Making steps from a transcript's events, in the same way for every form of transcript."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import filterfalse, islice

from pydantic import BaseModel

from app.episodes.formats.content import joined
from app.episodes.formats.events import Answered, Called, Event, Heard, Instructed, Said, Thought
from app.episodes.formats.injected import persons_words
from app.episodes.steps import Step, ToolCall

# The action of a step in which the agent only spoke.
RESPOND = "respond"
# The search for the earliest unanswered call reads only this many ids or tool names. They are kept
# in order of first use, so the earliest call is among the first few.
_OPEN_TOOLS = 32


class Bookmark(BaseModel):
    """The reader's state at the end of a part, so that a transcript can be cut at any message."""

    messages_read: int = 0
    # What the agent has been told, has thought and has said, since it last acted.
    seen: str | None = None
    thought: str | None = None
    said: str | None = None
    # The positions of the steps that wait for a result, by call id, or else by the tool's name.
    unanswered: dict[str, list[int]] = {}
    # The call ids that earlier turns left unanswered.
    overdue: list[str] = []
    # The position of a `respond` step that awaits the user's next message as its result.
    spoke: int | None = None

    def resumes_at(self, step_count: int) -> int:
        """The position at which the next part's steps begin.

        If the agent's words ended a part, they were stored as a `respond` step. A tool call may
        follow and show that they only introduced it, so the next part makes that step again.
        """
        return step_count - 1 if self.said and self.spoke == step_count - 1 else step_count


@dataclass
class Transcript:
    first_request: str | None = None
    steps: list[Step] = field(default_factory=list)
    # By position, the results of steps from earlier parts.
    late_results: dict[int, str] = field(default_factory=dict)
    bookmark: Bookmark | None = None


class StepMaker:
    def __init__(self, after: Bookmark | None = None, first_position: int = 0) -> None:
        after = after or Bookmark()
        if after.said and after.spoke != first_position:
            # The agent's last words were stored as a step, and other steps have followed. That step
            # stays, so its text must not be used again.
            after = after.model_copy(update={"seen": None, "thought": None, "said": None})
        self._transcript = Transcript()
        self._first_position = first_position
        self._seen = [] if after.seen is None else [after.seen]
        self._thoughts = [after.thought or ""]
        self._said = [after.said] if after.said else []
        # Some servers reuse call ids or leave them out, so each id has a queue.
        self._unanswered = defaultdict(deque, {k: deque(v) for k, v in after.unanswered.items()})
        self._overdue = set(after.overdue)
        self._spoke = after.spoke

    def take(self, events: Iterable[Event]) -> None:
        for event in events:
            match event:
                case Said(text) if text.strip():
                    self._said.append(text)
                case Thought(text):
                    self._thoughts.append(text)
                case Called():
                    self._call(event)
                case Answered():
                    self._answer(event)
                case Heard(texts):
                    self._hear(texts)
                case Instructed():
                    self._respond()

    def finish(self, messages_read: int = 0) -> Transcript:
        bookmark = self._transcript.bookmark = Bookmark(
            messages_read=messages_read,
            # Even an empty result ends the agent's turn, so "" and None must stay distinct.
            seen=(joined(self._seen) or "") if self._seen else None,
            thought=joined(self._thoughts),
            said=joined(self._said),
            unanswered={key: list(waiting) for key, waiting in self._unanswered.items()},
            overdue=sorted(self._overdue),
        )
        self._respond()
        bookmark.spoke = self._spoke
        return self._transcript

    def _hear(self, texts: list[str]) -> None:
        if (text := joined(texts)) is None:
            return
        self._respond()
        self._transcript.first_request = self._transcript.first_request or persons_words(texts)
        self._seen.append(text)
        if self._spoke is not None:
            self._give_result(self._spoke, text)
            self._spoke = None

    def _respond(self) -> None:
        """Ends the agent's turn. Words that no tool call followed become a `respond` step."""
        if text := joined(self._said):
            self._spoke = self._act(ToolCall(name=RESPOND, arguments={"content": text}))

    def _call(self, call: Called) -> None:
        key = call.id or call.action.name
        if self._seen:
            self._overdue = set(self._unanswered)
        # An interrupted call never gets its result. If a later turn reuses its id, the old call is
        # forgotten, so that it does not take the new call's result.
        if key in self._overdue:
            self._overdue.remove(key)
            self._unanswered.pop(key, None)
        self._thoughts += self._said
        self._unanswered[key].append(self._act(call.action))

    def _answer(self, answer: Answered) -> None:
        self._respond()
        self._seen.append(answer.text)
        if (key := self._key_of(answer)) is not None:
            self._give_result(self._unanswered[key].popleft(), answer.text)
            if not self._unanswered[key]:
                del self._unanswered[key]

    def _key_of(self, answer: Answered) -> str | None:
        """The key of the result's call: by id, by tool name, or else the earliest open call."""
        waiting = self._unanswered
        for key in (answer.id, answer.name):
            if key in waiting:
                return key
        if answer.id:
            return None
        current = list(islice(filterfalse(self._overdue.__contains__, waiting), _OPEN_TOOLS))
        return min(current, key=lambda key: waiting[key][0], default=next(iter(waiting), None))

    def _act(self, action: ToolCall) -> int:
        """Add a step, and return its position."""
        step = Step(observation=joined(self._seen), thought=joined(self._thoughts), action=action)
        self._transcript.steps.append(step)
        self._seen, self._thoughts, self._said, self._spoke = [], [], [], None
        return self._first_position + len(self._transcript.steps) - 1

    def _give_result(self, position: int, text: str) -> None:
        if position < self._first_position:
            self._transcript.late_results[position] = text
        else:
            self._transcript.steps[position - self._first_position].result = text
