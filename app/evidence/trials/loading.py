"""Stored draws as the arrays that the statistics take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Float, Integer, cast, func, select, update
from sqlalchemy.orm import Session

from app.evidence.trials.cost import Costs, costs_of
from app.evidence.trials.interval import Flags, Floats
from app.evidence.trials.prediction import (
    FINGERPRINTED_CHARACTERS,
    UNKNOWN,
    Episodes,
    Keys,
    fingerprint,
    is_like_any,
    name_key,
    predict_outcomes,
)
from app.evidence.trials.statistics import Draws
from app.infra.db.tables import COUNTS_FOR_SUCCESS, Draw, Episode, Namespace, Trial

# How many of the draws after a trial's end are read, the latest first.
_WATCHED = 2000
# Episodes from before the first draw fill the predictions' history up to this size.
_HISTORY = 1000


def _seconds(moment: Any) -> ColumnElement[float]:
    return func.date_part("epoch", moment, type_=Float)


def outcome_of(table: type[Draw] | type[Episode]) -> ColumnElement[Any]:
    return func.coalesce(table.score, cast(table.success, Integer))


_NUMBERS = {
    "episode_id": Draw.episode_id,
    "shown": Draw.shown,
    "withhold": Draw.withhold,
    "principal": Draw.principal_id,
    "task": func.coalesce(Draw.task_fingerprint, UNKNOWN),
    "knew_model": Draw.knew_model,
    "expected": Draw.expected,
    "counts": COUNTS_FOR_SUCCESS,
    "outcome": outcome_of(Draw),
    "scored": Draw.score.is_not(None),
    "reported": Draw.reported,
    "began": _seconds(Draw.drawn_at),
    "ended": _seconds(func.coalesce(Draw.reported_at, Draw.deadline)),
    "tokens": Draw.tokens,
    "seconds": Draw.seconds,
    "dollars": Draw.dollars,
}


@dataclass(frozen=True)
class Rows:
    """Draws in the order in which they were drawn. `rows["tokens"]` is a column, NaN for null."""

    numbers: Floats
    models: NDArray[np.object_]

    def __len__(self) -> int:
        return len(self.models)

    def __getitem__(self, name: str) -> Floats:
        return self.numbers[:, list(_NUMBERS).index(name)]

    def where(self, chosen: Flags) -> "Rows":
        return Rows(self.numbers[chosen], self.models[chosen])

    def until(self, moment: datetime | None) -> "Rows":
        return self.where(self["began"] <= moment.timestamp()) if moment else self

    def after(self, moment: datetime) -> "Rows":
        return self.where(self["began"] > moment.timestamp())

    @cached_property
    def draws(self) -> Draws:
        return Draws(
            shown=self["shown"] == 1,
            withhold=self["withhold"],
            success=self["outcome"],
            reported=self["reported"] == 1,
            principal=self["principal"].astype(np.int64),
            expected=self["expected"],
            omitted=self["counts"] == 0,
        )

    def costs(self, name: str, namespace: Namespace) -> Costs | None:
        """None if no draw has this total."""
        has_total = ~np.isnan(self[name])
        if not has_total.any():
            return None
        due = datetime.now(UTC) - timedelta(seconds=namespace.episode_deadline_seconds)
        may_get_one = np.isnan(self["outcome"]) & (self["began"] > due.timestamp())
        rows = self.where(has_total | may_get_one)
        return costs_of(name, rows[name], rows["shown"] == 1, rows["withhold"], rows.kinds())

    def kinds(self) -> tuple[Keys, Keys, Keys]:
        """Each draw's task, model and principal, as far as they were known before the draw."""
        models = _model_keys(np.where(self["knew_model"] == 1, self.models, ""))
        return self["task"].astype(np.int64), models, self["principal"].astype(np.int64)


def load_trial(session: Session, trial: Trial, *, stores_predictions: bool = False) -> Rows:
    """The trial's draws, then the latest of those made after its end to watch for harm."""
    place = (session, trial.namespace_id, trial.id)
    if trial.ended_at is None:
        found = _fetch(*place)
    else:
        found = _fetch(*place, Draw.drawn_at <= trial.ended_at)
        found += _fetch(*place, Draw.drawn_at > trial.ended_at, limit=_WATCHED)
    rows = _as_rows(found)
    is_new = _predict(session, trial.namespace_id, rows)
    if stores_predictions and is_new.any():
        _store_predictions(session, trial, rows.where(is_new))
    return rows


