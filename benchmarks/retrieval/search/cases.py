"""Each example's candidates and signals, computed once from a loaded library."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.infra.registry import Registry
from app.retrieval.search.analysis import read_query
from app.retrieval.search.candidates import Candidate
from app.retrieval.search.confidence import Signals, read_signals
from app.retrieval.search.in_memory import MemoryIndex
from app.retrieval.search.matching import match
from app.retrieval.search.scoring import score
from app.retrieval.search.side_by_side import QUERY_TOKENS
from app.skills.search_index.models import active_model, embed_queries
from app.skills.search_index.packing import binary_cursor
from benchmarks.retrieval.search.examples import Task, list_examples

_SERVED = """
    SELECT 0, 0, 0, e.name, title, '', kind, granularity, terms, name_terms, description_terms,
           phrases, exclusion, embedding
    FROM search_entries e JOIN namespaces n ON n.id = e.namespace_id AND n.name = 'default'
    JOIN search_documents USING (namespace_id, skill_id, number)
    JOIN search_vectors USING (namespace_id, skill_id, number, shelf)
"""


class Case(NamedTuple):
    task: Task
    subject: str
    size: int
    signals: Signals
    # For each candidate.
    score: NDArray[np.float32]
    is_right: NDArray[np.bool_]


def read_cases(registry: Registry, folder: Path) -> Iterator[Case]:
    with registry.db.driver() as connection:
        rows = binary_cursor(connection).execute(_SERVED)
        skills = {row[3]: Candidate(*row) for row in rows}
    examples = list_examples(folder, {name: skill.exclusion for name, skill in skills.items()})
    model, texts = active_model(registry), sorted({example.task.text for example in examples})
    vectors = dict(zip(texts, embed_queries(registry, model, texts, QUERY_TOKENS), strict=True))
    index_of = cache(lambda library: MemoryIndex(model, [skills[name] for name in library]))
    for task, subject, size, library in examples:
        query, vector = read_query(task.text), vectors[task.text]
        scope, candidates = index_of(library).retrieve(query, vector)
        matches = match(scope, query, vector, candidates)
        scores = score(query, matches, candidates)
        is_right = np.array([skill.name in task.relevant for skill in candidates])
        signals = read_signals(query, matches, scores)
        yield Case(task, subject, size, signals, scores.total, is_right)
