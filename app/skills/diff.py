"""What changed between two versions, across all of their files."""

from typing import Annotated, Literal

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
from app.wire import MAX_INT32, Message, Reply, VersionNumber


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
    path: Annotated[CleanText, Field(max_length=4096)] | None = Field(
        None, description="Only this file, with its patch however long that is."
    )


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


def diff_versions(registry: Registry, caller: Caller, path: SkillPath, query: DiffQuery) -> Diff:
    with registry.db.read() as session:
        skill = find_skill(session, caller, path)
        target = query.to_version or _newest(session, caller, skill, up_to=MAX_INT32) or 1
        base = query.from_version
        if base is None:
            served = skill.served_version or target
            base = served if served < target else _newest(session, caller, skill, target - 1)

        def load(number: int) -> list[File]:
            version = find_content(session, caller, skill, number)
            if query.path is None:
                return load_whole(session, skill, version)
            return load_files(session, version.key, only=query.path)

        before, after = load(base) if base else [], load(target)
    if not before and not after:
        raise NotFound(
            "file_not_found", "Neither version has a file with this path. Their `files` list them."
        )
    return Diff(
        namespace=path.namespace,
        name=skill.name,
        from_version=base,
        to_version=target,
        files=diff_files(before, after, limited=query.path is None),
    )


def _newest(session: Session, caller: Caller, skill: Skill, up_to: int) -> int:
    query = select(func.max(Version.number)).where(
        versions_of(skill), visible_to(caller), Version.status != "purged", Version.number <= up_to
    )
    return session.scalar(query) or 0
