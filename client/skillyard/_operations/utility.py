import os
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from skillyard._calls import (
    PAGE_SIZE,
    Call,
    Flow,
    PageFlow,
    as_json,
    get,
    listing,
    on_disk,
    operation,
    pages,
    parse,
    segment,
    send,
    skill_path,
)
from skillyard._refs import SkillLike, ref_of
from skillyard._sources.previews import gather
from skillyard.models import (
    Model,
    Task,
    TasksAdded,
    TasksDeleted,
    Utility,
    UtilityPreview,
    UtilityReport,
)

# Well under the registry's default limits, even if JSON spells out every character.
_BATCH_CHARACTERS = 300_000
_BATCH_TASKS = 5000


class Scoring:
    @operation
    def add_tasks(self, tasks: Iterable[str], *, namespace: str | None = None) -> Flow[TasksAdded]:
        """Add to the tasks that skills are scored against. Adding one again changes nothing."""
        added = 0
        for batch in _batches(_listed(tasks)):
            reply = yield from send(
                TasksAdded, "POST", "/v1/tasks", namespace=namespace, tasks=batch
            )
            added += reply.added
        return reply.model_copy(update={"added": added})

    @listing
    def list_tasks(
        self, *, namespace: str | None = None, contains: str | None = None
    ) -> PageFlow[Task]:
        """The task corpus, newest first. For reviewers."""
        return pages(Task, "/v1/tasks", namespace=namespace, contains=contains)

    @operation
    def delete_task(self, id: str, *, namespace: str = "default") -> Flow[None]:
        yield Call("DELETE", f"/v1/tasks/{segment(namespace)}/{segment(id)}")

    @operation
    def delete_tasks(self, ids: Iterable[str], *, namespace: str | None = None) -> Flow[int]:
        """How many were deleted. Unknown ids are passed over."""
        ids, deleted = _listed(ids), 0
        for start in range(0, len(ids), PAGE_SIZE):
            body = {"namespace": namespace, "ids": ids[start : start + PAGE_SIZE]}
            deleted += (
                yield from send(TasksDeleted, "POST", "/v1/tasks/deletions", **body)
            ).deleted
        return deleted

    @operation
    def get_utility(self, skill: SkillLike) -> Flow[Utility]:
        """The scores are None while the namespace has too few tasks."""
        return get(Utility, f"{skill_path(skill)}/utility", version=ref_of(skill).version)

    @operation
    def get_utility_report(
        self, *, namespace: str | None = None, limit: int | None = None
    ) -> Flow[UtilityReport]:
        """How the served skills fit the tasks. `limit` is the length of each list in it."""
        return get(UtilityReport, "/v1/utility", namespace=namespace, limit=limit)

    @operation
    def preview_utility(
        self,
        skills: Iterable[str | os.PathLike[str] | Mapping[str, Any] | Model],
        tasks: Iterable[str] | None = None,
        *,
        namespace: str | None = None,
        limit: int | None = None,
    ) -> Flow[UtilityPreview]:
        """The same report, publishing and storing nothing. Without `tasks`, on the namespace's.

        Each of `skills` is a path, as for `skillyard import`, or has `name` and `description`.
        """
        given = [skills] if isinstance(skills, str | os.PathLike) else list(skills)
        plain = [dict(skill) if isinstance(skill, Model) else skill for skill in given]
        found = yield from on_disk(partial(gather, plain))
        body = {
            "skills": found.described,
            "files": found.files,
            "tasks": None if tasks is None else _listed(tasks),
            "namespace": namespace,
            "limit": limit,
        }
        call = Call("POST", "/v1/utility/preview", content=as_json(body), writes=False, slow=True)
        preview = parse(UtilityPreview, (yield call))
        return preview.model_copy(update={"unreadable": found.unreadable + preview.unreadable})


def _listed(texts: Iterable[str]) -> list[str]:
    # A lone string would be taken a character at a time.
    return [texts] if isinstance(texts, str) else list(texts)


def _batches(tasks: list[str]) -> list[list[str]]:
    batches: list[list[str]] = [[]]
    size = 0
    for task in tasks:
        size += len(task)
        if size > _BATCH_CHARACTERS or len(batches[-1]) == _BATCH_TASKS:
            batches.append([])
            size = len(task)
        batches[-1].append(task)
    return batches
