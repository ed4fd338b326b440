"""Indexing the example prompts that a skill's author wrote.

A prompt adds a fixed count to each of its terms, so its effect can be subtracted again.
"""

import numpy as np

from app.skills.search_index.words import Ids, Weights, tokenize

# A prompt's words count as those of the body do.
PROMPT_WEIGHT = 1.0
# A task says what it is about at its start, and its data follows.
_CHARACTERS = 600
# BM25F's constant: a term with this count has half of the greatest weight.
SATURATION = 2.0
# A count below this is only what rounding has left.
_LEAST_COUNT = 1e-3


def terms_of_prompt(prompt: str) -> Ids:
    return np.unique(tokenize(prompt[:_CHARACTERS]).terms)


def without_prompt(terms: Ids, weights: Weights, prompt: str) -> tuple[Ids, Weights]:
    """A skill's terms and weights as they would be if this prompt had not been indexed."""
    counts = SATURATION * weights / np.maximum(1 - weights.astype(np.float64), 1e-9)
    counts -= PROMPT_WEIGHT * np.isin(terms, terms_of_prompt(prompt))
    kept = counts > _LEAST_COUNT
    return terms[kept], (counts[kept] / (counts[kept] + SATURATION)).astype(np.float32)
