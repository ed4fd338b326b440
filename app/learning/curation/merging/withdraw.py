"""Undoing a merge, and withdrawing the revisions of merges that no longer stand as they were."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller, write
from app.infra.db.tables import Skill, Version
from app.learning.curation.manage import queue_curation
from app.skills.decisions import apply_decision
from app.skills.lookup import SkillPath, find_skill, lock_skills, versions_of
from app.skills.origins import origin_of
from app.skills.outdated import bases_of, why_outdated
from app.skills.retirement import Retirement, reinstate_skill
from app.skills.serving import refresh_served
from app.skills.wording import served_by


@write
def reinstate(session: Session, caller: Caller, path: SkillPath) -> Retirement:
    """Undo a retirement or a merge."""
    skill = find_skill(session, caller, path, "reviewer")
    ids = [skill.id, *filter(None, [skill.merged_into_id])]
    lock_skills(session, skill.namespace_id, ids)
    survivor_id = skill.merged_into_id
    reinstate_skill(session, caller, skill)
    affected = [skill]
    if survivor_id is not None:
        # The survivor is normally locked already. It is not if it was itself merged into another
        # skill while this transaction waited for the locks.
        survivor = lock_skills(session, skill.namespace_id, [survivor_id])[survivor_id]
        _yank_revisions(session, caller, survivor, skill)
        rebuild_merges(session, caller, survivor)
        affected.append(survivor)
    return Retirement(
        namespace=path.namespace,
        name=skill.name,
        retired=False,
        served_version=skill.served_version,
        notice=" ".join(map(served_by, affected)),
    )


def rebuild_merges(session: Session, caller: Caller, skill: Skill) -> None:
    """Rejects the locked skill's outdated merge revisions, and queues their merges again.

    A merge that has been undone is not queued.
    """
    for version in _merges(session, skill):
        if version.status == "pending" and reject_if_outdated(session, skill, version):
            _propose_again(session, caller, version)


def reject_if_outdated(session: Session, skill: Skill, version: Version) -> bool:
    if cause := why_outdated(session, skill, version):
        comment = f"It is outdated: {cause}."
        apply_decision(session, skill, version, "reject", reviewer_id=None, comment=comment)
    return cause is not None


def _yank_revisions(session: Session, caller: Caller, survivor: Skill, undone: Skill) -> None:
    """Yanks the undone merge's approved revision, and those of later merges that include it."""
    for version in _merges(session, survivor):
        if version.status != "approved":
            continue
        bases = list(bases_of(session, version))
        holds_it = any(_source_name(each) == undone.name for each in (version, *bases))
        # With no version to fall back on, the survivor would leave service altogether.
        if holds_it and any(base.status == "approved" for base in bases):
            comment = f"The merge of {undone.name} was undone."
            apply_decision(
                session, survivor, version, "yank", reviewer_id=caller.principal_id, comment=comment
            )
            _propose_again(session, caller, version)
    refresh_served(session, [survivor])


def _merges(session: Session, skill: Skill) -> list[Version]:
    merges = select(Version).where(
        versions_of(skill), Version.origin["method"].as_string() == "merge"
    )
    return list(session.scalars(merges.order_by(Version.number)))


def _source_name(version: Version) -> str | None:
    origin = origin_of(version)
    return origin.source.name if origin and origin.method == "merge" and origin.source else None


def _propose_again(session: Session, caller: Caller, revision: Version) -> None:
    source = session.scalars(
        select(Skill).filter_by(namespace_id=revision.namespace_id, name=_source_name(revision))
    ).one()
    if source.merged_into_id is not None:
        queue_curation(
            session,
            caller,
            source.namespace_id,
            "merge",
            source.merged_into_id,
            source_id=source.id,
        )
