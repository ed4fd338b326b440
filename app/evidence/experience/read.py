"""Reading a skill's experience log."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import ColumnElement, and_, case, select, true

from app.access import Caller
from app.evidence.experience.lookup import find_subject
from app.evidence.experience.model_names import shown_model
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Effect, Experience, Namespace, NoteStatus, Outcome, Principal, Skill
from app.infra.registry import Registry
from app.skills.lookup import SkillPath
from app.skills.views import FindingView, VersionRef
from app.wire import Reference, VersionNumber


class LogQuery(PageRequest):
    version: VersionNumber | None = None
    outcome: Outcome | None = None
    effect: Effect | None = None
    model: Reference | None = None
    reporter: Reference | None = None
    episode: Reference | None = None
    status: NoteStatus | None = None


class ExperienceView(VersionRef):
    id: int
    reporter: str
    outcome: Outcome
    effect: Effect | None
    note: str | None = Field(description="While pending, for its reporter and reviewers only.")
    task: str | None = Field(
        description="For its reporter and reviewers only. It goes when its episode does."
    )
    model: str | None = Field(description="Others get `other` for text that is no model's name.")
    episode: str | None = Field(description="For its reporter and reviewers only.")
    status: NoteStatus = Field(description="Whether a reviewer has seen the text, or has to.")
    findings: list[FindingView]
    created_at: datetime


def list_experiences(
    registry: Registry, caller: Caller, path: SkillPath, query: LogQuery
) -> Page[ExperienceView]:
    with registry.db.read() as session:
        _, skill = find_subject(session, caller, path)
        entries = select(Experience).filter_by(namespace_id=skill.namespace_id, skill_id=skill.id)
        # Even reviewers get hidden entries only by asking for them.
        if query.status != "hidden" or not caller.has_role("reviewer"):
            entries = entries.where(Experience.status != "hidden")
        for column, wanted in (
            (Experience.number, query.version),
            (Experience.outcome, query.outcome),
            (Experience.effect, query.effect),
            (Experience.model, query.model),
            (Experience.episode, query.episode),
            (Experience.review_status, query.status),
        ):
            if wanted is not None:
                entries = entries.where(column == wanted)
        if query.reporter is not None:
            reporter = select(Principal.id).filter_by(name=query.reporter).scalar_subquery()
            entries = entries.where(Experience.principal_id == reporter)
        return paginate(
            session,
            entries,
            query,
            by=[Experience.id],
            descending=True,
            render=lambda row: view_of(caller, path, row.Experience),
        )


def view_of(caller: Caller, path: SkillPath, entry: Experience) -> ExperienceView:
    sees_task = entry.principal_id == caller.principal_id or caller.has_role("reviewer")
    sees_note = sees_task or entry.review_status in ("unreviewed", "approved")
    # A finding can quote the text in which it was found.
    visible = {"note": sees_note, "task": sees_task}
    findings = [finding for finding in entry.findings if visible[finding["file"]]]
    return textless_view(path, entry).model_copy(
        update={
            "note": entry.note if sees_note else None,
            "task": entry.task if sees_task else None,
            "episode": entry.episode if sees_task else None,
            "model": entry.model if sees_task else shown_model(entry.model),
            "findings": [FindingView.model_validate(finding) for finding in findings],
        }
    )


def readable_task(caller: Caller) -> ColumnElement[str | None]:
    """A report's task in SQL, by the same rule as in `view_of`."""
    may_read = (
        true() if caller.has_role("reviewer") else Experience.principal_id == caller.principal_id
    )
    return case((may_read, Experience.task))


def readable_note(caller: Caller) -> ColumnElement[str | None]:
    """A report's note in SQL. Unlike in `view_of`, a pending note is null even for its reporter."""
    is_out = Experience.review_status.in_(["unreviewed", "approved"])
    return case((true() if caller.has_role("reviewer") else is_out, Experience.note))


def textless_view(path: SkillPath, entry: Experience) -> ExperienceView:
    """The reply to a write.

    Replies are stored for retries, where no deletion would reach them, so this one holds no note or
    task.
    """
    return ExperienceView(
        namespace=path.namespace,
        name=path.name,
        version=entry.number,
        id=entry.id,
        reporter=entry.principal.name,
        outcome=entry.outcome,
        effect=entry.effect,
        note=None,
        task=None,
        model=entry.model,
        episode=entry.episode,
        status=entry.review_status,
        findings=[],
        created_at=entry.created_at,
    )


def with_text(registry: Registry, caller: Caller, view: ExperienceView) -> ExperienceView:
    """Fill in a `textless_view` with the text that the log still has."""
    of_skill = and_(Experience.namespace_id == Skill.namespace_id, Experience.skill_id == Skill.id)
    with registry.db.read() as session:
        entry = session.scalar(
            select(Experience)
            .join(Skill, of_skill)
            .join(Namespace, Namespace.id == Skill.namespace_id)
            .where(Namespace.name == view.namespace, Skill.name == view.name)
            .where(Experience.id == view.id)
        )
        if entry is None:
            return view
        now = view_of(caller, SkillPath(view.namespace, view.name), entry)
    return now.model_copy(update={"status": view.status})
