"""The workflows and rules that fit an episode's goal, in the versions that its trials drew."""

from contextlib import suppress

from sqlalchemy import select

from app.access import Caller
from app.episodes.views import EpisodePath
from app.errors import Conflict, Gone, NotFound
from app.evidence.experience.memory import with_dispute
from app.infra.db.tables.search_index import SearchPartition
from app.infra.registry import Registry
from app.retrieval.context.views import ContextRequest, FittingSkill
from app.retrieval.pull.get_skill import ReadQuery, view_skill
from app.retrieval.search import SearchRequest, search
from app.skill_format import Kind
from app.skills.lookup import SkillPath
from app.wire import Message

SKILLS = 5
LESSONS = 2


def served_kinds(registry: Registry, namespace_id: int) -> set[str]:
    """The kinds that have a served skill. Searching for any other would embed a task in vain."""
    kinds = select(SearchPartition.kind).filter_by(namespace_id=namespace_id)
    with registry.db.read() as session:
        return set(session.scalars(kinds.where(SearchPartition.skills > 0)))


def fitting_skills(
    registry: Registry,
    caller: Caller,
    path: EpisodePath,
    request: ContextRequest,
    goal: str,
    kind: Kind,
) -> tuple[list[FittingSkill], list[Message]]:
    subtask = (request.subtask or "").strip()
    query = SearchRequest(
        q=goal,
        subtasks=[subtask] if subtask else [],
        namespace=path.namespace,
        kind=kind,
        limit=SKILLS,
        min_confidence=request.min_confidence,
        episode=path.id,
    )
    found = search(registry, caller, query, record=False)
    reading = ReadQuery(expand=True, episode=path.id)
    skills = []
    for result in sorted(found.results, key=lambda result: not result.subtasks):
        # The skill may have been withdrawn since the search.
        with suppress(Conflict, Gone, NotFound):
            name = SkillPath(result.namespace, result.name)
            skill = view_skill(registry, caller, name, result.version, reading)
            skills.append(
                FittingSkill(
                    namespace=skill.namespace,
                    name=skill.name,
                    version=skill.version,
                    description=skill.description,
                    confidence=result.confidence,
                    body=skill.body,
                    variables=skill.variables,
                    steps=skill.steps,
                    lessons=[with_dispute(lesson) for lesson in skill.memory.lessons[:LESSONS]],
                    warnings=skill.warnings,
                )
            )
    return skills, found.warnings
