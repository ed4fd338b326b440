"""Cases that reviewers make from failed episodes.

A version's files go to every agent and can never be changed, while an episode is private and can be
deleted. So such a case is kept beside the skill, for reviewers only, and goes with its episode.
"""

from datetime import datetime
from typing import Annotated

from pydantic import Field
from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.access import Caller, audit, write
from app.episodes.ownership import EpisodeId, find_episode
from app.errors import Conflict, NotFound
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import AddedCase, Episode, Principal, Skill
from app.infra.registry import Registry
from app.skill_format import redact_text
from app.skill_format.evals.case_lists import MAX_CASES, MAX_CHECKS
from app.skill_format.evals.suite import MAX_PROMPT_CHARACTERS
from app.skills.lookup import SkillPath, find_skill
from app.text import CleanText
from app.wire import Reply, RequestBody, example


class NewCase(RequestBody):
    model_config = example(episode="run-17", checks=["It builds the index concurrently."])

    episode: EpisodeId = Field(description="One in the skill's namespace that did not succeed.")
    checks: list[Annotated[CleanText, Field(pattern=r"\S", max_length=2000)]] = Field(
        min_length=1, max_length=MAX_CHECKS, description="What a good answer does, in prose."
    )
    prompt: Annotated[CleanText, Field(max_length=MAX_PROMPT_CHARACTERS)] | None = Field(
        None, description="By default the episode's task."
    )


class CaseAdded(Reply):
    id: int


class AddedCaseView(CaseAdded):
    episode: str
    prompt: str
    checks: list[str]
    added_by: str
    created_at: datetime


@write
def add_case(session: Session, caller: Caller, path: SkillPath, request: NewCase) -> CaseAdded:
    """The new case replaces any earlier case from the same episode."""
    skill = find_skill(session, caller, path, "reviewer", lock=True)
    episode = find_episode(session, caller, skill.namespace_id, request.episode)
    prompt = (request.prompt or "").strip()
    if episode.success:
        raise Conflict("episode_succeeded", "This episode succeeded. Choose one that went wrong.")
    if not (prompt or episode.task):
        raise Conflict("no_task", "This episode has no task. Give the case a `prompt`.")
    owner = {"namespace_id": skill.namespace_id, "skill_id": skill.id}
    session.execute(delete(AddedCase).filter_by(**owner, episode_id=episode.id))
    count = select(func.count()).select_from(AddedCase).filter_by(**owner)
    if session.scalars(count).one() >= MAX_CASES:
        raise Conflict("too_many_cases", f"{skill.name} has {MAX_CASES} added cases. Remove one.")
    is_task = prompt.split() in ([], (episode.task or "").split())
    values = owner | {
        "episode_id": episode.id,
        "prompt": None if is_task else redact_text(prompt),
        "checks": [redact_text(check.strip()) for check in request.checks],
        "principal_id": caller.principal_id,
    }
    id = session.scalars(insert(AddedCase).values(values).returning(AddedCase.id)).one()
    _record(session, caller, "eval.add_case", skill, id)
    return CaseAdded(id=id)


@write
def remove_case(session: Session, caller: Caller, path: SkillPath, id: int) -> None:
    skill = find_skill(session, caller, path, "reviewer", lock=True)
    chosen = delete(AddedCase).filter_by(namespace_id=skill.namespace_id, skill_id=skill.id, id=id)
    if session.scalar(chosen.returning(AddedCase.id)) is None:
        raise NotFound("case_not_found", f"{skill.name} has no added case {id}.")
    _record(session, caller, "eval.remove_case", skill, id)


def list_cases(
    registry: Registry, caller: Caller, path: SkillPath, page: PageRequest
) -> Page[AddedCaseView]:
    with registry.db.read() as session:
        skill = find_skill(session, caller, path, "reviewer")
        cases = (
            select(
                AddedCase.id,
                AddedCase.checks,
                AddedCase.created_at,
                Episode.key.label("episode"),
                func.coalesce(AddedCase.prompt, Episode.task, "").label("prompt"),
                Principal.name.label("added_by"),
            )
            .join_from(AddedCase, Episode)
            .join(Principal, Principal.id == AddedCase.principal_id)
            .where(AddedCase.namespace_id == skill.namespace_id, AddedCase.skill_id == skill.id)
        )
        return paginate(
            session, cases, page, by=[AddedCase.id], render=AddedCaseView.model_validate
        )


def _record(session: Session, caller: Caller, action: str, skill: Skill, id: int) -> None:
    audit.record(
        session,
        caller.principal_id,
        action,
        namespace_id=skill.namespace_id,
        skill=skill.name,
        case=id,
    )
