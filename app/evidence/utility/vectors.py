"""Embedding tasks and descriptions, and the thresholds that go with the model."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from app.evidence.utility.formula import Cosines
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.skills.search_index.models import PASSAGE_TOKENS, Model, embed_passages, embed_queries
from app.tasks.corpus import cut

_REFERENCE_MODEL = "all-minilm-l6-v2"
# That model's mean cosines of texts that do not fit, and of texts that do.
_REFERENCE_UNRELATED, _REFERENCE_RELATED = 0.04, 0.40
_STORED_AS = np.dtype("<f4")


def embed_tasks(registry: Registry, model: Model, tasks: Sequence[str]) -> Vectors:
    """Embeds tasks as queries, since the calibration did so too. Raises Unavailable."""
    return embed_queries(registry, model, tasks, PASSAGE_TOKENS, patient=True)


def embed_descriptions(
    registry: Registry, model: Model, descriptions: Sequence[str], *, patient: bool = False
) -> Vectors:
    return embed_passages(registry, model, [cut(text) for text in descriptions], patient=patient)


def cosines_for(model: Model) -> Cosines:
    """The thresholds, each moved to the same place between "unrelated" and "fits" in this model."""
    measured = model.calibration
    if measured is None or _REFERENCE_MODEL in model.spec.model.lower():
        return Cosines()
    scale = (measured.related - measured.unrelated) / (_REFERENCE_RELATED - _REFERENCE_UNRELATED)
    moved = (measured.unrelated + (c - _REFERENCE_UNRELATED) * scale for c in astuple(Cosines()))
    return Cosines(*(min(cosine, 0.99) for cosine in moved))


def pack(vector: Vectors) -> bytes:
    return vector.astype(_STORED_AS).tobytes()


def unpack(stored: Sequence[bytes]) -> Vectors:
    return np.frombuffer(b"".join(stored), _STORED_AS).reshape(len(stored), -1)
