"""What `tracing` makes of an episode: acts, each a shape and the values in its slots."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from app.learning.induction.mining.moves import Episode, Move, is_command
from app.learning.induction.mining.tasks import Task
from app.learning.induction.mining.words import word_set

# This stands for a value in a template. Stored text has no control characters, so none can clash.
HOLE = "\x01"
# Arguments that say what kind of thing is done, or to what kind of thing.
KINDS = word_set("role action method operation")


class Shape(NamedTuple):
    name: str
    # The arguments that make the move what it is, each with its template.
    fixed: tuple[tuple[str, str], ...]

    @property
    def is_open(self) -> bool:
        """Whether a whole label is a value, as in "click {x}", which teaches nothing by itself."""
        return any(template == HOLE for _, template in self.fixed)

    @property
    def is_literal(self) -> bool:
        """Whether its label has no hole. A command has no label, so it always counts as literal."""
        return HOLE not in (self.label or "")

    @property
    def command(self) -> str | None:
        return next((template for key, template in self.fixed if is_command(key)), None)

    @property
    def label(self) -> str | None:
        """What it points at, if it is a move in a user interface."""
        labels = (text for key, text in self.fixed if key not in KINDS and not is_command(key))
        return next(labels, None)

    @property
    def role(self) -> str:
        return dict(self.fixed).get("role", "").lower()


class Slot(NamedTuple):
    argument: str
    # Which hole of the argument's template, or None for an argument that is all data.
    hole: int | None


@dataclass(slots=True)
class Act:
    shape: Shape
    values: dict[Slot, Any]
    move: Move
    # The positions of earlier rounds of the same act, which this one stands for.
    rounds: list[int] = field(default_factory=list)
    # The role of the unlabelled element that the agent turned to when this act timed out.
    stand_in: str | None = None


@dataclass(frozen=True, slots=True)
class Trace:
    episode: Episode
    task: Task
    acts: list[Act]
