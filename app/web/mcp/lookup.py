"""From the names that a model gives to the namespace, skill and version that it means."""

from typing import Annotated

from pydantic import Field

from app.access import DEFAULT_NAMESPACE, Caller
from app.access.namespaces import get_namespace, list_namespaces
from app.episodes.ownership import EpisodeId
from app.errors import Invalid, NotFound
from app.evidence.trials.given_versions import version_for_episode
from app.infra.db.paging import MAX_PAGE_SIZE, PageRequest
from app.infra.registry import Registry
from app.skills.lookup import SkillPath
from app.web.mcp.tool import Arguments
from app.wire import Reference, VersionNumber

Offset = Annotated[int, Field(ge=0, description="As the last page said.")]


class SkillArguments(Arguments):
    namespace: Reference | None = None
    name: Reference
    version: VersionNumber | None = None
    episode: EpisodeId | None = None

    def skill(self, registry: Registry, caller: Caller) -> SkillPath:
        prefix, _, name = self.name.rpartition("/")
        return SkillPath(_namespace(registry, caller, self.namespace, prefix), name)


def place_to_publish(
    registry: Registry, caller: Caller, namespace: str | None, name: str | None
) -> tuple[str, str | None]:
    """The namespace and the name. A new name may hold a slash of its own, as "CI/CD" does."""
    prefix, _, rest = (name or "").rpartition("/")
    if prefix and _is_namespace(registry, caller, prefix):
        return _namespace(registry, caller, namespace, prefix), rest
    return namespace_or_own(registry, caller, namespace), name


def namespace_or_own(registry: Registry, caller: Caller, given: str | None) -> str:
    """The given namespace or a default, since a model cannot know which ones its token reaches."""
    if given is not None:
        return given
    if caller.namespace_ids is None:
        return DEFAULT_NAMESPACE
    reach = list_namespaces(registry, caller, PageRequest(limit=MAX_PAGE_SIZE))
    names = [namespace.name for namespace in reach.items]
    if DEFAULT_NAMESPACE in names:
        return DEFAULT_NAMESPACE
    if len(names) == 1:
        return names[0]
    raise Invalid("namespace_required", f"Give `namespace`, one of: {', '.join(names[:50])}.")


def version_to_read(
    registry: Registry, caller: Caller, path: SkillPath, asked: SkillArguments, *, finishes: bool
) -> int | None:
    if asked.episode is None:
        return asked.version
    return version_for_episode(
        registry, caller, path, asked.version, asked.episode, expects_outcome=finishes
    )


def _namespace(registry: Registry, caller: Caller, given: str | None, prefix: str) -> str:
    if prefix and given not in (None, prefix):
        raise Invalid("invalid_request", "`name` starts with another namespace than `namespace`.")
    return prefix or namespace_or_own(registry, caller, given)


def _is_namespace(registry: Registry, caller: Caller, name: str) -> bool:
    try:
        get_namespace(registry, caller, name)
    except NotFound:
        return False
    return True
