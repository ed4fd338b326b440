"""Which tasks search answers with nothing. The library report lists them as tasks with no skill."""

from collections.abc import Sequence

from app.access import Caller
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.retrieval.search.analysis import read_query
from app.retrieval.search.confidence import judge
from app.retrieval.search.in_memory import MemoryIndex, as_candidate
from app.retrieval.search.matching import match
from app.retrieval.search.pipeline import find
from app.retrieval.search.scope import find_scope
from app.retrieval.search.scoring import score
from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE, SearchRequest
from app.skills.search_index.features import SkillText, analyse_words, embed_skills
from app.skills.search_index.models import active_model


def unanswered_by_namespace(
    registry: Registry, namespace_id: int, tasks: Sequence[str], vectors: Vectors
) -> list[int]:
    """The positions of the tasks for which a search of the namespace, by default, finds nothing."""
    if not tasks:
        return []
    request, queries = SearchRequest(q=tasks[0]), list(map(read_query, tasks))
    scope = find_scope(registry, Caller(0, "report", "reader", (namespace_id,)), request, queries)
    return [
        at
        for at, query in enumerate(queries)
        if not find(registry, request, scope, query, vectors[at])
    ]


def unanswered_by_skills(
    registry: Registry, skills: Sequence[SkillText], tasks: Sequence[str], vectors: Vectors
) -> list[int]:
    """Like `unanswered_by_namespace`, for a namespace that would serve just these skills."""
    if not skills:
        return list(range(len(tasks)))
    model, features = active_model(registry), list(map(analyse_words, skills))
    texts = [(each.passage, each.exclusion) for each in features]
    embedded = embed_skills(registry, model, texts, patient=True)
    index = MemoryIndex(model, list(map(as_candidate, skills, features, embedded)))

    def is_answered(task: str, vector: Vectors) -> bool:
        query = read_query(task)
        scope, candidates = index.retrieve(query, vector)
        matches = match(scope, query, vector, candidates)
        confidence = judge(query, matches, score(query, matches, candidates))
        return bool(confidence.max() >= DEFAULT_MIN_CONFIDENCE)

    return [at for at, task in enumerate(tasks) if not is_answered(task, vectors[at])]
