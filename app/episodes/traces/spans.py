"""What is kept of a span."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, TypeAdapter

from app.episodes.formats.events import Event

Kind = Literal["agent", "chain", "model", "tool", "other"]
Events = list[Annotated[Event, Field(discriminator="kind")]]


class Usage(NamedTuple):
    input: int
    output: int
    cache_read: int
    cache_write: int
    total: int


@dataclass
class Span:
    """A span of the kind `other` is not agent activity, and is kept to show how spans nest."""

    id: str
    # The span has no parent, or its parent is in another process and may never arrive.
    is_root: bool
    kind: Kind
    start: int
    end: int
    parent: str | None = None
    # A hash of the instrumentation's name.
    source: str | None = None
    agent: str | None = None
    model: str | None = None
    response_id: str | None = None
    # Each model call repeats the whole history, so only the input that came after the model's last
    # message is kept.
    news: Events = field(default_factory=list)
    history_length: int | None = None
    # The user's first message in the history. It is set only if `news` has no user message.
    request: str | None = None
    output: Events = field(default_factory=list)
    error: str | None = None
    usage: Usage | None = None
    cost: float | None = None

    # These three come from the `skillyard.*` attributes.
    episode: str | None = None
    success: bool | None = None
    score: float | None = None

    # Set once its episode is deleted.
    erased: bool | None = None

    @property
    def has_outcome(self) -> bool:
        return self.success is not None or self.score is not None

    @property
    def is_marked(self) -> bool:
        return self.episode is not None or self.has_outcome

    @property
    def order(self) -> tuple[int, int, bool, int, str]:
        return self.start, self.end, self.kind == "tool", self.history_length or 0, self.id

    def drop_content(self) -> None:
        self.news, self.output, self.request, self.error = [], [], None, None

    def erase(self) -> None:
        self.drop_content()
        self.agent = self.model = self.usage = self.cost = None
        self.erased = True


_CODEC = TypeAdapter(list[Span])


def dump_spans(spans: Iterable[Span]) -> str:
    return _CODEC.dump_json(list(spans)).decode()


def load_spans(stored: str) -> list[Span]:
    return _CODEC.validate_json(stored)
