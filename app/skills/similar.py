"""Advice that a new version resembles another skill, and dismissing that advice."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.access import Caller, audit, write
from app.errors import NotFound
from app.infra.db.tables import DismissedSimilar, Skill, Version
from app.infra.registry import Registry
from app.skill_format import is_valid_name
from app.skills import search_index
from app.skills.lookup import SkillPath, find_skill
from app.skills.maintainers import require_maintainer
from app.skills.views import SimilarSkill

# The names dismissed for a version's skill, as a column for any query over versions.
DISMISSED_NAMES = (
    select(func.array_agg(DismissedSimilar.other_name))
    .where(
        DismissedSimilar.namespace_id == Version.namespace_id,
        DismissedSimilar.skill_id == Version.skill_id,
    )
    .correlate(Version)
    .scalar_subquery()
)


def find_similar(
    registry: Registry,
    caller: Caller,
    namespace_id: int,
    new: Mapping[str, search_index.Features],
) -> dict[str, list[search_index.Similar]]:
    """For each new version by name, the near-duplicates that the caller may know of."""
    pending_by = None if caller.has_role("reviewer") else caller.principal_id
    return search_index.similar(registry, namespace_id, new, pending_by=pending_by)


def numbered(
    skill: Skill, found: Sequence[search_index.Similar], numbers: dict[str, int]
) -> list[dict[str, Any]]:
    """The similar skills in the form that `Version.similar` stores.

    A match within the same publish has no version number yet, so `numbers` gives it by name.
    """
    return [
        other._asdict() | {"version": number}
        for other in found
        if (number := other.version or numbers.get(other.name)) and other.name != skill.name
    ]


def advice_for(session: Session, namespace: str, version: Version) -> list[SimilarSkill]:
    if not version.similar:
        return []
    dismissed = session.scalar(
        select(DISMISSED_NAMES).select_from(Version).filter_by(**version.key._asdict())
    )
    return undismissed(namespace, version, dismissed)


def undismissed(
    namespace: str, version: Version, dismissed: Sequence[str] | None
) -> list[SimilarSkill]:
    return [
        SimilarSkill(namespace=namespace, **other)
        for other in version.similar
        if other["name"] not in (dismissed or ())
    ]


@write
def dismiss_similar(session: Session, caller: Caller, path: SkillPath, other_name: str) -> None:
    skill = find_skill(session, caller, path, "agent")
    require_maintainer(session, caller, skill)
    if not is_valid_name(other_name):
        raise NotFound("skill_not_found", "No skill has such a name. Take it from `similar`.")
    session.execute(
        insert(DismissedSimilar)
        .values(namespace_id=skill.namespace_id, skill_id=skill.id, other_name=other_name)
        .on_conflict_do_nothing()
    )
    audit.record(
        session,
        caller.principal_id,
        "similar.dismiss",
        namespace_id=skill.namespace_id,
        skill=skill.name,
        other=other_name,
    )
