"""Reading a namespace's newest runs as witnesses.

Nothing is stored for this, so it holds for runs of any age, and a deleted run stops vouching at
once. Each process keeps what it has read, as hashes, and reads only the runs that changed.
"""

from dataclasses import dataclass
from itertools import groupby
from threading import Lock
from typing import Any

from app.episodes.recall_index.entries import TakenStep
from app.infra.db.database import DriverConnection
from app.retrieval.sharing.common_terms import CommonTerms
from app.retrieval.sharing.witnesses import Witness, read_witness

SAMPLED_RUNS = 200
_STEPS = 30
_CHARACTERS = 4000
_KEPT_NAMESPACES = 32

# A run's steps are replaced together, so the first one's row version tells when they were.
_NEWEST = f"""
    SELECT id, task_key, least(step_count, {_STEPS}), (
        SELECT xmin::text FROM episode_steps
        WHERE (namespace_id, episode_id, position) = (e.namespace_id, e.id, 0))
    FROM episodes e WHERE namespace_id = %s AND step_count > 0
    ORDER BY id DESC LIMIT {SAMPLED_RUNS}
"""
_OBSERVATION = "whole_observation(namespace_id, episode_id, observed_steps, observation)"
_TEXTS = f"""
    SELECT e.id, left(e.task, {_CHARACTERS}), s.action, s.seen, s.result
    FROM episodes e, LATERAL (
        SELECT position, action, left(result, {_CHARACTERS}) AS result,
            left(coalesce(nullif({_OBSERVATION}, ''), state), {_CHARACTERS}) AS seen
        FROM episode_steps
        WHERE (namespace_id, episode_id) = (e.namespace_id, e.id) AND position < {_STEPS}
        OFFSET 0) s
    WHERE e.namespace_id = %s AND e.id = ANY(%s::int8[]) ORDER BY e.id, s.position
"""


@dataclass(frozen=True)
class _Sample:
    # By the row of `_NEWEST`.
    witnesses: dict[tuple[Any, ...], Witness]
    common: CommonTerms


_kept: dict[tuple[str, int], _Sample] = {}
_keeping = Lock()


def common_terms(connection: DriverConnection, database: str, namespace_id: int) -> CommonTerms:
    runs = [tuple(row) for row in connection.execute(_NEWEST, [namespace_id], prepare=True)]
    sample = _kept.get((database, namespace_id))
    if sample is None or list(sample.witnesses) != runs:
        known = sample.witnesses if sample else {}
        read = _read(connection, namespace_id, [run[0] for run in runs if run not in known])
        found = {run: known.get(run) or read.get(run[0]) for run in runs}
        witnesses = {run: witness for run, witness in found.items() if witness}
        sample = _Sample(witnesses, CommonTerms(list(witnesses.values())))
    with _keeping:
        _kept.pop((database, namespace_id), None)
        _kept[database, namespace_id] = sample
        if len(_kept) > _KEPT_NAMESPACES:
            del _kept[next(iter(_kept))]
    return sample.common


def _read(connection: DriverConnection, namespace_id: int, ids: list[int]) -> dict[int, Witness]:
    rows = connection.execute(_TEXTS, [namespace_id, ids]).fetchall()
    witnesses = {}
    for (id, task), group in groupby(rows, key=lambda row: row[:2]):
        steps = [row[2:] for row in group]
        following = [seen for _, seen, _ in steps[1:]] + [None]
        taken = [
            TakenStep(action, seen, result=result or after)
            for (action, seen, result), after in zip(steps, following, strict=True)
        ]
        witnesses[id] = read_witness(task or "", taken)
    return witnesses
