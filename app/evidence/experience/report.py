"""Appending to a skill's experience log."""

from dataclasses import asdict

from pydantic import Field
from sqlalchemy import case, select
from sqlalchemy.orm import Session

from app.access import Caller, write
from app.episodes.ownership import EpisodeId, claim, lock_episodes
from app.episodes.redaction import scrub
from app.episodes.secrets import find_redactor
from app.episodes.skills import Contact, add_skills
from app.episodes.steps import Step
from app.episodes.tasks import task_as_in_episode
from app.errors import Conflict
from app.evidence.experience.lessons import learn, lock_lessons, repeats_hidden_note
from app.evidence.experience.lookup import find_subject, subject_version
from app.evidence.experience.read import ExperienceView, textless_view, with_text
from app.evidence.experience.tallies import count_report
from app.evidence.experience.wording import Meaning, lesson_text, understand
from app.infra.db.tables import (
    OF_TRIAL,
    Draw,
    Effect,
    Episode,
    Experience,
    Outcome,
    Skill,
    Trial,
    Version,
)
from app.infra.registry import Registry
from app.skill_format import Finding, redact_text, scan_text
from app.skills.lookup import SkillPath, follow_merge, versions_of
from app.tasks.corpus import remember_task
from app.tasks.links.votes import link_report
from app.text import CleanText
from app.wire import ModelName, RequestBody, VersionNumber, check_text_size, example


class Report(RequestBody):
    model_config = example(
        outcome="success",
        effect="helped",
        note="Run it outside a transaction, or Postgres refuses.",
        task="Add an index to orders",
    )

    outcome: Outcome
    version: VersionNumber | None = Field(
        None, description="By default the one that the episode drew, or else the one served last."
    )
    effect: Effect | None = None
    note: CleanText | None = Field(None, description="One lesson for the next agent.")
    task: CleanText | None = None
    episode: EpisodeId | None = None
    model: ModelName | None = None


def report_experience(
    registry: Registry, caller: Caller, path: SkillPath, report: Report
) -> ExperienceView:
    for field, text in (("note", report.note), ("task", report.task)):
        check_text_size(field, text, registry.settings.max_text_bytes)
    texts = _redacted(registry, caller, report)
    findings = [
        finding
        for field in ("note", "task")
        for finding in scan_text(texts[field] or "", file=field)
    ]
    lesson = lesson_text(texts["note"] or "")
    if lesson and lesson != texts["note"] and not any(finding.blocking for finding in findings):
        # A lesson joins the note's lines, and lines that are harmless apart may then form a
        # command.
        findings += [finding for finding in scan_text(lesson, file="note") if finding.blocking]
    meaning = understand(registry, lesson) if lesson else None
    view = _append(registry, caller, path, report.model_copy(update=texts), findings, meaning)
    return with_text(registry, caller, view) if texts["note"] or texts["task"] else view


def _redacted(registry: Registry, caller: Caller, report: Report) -> dict[str, str | None]:
    """Redact the report's texts together, and with the known secrets of the episode it names."""
    redactor, steps = None, [Step(action="", result=report.note)]
    if report.episode is not None and (report.note or report.task):
        with registry.db.read() as session:
            redactor = find_redactor(session, caller.principal_id, report.episode)
    task, (step,) = scrub(report.task, steps, registry.settings.max_nesting, redactor=redactor)
    texts = {"task": (task or "").strip(), "note": (step.result or "").strip()}
    kept = {field: text if lesson_text(text) else None for field, text in texts.items()}
    return kept | {"model": redact_text(report.model) if report.model else None}


@write
def _append(
    session: Session,
    caller: Caller,
    path: SkillPath,
    report: Report,
    findings: list[Finding],
    meaning: Meaning | None,
) -> ExperienceView:
    namespace, skill = find_subject(session, caller, path, "agent")
    number, model = report.version, report.model
    skill = follow_merge(session, skill, number)
    path = SkillPath(path.namespace, skill.name)
    if report.episode is not None:
        same_id = lock_episodes(session, caller, report.episode)
        episode = claim(session, caller, same_id, namespace.id, report.episode)
        number = number or _drawn_version(session, episode, skill)
        model = model or next((part.model for part in same_id if part.model), None)
        report = report.model_copy(update={"task": task_as_in_episode(report.task, same_id)})

    number = subject_version(session, caller, skill, number)
    if report.episode is not None:
        contacts: list[Contact] = (
            ["reported"] if report.effect == "unused" else ["reported", "used"]
        )
        add_skills(
            session, caller, same_id, report.episode, [(namespace.id, skill.id, number)], contacts
        )
    if report.note is not None:
        # A review locks the lessons before the task, so the same order is kept here.
        lock_lessons(session, skill.id)
        if _is_purged(session, skill, number):
            # An agent that pulled the version before its purge could quote the purged text.
            report = report.model_copy(update={"note": None})
            findings = [finding for finding in findings if finding.file != "note"]

    has_text = report.note is not None or report.task is not None
    waits = any(finding.blocking for finding in findings) or (namespace.review_notes and has_text)
    waits = waits or bool(report.note and repeats_hidden_note(session, skill, report.note))
    entry = Experience(
        namespace_id=namespace.id,
        skill_id=skill.id,
        number=number,
        principal_id=caller.principal_id,
        outcome=report.outcome,
        effect=report.effect,
        note=report.note,
        task=report.task,
        model=model,
        episode=report.episode,
        findings=[asdict(finding) for finding in findings],
        status="pending" if waits else "unreviewed",
    )
    if earlier := _already_reported(session, entry):
        return textless_view(path, earlier)

    if report.task is not None and not waits:
        entry.task_key = remember_task(session, namespace.id, report.task)
    session.add(entry)
    session.flush()
    if report.note is not None and not waits:
        learn(session, entry, meaning)
    count_report(session, entry)
    link_report(session, entry)
    return textless_view(path, entry)


def _is_purged(session: Session, skill: Skill, number: int) -> bool:
    status = select(Version.status).where(versions_of(skill), Version.number == number)
    return session.scalar(status) == "purged"


def _drawn_version(session: Session, episode: Episode, skill: Skill) -> int | None:
    drawn = session.scalar(
        select(case((Draw.shown, Trial.number), else_=Trial.baseline))
        .join_from(Draw, Trial, OF_TRIAL)
        .where(Draw.namespace_id == skill.namespace_id, Draw.episode_id == episode.id)
        .where(Draw.skill_id == skill.id)
    )
    return drawn or None


def _already_reported(session: Session, entry: Experience) -> Experience | None:
    """An equal report in the same episode, if there is one. The new report is then a retry."""
    if entry.episode is None:
        return None
    in_episode = select(Experience).filter_by(
        namespace_id=entry.namespace_id, episode=entry.episode, skill_id=entry.skill_id
    )
    for earlier in session.scalars(in_episode).all():
        if {earlier.outcome, entry.outcome} == {"success", "failure"}:
            raise Conflict(
                "outcome_already_reported",
                f"In episode {entry.episode!r} this skill's outcome was already reported as "
                f"{earlier.outcome}. It cannot be changed; use a new episode for another attempt.",
            )
        fields = ("number", "outcome", "effect", "note", "task")
        if all(getattr(earlier, field) == getattr(entry, field) for field in fields):
            return earlier
    return None
