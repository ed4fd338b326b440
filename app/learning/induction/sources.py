"""The episodes that a version was induced from."""

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Episode, VersionKey, VersionSource
from app.infra.registry import Registry
from app.learning.induction.drafts import Source
from app.skills.lookup import SkillPath, find_skill, find_version
from app.wire import Reply


class SourceView(Reply):
    episode: str = Field(description="Its id in the skill's namespace.")
    task: str | None
    success: bool | None
    first_step: int | None = Field(description="From 0. Null if the whole episode counts.")
    last_step: int | None


def list_sources(
    registry: Registry, caller: Caller, path: SkillPath, number: int, page: PageRequest
) -> Page[SourceView]:
    """Empty for a version that was not induced. A deleted episode is no longer listed."""
    with registry.db.read() as session:
        skill = find_skill(session, caller, path, "reviewer")
        version = find_version(session, caller, skill, number)
        sources = (
            select(
                Episode.key.label("episode"),
                Episode.task,
                Episode.success,
                VersionSource.first_step,
                VersionSource.last_step,
            )
            .join_from(VersionSource, Episode)
            .where(
                VersionSource.namespace_id == version.namespace_id,
                VersionSource.skill_id == version.skill_id,
                VersionSource.number == version.number,
            )
        )
        return paginate(
            session, sources, page, by=[VersionSource.episode_id], render=SourceView.model_validate
        )


def sources_of(session: Session, version: VersionKey) -> list[Source]:
    """Newest first."""
    spans = select(*(getattr(VersionSource, name) for name in Source._fields))
    spans = spans.filter_by(**version._asdict()).order_by(VersionSource.episode_id.desc())
    return [Source(*row) for row in session.execute(spans)]
