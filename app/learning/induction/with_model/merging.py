"""Deciding which notes are the same skill, by their descriptions."""

from collections.abc import Sequence

import numpy as np

from app.infra.registry import Registry
from app.skills import search_index
from app.skills.search_index.models import active_model
from app.skills.search_index.unspaced import non_ascii_share

# This threshold, from "Break It Down, Pass It On", is for MiniLM. Some embedders give that cosine
# to unrelated texts, so the calibrated likeness has to be high as well.
MIN_COSINE = 0.85
_MIN_LIKENESS = 0.8


def find_groups(registry: Registry, descriptions: Sequence[str], existing: int) -> list[int]:
    """For each description, the position of the one that it merges into, or its own.

    The first `existing` are skills already, and stay apart.
    """
    _, vectors = search_index.embed_texts(registry, descriptions)
    calibration = active_model(registry).calibration
    # A text in a script that the embedder cannot read merges only with an equal text.
    legible = np.array(
        [not calibration or calibration.can_read(non_ascii_share(text)) for text in descriptions]
    )
    groups = list(range(existing))
    leaders = list(groups)
    by_text = {descriptions[at].casefold(): at for at in leaders}
    for at in range(existing, len(descriptions)):
        leader = by_text.get(descriptions[at].casefold())
        if leader is None and leaders and legible[at]:
            cosines = vectors[leaders] @ vectors[at] * legible[leaders]
            best = float(cosines.max())
            if best > MIN_COSINE and (
                not calibration or calibration.likeness(best) > _MIN_LIKENESS
            ):
                leader = leaders[int(cosines.argmax())]
        if leader is None:
            leader = by_text[descriptions[at].casefold()] = at
            leaders.append(at)
        groups.append(leader)
    return groups
