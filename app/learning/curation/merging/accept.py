"""Merging one skill into another."""

from sqlalchemy.orm import Session

from app.access import Caller, write
from app.infra.db.tables import Skill
from app.learning.curation.manage import queue_curation
from app.learning.curation.merging.withdraw import rebuild_merges
from app.skills.lookup import SkillPath, find_skill, lock_skills
from app.skills.retirement import Retirement, retire_skill
from app.skills.wording import served_by
from app.wire import Reference, RequestBody, example


class Merge(RequestBody):
    model_config = example(into="rotate-logs")

    into: Reference


def merge_skills(session: Session, caller: Caller, skill: Skill, into: Skill) -> None:
    """Both skills must be locked. What only `skill` says is proposed as a revision of `into`."""
    was_served = skill.served_version is not None
    retire_skill(session, caller, skill, into)
    if was_served:
        queue_curation(session, caller, into.namespace_id, "merge", into.id, source_id=skill.id)
    # Pending revisions from earlier merges into `skill` can no longer be served there, so those
    # merges are proposed again for `into`.
    rebuild_merges(session, caller, skill)


@write
def merge(session: Session, caller: Caller, path: SkillPath, request: Merge) -> Retirement:
    skill = find_skill(session, caller, path, "reviewer")
    into = find_skill(session, caller, SkillPath(path.namespace, request.into))
    lock_skills(session, skill.namespace_id, [skill.id, into.id])
    merge_skills(session, caller, skill, into)
    return Retirement(
        namespace=path.namespace,
        name=skill.name,
        retired=True,
        merged_into=into.name,
        notice=served_by(into),
    )
