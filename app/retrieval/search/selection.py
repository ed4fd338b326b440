"""Step 7: fill the page with the best skills that fit, and that differ from each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from app.retrieval.search.candidates import Candidate
from app.retrieval.search.matching import Matches
from app.retrieval.search.scoring import Scores
from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE, SearchRequest
from app.skills.search_index.packing import unpack_ids
from app.skills.search_index.similar import overlap
from app.skills.search_index.words import Weights

COPY_OVERLAP = 0.75
# Two skills with this cosine count as variants. Only variants are checked for being copies.
_VARIANT_COSINE = 0.7
# A skill above the cut-off serves a part of the task if its match for that part is at least this
# share of the best candidate's match.
_SERVES_PART = 0.6


@dataclass
class Pick:
    row: int
    copies: list[int] = field(default_factory=list)


def select(
    candidates: Sequence[Candidate],
    matches: Matches,
    scores: Scores,
    confidence: Weights,
    request: SearchRequest,
) -> list[Pick]:
    """The picks, best first."""
    total = scores.total
    left = confidence >= request.min_confidence
    serves = (scores.part_lead >= _SERVES_PART) & (confidence >= DEFAULT_MIN_CONFIDENCE)[:, None]

    def take(among: NDArray[np.bool_]) -> Pick:
        row = int(np.where(among, total, -np.inf).argmax())
        left[row] = False
        copies = _copies_of(row, candidates, matches, left)
        left[copies] = False
        return Pick(row, copies)

    # The best skill is taken first. Then comes a skill for each part of the task that is not yet
    # served, and then the rest by score.
    picks: list[Pick] = []
    open_parts = np.ones(serves.shape[1], bool)
    is_variant = np.zeros(len(candidates), bool)
    while len(picks) < request.limit and left.any():
        needed = left & serves[:, open_parts].any(axis=1) & bool(picks)
        pick = take(next(among for among in (needed & ~is_variant, needed, left) if among.any()))
        picks.append(pick)
        open_parts &= ~serves[pick.row]
        is_variant |= matches.vectors @ matches.vectors[pick.row] >= _VARIANT_COSINE
    if request.min_confidence == 0:
        _fill_with_copies(picks, request.limit)
    return sorted(picks, key=lambda pick: -total[pick.row])


def _copies_of(
    row: int, candidates: Sequence[Candidate], matches: Matches, among: NDArray[np.bool_]
) -> list[int]:
    cosines = matches.vectors @ matches.vectors[row]
    # A cosine of 0 means that one of the two has no vector.
    suspects = (among & ((cosines >= _VARIANT_COSINE) | (cosines == 0))).nonzero()[0].tolist()
    phrases = unpack_ids(candidates[row].phrases)
    return [
        other
        for other in suspects
        if overlap(phrases, unpack_ids(candidates[other].phrases)) >= COPY_OVERLAP
    ]


def _fill_with_copies(picks: list[Pick], limit: int) -> None:
    """Without a cut-off the caller expects a full page, so copies get results of their own."""
    for pick in list(picks):
        while pick.copies and len(picks) < limit:
            picks.append(Pick(pick.copies.pop(0)))
