"""Grouping the tasks that no skill covers, as a pure function of unit vectors."""

import numpy as np
from numpy.typing import NDArray

from app.infra.providers.embedders import Vectors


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
