"""How well each remembered step fits the present situation. Every signal is from 0 to 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.episodes.recall_index.hashing import among
from app.episodes.recall_index.sketches import SKETCH_SIZE, Part, Sets, Situation
from app.skills.search_index.words import Ids

Values = NDArray[np.float64]

# An action that names nothing, such as going back, is possible anywhere.
_NO_TARGET = 0.5


@dataclass(frozen=True)
class Signals:
    # How familiar the state is. Unlike `lines`, `words` and `goal`, this is not relative to the
    # other candidates, so it can be compared with a threshold.
    similarity: Values
    lines: Values
    words: Values
    goal: Values
    previous_action: Values
    # How much of what the action named is in view, and how much of that looks as it did then.
    target_visible: Values
    target_unchanged: Values
    # Whether the goal asks for what the action named.
    target_wanted: Values

    def votes(self, verbs: Ids) -> Values:
        """Each step's vote. The weights were fitted to predict the next actions of held-out
        episodes.

        Whether a step's targets are in view moves votes only among steps with the same verb. So
        "take" keeps its total even if no stored step took any of the things now in view.
        """
        fit = np.exp(
            3 * self.goal
            + 3 * self.previous_action
            + 2 * self.lines
            + 2 * self.words
            + self.target_unchanged
            + self.target_wanted
            + self.similarity
        )
        votes = fit * np.exp(4 * self.target_visible)
        _, verb = np.unique(verbs, return_inverse=True)
        return np.asarray(votes * (np.bincount(verb, fit) / np.bincount(verb, votes))[verb])


def measure(situation: Situation, steps: dict[Part, Sets]) -> Signals:
    state = situation.state
    lines, words, targets = steps[Part.LINES], steps[Part.WORDS], steps[Part.TARGETS]
    in_view = share_in(targets, state.mentions)
    wanted = targets.total(among(targets.ids, situation.goal))
    return Signals(
        similarity=(overlap(lines, state.lines) + overlap(words, state.words)) / 2,
        lines=rare_overlap(lines, state.lines),
        words=rare_overlap(words, state.words),
        goal=rare_overlap(steps[Part.GOAL], situation.goal),
        previous_action=overlap(steps[Part.PREVIOUS], situation.previous) ** 2,
        # An action needs all of its targets, so half of this score is for seeing every one.
        target_visible=np.where(targets.sizes, (in_view + (in_view == 1)) / 2, _NO_TARGET),
        target_unchanged=share_in(steps[Part.TARGET_LINES], state.lines),
        # An action's targets are its words and its pairs of neighbouring words, but a goal has only
        # words. So at most about half of the targets can match, and the share is doubled.
        target_wanted=np.minimum(2 * wanted / (targets.sizes + 1), 1),
    )


def rare_overlap(sets: Sets, ids: Ids) -> Values:
    """Each set's overlap with `ids`, relative to the set that overlaps most.

    An id weighs more the rarer it is among these sets. So a site's menus, which every page has,
    count for nothing, and no global statistics are needed.
    """
    shared = among(sets.ids, ids)
    which = ids.searchsorted(sets.ids[shared])
    rarity = np.log((len(sets.sizes) + 1) / (np.bincount(which) + 0.5))
    totals = np.bincount(sets.owners[shared], rarity[which], len(sets.sizes))
    return np.asarray(totals / (totals.max() or 1))


def overlap(sets: Sets, ids: Ids) -> Values:
    """The intersection over union of each set with `ids`.

    A large set is stored as a sample of its lowest ids. It is therefore compared only with those of
    `ids` that are no higher than the sample's last id.
    """
    sampled = sets.sizes >= SKETCH_SIZE
    counted = np.full(len(sets.sizes), len(ids))
    counted[sampled] = ids.searchsorted(sets.ids[sets.sizes.cumsum()[sampled] - 1], "right")
    shared = sets.total(among(sets.ids, ids))
    return np.asarray(shared / np.maximum(sets.sizes + counted - shared, 1))


def share_in(sets: Sets, ids: Ids) -> Values:
    shared = sets.total(among(sets.ids, ids))
    return np.where(sets.sizes > 0, shared / np.maximum(sets.sizes, 1), _NO_TARGET)
