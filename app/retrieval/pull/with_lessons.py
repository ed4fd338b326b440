"""A version together with what agents have learned from using the skill."""

from app.access import Caller
from app.evidence.experience.memory import Memory, MemoryQuery, get_memory
from app.infra.registry import Registry
from app.skills.lookup import SkillPath
from app.skills.read import get_version
from app.skills.views import VersionDetail


class VersionWithMemory(VersionDetail):
    memory: Memory


def get_with_memory(
    registry: Registry,
    caller: Caller,
    path: SkillPath,
    number: int | None = None,
    task: str | None = None,
) -> VersionWithMemory:
    version = get_version(registry, caller, path, number)
    found = SkillPath(version.namespace, version.name)  # Another, if the skill was merged.
    memory = get_memory(registry, caller, found, MemoryQuery(q=task), version.version)
    return VersionWithMemory(**dict(version), memory=memory)
