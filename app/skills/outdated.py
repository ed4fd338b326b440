"""Whether a revision is outdated: what it was built from is no longer current.

A revision is a whole copy of its base, with changes. Approving an outdated one would therefore
serve withdrawn text again, or undo whatever was approved in the meantime.
"""

from collections.abc import Iterator

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.errors import Conflict
from app.infra.db.tables import Namespace, Skill, Version
from app.skills.lookup import versions_of
from app.skills.origins import Lineage, Origin, origin_of
from app.wire import Message

_REMEDIES = {
    "merge": "A curation round (`skillyard curate run`) rebuilds it if the merge still stands.",
    "promotion": "Promote the skill again.",
    "induction": "Reject it, or publish the files that you want as a new version.",
}
_REMEDY = "Revise the served version, or publish the files that you want as a new version."


def base_hold(session: Session, skill: Skill, version: Version) -> Message | None:
    """Why not even a reviewer may approve this version now."""
    if (origin := origin_of(version)) is None:
        return None
    if cause := why_outdated(session, skill, version):
        remedy = _REMEDIES.get(origin.method, _REMEDY)
        return Message(code="outdated_revision", message=f"It is outdated: {cause}. {remedy}")
    if waiting := _bypassed_version(session, skill, version):
        message = f"It lacks the changes of version {waiting}. Decide on that one first."
        return Message(code="earlier_version_pending", message=message)
    return None


def require_current_base(session: Session, skill: Skill, version: Version) -> None:
    """Call before an approval or a restore, with the skill locked and its pointers refreshed."""
    if hold := base_hold(session, skill, version):
        raise Conflict(
            hold.code,
            f"Cannot let in {skill.name} version {version.number}. {hold.message}",
            name=skill.name,
            version=version.number,
        )


def refuse_outdated(session: Session, skill: Skill, new: Version) -> None:
    """A revision that is outdated from the start could never be approved."""
    if cause := why_outdated(session, skill, new):
        raise Conflict("outdated_revision", f"This revision is outdated: {cause}. {_REMEDY}")


def is_proposed_anew(session: Session, skill: Skill, twin: Version, origin: Origin | None) -> bool:
    """Whether content that equals `twin` needs a version of its own, since `twin` is a dead end."""
    if twin.status == "pending":
        return why_outdated(session, skill, twin) is not None
    # A merge that was undone and then made again gives the same revision as before.
    return origin is not None and origin.method == "merge" and twin.status != "approved"


def why_outdated(session: Session, skill: Skill, version: Version) -> str | None:
    """None for a version that is current, and for one that an author simply published."""
    if (origin := origin_of(version)) is None:
        return None
    if skill.retired_at is not None and version.status == "pending":
        return f"{skill.name} is retired"
    if cause := _source_change(session, skill, version, origin):
        return cause
    for base in bases_of(session, version):
        if base.number == current_version(skill):
            return None
        if _is_passed_over(base, version, origin):
            continue
        if base.status == "approved":
            return _replacement(session, skill, version, base)
        if base.status != "pending":
            return f"it is built on version {base.number}, which is {base.status}"
        # A base that still waits would come in with this version, and so would its source.
        if (inner := origin_of(base)) and (cause := _source_change(session, skill, base, inner)):
            return cause
    return _replacement(session, skill, version, None)


def bases_of(session: Session, version: Version) -> Iterator[Version]:
    """The version that this one revises, the one which that revises, and so on."""
    while (origin := origin_of(version)) and origin.base_version:
        version = session.get_one(Version, version.key._replace(number=origin.base_version))
        yield version


def current_version(skill: Skill) -> int | None:
    """The version whose place a newly approved one would take."""
    return skill.candidate_version or skill.served_version


def version_to_merge(session: Session, retired: Skill) -> int | None:
    """A merged skill serves nothing, so this is the version that it would serve."""
    # A pin outlasts a withdrawal, so the pinned version may not be an approved one.
    newest = retired.pinned_version or retired.newest_version
    return session.scalar(
        select(Version.number)
        .where(versions_of(retired), Version.status == "approved", Version.number <= newest)
        .order_by(
            Version.number.is_distinct_from(retired.pinned_version),
            Version.rollout.is_not(None),
            Version.number.desc(),
        )
        .limit(1)
    )


def _is_passed_over(base: Version, version: Version, origin: Origin) -> bool:
    """Whether the fate of this base says nothing against the version."""
    if origin.method == "induction":
        # Each induced version is written afresh, and reviewers turn down the superseded ones.
        return base.status == "rejected" or (base.status, base.rollout) == ("approved", "set_aside")
    # Whoever revises a version that is yanked already does so to repair it.
    is_repair = origin.method in ("agent", "model") and base.status == "yanked"
    return is_repair and base.decided_at is not None and base.decided_at < version.created_at


def _replacement(
    session: Session, skill: Skill, version: Version, base: Version | None
) -> str | None:
    """The cause, if the current version has work that this one lacks."""
    if (number := current_version(skill)) is None:
        return None
    current = session.get_one(Version, version.key._replace(number=number))
    if version.status != "pending":
        # It was approved before, so restoring it does harm only if that displaces a later version.
        if base is None or not base.number < number < version.number:
            return None
    elif version in bases_of(session, current):
        return None
    if base is not None:
        return f"it is built on version {base.number}, whose place version {number} has taken"
    is_later = current.decided_at is not None and current.decided_at > version.created_at
    return f"version {number} has been approved since it was proposed" if is_later else None


def _source_change(session: Session, skill: Skill, version: Version, origin: Origin) -> str | None:
    """A source may be in a namespace that the reviewer cannot read, so the cause says little."""
    if (lineage := origin.source) is None:
        return None
    named = f"{lineage.namespace}/{lineage.name}"
    source = _source_skill(session, lineage)
    if origin.method == "merge" and source.merged_into_id != skill.id:
        return f"{named} is no longer merged into {skill.name}"
    if version.status == "pending":
        merged = origin.method == "merge"
        number = version_to_merge(session, source) if merged else source.served_version
        holds = number == lineage.version
    else:
        taken = session.get_one(Version, (source.namespace_id, source.id, lineage.version))
        holds = taken.status == "approved"
    return None if holds else f"version {lineage.version} of {named} is no longer current"


def _source_skill(session: Session, lineage: Lineage) -> Skill:
    return session.scalars(
        select(Skill)
        .join(Namespace)
        .where(Namespace.name == lineage.namespace, Skill.name == lineage.name)
    ).one()


def _bypassed_version(session: Session, skill: Skill, version: Version) -> int | None:
    """An author's waiting version that this one lacks.

    The highest approved number is served, so approving that one afterwards would have no effect.
    """
    if version.status != "pending":
        return None
    waiting = session.scalar(
        select(func.max(Version.number)).where(
            versions_of(skill),
            Version.status == "pending",
            Version.origin.is_(None),
            Version.number.between((current_version(skill) or 0) + 1, version.number),
        )
    )
    if waiting is None or any(base.number == waiting for base in bases_of(session, version)):
        return None
    return waiting
