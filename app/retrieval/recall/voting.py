"""Stored steps vote for their actions, each with a weight for how well it fits the situation."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from app.episodes.recall_index.sketches import Part, Situation, unpack
from app.retrieval.recall.candidates import Neighbour
from app.retrieval.recall.signals import measure

# How much of a step's vote is for its action, by its episode's outcome. The rest is against.
_CREDIT = {True: 1.0, None: 0.5, False: 0.0}


class Ballot(NamedTuple):
    step: Neighbour
    weight: float
    similarity: float
    verb: int
    # How much of what the step's action named is in view now, from 0 to 1. None if the action named
    # nothing.
    in_view: float | None

    @property
    def target_visible(self) -> bool | None:
        return None if self.in_view is None else self.in_view == 1

    @property
    def support(self) -> float:
        return self.weight * _CREDIT[self.step.success]


@dataclass
class Tally:
    """One action's ballots, one from each run that took it."""

    ballots: list[Ballot]
    # The ballot whose step is shown as the example of this action.
    best: Ballot
    score: float

    def count(self, success: bool) -> int:
        return sum(ballot.step.success is success for ballot in self.ballots)

    def absorb(self, other: "Tally") -> None:
        """Add the other tally's episodes.

        The score stays, so many weak matches never outrank a good one.
        """
        runs = {ballot.step.episode_id for ballot in self.ballots}
        self.ballots += [ballot for ballot in other.ballots if ballot.step.episode_id not in runs]


def vote(
    situation: Situation, neighbours: Sequence[Neighbour], min_similarity: float
) -> tuple[list[Tally], list[Tally]]:
    """The actions to consider, and those that only led to failure. Each list is best first."""
    ballots = _ballots(situation, neighbours)
    if all(ballot.similarity < min_similarity for ballot in ballots):
        return [], []
    by_action: dict[int, dict[int, Ballot]] = defaultdict(dict)
    for ballot in sorted(ballots, key=lambda ballot: -ballot.weight):
        # A step from a less similar state still votes if all of its targets are in view.
        if ballot.target_visible or ballot.similarity >= min_similarity:
            by_action[ballot.step.identity].setdefault(ballot.step.episode_id, ballot)
    groups = [list(by_run.values()) for by_run in by_action.values()]
    total = sum(ballot.weight for group in groups for ballot in group)

    advised, warned = [], []
    for group in groups:
        cast = sum(ballot.weight for ballot in group)
        best = max(group, key=lambda ballot: ballot.support)
        if {ballot.step.success for ballot in group} - {None} == {False}:
            warned.append(Tally(group, best, cast / total))
        else:
            support = sum(ballot.support for ballot in group)
            advised.append(Tally(group, best, support / total * support / cast))
    return _varied(advised), _varied(warned)


def _ballots(situation: Situation, neighbours: Sequence[Neighbour]) -> list[Ballot]:
    if not neighbours:
        return []
    steps = unpack([neighbour.sketch for neighbour in neighbours])
    signals = measure(situation, steps)
    verbs = steps[Part.VERB].ids
    in_view = [
        seen if targets else None
        for seen, targets in zip(
            signals.target_visible.tolist(), steps[Part.TARGETS].sizes.tolist(), strict=True
        )
    ]
    columns = (signals.votes(verbs), signals.similarity, verbs)
    return list(map(Ballot, neighbours, *(column.tolist() for column in columns), in_view))


def _varied(tallies: list[Tally]) -> list[Tally]:
    """For variety, lower each further action that has the same verb and no target in view."""
    earlier: Counter[int] = Counter()
    for tally in sorted(tallies, key=lambda tally: -tally.score):
        if not tally.best.in_view:
            tally.score /= (1 + earlier[tally.best.verb]) ** 2
            earlier[tally.best.verb] += 1
    return sorted(tallies, key=lambda tally: -tally.score)
