"""What changed between two versions, across all of their files."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access import Caller
from app.errors import NotFound
from app.infra.db.tables import Skill, Version
from app.infra.registry import Registry
from app.skill_format import File, diff_files
from app.skills.downloads import load_whole
from app.skills.lookup import SkillPath, find_content, find_skill, versions_of, visible_to
from app.skills.storage import load_files
from app.text import CleanText
from app.wire import MAX_INT32, Message, Reference, Reply, VersionNumber

_FilePath = Annotated[CleanText, Field(max_length=4096)]


class DiffQuery(BaseModel):
    from_version: Annotated[int, Field(ge=0, le=MAX_INT32)] | None = Field(
        None,
        alias="from",
        description="0 is the empty folder. By default the served version, if it is older than "
        "`to`, or else the one before `to`.",
    )
    to_version: VersionNumber | None = Field(
        None, alias="to", description="By default the newest that you may read."
    )
    path: _FilePath | None = Field(
        None, description="Only this file, with its patch however long that is."
    )


class Comparison(BaseModel):
    against: Reference
    path: _FilePath | None = None


class FileDiff(Reply):
    path: str
    change: Literal["added", "removed", "modified"]
    binary: bool
    script: bool = Field(description="Whether it looks like something that is run.")
    executable_before: bool | None
    executable_after: bool | None
    patch: str | None = Field(
        description="A unified diff, which leaves out a conversion of the file's encoding or line "
        "endings. Null for a binary file, and with the remark `too_long`: then ask by `path`."
    )
    remarks: list[Message] = Field(description="What the patch cannot show, such as a new mode.")


class Diff(Reply):
    namespace: str
    name: str
    from_version: int
    to_version: int
    files: list[FileDiff] = Field(description="Scripts first, then SKILL.md, then the rest.")


class _Side(NamedTuple):
    number: int
    files: list[File]


def diff_versions(registry: Registry, caller: Caller, path: SkillPath, query: DiffQuery) -> Diff:
    with registry.db.read() as session:
        skill = find_skill(session, caller, path)
        target = query.to_version or _newest(session, caller, skill, up_to=MAX_INT32) or 1
        base = query.from_version
        if base is None:
            served = skill.served_version or target
            base = served if served < target else _newest(session, caller, skill, target - 1)
        before = _load(session, caller, skill, base, query.path) if base else _Side(0, [])
        after = _load(session, caller, skill, target, query.path)
    return _diff(path.namespace, skill, before, after, query.path)


def diff_skills(registry: Registry, caller: Caller, path: SkillPath, query: Comparison) -> Diff:
    """From the served version of another skill in the namespace to that of this one."""
    with registry.db.read() as session:
        skill = find_skill(session, caller, path)
        other = find_skill(session, caller, SkillPath(path.namespace, query.against))
        before, after = (_load(session, caller, one, None, query.path) for one in (other, skill))
    return _diff(path.namespace, skill, before, after, query.path)


def _load(
    session: Session, caller: Caller, skill: Skill, number: int | None, only: str | None
) -> _Side:
    version = find_content(session, caller, skill, number)
    if only is None:
        return _Side(version.number, load_whole(session, skill, version))
    return _Side(version.number, load_files(session, version.key, only=only))


def _diff(namespace: str, skill: Skill, before: _Side, after: _Side, only: str | None) -> Diff:
    if not before.files and not after.files:
        raise NotFound(
            "file_not_found", "Neither version has a file with this path. Their `files` list them."
        )
    return Diff(
        namespace=namespace,
        name=skill.name,
        from_version=before.number,
        to_version=after.number,
        files=diff_files(before.files, after.files, limited=only is None),
    )


def _newest(session: Session, caller: Caller, skill: Skill, up_to: int) -> int:
    query = select(func.max(Version.number)).where(
        versions_of(skill), visible_to(caller), Version.status != "purged", Version.number <= up_to
    )
    return session.scalar(query) or 0
