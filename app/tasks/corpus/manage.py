"""Posting, listing and deleting a namespace's tasks."""

from datetime import datetime
from typing import Annotated

from pydantic import Field
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.access import Caller, audit, find_namespace, within_reach, write
from app.errors import NotFound
from app.infra.db.database import driver_connection
from app.infra.db.paging import MAX_PAGE_SIZE, Page, PageRequest, paginate
from app.infra.db.tables import Namespace, Task
from app.infra.registry import Registry
from app.settings import Settings
from app.skill_format import redact_text
from app.skills.utility_scores import refresh_scores_later
from app.tasks.corpus import queries
from app.tasks.corpus.tasks import cut, task_key
from app.text import CleanText
from app.wire import Reference, Reply, RequestBody, check_text_size, example

MAX_TASKS_PER_REQUEST = 50_000

TaskList = Annotated[list[CleanText], Field(max_length=MAX_TASKS_PER_REQUEST)]


class NewTasks(RequestBody):
    model_config = example(tasks=["Find out why the nightly export is slow."])

    namespace: Reference | None = None
    tasks: TaskList


class TasksAdded(Reply):
    namespace: str
    added: int = Field(description="Blank tasks and those already known are not added.")
    task_count: int = Field(description="The distinct tasks that the namespace now has.")


class TasksQuery(PageRequest):
    namespace: Reference | None = Field(None, description="By default, all that you may read.")
    contains: CleanText | None = Field(None, description="Text to look for, in any case.")


class TaskView(Reply):
    namespace: str
    id: str
    task: str
    posted: bool = Field(description="False if only episodes and experiences have named it.")
    created_at: datetime


class Deletion(RequestBody):
    model_config = example(ids=["5d41402abc4b2a76b9719d911017c592"])

    namespace: Reference | None = None
    ids: Annotated[list[Reference], Field(max_length=MAX_PAGE_SIZE)]


class TasksDeleted(Reply):
    deleted: int = Field(description="Unknown ids are passed over.")


def distinct_tasks(settings: Settings, tasks: list[str]) -> dict[bytes, str]:
    """The tasks by key, in order of key.

    They are redacted first, since a cut could halve a secret.
    """
    for position, task in enumerate(tasks):
        check_text_size(f"tasks[{position}]", task, settings.max_text_bytes)
    texts = {cut(redact_text(task)) for task in set(tasks)} - {""}
    return dict(sorted((task_key(text), text) for text in texts))


def add_tasks(registry: Registry, caller: Caller, request: NewTasks) -> TasksAdded:
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, request.namespace, "agent")
    return _store(registry, caller, namespace, distinct_tasks(registry.settings, request.tasks))


@write
def _store(
    session: Session, caller: Caller, namespace: Namespace, tasks: dict[bytes, str]
) -> TasksAdded:
    values = [namespace.id, list(tasks), list(tasks.values())]
    ((added,),) = driver_connection(session).execute(queries.POST_TASKS, values)
    if added:
        _record_change(session, caller, namespace, "tasks.add", added)
    count = select(func.count()).where(Task.namespace_id == namespace.id)
    return TasksAdded(
        namespace=namespace.name, added=added, task_count=session.execute(count).scalar_one()
    )


def list_tasks(registry: Registry, caller: Caller, query: TasksQuery) -> Page[TaskView]:
    with registry.db.read() as session:
        tasks = (
            select(
                Namespace.name.label("namespace"),
                func.encode(Task.key, "hex").label("id"),
                Task.text.label("task"),
                Task.posted,
                Task.created_at,
            )
            .join(Task, Task.namespace_id == Namespace.id)
            .where(within_reach(session, caller, Task.namespace_id, query.namespace))
        )
        caller.require("reviewer")
        if query.contains:
            tasks = tasks.where(Task.text.icontains(query.contains, autoescape=True))
        order = [Task.namespace_id, Task.id]
        return paginate(
            session, tasks, query, by=order, descending=True, render=TaskView.model_validate
        )


@write
def delete_tasks(session: Session, caller: Caller, request: Deletion) -> TasksDeleted:
    namespace = find_namespace(session, caller, request.namespace, "reviewer")
    chosen = delete(Task).where(
        Task.namespace_id == namespace.id, Task.key.in_([_key(id) for id in request.ids])
    )
    deleted = len(session.execute(chosen.returning(Task.id)).all())
    if deleted:
        _record_change(session, caller, namespace, "tasks.delete", deleted)
    return TasksDeleted(deleted=deleted)


def delete_task(registry: Registry, caller: Caller, namespace: str, id: str) -> None:
    request = Deletion.model_construct(namespace=namespace, ids=[id])
    if not delete_tasks(registry, caller, request).deleted:
        raise NotFound("task_not_found", "There is no task with this id. GET /v1/tasks lists them.")


def _key(id: str) -> bytes:
    try:
        return bytes.fromhex(id)
    except ValueError:
        return b""


def _record_change(
    session: Session, caller: Caller, namespace: Namespace, action: str, count: int
) -> None:
    audit.record(session, caller.principal_id, action, namespace_id=namespace.id, count=count)
    refresh_scores_later(session, namespace.id)
