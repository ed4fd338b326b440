from typing import Annotated

from fastapi import Query

from app.evidence.experience import erasure, memory, moderation, read
from app.evidence.experience.memory import Memory, MemoryQuery
from app.evidence.experience.moderation import NotesQuery, NoteVerdict
from app.evidence.experience.read import ExperienceView, LogQuery
from app.evidence.experience.report import Report, report_experience
from app.infra.db.paging import Page
from app.web.api.paths import SKILL, IdInPath, SkillInPath
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("experience")


@router.post(SKILL + "/experiences", status_code=201, responses={409: {}})
def add_experience(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, body: Report
) -> ExperienceView:
    """Say how it went. Secrets are redacted, and the text passes the same checks as a skill."""
    return report_experience(registry, caller, skill, body)


@router.get(SKILL + "/experiences")
def list_experiences(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    skill: SkillInPath,
    query: Annotated[LogQuery, Query()],
) -> Page[ExperienceView]:
    """The log, newest first. Reviewers can ask for hidden entries with `status`."""
    return read.list_experiences(registry, caller, skill, query)


@router.post(SKILL + "/experiences/{id}/reviews", responses={409: {}})
def review_experience(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    skill: SkillInPath,
    id: IdInPath,
    body: NoteVerdict,
) -> ExperienceView:
    """Hide an entry from the log, the memory and the counts, or approve it. For reviewers.

    Approving what another reviewer has hidden is a conflict.
    """
    return moderation.review_experience(registry, caller, skill, id, body)


@router.delete(SKILL + "/experiences/{id}", status_code=204)
def erase_experience(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, id: IdInPath
) -> None:
    """Erase an entry for good, with its part in the memory, counts and links. For admins."""
    erasure.erase_experience(registry, caller, skill, id)


@router.get("/notes")
def list_pending_notes(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[NotesQuery, Query()]
) -> Page[ExperienceView]:
    """Entries whose text waits for a reviewer, oldest first."""
    return moderation.list_pending_notes(registry, caller, query)


@router.get(SKILL + "/memory")
def get_memory(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    skill: SkillInPath,
    query: Annotated[MemoryQuery, Query()],
) -> Memory:
    """The lessons that matter most for the task `q`."""
    return memory.get_memory(registry, caller, skill, query)


@router.delete(SKILL + "/memory/{id}", status_code=204)
def hide_lesson(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, id: IdInPath
) -> None:
    """Hide every entry behind a lesson, also one that came through a merge. For reviewers."""
    moderation.hide_lesson(registry, caller, skill, id)
