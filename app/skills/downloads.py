"""A version's bytes: one file, the SKILL.md as it was sent, or the whole folder."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.access import Caller
from app.errors import NotFound
from app.infra.db.tables import Skill, Status, Version
from app.infra.registry import Registry
from app.skill_format import SKILL_MD, File, build_archive
from app.skills.lookup import SkillPath, find_content, find_skill, follow_merge, version_purged
from app.skills.storage import load_blob, load_files
from app.text import clean_text


@dataclass(frozen=True)
class Download:
    filename: str
    content: bytes
    digest: str
    status: Status


def get_file(
    registry: Registry, caller: Caller, path: SkillPath, number: int | None, file_path: str
) -> Download:
    with registry.db.read() as session:
        skill = follow_merge(session, find_skill(session, caller, path), number)
        version = find_content(session, caller, skill, number)
        files = load_files(session, version.key, only=clean_text(file_path))
    if not files:
        raise NotFound(
            "file_not_found",
            f"{skill.name} version {version.number} has no file {file_path[:200]!r}. "
            "The version's `files` lists them.",
        )
    filename = files[0].path.rpartition("/")[2]
    return Download(filename, files[0].content, version.digest, version.status)


def get_original(registry: Registry, caller: Caller, path: SkillPath, number: int) -> Download:
    with registry.db.read() as session:
        version = find_content(session, caller, find_skill(session, caller, path), number)
        sha256 = version.original_sha256
        original = load_blob(session, version.key, sha256) if sha256 else None
    if original is None:
        return get_file(registry, caller, path, number, SKILL_MD)
    return Download(SKILL_MD, original, version.digest, version.status)


def get_archive(registry: Registry, caller: Caller, path: SkillPath, number: int) -> Download:
    with registry.db.read() as session:
        skill = find_skill(session, caller, path)
        version = find_content(session, caller, skill, number)
        files = load_whole(session, skill, version)
    filename = f"{skill.name}-{version.number}.zip"
    return Download(filename, build_archive(files), version.digest, version.status)


def load_whole(session: Session, skill: Skill, version: Version) -> list[File]:
    files = load_files(session, version.key)
    if not files:  # The version was purged after its row was read.
        raise version_purged(skill, version)
    return files
