"""What search knows about a skill's text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.errors import Unavailable
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.skills.search_index.exclusions import split_description
from app.skills.search_index.models import Model, active_model, embed_passages
from app.skills.search_index.prompts import PROMPT_WEIGHT, SATURATION, terms_of_prompt
from app.skills.search_index.words import Ids, Weights, tokenize
from app.text import clean_text

# BM25F. The usual lengths are fixed, so that a skill's weights depend on no other skill.
NAME_WEIGHT = 10.0
DESCRIPTION_WEIGHT = 4.0
EXTRA_WEIGHT = 0.3
USUAL_DESCRIPTION_TERMS = 32
USUAL_BODY_TERMS = 600
LENGTH_EFFECT = 0.75
# How far a skill's vector is turned away from what its description rules out.
EXCLUSION_WEIGHT = 0.2

# The most non-zeros that a `sparsevec` may have.
MAX_TERMS = 16_000
MAX_PHRASES = 4000
THIN_PASSAGE_CHARACTERS = 100
MAX_PASSAGE_CHARACTERS = 2000


@dataclass(frozen=True)
class SkillText:
    name: str
    title: str | None
    description: str
    body: str
    # The text of its other files.
    extra: str
    # What its evals say that it is for.
    prompts: Sequence[str] = ()


@dataclass(frozen=True)
class Features:
    """Every array of ids ascends and has no repeats."""

    terms: Ids
    weights: Weights
    name_terms: Ids
    description_terms: Ids
    phrases: Ids
    passage: str
    # What the description says that the skill is not for. It is in none of the fields above.
    exclusion: str
    # Neither is set if the embedder was down.
    model: Model | None = None
    vector: Vectors | None = None


def analyse(registry: Registry, texts: Sequence[SkillText]) -> list[Features]:
    """Calls the model, so it runs outside any transaction."""
    features = [analyse_words(text) for text in texts]
    model = active_model(registry)
    try:
        vectors = embed_skills(registry, model, [(f.passage, f.exclusion) for f in features])
    except Unavailable:
        return features
    return [replace(f, model=model, vector=v) for f, v in zip(features, vectors, strict=True)]


def embed_skills(
    registry: Registry,
    model: Model,
    skills: Sequence[tuple[str, str | None]],
    *,
    patient: bool = False,
) -> Vectors:
    """For each passage and exclusion, the passage's vector turned away from the exclusion's.

    An exclusion is usually on the skill's own subject, so only what sets it apart is subtracted.
    """
    exclusions = {row: exclusion for row, (_, exclusion) in enumerate(skills) if exclusion}
    texts = [*(passage for passage, _ in skills), *exclusions.values()]
    vectors, excluded = np.split(
        embed_passages(registry, model, texts, patient=patient), [len(skills)]
    )
    for row, away in zip(exclusions, excluded, strict=True):
        if not vectors[row].any():
            continue
        turned = vectors[row] - EXCLUSION_WEIGHT * (away - (away @ vectors[row]) * vectors[row])
        vectors[row] = turned / np.linalg.norm(turned)
    return vectors


def analyse_words(text: SkillText) -> Features:
    purpose, exclusion = split_description(text.description)
    text = replace(text, description=purpose)
    name, title, description, body, extra = map(
        tokenize, (text.name, text.title or "", text.description, text.body, text.extra)
    )
    named = np.union1d(name.terms, title.terms)
    terms, weights = _weigh(
        (named, NAME_WEIGHT),
        (
            description.terms,
            DESCRIPTION_WEIGHT / _length(description.terms, USUAL_DESCRIPTION_TERMS),
        ),
        (body.terms, 1 / _length(body.terms, USUAL_BODY_TERMS)),
        (extra.terms, EXTRA_WEIGHT / _length(extra.terms, USUAL_BODY_TERMS)),
        *((terms_of_prompt(prompt), PROMPT_WEIGHT) for prompt in text.prompts),
    )
    phrases, first = np.unique(
        np.concatenate([name.phrases, title.phrases, description.phrases, body.phrases]),
        return_index=True,
    )
    return Features(
        terms=terms,
        weights=weights,
        name_terms=np.unique(title.terms if title.terms.size else name.terms),
        description_terms=np.unique(description.terms),
        phrases=phrases[np.sort(np.argsort(first)[:MAX_PHRASES])],
        passage=passage_of(text),
        exclusion=clean_text(exclusion[:MAX_PASSAGE_CHARACTERS]),
    )


def passage_of(text: SkillText) -> str:
    """The text to embed. Adding the body ranks no better, so it only pads a short description."""
    passage = f"{text.title or text.name.replace('-', ' ')}. {text.description}"
    if len(passage) < THIN_PASSAGE_CHARACTERS:
        opening = split_description(text.body[: 2 * THIN_PASSAGE_CHARACTERS]).purpose
        passage = f"{passage}\n{opening}"
    return clean_text(passage[:MAX_PASSAGE_CHARACTERS])


def _length(terms: Ids, usual: int) -> float:
    return 1 - LENGTH_EFFECT + LENGTH_EFFECT * len(terms) / usual


def _weigh(*fields: tuple[Ids, float]) -> tuple[Ids, Weights]:
    terms, places = np.unique(np.concatenate([ids for ids, _ in fields]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([np.full(len(ids), w) for ids, w in fields]))
    weights = (counts / (counts + SATURATION)).astype(np.float32)
    kept = np.sort(np.argsort(-weights, kind="stable")[:MAX_TERMS])
    return terms[kept], weights[kept]
