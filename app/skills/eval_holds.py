"""What evals mean for a version's review, as SQL over versions joined to their skills."""

from sqlalchemy import ColumnElement, and_, delete, exists, func, or_, select
from sqlalchemy.orm import Session, aliased

from app.infra.db.tables import (
    EvalPrompt,
    EvalRun,
    Maintainer,
    Namespace,
    Routing,
    Skill,
    SkillName,
    Version,
)
from app.skills.lookup import versions_of

_Served = aliased(Version)
_OF_VERSION = and_(
    Routing.namespace_id == Version.namespace_id,
    Routing.skill_id == Version.skill_id,
    Routing.number == Version.number,
)

MAY_TAKE_PROMPTS = exists().where(_OF_VERSION, Routing.has_rivals, Routing.finished_at.is_(None))
TAKES_PROMPTS = exists().where(_OF_VERSION, func.jsonb_array_length(Routing.taken) > 0)

_SERVED_DIGEST = (
    select(_Served.digest)
    .where(_Served.namespace_id == Skill.namespace_id, _Served.skill_id == Skill.id)
    .where(_Served.number == Skill.served_version)
    .correlate(Skill)
    .scalar_subquery()
)
_BY_MAINTAINER = (
    exists()
    .where(Maintainer.namespace_id == Skill.namespace_id, Maintainer.skill_id == Skill.id)
    .where(Maintainer.principal_id == EvalRun.principal_id)
    .correlate(Skill, EvalRun)
)
# Whether all of the version's eval runs passed. A run counts only if it was compared with what is
# served now, and was made by a reviewer, the author or a maintainer. So nobody else can get a
# version approved or held.
_ALL_PASSED = (
    select(func.bool_and(EvalRun.passed))
    .where(EvalRun.namespace_id == Version.namespace_id, EvalRun.digest == Version.digest)
    .where(EvalRun.served_digest.is_not_distinct_from(_SERVED_DIGEST))
    .where(or_(EvalRun.by_reviewer, EvalRun.principal_id == Version.author_id, _BY_MAINTAINER))
    .correlate(Version, Skill)
    .scalar_subquery()
)
LACKS_EVAL: ColumnElement[bool] = and_(
    Namespace.require_evals, Version.status == "pending", _ALL_PASSED.is_not(True)
)


def forget_evals(session: Session, skill: Skill, version: Version) -> None:
    """Deletes the eval data that could quote a version which is being purged.

    That includes the runs that were compared with the version, and the runs of the skill's
    unpublished folders, which may hold the same text.
    """
    for table in (EvalPrompt, Routing):
        session.execute(delete(table).filter_by(**version.key._asdict()))
    others = select(Version.digest).where(versions_of(skill), Version.digest != version.digest)
    names = select(SkillName.name).filter_by(namespace_id=skill.namespace_id, skill_id=skill.id)
    session.execute(
        delete(EvalRun).where(
            EvalRun.namespace_id == skill.namespace_id,
            (EvalRun.name == skill.name) | EvalRun.name.in_(names),
            EvalRun.digest.not_in(others) | (EvalRun.served_digest == version.digest),
        )
    )
