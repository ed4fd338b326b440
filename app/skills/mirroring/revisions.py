"""Changes that were made in the registry to a mirrored skill, and that its source lacks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, select, true
from sqlalchemy.orm import Session

from app.infra.db.tables import Skill, Version, VersionKey
from app.skill_format import File
from app.skills.mirroring.views import NewerRevision
from app.skills.storage import load_files

History = Sequence[Row[*tuple[Any, ...]]]


def histories(
    session: Session,
    namespace_id: int,
    ids: Collection[int],
    visible: ColumnElement[bool] | None = None,
) -> dict[int, History]:
    """An outline of each skill's versions, newest first."""
    rows = session.execute(
        select(Version.skill_id, Version.number, Version.name, Version.digest, Version.status)
        .add_columns(Version.rollout, Version.source.is_not(None).label("is_mirrored"))
        .where(Version.namespace_id == namespace_id, Version.skill_id.in_(ids))
        .where(true() if visible is None else visible)
        .order_by(Version.number.desc())
    )
    found = defaultdict(list)
    for row in rows:
        found[row.skill_id].append(row)
    return defaultdict(tuple, found)


def newer_revision(history: History) -> NewerRevision | None:
    """A change made in the registry that the mirrored source lacks, if there is one.

    That is the newest approved version. If that came from the source, or none is approved, it is
    the newest pending version since then that did not come from the source.
    """
    waiting = None
    for version in history:
        if version.status == "approved" and version.rollout != "set_aside":
            return _with_base(history, waiting if version.is_mirrored else version)
        if version.status == "pending" and not version.is_mirrored:
            waiting = waiting or version
    return _with_base(history, waiting)


def would_bury(session: Session, skill: Skill, history: History, files: Sequence[File]) -> bool:
    """Whether serving `files` would undo a part of an approved revision."""
    revision = newer_revision(history)
    if revision is None or revision.status != "approved":
        return False
    base, revised = (
        _lines(load_files(session, VersionKey(skill.namespace_id, skill.id, number)))
        for number in (revision.base_version, revision.version)
    )
    new = _lines(files)
    lacks_added = any(new[line] <= base[line] for line in revised - base)
    keeps_removed = any(new[line] >= base[line] for line in base - revised)
    return lacks_added or keeps_removed


def _with_base(history: History, revision: Row[*tuple[Any, ...]] | None) -> NewerRevision | None:
    if revision is None:
        return None
    earlier = [v for v in history if v.is_mirrored and v.number < revision.number]
    readable = [v for v in earlier if v.status != "purged"]
    # A revision starts from what was served, so a version that was once approved is preferred as
    # its base to a pending or refused version.
    bases = [v for v in readable if v.status in ("approved", "yanked")] or readable
    if not bases:
        return None
    return NewerRevision(
        version=revision.number, status=revision.status, base_version=bases[0].number
    )


def _lines(files: Sequence[File]) -> Counter[tuple[str, bytes]]:
    lines = ((file.path, line.strip()) for file in files for line in file.content.splitlines())
    return Counter(line for line in lines if line[1])
