from typing import Annotated

from fastapi import Query

from app.infra.db.paging import Page
from app.tasks.corpus import manage
from app.tasks.corpus.manage import (
    Deletion,
    NewTasks,
    TasksAdded,
    TasksDeleted,
    TasksQuery,
    TaskView,
)
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("utility")


@router.post("/tasks")
def add_tasks(registry: CurrentRegistry, caller: CurrentCaller, body: NewTasks) -> TasksAdded:
    """Add to the tasks that skills are scored against. Each is redacted, then cut to 500
    characters."""
    return manage.add_tasks(registry, caller, body)


@router.get("/tasks")
def list_tasks(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[TasksQuery, Query()]
) -> Page[TaskView]:
    """The task corpus, newest first within a namespace. For reviewers."""
    return manage.list_tasks(registry, caller, query)


@router.post("/tasks/deletions")
def delete_tasks(registry: CurrentRegistry, caller: CurrentCaller, body: Deletion) -> TasksDeleted:
    """Take many tasks out of the corpus. For reviewers."""
    return manage.delete_tasks(registry, caller, body)


@router.delete("/tasks/{namespace}/{id}", status_code=204)
def delete_task(registry: CurrentRegistry, caller: CurrentCaller, namespace: str, id: str) -> None:
    """Take a task out of the corpus. Episodes and experiences keep their copy. For reviewers."""
    manage.delete_task(registry, caller, namespace, id)
