"""Counting the episodes that met each skill in a period, as SQL."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Integer,
    Select,
    and_,
    cast,
    exists,
    func,
    or_,
    select,
    true,
)
from sqlalchemy.orm import Session

from app.access import Caller, within_reach
from app.episodes.skills import CONTACTS
from app.infra.db.tables import EpisodeSkill, Experience, Namespace, Skill
from app.skills.lookup import OF_SKILL, visible_to

_OF_THIS_SKILL = and_(
    EpisodeSkill.namespace_id == Skill.namespace_id, EpisodeSkill.skill_id == Skill.id
)


class Period(NamedTuple):
    since: datetime
    until: datetime

    def holds(self, moment: Any) -> ColumnElement[bool]:
        return and_(moment >= self.since, moment < self.until)


def in_scope(session: Session, caller: Caller, namespace: str | None) -> ColumnElement[bool]:
    in_reach = within_reach(session, caller, Skill.namespace_id, namespace)
    return and_(in_reach, exists().where(OF_SKILL, visible_to(caller)))


def usage_in(period: Period) -> Select[*tuple[Any, ...]]:
    """Usage of the served skills, and of any others that an episode met in the period.

    The lateral join makes each skill read only its own part of the index.
    """
    flags = EpisodeSkill.__table__.c
    # Grouping by principal first spares the sort that count(DISTINCT) would take.
    each = (
        select(
            *(func.count().filter(flags[contact]).label(contact) for contact in CONTACTS),
            func.max(EpisodeSkill.at).filter(EpisodeSkill.used).label("last_used_at"),
        )
        .where(_OF_THIS_SKILL, period.holds(EpisodeSkill.at))
        .group_by(EpisodeSkill.principal_id)
        .correlate(Skill)
        .subquery()
    )
    counts = select(
        *(cast(func.coalesce(func.sum(each.c[name]), 0), Integer).label(name) for name in CONTACTS),
        func.count().filter(each.c.used > 0).label("principals"),
        func.max(each.c.last_used_at).label("last_used_at"),
    ).lateral()
    return (
        select(Namespace.name.label("namespace"), Skill.name, *counts.c)
        .join_from(Skill, Namespace)
        .join(counts, true())
        .where(or_(Skill.served_version.is_not(None), *(counts.c[name] > 0 for name in CONTACTS)))
    )


def is_unused(usage: Select[*tuple[Any, ...]], period: Period) -> ColumnElement[bool]:
    # The counts are of episodes, so they miss a report that names none. It still shows use.
    is_reported = exists().where(
        Experience.namespace_id == Skill.namespace_id,
        Experience.skill_id == Skill.id,
        Experience.effect.is_distinct_from("unused"),
        period.holds(Experience.created_at),
    )
    return and_(Skill.served_version.is_not(None), usage.selected_columns.used == 0, ~is_reported)
