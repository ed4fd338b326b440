"""The search use case."""

from collections.abc import Sequence

from app.access import Caller
from app.episodes.skills import record_skills
from app.errors import Invalid
from app.evidence.experience.wording import Meaning
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.retrieval.search.analysis import Query, read_query
from app.retrieval.search.candidates import Candidate, Shortlist, retrieve
from app.retrieval.search.confidence import judge
from app.retrieval.search.hints import load_hints
from app.retrieval.search.induced_workflows import find_support, weigh_routines
from app.retrieval.search.links import add_links, find_links
from app.retrieval.search.matching import match
from app.retrieval.search.offer import without_excluded, write_prompt
from app.retrieval.search.on_replica import Ranked, prefer_replica
from app.retrieval.search.projects import NO_PROJECT, ProjectSkills, find_project_skills
from app.retrieval.search.results import Found, Ranking, describe, merge
from app.retrieval.search.scope import Scope
from app.retrieval.search.scoring import score
from app.retrieval.search.selection import Pick, select
from app.retrieval.search.side_by_side import prepare
from app.retrieval.search.trials import apply_trials
from app.retrieval.search.views import SearchReply, SearchRequest, SubtaskResults
from app.skills.calls import call_warnings
from app.tasks.links.linked_skills import Links
from app.wire import check_text_size


def search(
    registry: Registry, caller: Caller, request: SearchRequest, *, record: bool = True
) -> SearchReply:
    """If `record` is false, the calling code must record which results the episode was offered."""
    queries = _read_queries(request, registry.settings.max_text_bytes)
    ranked = prefer_replica(registry, lambda source: _rank(source, caller, request, queries))
    whole, *parts = ranked.lists
    found = merge(whole, parts, request.limit)
    if request.exclude:
        found, *parts = without_excluded([found, *parts], request.exclude)
    if ranked.scope.has_trials:
        found, *parts = apply_trials(registry, caller, request, [found, *parts])
    _flag_broken_calls(registry, [item for part in (found, *parts) for item in part])
    prompt = None
    if request.max_tokens or request.max_chars:
        task = _as_meaning(ranked.scope, queries[0], ranked.vectors[0])
        hints = load_hints(registry, caller, found, task)
        prompt, (found, *parts) = write_prompt(request, hints, [found, *parts])
    if request.episode is not None and record:
        offered = {item.key for part in (found, *parts) for item in part}
        record_skills(
            registry,
            caller,
            request.episode,
            offered,
            "offered",
            expects_outcome=request.expects_outcome,
        )
    return SearchReply(
        results=[item.result for item in found],
        subtasks=[
            SubtaskResults(subtask=subtask, results=[item.result for item in part])
            for subtask, part in zip(request.subtasks, parts, strict=True)
        ],
        prompt=prompt,
        warnings=ranked.warnings,
    )


def _rank(
    registry: Registry, caller: Caller, request: SearchRequest, queries: Sequence[Query]
) -> Ranked:
    scope, (vectors, warnings), shortlists = prepare(registry, caller, request, queries)
    lists = [
        find(registry, request, scope, *each)
        for each in zip(queries, vectors, shortlists, strict=True)
    ]
    return Ranked(scope, vectors, lists, warnings)


def find(
    registry: Registry,
    request: SearchRequest,
    scope: Scope,
    query: Query,
    vector: Vectors | None,
    shortlisted: Shortlist | None = None,
) -> list[Found]:
    """Steps 3 to 8, for one query."""
    if not scope.partitions:
        return []
    links = find_links(registry, scope, query, vector)
    project = find_project_skills(registry, scope, request)
    wanted = project.own.union(links)
    candidates = retrieve(
        registry, scope, query, vector, request.limit, request.min_utility, wanted, shortlisted
    )
    if not (candidates := project.without_foreign(candidates)):
        return []
    ranking, picks = rank(registry, request, scope, query, vector, links, candidates, project)
    return describe(scope, ranking, picks, explain=request.explain)


def rank(
    registry: Registry,
    request: SearchRequest,
    scope: Scope,
    query: Query,
    vector: Vectors | None,
    links: Links,
    candidates: Sequence[Candidate],
    project: ProjectSkills = NO_PROJECT,
) -> tuple[Ranking, list[Pick]]:
    """Steps 4 to 7."""
    matches = match(scope, query, vector, candidates)
    scores = score(query, matches, candidates)
    confidence = judge(query, matches, scores)
    scores, confidence = weigh_routines(
        find_support(registry, candidates), query, matches, scores, confidence
    )
    scores, confidence = add_links(links, candidates, scores, confidence)
    confidence = project.with_standing(query, candidates, confidence)
    picks = select(candidates, matches, scores, confidence, request)
    return Ranking(query, candidates, matches, scores, confidence), picks


def _flag_broken_calls(registry: Registry, found: Sequence[Found]) -> None:
    if workflows := {item.key for item in found if item.result.kind == "workflow"}:
        with registry.db.read() as session:
            warnings = call_warnings(session, workflows)
        for item in found:
            known = item.result.warnings
            known += [flag for flag in warnings.get(item.key, []) if flag not in known]


def _read_queries(request: SearchRequest, max_bytes: int) -> list[Query]:
    check_text_size("q", request.q, max_bytes)
    check_text_size("subtasks", "".join(request.subtasks), max_bytes)
    texts = {"q": request.q} | {f"subtasks[{at}]": text for at, text in enumerate(request.subtasks)}
    for field, text in texts.items():
        if not text.strip():
            raise Invalid("empty_query", f"`{field}` is empty. Describe the task, or name a skill.")
    return [read_query(text.strip()) for text in texts.values()]


def _as_meaning(scope: Scope, query: Query, vector: Vectors | None) -> Meaning | None:
    calibration = scope.model.calibration
    if vector is None or calibration is None or not calibration.can_read(query.non_latin_share):
        return None
    return Meaning(scope.model.id, vector, calibration.unrelated)
