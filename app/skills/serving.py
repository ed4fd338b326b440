"""Which version of a skill is served. The pointer and the search index change together."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from app import index
from app.db.tables import Rollout, Skill, Version


def refresh_served(session: Session, skills: Collection[Skill]) -> None:
    """Call after changing statuses or pins of these skills, whose rows must be locked."""
    approved: dict[int, dict[int, Rollout | None]] = defaultdict(dict)
    for skill_id, number, rollout in session.execute(
        select(Version.skill_id, Version.number, Version.rollout).where(
            Version.namespace_id.in_({skill.namespace_id for skill in skills}),
            Version.skill_id.in_([skill.id for skill in skills]),
            Version.status == "approved",
        )
    ):
        approved[skill_id][number] = rollout

    changes = []
    for skill in skills:
        if skill.pinned_version not in approved[skill.id]:
            skill.pinned_version = None
        served, skill.candidate_version = (
            (None, None) if skill.retired_at else _choose(approved[skill.id], skill.pinned_version)
        )
        if served != skill.served_version:
            skill.served_version = served
            skill.last_served_version = served or skill.last_served_version
            changes.append(index.Served(skill.namespace_id, skill.id, served))
        if served and not skill.pinned_version and approved[skill.id][served] == "candidate":
            # Nothing else is left, so it is the incumbent from now on. One that was set aside only
            # stands in, until the version that beat it is back.
            session.get_one(Version, (skill.namespace_id, skill.id, served)).rollout = None
    if changes:
        session.flush()
        index.serve(session, changes)


def _choose(
    approved: dict[int, Rollout | None], pinned: int | None
) -> tuple[int | None, int | None]:
    """The version to serve, and the candidate to try against it."""
    if pinned or not approved:
        return pinned, None
    settled = [number for number, rollout in approved.items() if rollout is None]
    served = max(settled or approved)
    newer = [n for n, rollout in approved.items() if rollout == "candidate" and n > served]
    return served, max(newer, default=None)
