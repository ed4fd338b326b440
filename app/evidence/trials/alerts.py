"""Harm that too few principals confirm: warning agents of it, and asking reviewers about it."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import Field
from sqlalchemy import and_, select
from sqlalchemy.orm import Session

from app.access import Caller, audit, within_reach, write
from app.errors import Conflict
from app.evidence.trials import wording
from app.evidence.trials.lookup import OF_VERSION
from app.evidence.trials.queries import HARM_FOUND
from app.evidence.trials.ranking_boost import update_standing
from app.evidence.trials.read import view_trial
from app.evidence.trials.views import TrialView
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import NO_SKILL, Namespace, Skill, Trial, Version
from app.infra.registry import Registry
from app.skills.lookup import OF_SKILL, SkillPath, find_skill, find_version
from app.skills.views import VersionRef, VersionState, is_promotable, state_of
from app.wire import Message, Reference

_IS_RAISED = and_(
    Trial.dismissed_at.is_(None),
    Version.status == "approved",
    Version.decided_at < Trial.alerted_at,
    # A corroborated `hurts` needs no alert, since the registry has already acted on it. Nor does a
    # candidate that has since been let in to replace the served version.
    ~(Trial.corroborated & (Trial.verdict == "hurts")),
    (Trial.baseline == NO_SKILL) | Version.rollout.is_not(None),
)


class AlertsQuery(PageRequest):
    namespace: Reference | None = None


class Alert(TrialView, VersionRef):
    promotable: bool = Field(description="Whether promoting the version would serve it now.")


# The names of a namespace and a skill, and a version's number.
NamedVersion = tuple[str, str, int]


class Harm(NamedTuple):
    warnings: dict[NamedVersion, Message]
    to_caller: set[NamedVersion]


def find_harm(registry: Registry, caller: Caller, versions: Collection[NamedVersion]) -> Harm:
    harm = Harm({}, set())
    if not versions:
        return harm
    namespaces, names, numbers = map(list, zip(*versions, strict=True))
    values = {"namespaces": namespaces, "names": names, "numbers": numbers}
    with registry.db.driver() as connection:
        rows = connection.execute(HARM_FOUND, values | {"principal": caller.principal_id})
        for namespace, name, number, baseline, warns, harmed_caller in rows:
            if warns or harmed_caller:
                harm.warnings[namespace, name, number] = wording.harm_warning(
                    baseline or None, to_caller=harmed_caller
                )
            if harmed_caller:
                harm.to_caller.add((namespace, name, number))
    return harm


def list_alerts(registry: Registry, caller: Caller, query: AlertsQuery) -> Page[Alert]:
    with registry.db.read() as session:
        alerts = (
            select(Namespace, Skill, Trial, Version)
            .join(Skill, Skill.namespace_id == Namespace.id)
            .join(Version, OF_SKILL)
            .join(Trial, OF_VERSION)
            .where(_IS_RAISED, within_reach(session, caller, Trial.namespace_id, query.namespace))
        )
        caller.require("reviewer")
        return paginate(
            session,
            alerts,
            query,
            by=[Trial.id],
            render=lambda row: Alert(
                **dict(view_trial(session, *row[:3])),
                namespace=row[0].name,
                name=row[1].name,
                promotable=is_promotable(row.Skill, row.Version),
            ),
        )


@write
def dismiss_alert(session: Session, caller: Caller, path: SkillPath, number: int) -> VersionState:
    """Ends the warnings to agents. Principals that were harmed still do not get the version."""
    skill = find_skill(session, caller, path, "reviewer", lock=True)
    version = find_version(session, caller, skill, number)
    of_version = select(Trial).filter_by(**version.key._asdict()).join(Version, OF_VERSION)
    raised = session.scalars(of_version.where(_IS_RAISED)).all()
    if not raised:
        raise Conflict(
            "no_alert",
            f"{skill.name} version {number} has no alert. Someone else may have dismissed it.",
        )
    for trial in raised:
        trial.dismissed_at = datetime.now(UTC)
    audit.record(
        session,
        caller.principal_id,
        "trial.dismiss",
        namespace_id=skill.namespace_id,
        skill=skill.name,
        version=number,
    )
    update_standing(session, version.key)
    return state_of(path.namespace, skill, version)
