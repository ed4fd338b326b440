"""Which version of a skill is served. The pointer and the search index change together."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.infra.db.tables import Rollout, Skill, Version
from app.skills import search_index
from app.skills.decision_records import announce_pending, record_decision
from app.skills.gate import WIDENS_PERMISSIONS
from app.skills.holds import held_for
from app.skills.lookup import follow_merge
from app.skills.renames import rename
from app.wire import Message


def refresh_served(session: Session, skills: Collection[Skill]) -> None:
    """Call after changing statuses or pins of these skills, whose rows must be locked."""
    approved: dict[int, dict[int, Rollout | None]] = defaultdict(dict)
    names: dict[tuple[int, int | None], str | None] = {}
    for skill_id, number, rollout, name in session.execute(
        select(Version.skill_id, Version.number, Version.rollout, Version.name).where(
            Version.namespace_id.in_({skill.namespace_id for skill in skills}),
            Version.skill_id.in_([skill.id for skill in skills]),
            Version.status == "approved",
        )
    ):
        approved[skill_id][number] = rollout
        names[skill_id, number] = name

    changes = []
    for skill in skills:
        if not skill.retired_at and not skill.pinned_version:
            _hold_candidates(session, skill, approved[skill.id])
        served, skill.candidate_version = (
            (None, None) if skill.retired_at else _choose(approved[skill.id], skill.pinned_version)
        )
        if served != skill.served_version:
            skill.served_version = served
            skill.last_served_version = served or skill.last_served_version
            if (name := names.get((skill.id, served))) and name != skill.name:
                rename(session, skill, name)
            changes.append(search_index.Served(skill.namespace_id, skill.id, served))
        if served and not skill.pinned_version and approved[skill.id][served] == "candidate":
            # A served candidate has no rival left, so its trial ends. A version that was set
            # aside keeps that mark, so the version that beat it takes over if it is restored.
            session.get_one(Version, (skill.namespace_id, skill.id, served)).rollout = None
    if changes:
        session.flush()
        search_index.serve(session, changes)


def why_not_served(session: Session, skill: Skill, version: Version) -> list[Message]:
    """A warning for the publisher, if approving the version does not get it to agents."""
    if skill.merged_into_id is not None:
        into = follow_merge(session, skill).name
        cause = f"was merged into {into}. Publish to that, or have a reviewer reinstate this one"
    elif skill.retired_at is not None:
        cause = "is retired, until a reviewer reinstates it"
    elif skill.pinned_version not in (None, version.number):
        cause = f"is pinned to version {skill.pinned_version}, until a reviewer unpins it"
    else:
        return []
    message = f"Version {version.number} will not be served: {skill.name} {cause}."
    return [Message(code="will_not_be_served", message=message)]


def _hold_candidates(session: Session, skill: Skill, approved: dict[int, Rollout | None]) -> None:
    """Returns to review, and removes from `approved`, each candidate that now widens permissions.

    A candidate may have passed the gate only because the served version had the same permissions.
    Once that version is withdrawn, neither a draw nor a promotion may bring those permissions back
    without a review.
    """
    incumbent = max((number for number, rollout in approved.items() if not rollout), default=0)
    for number in [number for number in approved if number > incumbent]:
        version = session.get_one(Version, (skill.namespace_id, skill.id, number))
        base = session.get(Version, (skill.namespace_id, skill.id, incumbent))
        widens = not set(version.permissions).issubset(base.permissions if base else ())
        if not widens or WIDENS_PERMISSIONS.code in held_for(version):
            continue
        del approved[number]
        version.status, version.rollout, version.unreviewed = "pending", None, False
        version.holds = [WIDENS_PERMISSIONS.model_dump()]
        comment = "It runs things unasked that the served version no longer does."
        record_decision(session, skill, version, "hold", None, comment)
        announce_pending(session, skill, version)


def _choose(
    approved: dict[int, Rollout | None], pinned: int | None
) -> tuple[int | None, int | None]:
    """The version to serve, and the candidate to try against it."""
    if pinned in approved:
        return pinned, None
    if pinned:
        # The pinned version was withdrawn. The pin rolled back from the newer versions, so only an
        # older version may replace it.
        approved = {number: rollout for number, rollout in approved.items() if number < pinned}
    if not approved:
        return None, None
    settled = [number for number, rollout in approved.items() if rollout is None]
    served = max(settled or approved)
    newer = [n for n, rollout in approved.items() if rollout == "candidate" and n > served]
    return served, None if pinned else max(newer, default=None)
