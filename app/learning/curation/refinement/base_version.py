"""The version that a refinement starts from, and publishing a change to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.access import Caller
from app.errors import Conflict
from app.evidence.experience.lookup import subject_version
from app.infra.db.tables import Skill, Version
from app.infra.registry import Registry
from app.skill_format import SKILL_MD, File, Limits, Package, read_body
from app.skill_format.revising import revised
from app.skills.downloads import load_whole
from app.skills.lookup import SkillPath, find_content, find_skill
from app.skills.origins import Lineage, Method, Origin
from app.skills.publish import Published, publish


@dataclass(frozen=True)
class Base:
    path: SkillPath
    skill: Skill
    version: Version
    files: list[File]

    @property
    def body(self) -> str:
        return read_body(next(file.content for file in self.files if file.path == SKILL_MD))


@dataclass(frozen=True)
class Change:
    """A field that is None or empty leaves that part of the skill as it is."""

    reasons: list[str]
    description: str | None = None
    body: str | None = None
    put: Sequence[File] = ()
    remove: Sequence[str] = ()
    # How many reports are behind it.
    weight: int = 0
    source: Lineage | None = None
    author_model: str | None = None


def load_base(
    registry: Registry, caller: Caller, path: SkillPath, number: int | None = None
) -> Base:
    """By default the version served last, or else the newest that the caller may read."""
    with registry.db.read() as session:
        skill = find_skill(session, caller, path)
        number = subject_version(session, caller, skill, number)
        version = find_content(session, caller, skill, number)
        return Base(path, skill, version, load_whole(session, skill, version))


def apply_change(registry: Registry, base: Base, change: Change) -> Package:
    return revised(
        base.files,
        Limits.from_settings(registry.settings),
        name=base.skill.name,
        description=change.description,
        body=change.body,
        put=change.put,
        remove=change.remove,
    )


def propose(
    registry: Registry,
    caller: Caller,
    base: Base,
    method: Method,
    change: Change,
    *,
    newest: int | None = None,
) -> Published:
    """Publish the changed skill for review. With `newest`, only if no later version has come."""
    package = apply_change(registry, base, change)
    if package.digest == base.version.digest:
        raise Conflict(
            "nothing_changed", f"This revision equals version {base.version.number}. Change it."
        )
    origin = Origin(
        method=method,
        reasons=change.reasons,
        base_version=base.version.number,
        source=change.source,
        weight=change.weight,
    )
    namespace = base.path.namespace
    return publish(registry, caller, namespace, package, newest, change.author_model, origin)
