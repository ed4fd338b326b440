"""Skills that were induced from one project's coding sessions, and belong to that project."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import and_, literal, select

from app.episodes.projects import is_same_project, project_name
from app.infra.db.tables import Episode, InducedSkill, Skill
from app.infra.registry import Registry
from app.retrieval.search.analysis import Query
from app.retrieval.search.candidates import Candidate
from app.retrieval.search.scope import Scope
from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE, SearchRequest
from app.skills.search_index.words import Weights, tokenize

_JUST_ENOUGH = np.float32(DEFAULT_MIN_CONFIDENCE + 0.01)
_CHANGE_TERMS = tokenize(
    "add bug change delete edit extract failing fix implement migrate refactor remove rename "
    "replace revert rewrite simplify update upgrade"
).terms
# Namespace ids and skill ids.
_Skills = frozenset[tuple[int, int]]


class ProjectSkills(NamedTuple):
    # The skills of the project that the search comes from. Many projects' skills read alike and
    # could crowd these out, so they are always added to the candidates.
    own: _Skills = frozenset()
    foreign: _Skills = frozenset()
    standing: _Skills = frozenset()

    def without_foreign(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        return [
            item for item in candidates if (item.namespace_id, item.skill_id) not in self.foreign
        ]

    def with_standing(
        self, query: Query, candidates: Sequence[Candidate], confidence: Weights
    ) -> Weights:
        """Lifts the project's most used skill over the cut-off if the query asks for a change.

        A prompt such as "add a retry to the uploader" does not mention tests or linters, so it
        would not otherwise find the skill that says how to check a change.
        """
        if not self.standing or not _asks_for_a_change(query):
            return confidence
        stands = [(item.namespace_id, item.skill_id) in self.standing for item in candidates]
        return np.where(stands, np.maximum(confidence, _JUST_ENOUGH), confidence)


NO_PROJECT = ProjectSkills()


def _asks_for_a_change(query: Query) -> bool:
    """False for a prompt of everyday words alone, such as "ok, fix it", which finds no skill."""
    return bool(np.isin(query.terms, _CHANGE_TERMS).any() and not query.is_everyday.all())


def find_project_skills(registry: Registry, scope: Scope, request: SearchRequest) -> ProjectSkills:
    """Empty if the search's project is unknown. Such a search may find any project's skills."""
    if request.project is None and request.episode is None:
        return NO_PROJECT
    namespace_ids = {each.namespace_id for each in scope.partitions}
    of_episode = select(Episode.project).filter_by(key=request.episode)
    of_episode = of_episode.where(Episode.namespace_id.in_(namespace_ids)).limit(1)
    asker = (
        of_episode.scalar_subquery()
        if request.project is None
        else literal(project_name(request.project) or "")
    )
    of_name = and_(Skill.namespace_id == InducedSkill.namespace_id, Skill.name == InducedSkill.name)
    bound = (
        select(Skill.namespace_id, Skill.id, InducedSkill.project, InducedSkill.is_standing, asker)
        .join(Skill, of_name)
        .where(InducedSkill.namespace_id.in_(namespace_ids), InducedSkill.project.is_not(None))
    )
    own, foreign, standing = set(), set(), set()
    with registry.db.read() as session:
        for namespace_id, skill_id, project, is_standing, asking in session.execute(bound):
            if asking is not None and not is_same_project(project or "", asking):
                foreign.add((namespace_id, skill_id))
            elif asking is not None:
                own.add((namespace_id, skill_id))
                standing.update([(namespace_id, skill_id)] if is_standing else [])
    return ProjectSkills(frozenset(own), frozenset(foreign), frozenset(standing))
