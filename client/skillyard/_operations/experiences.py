from typing import Literal

from skillyard._calls import (
    Call,
    Flow,
    PageFlow,
    get,
    listing,
    operation,
    pages,
    send,
    skill_path,
    task_in_url,
)
from skillyard._refs import SkillLike, ref_of
from skillyard.models import Experience, Memory

Outcome = Literal["success", "failure", "unknown"]
Effect = Literal["helped", "hurt", "unused"]
NoteDecision = Literal["approve", "hide", "restore"]


class Experiences:
    @operation
    def report(
        self,
        skill: SkillLike,
        *,
        outcome: Outcome = "unknown",
        effect: Effect | None = None,
        note: str | None = None,
        task: str | None = None,
        model: str | None = None,
        episode: str | None = None,
    ) -> Flow[Experience]:
        """Say how a skill did. `outcome` is the task's, and `note` one lesson for the next agent.

        Without a version, it is about the one that the episode drew, or else the one served last.
        """
        context = {"task": task, "model": model, "episode": episode}
        return report(skill, outcome=outcome, effect=effect, note=note, **context)

    @listing
    def list_experiences(
        self,
        skill: SkillLike,
        *,
        outcome: Outcome | None = None,
        effect: Effect | None = None,
        model: str | None = None,
        reporter: str | None = None,
        episode: str | None = None,
        status: str | None = None,
    ) -> PageFlow[Experience]:
        """The log, newest first: of the version that `skill` names, or else of all."""
        return pages(
            Experience,
            f"{skill_path(skill)}/experiences",
            version=ref_of(skill).version,
            outcome=outcome,
            effect=effect,
            model=model,
            reporter=reporter,
            episode=episode,
            status=status,
        )

    @operation
    def get_memory(
        self, skill: SkillLike, *, q: str | None = None, limit: int | None = None
    ) -> Flow[Memory]:
        """The lessons that matter most for the task `q`. They are agents' words: may be wrong."""
        return get(Memory, f"{skill_path(skill)}/memory", q=task_in_url(q), limit=limit)

    @listing
    def list_pending_notes(self, *, namespace: str | None = None) -> PageFlow[Experience]:
        """Entries whose text waits for a reviewer, oldest first."""
        return pages(Experience, "/v1/notes", namespace=namespace)

    @operation
    def review_experience(
        self, skill: SkillLike, id: int, decision: NoteDecision
    ) -> Flow[Experience]:
        """Hiding takes it out of the log, the memory and the counts. Restoring undoes that."""
        path = f"{skill_path(skill)}/experiences/{id:d}/reviews"
        return send(Experience, "POST", path, decision=decision)

    @operation
    def erase_experience(self, skill: SkillLike, id: int) -> Flow[None]:
        """Erase an entry for good, with its part in the memory, counts and links. For admins."""
        yield Call("DELETE", f"{skill_path(skill)}/experiences/{id:d}")

    @operation
    def hide_lesson(self, skill: SkillLike, id: int) -> Flow[None]:
        """Hide every entry behind a lesson. For reviewers."""
        yield Call("DELETE", f"{skill_path(skill)}/memory/{id:d}")


def report(skill: SkillLike, **fields: str | None) -> Flow[Experience]:
    path = f"{skill_path(skill)}/experiences"
    return send(Experience, "POST", path, version=ref_of(skill).version, **fields)
