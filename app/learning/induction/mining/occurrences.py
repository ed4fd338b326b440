"""A routine, and the places where episodes took its steps."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.learning.induction.mining.candidates import Pattern
from app.learning.induction.mining.shapes import Act, Trace


@dataclass(frozen=True)
class Occurrence:
    trace: Trace
    acts: list[Act]
    # The acts just before and after `acts` in the trace. They are set only if `acts` are
    # consecutive.
    before: Act | None = None
    after: Act | None = None

    @classmethod
    def at(cls, trace: Trace, start: int, length: int) -> "Occurrence":
        acts, end = trace.acts, start + length
        before, after = acts[start - 1] if start else None, acts[end] if end < len(acts) else None
        return cls(trace, acts[start:end], before, after)


@dataclass(frozen=True)
class Routine:
    pattern: Pattern
    occurrences: list[Occurrence]
    # The occurrences in failed episodes. They are kept apart, since these steps may have caused the
    # failure.
    attempts: Sequence[Occurrence] = ()

    @classmethod
    def of(cls, pattern: Pattern, found: Sequence[Occurrence]) -> "Routine":
        return cls(
            pattern,
            [each for each in found if each.trace.episode.success is not False],
            [each for each in found if each.trace.episode.success is False],
        )
