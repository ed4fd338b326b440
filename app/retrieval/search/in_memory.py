"""Steps 2 and 3 for skills that are not in the index, such as those of a preview."""

from collections.abc import Sequence

import numpy as np

from app.infra.providers.embedders import Vectors
from app.retrieval.search.analysis import Query
from app.retrieval.search.candidates import COSINE_WEIGHT, Candidate, effort_for
from app.retrieval.search.scope import Partition, Scope
from app.skills.search_index.features import Features, SkillText
from app.skills.search_index.models import Model
from app.skills.search_index.packing import (
    pack_ids,
    pack_terms,
    pack_vector,
    unpack_terms,
    unpack_vector,
)


class MemoryIndex:
    """Ranks candidates as the database does, but compares every skill. All must have a vector."""

    def __init__(self, model: Model, skills: Sequence[Candidate]) -> None:
        self.model, self.skills = model, skills
        terms, weights = zip(*(unpack_terms(skill.terms) for skill in skills), strict=True)
        rows = np.repeat(np.arange(len(skills), dtype=np.int32), list(map(len, terms)))
        order = np.concatenate(terms).argsort()
        self._terms, self._rows = np.concatenate(terms)[order], rows[order]
        self._weights = np.concatenate(weights)[order]
        self._vectors = np.stack([unpack_vector(skill.embedding or b"") for skill in skills])

    def retrieve(self, query: Query, vector: Vectors) -> tuple[Scope, list[Candidate]]:
        starts = self._terms.searchsorted(query.terms)
        counts = self._terms.searchsorted(query.terms, side="right") - starts
        size = len(self.skills)
        everything = Partition(0, "", 0, "text", None, size, has_links=False)
        scope = Scope(self.model, [everything], size, size, query.terms, counts.astype(np.int32))

        places = np.repeat(starts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        asked = np.repeat(query.emphasis * scope.rarity(query.terms), counts)
        words = np.bincount(self._rows[places], self._weights[places] * asked, size)
        cosines = np.vecdot(self._vectors, vector)
        scores = words / (words.max() + 1e-9) + COSINE_WEIGHT * scope.trust(query) * cosines
        best = np.argsort(-scores)[: effort_for(query).candidates]
        return scope, sorted((self.skills[row] for row in best), key=lambda skill: skill.name)


def as_candidate(text: SkillText, features: Features, vector: Vectors) -> Candidate:
    return Candidate(
        *(0, 0, 0, text.name, text.title, "", "text", None),
        terms=pack_terms(features.terms, features.weights),
        name_terms=pack_ids(features.name_terms),
        description_terms=pack_ids(features.description_terms),
        phrases=pack_ids(features.phrases),
        exclusion=features.exclusion,
        embedding=pack_vector(vector),
    )
