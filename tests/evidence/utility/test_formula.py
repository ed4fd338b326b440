import math
from itertools import combinations

import numpy as np
import pytest

from app.evidence.utility import formula, gaps
from app.evidence.utility.formula import Cosines, Scorer
from app.evidence.utility.vectors import cosines_for
from app.infra.providers.embedders import EmbedderSpec
from app.infra.providers.embedders.base import normalise
from app.skills.search_index.calibration import Calibration
from app.skills.search_index.models import Model


def clustered(count, seed, dimensions=32):
    centres = np.random.default_rng(0).normal(size=(5, dimensions))
    random = np.random.default_rng(seed)
    return normalise(
        centres[random.integers(5, size=count)] + random.normal(size=(count, dimensions))
    )


def as_published(skill, tasks):
    cosines = [float(skill @ task) for task in tasks]
    pairs = [float(a @ b) for a, b in combinations(tasks, 2)]
    specificity = sum(pair <= max(0, *cosines) for pair in pairs) / len(pairs)
    weights = [math.exp(cosine / 0.1) for cosine in cosines]
    shares = [weight / sum(weights) for weight in weights]
    abstractness = math.exp(-sum(p * math.log(p) for p in shares)) / len(tasks)
    reach = sum(cosine >= 0.3 for cosine in cosines) / len(tasks)
    return specificity, abstractness, specificity * abstractness, reach


def test_scores_are_those_of_the_paper_in_any_batch():
    tasks = clustered(30, 1)
    skills = np.concatenate([clustered(300, 2), tasks[:1]])
    scorer = Scorer(tasks, Cosines())
    for skill, score in zip(skills, scorer.score(skills), strict=True):
        expected = pytest.approx(as_published(skill, tasks), abs=1e-5)
        assert score[:4] == expected
        assert scorer.score(skill[None])[0][:4] == expected


def test_a_negative_best_cosine_counts_as_zero_and_ties_count():
    tasks = np.eye(12, dtype=np.float32)
    (score,) = Scorer(tasks, Cosines()).score(normalise(-np.ones((1, 12))))
    assert score[:4] == pytest.approx((1, 1, 1, 0), abs=1e-5)
    assert score.verdict == "off_topic"


def test_sampled_pairs_are_repeatable_and_near_the_exact_ones(monkeypatch):
    tasks, skills = clustered(1500, 1), clustered(50, 2)
    exact = Scorer(tasks, Cosines()).score(skills)
    monkeypatch.setattr(formula, "MAX_PAIRED_TASKS", 500)
    sampled = Scorer(tasks, Cosines()).score(skills)
    assert sampled == Scorer(tasks, Cosines()).score(skills) != exact
    assert [s.utility for s in sampled] == pytest.approx([s.utility for s in exact], abs=0.005)


@pytest.mark.parametrize("count", [10, 1000])
def test_a_copied_task_is_too_specific_however_small_its_reach(count):
    tasks = normalise(np.random.default_rng(0).normal(size=(count, 384)))
    (score,) = Scorer(tasks, Cosines()).score(tasks[:1])
    assert (score.reach, score.verdict) == (1 / count, "too_specific")


def test_uncovered_tasks_are_grouped_largest_first():
    axes = np.eye(8, dtype=np.float32)
    tasks = axes[[0, 1, 2, 2, 1, 2, 3]]
    left = np.arange(1, 7)
    groups = [left[group].tolist() for group in gaps.group(tasks[left], 0.5, limit=9)]
    assert groups == [[2, 3, 5], [1, 4], [6]]
    assert gaps.group(tasks[:0], 0.5, limit=9) == []


def test_thresholds_move_with_the_model():
    def thresholds(name):
        return cosines_for(Model(1, EmbedderSpec(name), Calibration(8, 0.70, 0.88, 0, [])))

    assert thresholds("sentence-transformers/all-MiniLM-L6-v2") == Cosines()
    assert thresholds("another").reaches == pytest.approx(0.83)
