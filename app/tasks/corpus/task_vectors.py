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

# As much of a task as a search embeds.
TASK_TOKENS = 128
# Examples come from a namespace's newest tasks, which are few enough to compare them all.
EXAMPLE_TASKS = 2000
_BATCH = 32

_WANT = """
    INSERT INTO task_vectors (namespace_id, task_key, use)
    SELECT namespace_id, key, %s FROM tasks WHERE namespace_id = %s AND key = ANY (%s) FOR KEY SHARE
    ON CONFLICT DO NOTHING
"""
_WRITE = """
    UPDATE task_vectors SET model_id = %s, embedding = %s::halfvec
    WHERE (namespace_id, task_key, use) = (%s, %s, %s)
"""


def want_vectors(session: Session, namespace_id: int, keys: list[bytes], use: TaskUse) -> int:
    """How many of them are new."""
    return driver_connection(session).execute(_WANT, [use, namespace_id, keys]).rowcount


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
    """False if the embedder is down. `catch_up` then tries again."""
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
            vectors = embed_queries(registry, model, list(texts.values()), TASK_TOKENS)
        except Unavailable:
            return False
        if use == "links":
            _ensure_index(registry, model.id, vectors.shape[1])
        with registry.db.driver() as connection:
            cursor = binary_cursor(connection)
            # One at a time, so that no lock is held while another is awaited.
            for key, vector in zip(texts, vectors, strict=True):
                cursor.execute(_WRITE, [model.id, pack_vector(vector), namespace_id, key, use])


def catch_up(registry: Registry) -> None:
    """After the embedder was down, or the model changed."""
    behind = select(TaskVector.namespace_id, TaskVector.use).distinct()
    behind = behind.where(_is_stale(active_model(registry)))
    with registry.db.transaction() as session:
        for namespace_id, use in session.execute(behind).all():
            job_type = ConsolidateLinks if use == "links" else IndexExamples
            jobs.enqueue(session, job_type(namespace_id=namespace_id), delay=1)


def _is_stale(model: Model) -> ColumnElement[bool]:
    # As two ranges, which an index can serve.
    return or_(TaskVector.model_id < model.id, TaskVector.model_id > model.id)


def _ensure_index(registry: Registry, model_id: int, dimensions: int) -> None:
    name = f"task_vectors_hnsw_{model_id:d}"
    with registry.db.transaction() as session:
        # Even with IF NOT EXISTS, creating it would wait for every writer.
        if session.scalar(select(func.to_regclass(name))) is None:
            session.execute(select(func.pg_advisory_xact_lock(func.hashtext(name))))
            session.execute(
                text(
                    f"CREATE INDEX IF NOT EXISTS {name} ON task_vectors"
                    f" USING hnsw ((embedding::halfvec({dimensions:d})) halfvec_ip_ops)"
                    f" WHERE model_id = {model_id:d} AND use = 'links'"
                )
            )
