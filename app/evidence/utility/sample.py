"""The tasks that a namespace is scored against, and each process's copy of their vectors."""

import hashlib
import threading
from collections.abc import Iterable
from dataclasses import dataclass

from app.evidence.utility.formula import MIN_TASKS, Scorer
from app.evidence.utility.queries import (
    COUNT_SAMPLED,
    SAMPLED_TASKS,
    SAMPLED_VECTORS,
    TASK_TEXTS,
    WRITE_TASK_VECTOR,
)
from app.evidence.utility.vectors import cosines_for, embed_tasks, pack, unpack
from app.infra.registry import Registry
from app.skills.search_index.models import Model

_CACHE_BYTES = 128 * 1024 * 1024


@dataclass(frozen=True)
class Sample:
    model_id: int
    # A hash of the model and the tasks. Each score is stored with the digest of its sample.
    digest: str
    keys: list[bytes]
    scorer: Scorer


# For each database and namespace: the digest that was asked for, and the sample that was read for
# it. The least recently used entry comes first.
_cache: dict[tuple[str, int], tuple[str, Sample]] = {}
_cache_lock = threading.Lock()


def list_sampled(registry: Registry, namespace_id: int) -> dict[bytes, int | None]:
    """Each sampled task's key, in order, and the model that has embedded it."""
    values = [namespace_id, registry.settings.max_scored_tasks]
    with registry.db.driver() as connection:
        return dict(connection.execute(SAMPLED_TASKS, values, binary=True))


def count_sampled(registry: Registry, namespace_id: int) -> int:
    values = [namespace_id, registry.settings.max_scored_tasks]
    with registry.db.driver() as connection:
        ((count,),) = connection.execute(COUNT_SAMPLED, values)
    return int(count)


def read_texts(registry: Registry, namespace_id: int, keys: list[bytes]) -> dict[bytes, str]:
    """The text of each task, by key. Tasks that have been deleted meanwhile are left out."""
    with registry.db.driver() as connection:
        return dict(connection.execute(TASK_TEXTS, [namespace_id, keys], prepare=False))


def embed_sampled(registry: Registry, model: Model, namespace_id: int, keys: list[bytes]) -> None:
    texts = read_texts(registry, namespace_id, keys)
    vectors = embed_tasks(registry, model, list(texts.values()))
    rows = [(model.id, pack(v), namespace_id, key) for key, v in zip(texts, vectors, strict=True)]
    with registry.db.driver() as connection:
        connection.cursor().executemany(WRITE_TASK_VECTOR, rows)


def digest_of(model: Model, keys: Iterable[bytes]) -> str:
    return hashlib.blake2b(b"%d:" % model.id + b"".join(keys), digest_size=8).hexdigest()


def load_sample(
    registry: Registry, model: Model, namespace_id: int, digest: str, *, strict: bool = False
) -> Sample | None:
    """The sample with this digest, or else the present one. None if too few tasks are embedded.

    The tasks may have changed since the digest was stored. Unless `strict`, the sample that was
    last read for this digest is then good enough, which saves reading every vector again.
    """
    place = (registry.db.conninfo, namespace_id)
    with _cache_lock:
        asked, sample = _cache.pop(place, (None, None))
        if sample is None or digest not in (sample.digest, None if strict else asked):
            asked, sample = digest, _read(registry, model, namespace_id)
        if sample is not None:
            _cache[place] = (asked or digest, sample)
        while len(_cache) > 1 and sum(s.scorer.nbytes for _, s in _cache.values()) > _CACHE_BYTES:
            del _cache[next(iter(_cache))]
        return sample


def _read(registry: Registry, model: Model, namespace_id: int) -> Sample | None:
    values = [namespace_id, registry.settings.max_scored_tasks, model.id]
    with registry.db.driver() as connection:
        stored = dict(connection.execute(SAMPLED_VECTORS, values, binary=True))
    if len(stored) < MIN_TASKS:
        return None
    scorer = Scorer(unpack(list(stored.values())), cosines_for(model))
    return Sample(model.id, digest_of(model, stored), list(stored), scorer)
