"""Counting the episodes that met each skill in a period."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Date,
    Integer,
    Row,
    Select,
    and_,
    any_,
    cast,
    exists,
    func,
    literal,
    or_,
    select,
    true,
    tuple_,
)
from sqlalchemy.orm import Session

from app.access import Caller, within_reach
from app.episodes.skills import CONTACTS
from app.errors import Invalid
from app.evidence.usage.views import (
    DEFAULT_DAYS,
    DayOfUsage,
    Overview,
    OverviewQuery,
    SkillUsage,
    UsageQuery,
)
from app.infra.db.paging import Page, paginate
from app.infra.db.tables import EpisodeSkill, Experience, Namespace, Skill
from app.infra.registry import Registry
from app.skills.lookup import OF_SKILL, visible_to

LISTED_IN_OVERVIEW = 50

_Row = Row[*tuple[Any, ...]]

_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST = datetime(9999, 1, 1, tzinfo=UTC)
_OF_THIS_SKILL = and_(
    EpisodeSkill.namespace_id == Skill.namespace_id, EpisodeSkill.skill_id == Skill.id
)


class _Period(NamedTuple):
    since: datetime
    until: datetime

    def holds(self, moment: Any) -> ColumnElement[bool]:
        return and_(moment >= self.since, moment < self.until)


def list_usage(registry: Registry, caller: Caller, query: UsageQuery) -> Page[SkillUsage]:
    """Sorted by name. Counts change between pages, so sorting by count would skip skills."""
    period = _period_of(query)
    with registry.db.read() as session:
        usage = _usage(period).where(_in_scope(session, caller, query.namespace))
        if query.unused:
            usage = usage.where(_is_unused(usage, period))
        by = [Skill.namespace_id, Skill.name]
        return paginate(session, usage, query, by=by, render=SkillUsage.model_validate)


def get_overview(registry: Registry, caller: Caller, query: OverviewQuery) -> Overview:
    """The last whole days in UTC, and today."""
    midnight = datetime.combine(datetime.now(UTC).date(), time(), UTC)
    period = _Period(midnight - timedelta(days=query.days - 1), midnight + timedelta(days=1))
    with registry.db.read() as session:
        in_scope = _in_scope(session, caller, query.namespace)
        usage = _usage(period).where(in_scope, _was_met(period))
        usage = usage.add_columns(
            _is_unused(usage, period).label("unused"),
            *(Skill.served_version, Skill.namespace_id, Skill.id),
        )
        rows = session.execute(usage).all()
        met = {(row.namespace, row.name) for row in rows if row.served_version}
        idle, idle_count = _other_served(session, caller, query.namespace, met)
        days, principals = _by_day(session, rows, period)
    used = [row for row in rows if row.used]
    unused = [row for row in rows if row.unused]
    return Overview(
        days=days,
        principals=principals,
        most_used=_leading(used),
        used_count=len(used),
        unused=_leading([*unused, *idle]),
        unused_count=len(unused) + idle_count,
    )


def _leading(skills: Sequence[_Row | SkillUsage]) -> list[SkillUsage]:
    ranked = sorted(skills, key=lambda each: (-each.used, -each.offered, each.namespace, each.name))
    return [SkillUsage.model_validate(each) for each in ranked[:LISTED_IN_OVERVIEW]]


def _was_met(period: _Period) -> ColumnElement[bool]:
    offered = select(EpisodeSkill.namespace_id, EpisodeSkill.skill_id)
    reported = select(Experience.namespace_id, Experience.skill_id)
    return tuple_(Skill.namespace_id, Skill.id).in_(
        offered.where(period.holds(EpisodeSkill.at)).union(
            reported.where(period.holds(Experience.created_at))
        )
    )


def _other_served(
    session: Session, caller: Caller, namespace: str | None, met: set[tuple[str, str]]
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
        .limit(LISTED_IN_OVERVIEW + len(met))
    )
    nothing = dict.fromkeys((*CONTACTS, "principals"), 0) | {"last_used_at": None}
    unmet = [row for row in first if tuple(row) not in met][:LISTED_IN_OVERVIEW]
    others = [SkillUsage.model_validate(row._asdict() | nothing) for row in unmet]
    served = session.execute(select(func.count()).select_from(Skill).where(is_served)).scalar_one()
    return others, served - len(met)


def _period_of(query: UsageQuery) -> _Period:
    until = _in_range(query.until) if query.until else datetime.now(UTC)
    since = _in_range(query.since) if query.since else until - timedelta(days=DEFAULT_DAYS)
    if since > until:
        raise Invalid("invalid_period", "`since` is after `until`, which by default is now.")
    return _Period(since, until)


def _in_range(moment: datetime) -> datetime:
    """Arithmetic overflows near the ends of the calendar, where no episode is."""
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return min(max(moment, _EARLIEST), _LATEST).astimezone(UTC)


def _in_scope(session: Session, caller: Caller, namespace: str | None) -> ColumnElement[bool]:
    in_reach = within_reach(session, caller, Skill.namespace_id, namespace)
    return and_(in_reach, exists().where(OF_SKILL, visible_to(caller)))


def _usage(period: _Period) -> Select[*tuple[Any, ...]]:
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


def _is_unused(usage: Select[*tuple[Any, ...]], period: _Period) -> ColumnElement[bool]:
    # The counts are of episodes, so they miss a report that names none. It still shows use.
    is_reported = exists().where(
        Experience.namespace_id == Skill.namespace_id,
        Experience.skill_id == Skill.id,
        Experience.effect.is_distinct_from("unused"),
        period.holds(Experience.created_at),
    )
    return and_(Skill.served_version.is_not(None), usage.selected_columns.used == 0, ~is_reported)


def _by_day(
    session: Session, skills: Sequence[_Row], period: _Period
) -> tuple[list[DayOfUsage], int]:
    """Every day of the period, and how many principals used one of these skills in it."""
    day = cast(func.timezone("UTC", EpisodeSkill.at), Date).label("day")
    rows = session.execute(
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
    ).all()
    offered: Counter[date] = Counter()
    used: Counter[date] = Counter()
    for row in rows:
        offered[row.day] += row.offered
        used[row.day] += row.used
    length = (period.until - period.since).days
    days = (period.since.date() + timedelta(days=later) for later in range(length))
    principals = {row.principal_id for row in rows if row.used}
    return [DayOfUsage(each, offered[each], used[each]) for each in days], len(principals)
