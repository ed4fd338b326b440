"""Which skills an episode was offered, was denied, used and reported on. Each counts once."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import and_, exists, func, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace, within_reach
from app.episodes.ownership import claim, lock_episodes
from app.episodes.skill_names import NamedSkills, find_used
from app.episodes.skill_queries import ADD_TO_STORED_EPISODE
from app.episodes.trial_outcomes import expect_no_outcome
from app.episodes.views import SkillInEpisode
from app.errors import Forbidden
from app.infra.db.tables import Episode, EpisodeSkill, Namespace, Skill, VersionKey
from app.infra.registry import Registry
from app.skills.lookup import OF_SKILL, find_ids, visible_to

Contact = Literal["offered", "withheld", "used", "reported"]
CONTACTS: tuple[Contact, ...] = get_args(Contact)
# The ids of a namespace and a skill, and the version's number if it is known.
SkillKey = tuple[int, int, int | None]

_rows = EpisodeSkill.__table__.c
_insert = insert(EpisodeSkill)
_UPSERT = _insert.on_conflict_do_update(
    index_elements=["namespace_id", "episode_id", "skill_id"],
    set_={contact: _rows[contact] | _insert.excluded[contact] for contact in CONTACTS}
    | {"number": func.coalesce(_insert.excluded.number, _rows.number)},
)


def record_skills(
    registry: Registry,
    caller: Caller,
    episode_id: str,
    skills: Collection[VersionKey],
    contact: Literal["offered", "used"],
    *,
    expects_outcome: bool = True,
) -> None:
    """For use cases that otherwise only read. A reader's token writes nothing."""
    if not skills or not caller.has_role("agent"):
        return
    namespaces, skill_ids, numbers = map(list, zip(*skills, strict=True))
    values = {
        "owner": caller.principal_id,
        "key": episode_id,
        "namespaces": namespaces,
        "skills": skill_ids,
        "numbers": numbers,
        "used": contact == "used",
        "expects_outcome": expects_outcome,
    }
    with registry.db.driver() as connection:
        ((recorded,),) = connection.execute(ADD_TO_STORED_EPISODE, values)
    if recorded == len(skills):
        return
    with registry.db.transaction() as session:
        same_id = lock_episodes(session, caller, episode_id)
        add_skills(session, caller, same_id, episode_id, skills, [contact])
        if not expects_outcome:
            expect_no_outcome(session, same_id)


def record_versions(
    registry: Registry,
    caller: Caller,
    episode_id: str,
    namespace: str,
    versions: dict[str, int],
    contact: Literal["offered", "used"],
) -> None:
    """Like `record_skills`, but takes version numbers by skill name, in one namespace."""
    if not versions or not caller.has_role("agent"):
        return
    with registry.db.read() as session:
        namespace_id = find_namespace(session, caller, namespace).id
        ids = find_ids(session, namespace_id, versions.keys())
    keys = [VersionKey(namespace_id, skill_id, versions[name]) for name, skill_id in ids.items()]
    record_skills(registry, caller, episode_id, keys, contact)


def add_skills(
    session: Session,
    caller: Caller,
    same_id: list[Episode],
    episode_id: str,
    skills: Iterable[SkillKey],
    contacts: Collection[Contact],
    at: datetime | None = None,
) -> None:
    """Needs the episode's lock. A skill of another namespace is recorded on the stub there."""
    common = {contact: contact in contacts for contact in CONTACTS} | ({"at": at} if at else {})
    rows = {}
    for namespace_id, skill_id, number in sorted(skills, key=lambda key: key[:2]):
        # The id may be another principal's in that namespace. Counting must not fail the request.
        with suppress(Forbidden):
            rows[skill_id] = common | {
                "namespace_id": namespace_id,
                "episode_id": claim(session, caller, same_id, namespace_id, episode_id).id,
                "skill_id": skill_id,
                "number": number,
                "principal_id": caller.principal_id,
            }
    if rows:
        session.connection().execute(_UPSERT, list(rows.values()))


def add_used(
    session: Session, caller: Caller, same_id: list[Episode], episode: Episode, names: Sequence[str]
) -> None:
    found = find_used(session, caller, NamedSkills(names), episode.namespace_id)
    skills = [(namespace_id, skill_id, None) for namespace_id, skill_id in found]
    add_skills(session, caller, same_id, episode.key, skills, ["used"], episode.started_at)


def backdate_uses(session: Session, same_id: Sequence[Episode], started_at: datetime) -> None:
    """A skill that is named in `skills_used` has no time of use, so it gets the episode's start."""
    keys = [(episode.namespace_id, episode.id) for episode in same_id]
    session.execute(
        update(EpisodeSkill)
        .where(tuple_(EpisodeSkill.namespace_id, EpisodeSkill.episode_id).in_(keys))
        .where(EpisodeSkill.number.is_(None), ~EpisodeSkill.withheld, EpisodeSkill.at != started_at)
        .values(at=started_at)
        .execution_options(synchronize_session=False)
    )


def skills_of(session: Session, caller: Caller, episode: Episode) -> list[SkillInEpisode]:
    """The episode's skills in every namespace, limited to those that the caller may see."""
    of_skill = and_(
        Skill.namespace_id == EpisodeSkill.namespace_id, Skill.id == EpisodeSkill.skill_id
    )
    rows = session.execute(
        select(
            Namespace.name.label("namespace"),
            Skill.name,
            EpisodeSkill.number.label("version"),
            *(_rows[contact] for contact in CONTACTS),
        )
        .join_from(Episode, EpisodeSkill)
        .join(Skill, of_skill)
        .join(Namespace, Namespace.id == Skill.namespace_id)
        .where(Episode.owner_id == episode.owner_id, Episode.key == episode.key)
        .where(within_reach(session, caller, Episode.namespace_id, None))
        .where(exists().where(OF_SKILL, visible_to(caller)))
        .order_by(Namespace.name, Skill.name)
    )
    return [SkillInEpisode.model_validate(row) for row in rows]
