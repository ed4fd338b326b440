"""Embedding the tasks that links and examples are found by."""

from sqlalchemy import ColumnElement, delete, func, or_, select, text
from sqlalchemy.orm import Session

from app.errors import Unavailable
from app.infra import jobs
from app.infra.db.database import driver_connection
from app.infra.db.tables import Task, TaskUse, TaskVector
from app.infra.job_types import ConsolidateLinks, IndexExamples
from app.infra.registry import Registry
from app.skills.search_index.models import Model, active_model, embed_queries
from app.skills.search_index.packing import binary_cursor, pack_vector
from app.tasks.corpus import queries

# Search embeds this many tokens of a query, so stored tasks are cut to the same length.
TASK_TOKENS = 128
# Examples come from a namespace's newest tasks, which are few enough to compare them all.
EXAMPLE_TASKS = 2000
_BATCH = 32


def want_vectors(session: Session, namespace_id: int, keys: list[bytes], use: TaskUse) -> int:
    """Mark these tasks as needing a vector. Returns how many were not marked yet."""
    return (
        driver_connection(session).execute(queries.WANT_VECTORS, [use, namespace_id, keys]).rowcount
    )


def offer_as_example(session: Session, namespace_id: int, task_key: bytes) -> None:
    if want_vectors(session, namespace_id, [task_key], "examples"):
        jobs.enqueue(session, IndexExamples(namespace_id=namespace_id), delay=1)


def index_examples(registry: Registry, *, namespace_id: int) -> None:
    examples = {"namespace_id": namespace_id, "use": "examples"}
    newest_first = select(TaskVector.id).filter_by(**examples).order_by(TaskVector.id.desc())
    too_old = TaskVector.id <= newest_first.offset(EXAMPLE_TASKS).limit(1).scalar_subquery()
    with registry.db.transaction() as session:
        session.execute(delete(TaskVector).filter_by(**examples).where(too_old))
    embed_wanted(registry, namespace_id, "examples")


def embed_wanted(registry: Registry, namespace_id: int, use: TaskUse) -> bool:
    """Embed the marked tasks. Returns False if the embedder is down; `catch_up` then retries."""
    model = active_model(registry)
    waiting = (
        select(Task.key, Task.text)
        .join(TaskVector)
        .where(_is_stale(model), TaskVector.namespace_id == namespace_id, TaskVector.use == use)
        .limit(_BATCH)
    )
    while True:
        with registry.db.read() as session:
            texts = {row.key: row.text for row in session.execute(waiting)}
        if not texts:
            return True
        try:
            vectors = embed_queries(
                registry, model, list(texts.values()), TASK_TOKENS, patient=True
            )
        except Unavailable:
            return False
        if use == "links":
            _ensure_index(registry, model.id, vectors.shape[1])
        with registry.db.driver() as connection:
            cursor = binary_cursor(connection)
            # Each update commits alone, so this never holds one row's lock while it waits for
            # another.
            for key, vector in zip(texts, vectors, strict=True):
                cursor.execute(
                    queries.WRITE_VECTOR, [model.id, pack_vector(vector), namespace_id, key, use]
                )


def catch_up(registry: Registry) -> None:
    """Queue the embedding of tasks that were missed in an outage, or that predate the model."""
    behind = select(TaskVector.namespace_id, TaskVector.use).distinct()
    behind = behind.where(_is_stale(active_model(registry)))
    with registry.db.transaction() as session:
        for namespace_id, use in session.execute(behind).all():
            job_type = ConsolidateLinks if use == "links" else IndexExamples
            jobs.enqueue(session, job_type(namespace_id=namespace_id), delay=1)


def _is_stale(model: Model) -> ColumnElement[bool]:
    # An index can serve `<` and `>`, but not `<>`.
    return or_(TaskVector.model_id < model.id, TaskVector.model_id > model.id)


def _ensure_index(registry: Registry, model_id: int, dimensions: int) -> None:
    name = f"task_vectors_hnsw_{model_id:d}"
    with registry.db.transaction() as session:
        # CREATE INDEX waits for every writer even with IF NOT EXISTS, so look the index up first.
        if session.scalar(select(func.to_regclass(name))) is None:
            session.execute(select(func.pg_advisory_xact_lock(func.hashtext(name))))
            session.execute(text(queries.create_index(name, model_id, dimensions)))
