"""Taking a whole skill out of service, by itself or in favour of another. Nothing is deleted."""

from datetime import UTC, datetime
from typing import Any

from pydantic import Field
from sqlalchemy import or_, update
from sqlalchemy.orm import Session

from app.access import Caller, audit, write
from app.errors import Conflict
from app.infra import jobs
from app.infra.db.tables import Proposal, Skill
from app.infra.job_types import RebuildLessons
from app.skills.lookup import SkillPath, find_skill
from app.skills.mirroring.lookup import is_retired_by_source, note_decision, source_of
from app.skills.serving import refresh_served
from app.skills.wording import served_by
from app.wire import Reply


class Retirement(Reply):
    namespace: str
    name: str
    retired: bool
    merged_into: str | None = None
    served_version: int | None = None
    notice: str = Field("", description="What is served now, in words.")


def retire_skill(
    session: Session, caller: Caller, skill: Skill, into: Skill | None = None, **detail: Any
) -> None:
    """Both skills must be locked."""
    if skill.retired_at is not None:
        raise Conflict("already_retired", f"{skill.name} is retired already. Reinstate it first.")
    if into is not None and (into is skill or into.served_version is None):
        raise Conflict(
            "invalid_merge", f"{skill.name} can only be merged into another skill that is served."
        )
    if into is not None and (source := source_of(session, skill)) and source.state == "present":
        raise Conflict(
            "follows_source",
            f"{skill.name} follows {source.repository}, whose changes would no longer be served. "
            "Merge the other skill into it, or delete it there.",
        )
    skill.retired_at = datetime.now(UTC)
    note_decision(session, skill)
    if into is not None:
        skill.merged_into_id = into.id
        # Skills merged into this one earlier are repointed, so an old name resolves in one step.
        earlier = session.scalars(
            update(Skill)
            .filter_by(namespace_id=skill.namespace_id, merged_into_id=skill.id)
            .values(merged_into_id=into.id)
            .returning(Skill.id)
        ).all()
        # Their lessons now appear beside those of `into`, which they may contradict.
        for skill_id in (skill.id, *earlier):
            jobs.enqueue(
                session, RebuildLessons(namespace_id=skill.namespace_id, skill_id=skill_id)
            )
    session.execute(
        update(Proposal)
        .filter_by(namespace_id=skill.namespace_id, status="open")
        .where(or_(Proposal.skill_id == skill.id, Proposal.into_id == skill.id))
        .values(status="obsolete", decided_at=skill.retired_at)
    )
    action = "skill.retire" if into is None else "skill.merge"
    _record(session, caller, skill, action, into=into and into.name, **detail)
    refresh_served(session, [skill])


@write
def retire(session: Session, caller: Caller, path: SkillPath) -> Retirement:
    skill = find_skill(session, caller, path, "reviewer", lock=True)
    if is_retired_by_source(session, skill):
        # The skill was retired because its source deleted it. Recording the reviewer's decision
        # keeps it retired even if it returns to the source.
        note_decision(session, skill)
        _record(session, caller, skill, "skill.retire")
    else:
        retire_skill(session, caller, skill)
    return Retirement(
        namespace=path.namespace, name=skill.name, retired=True, notice=served_by(skill)
    )


def reinstate_skill(session: Session, caller: Caller, skill: Skill, **detail: Any) -> None:
    """The skill must be locked."""
    if skill.retired_at is not None:
        skill.retired_at = skill.merged_into_id = None
        note_decision(session, skill)
        _record(session, caller, skill, "skill.reinstate", **detail)
        refresh_served(session, [skill])


def _record(session: Session, caller: Caller, skill: Skill, action: str, **detail: Any) -> None:
    audit.record(
        session,
        caller.principal_id,
        action,
        namespace_id=skill.namespace_id,
        skill=skill.name,
        **detail,
    )
