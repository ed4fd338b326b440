"""A coding session, the same for every agent. It holds no contents of files."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Self

PickedBy = Literal["model", "person"]
CheckResult = Literal["passed", "failed"]


@dataclass(frozen=True, slots=True)
class Tokens:
    # Cached tokens are not part of `input`, and reasoning is part of `output`.
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def __add__(self, other: Self) -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
        )


@dataclass(slots=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]
    at: datetime | None = None
    # None while the log has no result for the call.
    result: str | None = None


@dataclass
class Turn:
    # None if the log does not hold the prompt, as in the output of a headless agent.
    prompt: str | None
    at: datetime | None = None
    calls: list[ToolCall] = field(default_factory=list)


@dataclass
class SkillUse:
    name: str
    picked_by: PickedBy
    folder: str | None = None


@dataclass
class Signs:
    """Hints at how the work went. None of them is an outcome."""

    tests: CheckResult | None = None
    lint: CheckResult | None = None
    interrupted: bool = False
    committed: bool = False


@dataclass
class CodingSession:
    agent: str
    # The agent's own id for the session, which is also the id of its episode.
    id: str
    cwd: str | None = None
    project: str | None = None
    model: str | None = None
    started_at: datetime | None = None
    # The time that the agent worked, without the waits for the person's next prompt.
    duration_seconds: float | None = None
    tokens: Tokens | None = None
    cost_usd: float | None = None
    turns: list[Turn] = field(default_factory=list)
    skills: list[SkillUse] = field(default_factory=list)
    signs: Signs = field(default_factory=Signs)
    # The absolute paths that were read, or named in a command. They are never sent.
    paths_used: set[str] = field(default_factory=set)
    # Each as `file:line`.
    damaged_lines: list[str] = field(default_factory=list)

    @property
    def tool_calls(self) -> int:
        return sum(len(turn.calls) for turn in self.turns)
