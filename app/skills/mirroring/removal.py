"""Retiring the skills that their source no longer has."""

from typing import Literal

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace, write
from app.infra.db.tables import Namespace, Proposal, Skill, SkillSource
from app.skills.lookup import find_ids, lock_skills
from app.skills.maintainers import is_trusted
from app.skills.mirroring.lookup import DELETED, sources_of
from app.skills.mirroring.views import Repository
from app.skills.retirement import retire_skill
from app.wire import Reference, Reply, RequestBody, example


class Deletions(RequestBody):
    model_config = example(repository="github.com/acme/skills", names=["hello"])

    namespace: Reference | None = None
    repository: Repository
    names: list[Reference] = Field(max_length=100)


class Removed(Reply):
    retired: list[str] = Field([])
    proposed: list[str] = Field([], description="A reviewer has to accept their retirement.")


@write
def remove(session: Session, caller: Caller, request: Deletions) -> Removed:
    """A name that does not follow this repository is passed over."""
    namespace = find_namespace(session, caller, request.namespace, "agent")
    ids = find_ids(session, namespace.id, request.names)
    skills = lock_skills(session, namespace.id, list(ids.values()))
    removed = Removed()
    for source in sources_of(session, namespace.id, skills.keys()).values():
        if source.repository == request.repository and source.state in ("present", "proposed"):
            skill = skills[source.skill_id]
            source.state = _remove(session, caller, namespace, skill, source)
            if source.state != "decided":
                getattr(removed, source.state).append(skill.name)
    return removed


def _remove(
    session: Session, caller: Caller, namespace: Namespace, skill: Skill, source: SkillSource
) -> Literal["proposed", "retired", "decided"]:
    if skill.retired_at is not None:
        return "decided"
    if _needs_no_review(session, caller, namespace, skill):
        retire_skill(session, caller, skill, repository=source.repository)
        return "retired"
    owner = {"namespace_id": skill.namespace_id, "skill_id": skill.id, "cause": DELETED}
    if not session.scalar(select(Proposal.id).filter_by(**owner, status="open").limit(1)):
        reason = f"{caller.name} found that {source.repository} no longer has {source.path}."
        basis = f"{DELETED} {skill.id}"
        session.add(
            Proposal(**owner, kind="retire", reason=reason, evidence={}, basis=basis, weight=1)
        )
    return "proposed"


def _needs_no_review(session: Session, caller: Caller, namespace: Namespace, skill: Skill) -> bool:
    """Whether the caller may retire the skill at once, and not just propose that.

    A reviewer always may. A maintainer may if the skill was never served, or if they could replace
    the served version without review anyway.
    """
    is_unguarded = namespace.review == "auto" and not skill.pinned_version
    return caller.has_role("reviewer") or (
        is_trusted(session, caller, skill) and (is_unguarded or not skill.last_served_version)
    )
