"""Finding skills to retire: those that fail, cost more for no gain, or are no longer needed."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Float, and_, cast, exists, func, select
from sqlalchemy.orm import Session

from app.infra.db.tables import (
    Draw,
    EpisodeSkill,
    Experience,
    InducedSkill,
    Namespace,
    ReportTally,
    Skill,
    Standing,
    Utility,
    Version,
    WorkflowCall,
)
from app.learning.curation.costly import find_costly
from app.learning.curation.suggestions import Suggestion
from app.skills.lookup import IS_SERVED

MIN_REPORTS = 10
MAX_SUCCESS_RATE = 0.25
# With fewer reports, or uses, in the whole namespace, silence about one skill means nothing.
MIN_NAMESPACE_REPORTS = 50
# With few tasks to compare against, good skills look off-topic. Of skills written for a set of
# tasks, 80% looked off-topic against 20 of those tasks, and 13% against 198.
MIN_OFF_TOPIC_TASKS = 200


def suggest_retirements(session: Session, namespace: Namespace) -> list[Suggestion]:
    """Suggests retirements, with the strongest cause first.

    A skill is never suggested if a trial showed that it helps, or if a workflow calls it.
    """
    called = called_skills(session, namespace.id)
    return [
        suggestion
        for find in (_failing, _costly, _outgrown, _off_topic, _unused)
        for suggestion in find(session, namespace)
        if suggestion.skill_id not in called
    ]


def called_skills(session: Session, namespace_id: int) -> set[int]:
    """The skills that a served or on-trial workflow calls. Retiring them would break it."""
    of_workflow = and_(
        WorkflowCall.namespace_id == Skill.namespace_id,
        WorkflowCall.skill_id == Skill.id,
        WorkflowCall.number.in_([Skill.served_version, Skill.candidate_version]),
    )
    callees = select(WorkflowCall.callee_id).join(Skill, of_workflow).distinct()
    return set(session.scalars(callees.where(WorkflowCall.namespace_id == namespace_id)))


def of_served_version(table: Any) -> ColumnElement[bool]:
    return and_(
        table.namespace_id == Skill.namespace_id,
        table.skill_id == Skill.id,
        table.number == Skill.served_version,
    )


def is_proven(session: Session, skill: Skill) -> bool:
    standing = session.get(Standing, (skill.namespace_id, skill.id, skill.served_version))
    return standing is not None and standing.verdict == "helps"


def _unproven(namespace: Namespace) -> ColumnElement[bool]:
    proven = exists().where(of_served_version(Standing), Standing.verdict == "helps")
    return and_(Skill.namespace_id == namespace.id, Skill.served_version.is_not(None), ~proven)


def _failing(session: Session, namespace: Namespace) -> Iterator[Suggestion]:
    decided = func.sum(ReportTally.successes + ReportTally.failures)
    by_principal = (
        select(
            Skill.id,
            Skill.served_version,
            decided.label("reports"),
            (cast(func.sum(ReportTally.successes), Float) / decided).label("rate"),
        )
        .join(ReportTally, of_served_version(ReportTally))
        .where(_unproven(namespace))
        .group_by(Skill.id, Skill.served_version, ReportTally.principal_id)
        .having(decided > 0)
        .subquery()
    )
    # Each principal's rate counts once, however many reports it sent.
    reports, rate = func.sum(by_principal.c.reports), func.avg(by_principal.c.rate)
    failing = (
        select(by_principal.c.id, by_principal.c.served_version, reports, func.count(), rate)
        .group_by(by_principal.c.id, by_principal.c.served_version)
        .having(func.count() >= namespace.trial_min_principals, reports >= MIN_REPORTS)
        .having(rate <= MAX_SUCCESS_RATE)
    )
    for skill_id, number, count, principals, observed in session.execute(failing):
        yield Suggestion(
            skill_id,
            "failing",
            f"{principals} principals succeeded with version {number} in {observed:.0%} of their "
            f"attempts, over {count} reports. That is an observed rate: its tasks may be hard.",
            {"reports": int(count), "reporters": principals, "observed_success_rate": observed},
            basis=f"failing {skill_id}@{number}",
            weight=int(count),
        )


def _costly(session: Session, namespace: Namespace) -> Iterator[Suggestion]:
    return find_costly(session, namespace, _unproven(namespace))


def _outgrown(session: Session, namespace: Namespace) -> Iterator[Suggestion]:
    """Includes outgrown skills that still wait for review, so that nobody has to review them."""
    helped = exists().where(of_served_version(ReportTally), ReportTally.helped > 0)
    proven = exists().where(of_served_version(Standing), Standing.verdict == "helps")
    of_name = and_(InducedSkill.namespace_id == Skill.namespace_id, InducedSkill.name == Skill.name)
    outgrown = (
        select(Skill.id, Skill.served_version)
        .join(InducedSkill, of_name)
        .where(Skill.namespace_id == namespace.id, Skill.retired_at.is_(None))
        .where(InducedSkill.is_outgrown, ~helped, ~proven)
    )
    for skill_id, number in session.execute(outgrown):
        yield Suggestion(
            skill_id,
            "outgrown",
            "Induction made it, and would not make it from the episodes that are stored now. No "
            "agent reports that it helped.",
            {},
            basis=f"outgrown {skill_id}@{number}",
        )


def _off_topic(session: Session, namespace: Namespace) -> Iterator[Suggestion]:
    helped = exists().where(of_served_version(ReportTally), ReportTally.helped > 0)
    off_topic = (
        select(Skill.id, Skill.served_version, Utility.reach, Utility.task_count)
        .join(Utility, of_served_version(Utility))
        .where(_unproven(namespace), Utility.verdict == "off_topic", ~helped)
        .where(Utility.task_count >= MIN_OFF_TOPIC_TASKS)
    )
    for skill_id, number, reach, tasks in session.execute(off_topic):
        yield Suggestion(
            skill_id,
            "off_topic",
            f"It is near {reach or 0:.1%} of this namespace's {tasks} tasks, and no agent reports "
            "that it helped.",
            {"reach": reach, "task_count": tasks},
            basis=f"off_topic {skill_id}@{number}",
            weight=tasks,
        )


def _unused(session: Session, namespace: Namespace) -> Iterator[Suggestion]:
    since = datetime.now(UTC) - timedelta(days=namespace.unused_days)
    recent = select(Experience.skill_id, func.count()).where(
        Experience.namespace_id == namespace.id, Experience.created_at >= since
    )
    reported = dict(session.execute(recent.group_by(Experience.skill_id)).all())
    total = sum(reported.values())
    uses = _uses_since(session, namespace, since)
    # The record of a use is deleted with its episode. If episodes are kept for less than
    # `unused_days`, the uses therefore cover only part of the period.
    sees_whole_period = not 0 < namespace.episode_retention_days < namespace.unused_days
    if max(total, sum(uses.values()) if sees_whole_period else 0) < MIN_NAMESPACE_REPORTS:
        return
    found = select(Draw.skill_id).where(Draw.namespace_id == namespace.id)
    used = {*reported, *uses, *session.scalars(found.where(Draw.drawn_at >= since).distinct())}
    old = (
        select(Skill.id, Skill.served_version)
        .join(Version, IS_SERVED)
        .where(_unproven(namespace), Version.decided_at < since)
    )
    for skill_id, number in session.execute(old):
        if skill_id not in used:
            yield Suggestion(
                skill_id,
                "unused",
                f"None of the {total} reports of the last {namespace.unused_days} days is about "
                "it, and no stored episode was offered it or used it. An agent that is not "
                "connected may still use an installed copy.",
                {"days": namespace.unused_days, "namespace_reports": total},
                basis=f"unused {skill_id}@{number}",
            )


def _uses_since(session: Session, namespace: Namespace, since: datetime) -> dict[int, int]:
    """For each skill that was offered to or used by an episode, how many episodes used it.

    A skill that was only offered is included with a count of 0, since an agent can follow a skill
    in its prompt without leaving a trace.
    """
    uses = (
        select(EpisodeSkill.skill_id, func.count().filter(EpisodeSkill.used))
        .where(EpisodeSkill.namespace_id == namespace.id, EpisodeSkill.at >= since)
        .group_by(EpisodeSkill.skill_id)
    )
    return dict(session.execute(uses).all())
