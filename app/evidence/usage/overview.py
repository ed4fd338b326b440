"""Usage at a glance: by day, the most used skills, and the unused ones."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Date,
    and_,
    any_,
    cast,
    func,
    literal,
    select,
    tuple_,
)
from sqlalchemy.orm import Session

from app.access import Caller, within_reach
from app.episodes.skills import CONTACTS
from app.evidence.usage.counting import Period, in_scope, is_unused, usage_in
from app.evidence.usage.views import (
    DayOfUsage,
    Overview,
    OverviewQuery,
    SkillUsage,
)
from app.infra.db.tables import EpisodeSkill, Experience, Namespace, Skill
from app.infra.registry import Registry

LISTED_IN_OVERVIEW = 50


class _Met(NamedTuple):
    """A skill that an episode met. Reading this is several times faster than reading a `Row`."""

    namespace: str
    name: str
    offered: int
    withheld: int
    used: int
    reported: int
    principals: int
    last_used_at: datetime | None
    is_unused: bool
    served_version: int | None
    namespace_id: int
    id: int


def get_overview(registry: Registry, caller: Caller, query: OverviewQuery) -> Overview:
    """The last whole days in UTC, and today."""
    midnight = datetime.combine(datetime.now(UTC).date(), time(), UTC)
    period = Period(midnight - timedelta(days=query.days - 1), midnight + timedelta(days=1))
    with registry.db.read() as session:
        usage = usage_in(period).where(in_scope(session, caller, query.namespace), _was_met(period))
        more = (is_unused(usage, period), Skill.served_version, Skill.namespace_id, Skill.id)
        met = list(map(_Met._make, session.execute(usage.add_columns(*more))))
        served = {(skill.namespace, skill.name) for skill in met if skill.served_version}
        unused = [skill for skill in met if skill.is_unused]
        # Skills that were offered are listed first, and may leave no room for the others.
        room = max(LISTED_IN_OVERVIEW - sum(skill.offered > 0 for skill in unused), 0)
        idle, idle_count = _other_served(session, caller, query.namespace, served, room)
        days, principals = _by_day(session, met, period)
    used = [skill for skill in met if skill.used]
    return Overview(
        days=days,
        principals=principals,
        most_used=_leading(used),
        used_count=len(used),
        unused=_leading([*unused, *idle]),
        unused_count=len(unused) + idle_count,
    )


def _leading(skills: Sequence[_Met | SkillUsage]) -> list[SkillUsage]:
    ranked = sorted(skills, key=lambda each: (-each.used, -each.offered, each.namespace, each.name))
    return [SkillUsage.model_validate(each) for each in ranked[:LISTED_IN_OVERVIEW]]


def _was_met(period: Period) -> ColumnElement[bool]:
    offered = select(EpisodeSkill.namespace_id, EpisodeSkill.skill_id)
    reported = select(Experience.namespace_id, Experience.skill_id)
    return tuple_(Skill.namespace_id, Skill.id).in_(
        offered.where(period.holds(EpisodeSkill.at)).union(
            reported.where(period.holds(Experience.created_at))
        )
    )


def _other_served(
    session: Session, caller: Caller, namespace: str | None, met: set[tuple[str, str]], room: int
) -> tuple[list[SkillUsage], int]:
    """The first served skills that nobody met, and how many there are.

    In a large library that is nearly all of them, so their usage is not counted one by one.
    """
    is_served = and_(
        within_reach(session, caller, Skill.namespace_id, namespace),
        Skill.served_version.is_not(None),
    )
    first = session.execute(
        select(Namespace.name.label("namespace"), Skill.name)
        .join_from(Skill, Namespace)
        .where(is_served)
        .order_by(Skill.namespace_id, Skill.name)
        .limit(room and room + len(met))
    )
    nothing = dict.fromkeys((*CONTACTS, "principals"), 0) | {"last_used_at": None}
    unmet = [row for row in first if tuple(row) not in met][:room]
    others = [SkillUsage.model_validate(row._asdict() | nothing) for row in unmet]
    served = session.execute(select(func.count()).select_from(Skill).where(is_served)).scalar_one()
    return others, served - len(met)


def _by_day(
    session: Session, skills: Sequence[_Met], period: Period
) -> tuple[list[DayOfUsage], int]:
    """Every day of the period, and how many principals used one of these skills in it."""
    day = cast(func.timezone("UTC", EpisodeSkill.at), Date).label("day")
    # Grouping by principal first spares the sort that DISTINCT would take.
    each = (
        select(
            day,
            EpisodeSkill.principal_id,
            func.count().filter(EpisodeSkill.offered).label("offered"),
            func.count().filter(EpisodeSkill.used).label("used"),
        )
        .where(
            EpisodeSkill.namespace_id.in_({skill.namespace_id for skill in skills}),
            EpisodeSkill.skill_id == any_(literal([each.id for each in skills], ARRAY(BigInteger))),
            period.holds(EpisodeSkill.at),
        )
        .group_by(day, EpisodeSkill.principal_id)
        .subquery()
    )
    users = func.array_agg(each.c.principal_id).filter(each.c.used > 0)
    totals = select(each.c.day, func.sum(each.c.offered), func.sum(each.c.used), users)
    rows = session.execute(totals.group_by(each.c.day)).all()
    found = {day: DayOfUsage(day, int(offered), int(used)) for day, offered, used, _ in rows}
    length = (period.until - period.since).days
    days = (period.since.date() + timedelta(days=later) for later in range(length))
    principals = {principal for *_, ids in rows for principal in ids or ()}
    return [found.get(day, DayOfUsage(day, 0, 0)) for day in days], len(principals)
