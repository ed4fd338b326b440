"""The job that an upgrade queues, to judge stored versions by what the gate knows now."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.infra.db.tables import Version
from app.infra.registry import Registry
from app.skill_format import SKILL_MD
from app.skill_format.agent_files import may_be_loaded
from app.skill_format.frontmatter import read_document
from app.skill_format.permissions import permissions_in
from app.skills.descendants import descendants_of
from app.skills.holds import UNREAD
from app.skills.lookup import lock_skills
from app.skills.second_look import flag_quarantined_base, flag_unvouched
from app.skills.storage import load_files

# Stored frontmatter passed the operator's nesting limit at publish, so none is applied again.
_ANY_NESTING = 10_000
_IS_UNREAD = Version.permissions.contains([UNREAD])


def recheck_versions(registry: Registry) -> None:
    """Each skill has a transaction of its own, so a job that is cut short goes on from there."""
    with registry.db.read() as session:
        skills = select(Version.namespace_id, Version.skill_id).where(_IS_UNREAD).distinct()
        unread = session.execute(skills).all()
    for namespace_id, skill_id in unread:
        with registry.db.transaction() as session:
            skill = lock_skills(session, namespace_id, [skill_id])[skill_id]
            versions = select(Version).filter_by(namespace_id=namespace_id, skill_id=skill_id)
            for version in session.scalars(versions.where(_IS_UNREAD)).all():
                _read_permissions(session, version)
            flag_unvouched(session, skill)
    with registry.db.transaction() as session:
        for version in session.scalars(select(Version).filter_by(status="quarantined")).all():
            for descendant in descendants_of(session, version):
                flag_quarantined_base(descendant.version)


def _read_permissions(session: Session, version: Version) -> None:
    files = load_files(session, version.key)
    skill_md = next(file for file in files if file.path == SKILL_MD)
    document = read_document(skill_md.content, _ANY_NESTING)
    permissions = permissions_in(document, files)
    version.permissions = sorted(permissions)
    if (version.status_before_quarantine or version.status) in ("approved", "yanked"):
        # Before the upgrade, the gate ignored the files that agents load by themselves. No reviewer
        # saw the permissions in those files, so a version that has any is reviewed again.
        shown = permissions_in(document, [file for file in files if not may_be_loaded(file.path)])
        version.unreviewed |= permissions != shown
