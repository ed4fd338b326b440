"""An agent with no model and no knowledge of the games. Only its advice differs between arms.

It takes the valid action that its advice favours most, never twice in the same state, and tires of
those that it has taken before. Without advice it picks at random among those it has taken least.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from benchmarks.retrieval.transfer.games import Game, View

_VARIABLE = re.compile(r"\{([\w-]+)\}")
# Resemblance is raised to this power, so that advice about other things counts far less than advice
# that fits.
_SHARPNESS = 2
# An action's votes are multiplied by this for each time that it has already been taken.
_TIRING = 0.05


@dataclass(frozen=True)
class Advice:
    # Steps, which may hold {variables}. Best first.
    routines: Sequence[Sequence[str]] = ()
    # Single actions, each with a weight, for a state and the previous action.
    suggest: Callable[[View, str | None], Mapping[str, float]] = lambda view, previous: {}
    # The total weight of the routines. For scale, the single actions weigh at most 1.
    routines_weight: float = 1


@dataclass
class _Routine:
    steps: Sequence[str]
    weight: float
    done: int = 0
    values: dict[str, str] = field(default_factory=dict)

    def propose(self, actions: Sequence[str]) -> tuple[int, dict[str, float]]:
        """The routine's next possible step, and how closely each available action resembles it."""
        for at in range(self.done, len(self.steps)):
            fits = {action: self._fit(self.steps[at], action) for action in actions}
            if any(fits.values()):
                return at, fits
        self.done, self.values = 0, {}
        return 0, {}

    def advance(self, at: int, action: str) -> None:
        if found := self._match(self.steps[at], action):
            self.values |= zip(_VARIABLE.findall(self.steps[at]), found.groups(), strict=True)
        self.done = at + 1
        if self.done == len(self.steps):
            self.done, self.values = 0, {}

    def _fit(self, step: str, action: str) -> float:
        if _VARIABLE.search(step):
            return float(self._match(step, action) is not None)
        return resemblance(step, action)

    def _match(self, step: str, action: str) -> re.Match[str] | None:
        pieces = _VARIABLE.split(step)
        pieces[::2] = map(re.escape, pieces[::2])
        pieces[1::2] = [
            f"({re.escape(self.values[name])})" if name in self.values else "(.+)"
            for name in pieces[1::2]
        ]
        return re.fullmatch("".join(pieces), action)


def play(game: Game, view: View, advice: Advice, seed: int, max_steps: int) -> int | None:
    """How many steps it took to win, if it won."""
    chance = random.Random(seed)
    ranks = range(1, len(advice.routines) + 1)
    total = sum(1 / rank for rank in ranks) / advice.routines_weight
    routines = [_Routine(advice.routines[rank - 1], 1 / rank / total) for rank in ranks]
    tried: set[tuple[str, str]] = set()
    taken: Counter[str] = Counter()
    action = None
    for number in range(1, max_steps + 1):
        fresh = [each for each in view.valid_actions if (view.observation, each) not in tried]
        actions = fresh or list(view.valid_actions)
        chance.shuffle(actions)
        votes = dict.fromkeys(actions, 0.0)
        for suggestion, weight in advice.suggest(view, action).items():
            for each in actions:
                votes[each] += weight * resemblance(suggestion, each)
        proposals = [routine.propose(actions) for routine in routines]
        for routine, (_, fits) in zip(routines, proposals, strict=True):
            for each, fit in fits.items():
                votes[each] += routine.weight * fit

        action = max(actions, key=lambda each: (votes[each] * _TIRING ** taken[each], -taken[each]))
        taken[action] += 1
        for routine, (at, fits) in zip(routines, proposals, strict=True):
            if fits.get(action):
                routine.advance(at, action)
        tried.add((view.observation, action))
        view = game.act(action)
        if view.won or view.lost:
            return number if view.won else None
    return None


def resemblance(advised: str, action: str) -> float:
    """The share of their words that two commands with the same verb have in common."""
    ours, theirs = advised.lower().split(), action.lower().split()
    if ours[:1] != theirs[:1]:
        return 0
    shared = (Counter(ours) & Counter(theirs)).total()
    return float((shared / (len(ours) + len(theirs) - shared)) ** _SHARPNESS)
