"""Drawing an episode's arm in a trial, which decides the version that the episode gets.

Search, pull and context all ask here, so that they agree.
"""

import secrets
from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import func, select, tuple_
from sqlalchemy.orm import Session

from app.access import Caller
from app.episodes.draws import expect_no_outcome
from app.episodes.ownership import claim, lock_episodes
from app.episodes.skills import add_skills
from app.errors import Conflict
from app.evidence.trials.lookup import ensure_trial, versions_on_trial
from app.infra.db.tables import (
    NO_SKILL,
    Draw,
    Episode,
    Namespace,
    Skill,
    Trial,
    Version,
    VersionKey,
)
from app.infra.registry import Registry
from app.skills.lookup import SkillPath, find_skill, follow_merge

_chance = secrets.SystemRandom()


def assign(
    registry: Registry,
    caller: Caller,
    episode_id: str,
    served: Collection[VersionKey],
    *,
    expects_outcome: bool = True,
) -> dict[VersionKey, Version | None]:
    """Maps each served version that this episode must not get to its replacement, or to None.

    The caller must be allowed to read the versions. The first call for a skill makes the draw, and
    later calls repeat it.
    """
    # A reader can report no outcome, so its episodes would all count as failures.
    if not served or not caller.has_role("agent"):
        return {}
    with registry.db.transaction() as session:
        on_trial = session.execute(
            select(Namespace, Skill)
            .join(Skill)
            .where(Namespace.trials)
            .where(tuple_(Skill.namespace_id, Skill.id).in_([key[:2] for key in served]))
            .order_by(Skill.id)
        ).all()
        if not on_trial:
            return {}
        same_id = lock_episodes(session, caller, episode_id)
        numbers = {}
        for namespace, skill in on_trial:
            episode = claim(session, caller, same_id, namespace.id, episode_id)
            if not expects_outcome:
                expect_no_outcome(session, same_id)
            numbers[skill.id] = _drawn_number(session, namespace, skill, episode, same_id)

        changes: dict[VersionKey, Version | None] = {}
        for key in served:
            number = numbers.get(key.skill_id)
            if number == NO_SKILL:
                changes[key] = None
            elif number is not None and number != key.number:
                other = session.get_one(Version, (key.namespace_id, key.skill_id, number))
                # If the drawn version has been withdrawn since, the served one is given.
                if other.status == "approved":
                    changes[key] = other
        withheld = [(*key[:2], None) for key, stand_in in changes.items() if stand_in is None]
        add_skills(session, caller, same_id, episode_id, withheld, ["withheld"])
        return changes


def version_for_episode(
    registry: Registry, caller: Caller, path: SkillPath, asked: int | None, episode_id: str
) -> int | None:
    """The version that this episode may read. It refuses the arm that the episode did not draw.

    An episode that could read both arms would spoil the trial.
    """
    with registry.db.read() as session:
        named = find_skill(session, caller, path)
        skill = follow_merge(session, named, asked)
    if skill.served_version is None:
        return asked
    served = VersionKey(skill.namespace_id, skill.id, skill.served_version)
    drawn = served.number
    if changes := assign(registry, caller, episode_id, [served]):
        if (stand_in := changes[served]) is None:
            raise Conflict(
                "skill_withheld",
                f"{path} is withheld from this episode, to measure what it adds. Do the task "
                "without it, and finish the episode as usual.",
            )
        drawn = stand_in.number
    # `path` names a skill that was merged away. A version number would be looked up in that skill,
    # not in the one on trial, so none can be returned.
    if skill is not named:
        if drawn == served.number:
            return None
        raise Conflict(
            "version_withheld",
            f"{path} was merged into {skill.name}. Ask again for that, with version={drawn}.",
        )
    if asked in {served.number, skill.candidate_version} - {drawn, None}:
        raise Conflict(
            "version_withheld",
            f"This episode gets version {drawn} of {path}. Ask again with version={drawn}.",
        )
    return asked or drawn


def _drawn_number(
    session: Session, namespace: Namespace, skill: Skill, episode: Episode, same_id: list[Episode]
) -> int | None:
    """A version's number or NO_SKILL; None if the episode takes part in no trial of the skill."""
    if skill.id in (episode.installed_skill_ids or ()):
        return None
    draw = session.get(Draw, (namespace.id, episode.id, skill.id))
    if draw is not None:
        trial = session.get_one(Trial, (namespace.id, draw.trial_id))
        return trial.number if draw.shown else trial.baseline

    # An episode with no task was only created to hold draws in this namespace. Its outcome comes
    # from the episode with the same id in another namespace.
    reporting = same_id if episode.is_stub else [episode]
    pair = versions_on_trial(skill)
    if pair is None or any(part.success is not None for part in reporting):
        return None
    trial = ensure_trial(session, skill, *pair)
    if trial.withhold == 0:
        return None
    shown = _chance.random() >= trial.withhold
    deadline = func.now() + timedelta(seconds=namespace.episode_deadline_seconds)
    session.add(
        Draw(
            namespace_id=namespace.id,
            episode_id=episode.id,
            skill_id=skill.id,
            trial_id=trial.id,
            shown=shown,
            withhold=trial.withhold,
            principal_id=episode.owner_id,
            model=next((part.model for part in reporting if part.model), None),
            deadline=deadline if all(part.expects_outcome for part in reporting) else None,
        )
    )
    return trial.number if shown else trial.baseline