def load_latest(session: Session, namespace_id: int, trial_id: int, limit: int) -> Rows:
    rows = _as_rows(_fetch(session, namespace_id, trial_id, limit=limit))
    _predict(session, namespace_id, rows)
    return rows


def _fetch(
    session: Session,
    namespace_id: int,
    trial_id: int,
    *conditions: ColumnElement[bool],
    limit: int | None = None,
) -> list[Sequence[Any]]:
    latest_first = (
        select(*_NUMBERS.values(), Draw.model)
        .where(Draw.namespace_id == namespace_id, Draw.trial_id == trial_id, *conditions)
        .order_by(Draw.drawn_at.desc(), Draw.episode_id.desc())
        .limit(limit)
    )
    return list(reversed(session.connection().execute(latest_first).all()))


def _as_rows(found: Sequence[Sequence[Any]]) -> Rows:
    numbers = np.array([row[:-1] for row in found], float).reshape(-1, len(_NUMBERS))
    return Rows(numbers, np.array([row[-1] for row in found], object))


def _predict(session: Session, namespace_id: int, rows: Rows) -> Flags:
    """Fills in the predictions that are not stored yet, and says which those are."""
    is_new: Flags = np.isnan(rows["expected"]) & (rows["counts"] == 1)
    if is_new.any():
        own = Episodes(*rows.kinds(), rows["began"], rows["ended"], rows["outcome"])
        history = _earlier_like_episodes(session, namespace_id, own).followed_by(own)
        rows["expected"][is_new] = predict_outcomes(history)[-len(rows) :][is_new]
    return is_new


def _earlier_like_episodes(session: Session, namespace_id: int, own: Episodes) -> Episodes:
    ended = _seconds(Episode.finished_at)
    task, outcome = func.left(Episode.task, FINGERPRINTED_CHARACTERS), outcome_of(Episode)
    found = session.execute(
        select(task, Episode.model, Episode.owner_id, ended, outcome)
        .where(Episode.namespace_id == namespace_id, ended < float(own.began[0]))
        .where(Episode.task.is_not(None))
        .order_by(Episode.id.desc())
        .limit(max(_HISTORY - len(own.began), 0))
    ).all()
    fingerprints = {text: fingerprint(text) for text in {row[0] for row in found}}
    tasks = np.array([fingerprints[row[0]] for row in found], np.int64)
    # Episodes with unrelated tasks would pull the first predictions towards their own success rate,
    # so only similar tasks are kept.
    is_like = is_like_any(tasks, own.task)
    principals, times, values = np.array([row[2:] for row in found]).reshape(-1, 3)[is_like].T
    models = _model_keys([row.model for row in found])[is_like]
    return Episodes(tasks[is_like], models, principals.astype(np.int64), times, times, values)


def _model_keys(names: Iterable[str | None]) -> Keys:
    return np.array([name_key(name) for name in names], np.int64)


def _store_predictions(session: Session, trial: Trial, rows: Rows) -> None:
    ids = rows["episode_id"].astype(np.int64).tolist()
    # A report may have locked some of these rows, and waiting could deadlock. They are skipped, and
    # the next `judge_trial` stores their predictions.
    unlocked = select(Draw.episode_id).filter_by(namespace_id=trial.namespace_id, trial_id=trial.id)
    unlocked = unlocked.where(Draw.expected.is_(None), COUNTS_FOR_SUCCESS)
    free = set(session.scalars(unlocked.with_for_update(skip_locked=True)))
    key = {"namespace_id": trial.namespace_id, "skill_id": trial.skill_id, "trial_id": trial.id}
    changes = [
        key | {"episode_id": id, "expected": expected}
        for id, expected in zip(ids, rows["expected"].tolist(), strict=True)
        if id in free
    ]
    session.execute(update(Draw), changes)
