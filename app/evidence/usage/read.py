"""Listing each skill's usage."""

from datetime import UTC, datetime, timedelta

from app.access import Caller
from app.errors import Invalid
from app.evidence.usage.counting import Period, in_scope, is_unused, usage_in
from app.evidence.usage.views import (
    DEFAULT_DAYS,
    SkillUsage,
    UsageQuery,
)
from app.infra.db.paging import Page, paginate
from app.infra.db.tables import Skill
from app.infra.registry import Registry

_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST = datetime(9999, 1, 1, tzinfo=UTC)


def list_usage(registry: Registry, caller: Caller, query: UsageQuery) -> Page[SkillUsage]:
    """Sorted by name. Counts change between pages, so sorting by count would skip skills."""
    period = _period_of(query)
    with registry.db.read() as session:
        usage = usage_in(period).where(in_scope(session, caller, query.namespace))
        if query.unused:
            usage = usage.where(is_unused(usage, period))
        by = [Skill.namespace_id, Skill.name]
        return paginate(session, usage, query, by=by, render=SkillUsage.model_validate)


def _period_of(query: UsageQuery) -> Period:
    until = _in_range(query.until) if query.until else datetime.now(UTC)
    since = _in_range(query.since) if query.since else until - timedelta(days=DEFAULT_DAYS)
    if since > until:
        raise Invalid("invalid_period", "`since` is after `until`, which by default is now.")
    return Period(since, until)


def _in_range(moment: datetime) -> datetime:
    """Arithmetic overflows near the ends of the calendar, where no episode is."""
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return min(max(moment, _EARLIEST), _LATEST).astimezone(UTC)
