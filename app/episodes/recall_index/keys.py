"""The keys under which a step is listed. Like situations share some, by MinHash.

A key joins the lowest hashes of one or more sets. Joining few finds a loose likeness in a small
memory; joining many keeps the closest steps findable where thousands look roughly alike.
"""

import numpy as np

from app.episodes.recall_index.hashing import distinct, mix
from app.episodes.recall_index.sketches import Situation
from app.skills.search_index.words import Ids

# How many keys, and how many hashes each takes from: lines, words, opening, goal, previous action.
_RECIPES = (
    (3, (1, 0, 0, 0, 0)),
    (3, (0, 2, 0, 0, 0)),
    (3, (3, 0, 0, 0, 0)),
    (2, (0, 5, 0, 0, 0)),
    (2, (8, 0, 0, 0, 0)),
    (1, (32, 32, 0, 0, 0)),
    (2, (1, 0, 2, 0, 0)),
    (3, (1, 0, 0, 1, 0)),
    (3, (0, 1, 0, 1, 0)),
    (2, (3, 0, 0, 2, 0)),
    (1, (8, 8, 0, 8, 0)),
    (2, (0, 1, 0, 0, 3)),
    (2, (2, 0, 0, 0, 2)),
    (1, (2, 0, 0, 2, 3)),
)
_TAKES = np.array([takes for count, takes in _RECIPES for _ in range(count)])
# Keys are computed from this many of a set's hashes, which is enough to tell large states apart.
_SAMPLE = 512


def keys_of(situation: Situation) -> Ids:
    state = situation.state
    sets = (state.lines, state.words, state.opening, situation.goal, situation.previous)
    sums = np.zeros(len(_TAKES), np.int64)
    usable = np.ones(len(_TAKES), bool)
    for ids, takes in zip(sets, _TAKES.T, strict=True):
        if len(ids):
            lowest = mix(ids[None, :_SAMPLE], np.arange(takes.sum())[:, None]).min(axis=1)
            np.add.at(sums, np.arange(len(takes)).repeat(takes), lowest)
        else:
            usable &= takes == 0
    return distinct(mix(sums, np.arange(len(sums)))[usable])
