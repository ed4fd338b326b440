"""Erasing a version's content for good. Its number, digest, author and record stay.

The use case is in `app.evidence.experience.erasure`, since a purge also reaches agents' notes.
"""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from sqlalchemy import func, select, tuple_
from sqlalchemy.orm import Session

from app.access import Caller
from app.infra.db.tables import Skill, Version
from app.skills import search_index
from app.skills.decision_records import record_decision
from app.skills.descendants import built_from
from app.skills.eval_holds import forget_evals
from app.skills.lookup import versions_of
from app.skills.serving import refresh_served
from app.skills.storage import delete_files
from app.skills.tests_state import forget_test_result
from app.skills.utility_scores import forget_scores

# An approved revision may be the one that removed the secret, so a purge reaches only the others.
_UNAPPROVED = ("pending", "rejected")
_NEVER_APPROVED = func.coalesce(Version.status_before_quarantine, Version.status).in_(_UNAPPROVED)
_METHOD = Version.origin["method"].as_string()


def purge_version(
    session: Session, caller: Caller, skill: Skill, version: Version, reason: str | None
) -> None:
    """The skill must be locked."""
    if version.status == "purged":
        return
    record_decision(
        session, skill, version, "purge", caller.principal_id, reason, was=version.status
    )
    version.status, version.status_before_quarantine = "purged", None
    version.decided_at = datetime.now(UTC)
    refresh_served(session, [skill])

    search_index.forget(session, version.key)
    forget_scores(session, version.key)
    forget_test_result(session, version)
    forget_evals(session, skill, version)
    delete_files(session, version.key)
    version.description = ""
    version.title = version.full_description = version.original_sha256 = None
    version.warnings, version.findings, version.similar, version.permissions = [], [], [], []
    version.origin = version.origin and version.origin | {"reasons": []}


def lock_with_revisions(
    session: Session, versions: Sequence[Version]
) -> list[tuple[Skill, Version]]:
    """These versions, and the unapproved ones that were built from them, in any namespace."""
    skills: dict[int, Skill] = {}
    # A revision can be published or approved until its skill is locked, so the search is repeated
    # until every skill that it finds is locked.
    while True:
        found = _with_revisions(session, versions)
        unlocked = {(v.namespace_id, v.skill_id) for v in found if v.skill_id not in skills}
        if not unlocked:
            return [(skills[version.skill_id], version) for version in found]
        session.expire_all()
        chosen = select(Skill).where(tuple_(Skill.namespace_id, Skill.id).in_(unlocked))
        locked = session.scalars(chosen.order_by(Skill.id).with_for_update(key_share=True))
        skills |= {skill.id: skill for skill in locked}


def revisions_quoting(session: Session, skill: Skill, lessons: Collection[str]) -> list[Version]:
    """The unapproved revisions into which one of these lessons was folded."""
    folds = select(Version).where(versions_of(skill), _NEVER_APPROVED, _METHOD == "fold")
    # Each of a fold's reasons ends with a lesson, after a colon.
    return [
        version
        for version in session.scalars(folds)
        if any(_quotes(reason, lessons) for reason in (version.origin or {})["reasons"])
    ]


def _quotes(reason: str, lessons: Collection[str]) -> bool:
    quoted = reason.partition(": ")[2]
    # Release 0.1.0 cut a long lesson short, and marked the cut with an ellipsis.
    is_cut = quoted.endswith("…") and any(lesson.startswith(quoted[:-1]) for lesson in lessons)
    return is_cut or quoted in lessons


def _with_revisions(session: Session, versions: Sequence[Version]) -> list[Version]:
    found = list(versions)
    for version in found:  # It grows as it is read, so revisions of revisions are found too.
        found += [
            revision
            for revision in built_from(session, version)
            if (revision.status_before_quarantine or revision.status) in _UNAPPROVED
            and revision not in found
        ]
    return found
