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
    """The hold of a revision whose base is not current. Not even a reviewer can override it."""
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
    """Whether content equal to `twin` needs a new version, as `twin` can never be approved."""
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
    if cause := _why_source_changed(session, skill, version, origin):
        return cause
    for base in bases_of(session, version):
        if base.number == current_version(skill):
            return None
        if _may_ignore_base(base, version, origin):
            continue
        if base.status == "approved":
            return _why_replaced(session, skill, version, base)
        if base.status != "pending":
            return f"it is built on version {base.number}, which is {base.status}"
        # Approving this version would also serve its pending base's text, so the base's source
        # has to be current too.
        if (inner := origin_of(base)) and (
            cause := _why_source_changed(session, skill, base, inner)
        ):
            return cause
    return _why_replaced(session, skill, version, None)


def bases_of(session: Session, version: Version) -> Iterator[Version]:
    """The version's base, then that base's base, and so on."""
    while (origin := origin_of(version)) and origin.base_version:
        version = session.get_one(Version, version.key._replace(number=origin.base_version))
        yield version


def current_version(skill: Skill) -> int | None:
    """The version whose place a newly approved one would take."""
    return skill.candidate_version or skill.served_version


def version_to_merge(session: Session, retired: Skill) -> int | None:
    """The version that a merged skill would serve if it were not retired."""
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


def _may_ignore_base(base: Version, version: Version, origin: Origin) -> bool:
    """Whether the version stays current although this base was refused or withdrawn."""
    if origin.method == "induction":
        # An induced version is written from episodes, so it holds no text of a refused base.
        return base.status == "rejected" or (base.status, base.rollout) == ("approved", "set_aside")
    inner = origin_of(base)
    if (
        origin.method == "agent"
        and inner
        and inner.method == "induction"
        and base.status == "rejected"
    ):
        # A reviewer may well turn down a mined draft in favour of its write-up.
        return True
    # Whoever revises a version that is yanked already does so to repair it.
    is_repair = origin.method in ("agent", "model") and base.status == "yanked"
    return is_repair and base.decided_at is not None and base.decided_at < version.created_at


def _why_replaced(
    session: Session, skill: Skill, version: Version, base: Version | None
) -> str | None:
    """Why the version is outdated, if the current version has changes that it lacks."""
    if (number := current_version(skill)) is None:
        return None
    current = session.get_one(Version, version.key._replace(number=number))
    if version.status != "pending":
        # The version was approved before, so restoring it harms only if that displaces a version
        # that came after its base.
        if base is None or not base.number < number < version.number:
            return None
    elif version in bases_of(session, current):
        return None
    if base is not None:
        return f"it is built on version {base.number}, whose place version {number} has taken"
    is_later = current.decided_at is not None and current.decided_at > version.created_at
    return f"version {number} has been approved since it was proposed" if is_later else None


def _why_source_changed(
    session: Session, skill: Skill, version: Version, origin: Origin
) -> str | None:
    """Why the skill that was merged or promoted is no longer current, if it is not.

    That skill may be in a namespace that the reviewer cannot read, so its status is not named.
    """
    if (lineage := origin.source) is None:
        return None
    named = f"{lineage.namespace}/{lineage.name}"
    source = _source_skill(session, lineage)
    if origin.method == "merge" and source.merged_into_id != skill.id:
        return f"{named} is no longer merged into {skill.name}"
    if version.status == "pending":
        merged = origin.method == "merge"
        number = version_to_merge(session, source) if merged else source.served_version
        is_current = number == lineage.version
    else:
        taken = session.get_one(Version, (source.namespace_id, source.id, lineage.version))
        is_current = taken.status == "approved"
    return None if is_current else f"version {lineage.version} of {named} is no longer current"


def _source_skill(session: Session, lineage: Lineage) -> Skill:
    return session.scalars(
        select(Skill)
        .join(Namespace)
        .where(Namespace.name == lineage.namespace, Skill.name == lineage.name)
    ).one()


def _bypassed_version(session: Session, skill: Skill, version: Version) -> int | None:
    """An author's earlier, pending version whose changes this revision lacks.

    The highest approved number is served, so approving the earlier one later would have no effect.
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
