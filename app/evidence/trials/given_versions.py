"""The version that an episode gets of each skill. Search, pull and context all ask here."""

from collections.abc import Collection

from sqlalchemy import BigInteger, any_, bindparam, select
from sqlalchemy.dialects.postgresql import ARRAY

from app.access import Caller
from app.episodes.ownership import claim, lock_episodes
from app.episodes.skills import add_skills
from app.episodes.trial_outcomes import expect_no_outcome
from app.errors import Conflict
from app.evidence.trials.draws import Lottery
from app.evidence.trials.lookup import MAKES_DRAWS
from app.infra.db.tables import NO_SKILL, Namespace, Skill, Version, VersionKey
from app.infra.registry import Registry
from app.skills.lookup import SkillPath, find_skill, follow_merge

_DRAWN_FOR = (
    select(Namespace, Skill)
    .join(Skill)
    .where(MAKES_DRAWS, Skill.namespace_id == any_(bindparam("places", type_=ARRAY(BigInteger))))
    .where(Skill.id == any_(bindparam("skills", type_=ARRAY(BigInteger))))
    .order_by(Skill.id)
)


def assign(
    registry: Registry,
    caller: Caller,
    episode_id: str,
    served: Collection[VersionKey],
    *,
    expects_outcome: bool = True,
    task: str | None = None,
) -> dict[VersionKey, Version | None]:
    """Maps each served version that this episode must not get to its replacement, or to None.

    The caller must be allowed to read the versions. The first call for a skill makes the draw, and
    later calls repeat it. `task` stands in while the episode has none.
    """
    # A reader can report no outcome, so its episodes would all count as failures.
    if not served or not caller.has_role("agent"):
        return {}
    with registry.db.transaction() as session:
        places, skill_ids, _ = map(list, zip(*served, strict=True))
        by_namespace: dict[Namespace, list[Skill]] = {}
        for namespace, skill in session.execute(
            _DRAWN_FOR, {"places": places, "skills": skill_ids}
        ):
            by_namespace.setdefault(namespace, []).append(skill)
        if not by_namespace:
            return {}
        same_id = lock_episodes(session, caller, episode_id)
        numbers: dict[int, int | None] = {}
        for namespace in sorted(by_namespace, key=lambda namespace: namespace.id):
            episode = claim(session, caller, same_id, namespace.id, episode_id)
            if not expects_outcome:
                expect_no_outcome(session, same_id)
            lottery = Lottery(session, namespace, episode, same_id, task)
            numbers |= lottery.numbers(by_namespace[namespace])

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
    registry: Registry,
    caller: Caller,
    path: SkillPath,
    asked: int | None,
    episode_id: str,
    *,
    expects_outcome: bool = True,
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
    if changes := assign(registry, caller, episode_id, [served], expects_outcome=expects_outcome):
        if (stand_in := changes[served]) is None:
            raise Conflict(
                "skill_withheld",
                f"{path} is withheld from this episode, to measure what it adds or because it "
                "seems to hurt. Do the task without it, and finish the episode as usual.",
            )
        drawn = stand_in.number
    # `path` names a skill that was merged into another. The caller would look a version number up
    # in the old skill, not in the skill on trial, so no number can be returned.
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
