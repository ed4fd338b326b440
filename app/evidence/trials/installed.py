"""Keeping the skills that an agent has installed out of its episode's draws."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import any_, exists, func

from app.access import Caller
from app.episodes.ownership import claim, lock_episodes
from app.episodes.skill_names import NamedSkills, ever_served
from app.errors import Forbidden
from app.evidence.trials.lookup import MAKES_DRAWS
from app.infra.db.tables import Episode, Skill
from app.infra.registry import Registry


def declare_installed(
    registry: Registry, caller: Caller, episode_id: str, installed: Sequence[str]
) -> None:
    """An agent can read an installed skill without us, so no draw can withhold it.

    The episode keeps the list, so that it also holds for later calls that do not repeat it.
    """
    if not installed or not caller.has_role("agent"):
        return
    names, by_namespace = NamedSkills(installed), defaultdict(set)
    is_known = exists().where(
        Episode.namespace_id == Skill.namespace_id,
        Episode.key == episode_id,
        func.coalesce(Skill.merged_into_id, Skill.id) == any_(Episode.installed_skill_ids),
    )
    with registry.db.read() as session:
        new = ever_served(session, caller, names).where(MAKES_DRAWS, ~is_known)
        for skill in session.execute(new):
            if names.has(skill.namespace, skill.name):
                by_namespace[skill.namespace_id].add(skill.skill_id)
    if not by_namespace:
        return
    with registry.db.transaction() as session:
        same_id = lock_episodes(session, caller, episode_id)
        for namespace_id, skill_ids in sorted(by_namespace.items()):
            # Another principal may own this episode id there. A later draw reports that error.
            with suppress(Forbidden):
                episode = claim(session, caller, same_id, namespace_id, episode_id)
                known = episode.installed_skill_ids or []
                episode.installed_skill_ids = sorted(skill_ids.union(known))
