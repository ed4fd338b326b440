"""How far a registry has come from being empty, as far as the caller may see."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, SQLColumnExpression, and_, exists, select, true

from app.access import Caller, within_reach
from app.infra.db.tables import Episode, EpisodeSkill, Namespace, Principal, Skill, Version
from app.infra.registry import Registry
from app.skills.lookup import SkillPath, visible_to

# A connected agent reports as it works. An episode that arrives later than this was imported.
_LIVE = timedelta(hours=1)


@dataclass(frozen=True)
class Sighting:
    """An agent's program that reported, or a skill that was offered, and to whom."""

    name: str
    principal: str
    at: datetime


@dataclass(frozen=True)
class FirstSteps:
    connected: Sighting | None
    served: SkillPath | None
    is_waiting: bool
    offered: Sighting | None

    @property
    def is_empty(self) -> bool:
        return not (self.connected or self.served or self.is_waiting or self.offered)


def get_first_steps(
    registry: Registry, caller: Caller, namespace: str | None, *, ignoring: str
) -> FirstSteps:
    """What happened in the namespace `ignoring` does not count."""
    with registry.db.read() as session:
        reach = within_reach(session, caller, Namespace.id, namespace)
        ids = session.scalars(select(Namespace.id).where(reach, Namespace.name != ignoring)).all()
        connected = (
            select(Episode.agent, Principal.name, Episode.created_at)
            .join(Principal)
            .where(Episode.namespace_id.in_(ids), _may_see(caller, Episode.owner_id))
            .where(Episode.agent.is_not(None), Episode.created_at - Episode.started_at < _LIVE)
            .order_by(Episode.id.desc())
        )
        served = (
            select(Namespace.name, Skill.name)
            .join_from(Namespace, Skill)
            .where(Skill.namespace_id.in_(ids), Skill.served_version.is_not(None))
        )
        waiting = exists().where(
            Version.namespace_id.in_(ids), Version.status == "pending", visible_to(caller)
        )
        met = EpisodeSkill
        offered = (
            select(Skill.name, Principal.name, met.at)
            .join_from(
                met, Skill, and_(Skill.namespace_id == met.namespace_id, Skill.id == met.skill_id)
            )
            .join(Principal, Principal.id == met.principal_id)
            .where(met.namespace_id.in_(ids), met.offered, _may_see(caller, met.principal_id))
        )
        if not caller.has_role("reviewer"):
            # The name of a skill that was quarantined since is for reviewers only.
            offered = offered.where(Skill.served_version.is_not(None))
        agent, skill, offer = (
            session.execute(query.limit(1)).first() for query in (connected, served, offered)
        )
        return FirstSteps(
            connected=Sighting(*agent) if agent else None,
            served=SkillPath(*skill) if skill else None,
            is_waiting=bool(session.scalar(select(waiting))),
            offered=Sighting(*offer) if offer else None,
        )


def _may_see(caller: Caller, principal_id: SQLColumnExpression[Any]) -> ColumnElement[bool]:
    return true() if caller.has_role("reviewer") else principal_id == caller.principal_id
