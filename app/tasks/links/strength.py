"""How strongly votes link a task to a skill. Pure.

Each principal has one voice, however often it reports. Votes against can cut a link, but no link
is ever below zero, so they cannot push a skill under the rank that its text earns.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

# A vote's weight rises from 0 to 1 as its task's likeness rises from the first to the second.
LEAST_LIKENESS = 0.4
FULL_LIKENESS = 0.8
# A principal's further successes add at most this share to its best vote. Further principals add at
# most the same share to the best principal's support.
_MOST_ADDED = 0.25


class Vote(NamedTuple):
    experience_id: int
    principal_id: int
    task_key: bytes
    value: float
    # How similar the vote's task is to the task that is asked about.
    likeness: float


class Link(NamedTuple):
    # From 0 to 1. One success on the very same task gives 0.64.
    strength: float
    # The likeness of the closest task on which the skill worked.
    likeness: float
    # The share of the support that remains once the votes against are subtracted.
    standing: float


def weigh(votes: Iterable[Vote]) -> Link:
    by_principal = defaultdict(list)
    for vote in _not_voided(votes):
        by_principal[vote.principal_id].append(vote)
    support, objection, likeness = [], 0.0, 0.0
    for own in by_principal.values():
        weights = [vote.value * _closeness(vote.likeness) for vote in own]
        support.append(_best_plus_bonus([weight for weight in weights if weight > 0]))
        objection -= min(0, *weights)
        likeness = max([likeness, *(vote.likeness for vote in own if vote.value > 0)])
    if sum(support) <= objection:
        return Link(0, likeness, 0)
    standing = 1 - objection / sum(support)
    return Link(standing * _best_plus_bonus(support) / (1 + _MOST_ADDED) ** 2, likeness, standing)


def _not_voided(votes: Iterable[Vote]) -> list[Vote]:
    """When a principal's vote on a task changes sign, its earlier votes on that task are void."""
    held: dict[tuple[int, bytes], list[Vote]] = defaultdict(list)
    for vote in sorted(votes):
        earlier = held[vote.principal_id, vote.task_key]
        if earlier and (earlier[0].value > 0) != (vote.value > 0):
            earlier.clear()
        earlier.append(vote)
    return [vote for same in held.values() for vote in same]


def _closeness(likeness: float) -> float:
    return min(max((likeness - LEAST_LIKENESS) / (FULL_LIKENESS - LEAST_LIKENESS), 0), 1)


def _best_plus_bonus(weights: list[float]) -> float:
    best = max(weights, default=0)
    return best and best * (1 + _MOST_ADDED * (1 - best / sum(weights)))
