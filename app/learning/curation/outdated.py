"""Clearing away the registry's own outdated revisions, so that a round can make them again."""

from sqlalchemy import select

from app.access import Caller
from app.infra.db.tables import Version
from app.infra.registry import Registry
from app.learning.curation.merging.withdraw import rebuild_merges, reject_if_outdated
from app.skills.lookup import lock_skills

_METHOD = Version.origin["method"].as_string()
# What an agent or a model wrote cannot be made again, so it stays for a reviewer to read.
_REFINEMENTS = ("fold", "description")


def withdraw_outdated(registry: Registry, curator: Caller, namespace_id: int) -> None:
    waiting = select(Version).filter_by(namespace_id=namespace_id, status="pending")
    with registry.db.read() as session:
        rebuildable = waiting.where(_METHOD.in_([*_REFINEMENTS, "merge"]))
        skill_ids = set(session.scalars(rebuildable.with_only_columns(Version.skill_id)))
    for skill_id in skill_ids:
        with registry.db.transaction() as session:
            skill = lock_skills(session, namespace_id, [skill_id])[skill_id]
            if skill.served_version is None:
                continue  # There is nothing to rebuild them on until it is back in service.
            rebuild_merges(session, curator, skill)
            refinements = waiting.where(Version.skill_id == skill_id, _METHOD.in_(_REFINEMENTS))
            for version in session.scalars(refinements).all():
                reject_if_outdated(session, skill, version)
