"""Letting a skill keep its name when another of the same name joins it in a tree."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from skillyard._clients import AsyncClient
from skillyard._files import SKILL_MD
from skillyard._refs import DEFAULT_NAMESPACE, SkillRef
from skillyard._sources.namesakes import Distinct, likest
from skillyard._sources.paths import Sources
from skillyard.errors import NotFound


async def keep_earlier_names(
    client: AsyncClient, sources: Sources, *, taken: Collection[str] = ()
) -> None:
    """Where skills share a name, gives it to the skill that was published under it before.

    That skill would otherwise be published anew under a longer name, while its old version stayed
    served. `taken` has the names that are known to belong to another source.
    """
    namespace = sources.namespace or DEFAULT_NAMESPACE
    kept: dict[Path, str] = {}
    for name, skills in sources.folders.contested().items():
        if name not in taken and (holder := await _holder(client, namespace, name, skills)):
            versions = (skill.folders[0] for skill in skills if skill.name == holder.name)
            kept |= {one.skill_md.parent: name for one in versions}
    if kept:
        sources.folders.keep_names(kept)


async def _holder(
    client: AsyncClient, namespace: str, name: str, skills: Sequence[Distinct]
) -> Distinct | None:
    earlier = await _newest_skill_md(client, namespace, name)
    holder = likest(skills, earlier) if earlier else None
    if holder and holder.own_name and await _newest_skill_md(client, namespace, holder.own_name):
        return None  # It has been published under its longer name since.
    return holder


async def _newest_skill_md(client: AsyncClient, namespace: str, name: str) -> bytes | None:
    with suppress(NotFound):
        async for version in client.list_versions(SkillRef(namespace, name, None)):
            if version.status != "purged":
                return await client.get_file(version, SKILL_MD)
    return None
