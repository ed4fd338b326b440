"""A skill's links and maturity, as people read them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import and_, select

from app.access import Caller
from app.infra.db.tables import Episode, Experience, Lesson, LinkVote, Skill, Task
from app.infra.registry import Registry
from app.skills.lookup import SkillPath, find_skill, find_version, follow_merge
from app.tasks.links.maturity import Maturity, read_maturity
from app.tasks.links.strength import Vote, weigh
from app.wire import Reply, VersionNumber

MOST_VOTES = 2000

_VOTES = (
    select(
        *(LinkVote.experience_id, LinkVote.principal_id, LinkVote.task_key, LinkVote.value),
        *(Task.text, Experience.created_at, Experience.task.is_not(None).label("in_log")),
        *(Episode.key.label("episode"), Episode.owner_id),
        *(Lesson.id.label("lesson_id"), Lesson.text.label("lesson"), Lesson.shared),
    )
    .join_from(LinkVote, Task)
    .join_from(LinkVote, Experience)
    .outerjoin_from(LinkVote, Episode)
    .outerjoin(
        Lesson,
        and_(Lesson.namespace_id == LinkVote.namespace_id, Lesson.id == Experience.lesson_id),
    )
    .order_by(LinkVote.experience_id.desc())
    .limit(MOST_VOTES)
)


class LinksQuery(BaseModel):
    version: VersionNumber | None = Field(None, description="For `maturity`. By default, served.")
    limit: int = Field(20, ge=0, le=1000)


class LinkedLesson(Reply):
    id: int
    text: str


class LinkView(Reply):
    task: str | None = Field(description="Only for reviewers, and for those whose task it is.")
    strength: float = Field(description="From 0, when it is cut, to 1.")
    votes_for: int
    votes_against: int
    principals: int
    episodes: list[str] = Field(description="Those that you may read.")
    experiences: list[int]
    lessons: list[LinkedLesson] = Field(description="What was learnt on this task.")
    last_reported_at: datetime


class SkillLinks(Reply):
    namespace: str
    name: str
    maturity: Maturity
    link_count: int = Field(description=f"Among its newest {MOST_VOTES:,} votes; cut ones too.")
    links: list[LinkView] = Field(description="One for each task, the strongest first.")


def get_links(registry: Registry, caller: Caller, path: SkillPath, query: LinksQuery) -> SkillLinks:
    with registry.db.read() as session:
        skill = follow_merge(session, find_skill(session, caller, path), query.version)
        number = query.version or skill.last_served_version or skill.newest_version
        maturity = read_maturity(session, find_version(session, caller, skill, number).key)
        merged = select(Skill.id).filter_by(
            namespace_id=skill.namespace_id, merged_into_id=skill.id
        )
        family = [skill.id, *session.scalars(merged)]
        votes = session.execute(
            _VOTES.where(LinkVote.namespace_id == skill.namespace_id, LinkVote.skill_id.in_(family))
        )
        by_task = defaultdict(list)
        for vote in votes:
            by_task[vote.task_key].append(vote)
    links = [_view(caller, rows) for rows in by_task.values()]
    return SkillLinks(
        namespace=path.namespace,
        name=skill.name,
        maturity=maturity,
        link_count=len(links),
        links=sorted(links, key=lambda link: -link.strength)[: query.limit],
    )


def _view(caller: Caller, rows: Sequence[Any]) -> LinkView:
    may_read = caller.has_role("reviewer") or any(
        row.owner_id == caller.principal_id
        or (row.in_log and row.principal_id == caller.principal_id)
        for row in rows
    )
    votes = [Vote(row.experience_id, row.principal_id, row.task_key, row.value, 1) for row in rows]
    lessons = {
        row.lesson_id: row.lesson
        for row in rows
        if row.lesson_id is not None and (row.shared or row.principal_id == caller.principal_id)
    }
    readable = [
        row for row in rows if caller.has_role("reviewer") or row.owner_id == caller.principal_id
    ]
    return LinkView(
        task=rows[0].text if may_read else None,
        strength=round(weigh(votes).strength, 4),
        votes_for=sum(vote.value > 0 for vote in votes),
        votes_against=sum(vote.value < 0 for vote in votes),
        principals=len({vote.principal_id for vote in votes}),
        episodes=list(dict.fromkeys(row.episode for row in readable if row.episode)),
        experiences=[vote.experience_id for vote in votes],
        lessons=[LinkedLesson(id=id, text=text) for id, text in lessons.items()],
        last_reported_at=rows[0].created_at,
    )
