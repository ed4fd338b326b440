"""Sampling a namespace's newest episodes, to find the terms that are common in it.

The sample is not stored in the database, so a deleted episode stops counting at once. Each process
caches the episodes that it has read, as hashes, and reads only those that changed.
"""

from dataclasses import dataclass
from itertools import groupby
from threading import Lock
from typing import Any

from app.episodes.recall_index.entries import TakenStep
from app.episodes.sharing import queries
from app.episodes.sharing.common_terms import CommonTerms
from app.episodes.sharing.witnesses import Witness, read_witness
from app.infra.db.database import DriverConnection

_KEPT_NAMESPACES = 32


@dataclass(frozen=True)
class _Sample:
    # Keyed by the episode's whole row from `NEWEST_EPISODES`, so a changed episode is read again.
    witnesses: dict[tuple[Any, ...], Witness]
    common: CommonTerms


_kept: dict[tuple[str, int], _Sample] = {}
_keeping = Lock()


def common_terms(connection: DriverConnection, database: str, namespace_id: int) -> CommonTerms:
    episodes = [
        tuple(row)
        for row in connection.execute(queries.NEWEST_EPISODES, [namespace_id], prepare=True)
    ]
    sample = _kept.get((database, namespace_id))
    if sample is None or list(sample.witnesses) != episodes:
        known = sample.witnesses if sample else {}
        read = _read(
            connection, namespace_id, [episode[0] for episode in episodes if episode not in known]
        )
        found = {episode: known.get(episode) or read.get(episode[0]) for episode in episodes}
        witnesses = {episode: witness for episode, witness in found.items() if witness}
        sample = _Sample(witnesses, CommonTerms(list(witnesses.values())))
    with _keeping:
        _kept.pop((database, namespace_id), None)
        _kept[database, namespace_id] = sample
        if len(_kept) > _KEPT_NAMESPACES:
            del _kept[next(iter(_kept))]
    return sample.common


def _read(connection: DriverConnection, namespace_id: int, ids: list[int]) -> dict[int, Witness]:
    rows = connection.execute(queries.TEXTS, [namespace_id, ids]).fetchall()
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
