"""Finding the kinds of task that no skill covers, as pure functions of unit vectors."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from app.evidence.utility.formula import cosine_blocks
from app.infra.providers.embedders import Vectors


def uncovered(tasks: Vectors, descriptions: Iterable[Vectors], reaches: float) -> NDArray[np.intp]:
    """The positions of the tasks that no description, in any of the batches, reaches."""
    nearest = np.full(len(tasks), -1, np.float32)
    for batch in descriptions:
        for block in cosine_blocks(batch, tasks):
            np.maximum(nearest, block.max(axis=0), out=nearest)
    return np.flatnonzero(nearest < reaches)


def group(tasks: Vectors, alike: float, limit: int) -> list[NDArray[np.intp]]:
    """The largest groups, as positions, each with its most central task first.

    The task with the most neighbours takes them all, then the next among those left, and so on.
    """
    cosines = tasks @ tasks.T
    neighbours = cosines >= alike
    counts = neighbours.sum(axis=1)
    is_free = np.ones(len(tasks), bool)
    groups: list[NDArray[np.intp]] = []
    while is_free.any() and len(groups) < limit:
        centre = np.where(is_free, counts, -1).argmax()
        members = np.flatnonzero(neighbours[centre] & is_free)
        groups.append(members[np.argsort(-cosines[centre, members], kind="stable")])
        is_free[members] = False
        counts -= neighbours[members].sum(axis=0)
    return groups
