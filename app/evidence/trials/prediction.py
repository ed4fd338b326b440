"""Predicting an episode's outcome or cost from the episodes that had ended before its draw.

The prediction is the mean so far, plus a correction for each group that the episode is in: its
task, like tasks, its model, its principal, and its task with its model. A regression on the earlier
episodes says how far to trust each kind of group, so groups that predict nothing add little noise.
"""

import re
import zlib
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.evidence.trials.interval import Flags, Floats

Keys = NDArray[np.int64]

FINGERPRINTED_CHARACTERS = 500
# The key of a task or a model that was not known.
UNKNOWN = -1
_HALF = 1 << 16
_WORD = re.compile(r"\w+")
# The regression's prior weights, in the order of `_groups`. `_RIDGE` is the prior's strength.
_FIRST_WEIGHTS = np.array([0.5, 0.1, 0.3, 0.1, 0.1])
_RIDGE = 12.0


@dataclass(frozen=True)
class Episodes:
    task: Keys
    model: Keys
    principal: Keys
    # When each prediction is made, and when the value became known. Any clock will do.
    began: Floats
    ended: Floats
    # NaN if it is not known.
    value: Floats

    def followed_by(self, later: "Episodes") -> "Episodes":
        columns = zip(vars(self).values(), vars(later).values(), strict=True)
        return Episodes(*map(np.concatenate, columns))


class Prediction(NamedTuple):
    expected: Floats
    # The mean size of the earlier predictions' errors.
    error: Floats


def fingerprint(task: str) -> int:
    """16 bits that equal tasks share, then 16 that like tasks tend to share.

    The second part is the least hash of any two adjacent words, so two tasks share it about as
    often as they share a pair of words. 32 bits are too few to give the text back.
    """
    words = _WORD.findall(task.strip()[:FINGERPRINTED_CHARACTERS].casefold())
    pairs = (zlib.crc32(f"{first} {second}".encode()) for first, second in pairwise(["", *words]))
    return zlib.crc32(" ".join(words).encode()) % _HALF * _HALF + min(pairs, default=0) % _HALF


def is_like_any(tasks: Keys, others: Keys) -> Flags:
    return np.isin(tasks % _HALF, others[others != UNKNOWN] % _HALF)


def name_key(name: str | None) -> int:
    """The key of a model."""
    return zlib.crc32(name.encode()) % _HALF if name else UNKNOWN


def predict(episodes: Episodes, guess: float, guess_error: float) -> Prediction:
    """`guess` is the prediction while nothing is known, and `guess_error` its likely error."""
    value, past = episodes.value, _Past(episodes)
    count, total = past.sums(np.column_stack([np.ones_like(value), value])).T
    mean = (total + guess) / (count + 1)
    corrections = np.column_stack(
        [past.correction(keys, value, mean) for keys in _groups(episodes)]
    )
    surprise = value - mean
    variance = (past.sums(surprise**2) + guess_error**2) / (count + 1)
    ridge = (_RIDGE * variance)[:, None]
    products = past.sums(corrections[:, :, None] * corrections[:, None, :])
    products += ridge[:, :, None] * np.eye(len(_FIRST_WEIGHTS))
    targets = past.sums(corrections * surprise[:, None]) + ridge * _FIRST_WEIGHTS
    weights = np.linalg.solve(products, targets[:, :, None])[:, :, 0]
    expected = mean + (weights * corrections).sum(axis=1)
    return Prediction(expected, (past.sums(abs(value - expected)) + guess_error) / (count + 1))


def predict_outcomes(episodes: Episodes) -> Floats:
    return np.clip(predict(episodes, guess=0.5, guess_error=0.5).expected, 0, 1)


def _groups(episodes: Episodes) -> list[Keys]:
    task, model = episodes.task, episodes.model
    like_task = np.where(task == UNKNOWN, UNKNOWN, task % _HALF)
    both = np.where((task == UNKNOWN) | (model == UNKNOWN), UNKNOWN, task * _HALF + model)
    return [task, like_task, both, model, episodes.principal]


class _Past:
    """For each episode, sums over those whose value was known before it began."""

    def __init__(self, episodes: Episodes) -> None:
        known = np.flatnonzero(~np.isnan(episodes.value))
        # An episode's own value must never count, even if the clock went back.
        ended = np.maximum(episodes.ended, episodes.began)[known]
        self._order = known[np.argsort(ended, kind="stable")]
        self._counts = np.searchsorted(np.sort(ended), episodes.began)

    def sums(self, terms: Floats) -> Floats:
        return _running_sums(terms[self._order])[self._counts]

    def correction(self, keys: Keys, value: Floats, mean: Floats) -> Floats:
        """How far each episode's group has been from `mean`, shrunk by one episode at the mean."""
        # Sorting by group and then by time makes each episode's earlier group members one slice.
        starts = np.unique(keys, return_inverse=True)[1] * (len(keys) + 1)
        places = starts[self._order] + np.arange(len(self._order))
        by_group = np.argsort(places)
        first, last = np.searchsorted(places[by_group], [starts, starts + self._counts])
        totals, count = _running_sums(value[self._order][by_group]), last - first
        shrunk = (totals[last] - totals[first] - count * mean) / (count + 1)
        return np.where(keys == UNKNOWN, 0, shrunk)


def _running_sums(terms: Floats) -> Floats:
    return np.concatenate([np.zeros((1, *terms.shape[1:])), np.cumsum(terms, axis=0)])
