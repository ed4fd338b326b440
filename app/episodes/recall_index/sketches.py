"""A step as the few sets that ranking compares, packed into about a kilobyte."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from app.episodes.recall_index.actions import Move
from app.episodes.recall_index.states import State
from app.skills.search_index.words import Ids

# A larger set keeps only its lowest hashes. All sets are sampled by the same rule, so their overlap
# can still be estimated.
SKETCH_SIZE = 128
_STORED = np.dtype("<i4")


class Part(IntEnum):
    LINES = 0
    WORDS = 1
    GOAL = 2
    PREVIOUS = 3
    VERB = 4
    TARGETS = 5
    TARGET_LINES = 6


@dataclass(frozen=True)
class Situation:
    """What an agent sees and wants, and what it did last."""

    state: State
    goal: Ids
    previous: Ids


@dataclass(frozen=True)
class Sets:
    """One part of many steps. `ids[i]` belongs to step `owners[i]`."""

    ids: Ids
    owners: NDArray[np.intp]
    sizes: NDArray[np.int32]

    def total(self, values: NDArray[np.bool_] | NDArray[np.float64]) -> NDArray[np.float64]:
        """For each step, the sum of the values of its ids."""
        return np.bincount(self.owners, values, len(self.sizes)).astype(np.float64)


def pack(situation: Situation, move: Move) -> bytes:
    state = situation.state
    parts = {
        Part.LINES: state.lines[:SKETCH_SIZE],
        Part.WORDS: state.words[:SKETCH_SIZE],
        Part.GOAL: situation.goal,
        Part.PREVIOUS: situation.previous,
        Part.VERB: np.array([move.verb]),
        Part.TARGETS: move.targets,
        Part.TARGET_LINES: move.target_lines,
    }
    sizes = np.array([len(parts[part]) for part in Part])
    return np.concatenate([sizes, *(parts[part] for part in Part)]).astype(_STORED).tobytes()


def unpack(sketches: Sequence[bytes]) -> dict[Part, Sets]:
    numbers = np.frombuffer(b"".join(sketches), _STORED)
    lengths = np.array([len(sketch) // _STORED.itemsize for sketch in sketches])
    heads = lengths.cumsum() - lengths
    sizes = numbers[heads[:, None] + np.arange(len(Part))]
    starts = heads[:, None] + len(Part) + sizes.cumsum(axis=1) - sizes
    unpacked = {}
    for part in Part:
        size = sizes[:, part]
        owners = np.arange(len(sketches)).repeat(size)
        shift = (starts[:, part] - size.cumsum() + size).repeat(size)
        unpacked[part] = Sets(numbers[np.arange(len(owners)) + shift], owners, size)
    return unpacked
