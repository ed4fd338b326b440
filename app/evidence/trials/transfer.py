"""How the skills that one agent or model published do for the others."""

from collections import defaultdict
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Numeric, Select, SQLColumnExpression, and_, cast, func, select
from sqlalchemy.orm import Session

from app.access import Caller, within_reach
from app.evidence.trials.interval import Floats
from app.evidence.trials.loading import outcome_of
from app.evidence.trials.read import TALLY_TOTALS
from app.evidence.trials.statistics import Draws, estimate_pooled
from app.evidence.trials.views import OBSERVED_NOTICE, Counts, Lift, count_fields, lift_fields
from app.infra.db.tables import (
    COUNTS_FOR_SUCCESS,
    NO_SKILL,
    OF_TRIAL,
    Draw,
    Principal,
    ReportTally,
    Trial,
    Version,
)
from app.infra.registry import Registry
from app.wire import Reference, Reply

Pair = tuple[str | None, str | None]
Grouping = Literal["principal", "model"]


class TransferQuery(BaseModel):
    namespace: Reference | None = Field(None, description="By default, all that you may read.")
    by: Grouping = "principal"


class TransferCell(Reply):
    publisher: str | None = Field(description="Null where the model was not named.")
    consumer: str | None
    effect: Lift | None = Field(description="Pooled over trials against no skill.")
    observed: Counts | None


class Transfer(Reply):
    by: Grouping
    notice: str = OBSERVED_NOTICE
    cells: list[TransferCell]


def get_transfer(registry: Registry, caller: Caller, query: TransferQuery) -> Transfer:
    with registry.db.read() as session:
        in_scope = within_reach(session, caller, Version.namespace_id, query.namespace)
        effects = _effects(session, in_scope, query.by)
        observed = _observed(session, in_scope, query.by)
    pairs = sorted(
        effects.keys() | observed.keys(), key=lambda pair: (pair[0] or "", pair[1] or "")
    )
    cells = [
        TransferCell(
            publisher=pair[0],
            consumer=pair[1],
            effect=effects.get(pair),
            observed=observed.get(pair),
        )
        for pair in pairs
    ]
    return Transfer(by=query.by, cells=cells)


def _effects(session: Session, in_scope: ColumnElement[bool], by: Grouping) -> dict[Pair, Lift]:
    # Outcomes and predictions are rounded, so that SQL can group any number of draws into a few
    # rows. The interval is valid for any prediction, so also for a rounded one.
    alike = (
        Draw.shown,
        Draw.withhold,
        func.round(cast(outcome_of(Draw), Numeric), 2),
        Draw.reported,
        func.round(cast(func.coalesce(Draw.expected, 0.5), Numeric), 1),
        Draw.principal_id,
        COUNTS_FOR_SUCCESS,
    )
    counts = (
        select(*alike, func.count())
        .join_from(Draw, Trial, OF_TRIAL)
        .join(Version, _of_version(Trial))
        .where(in_scope, Trial.baseline == NO_SKILL)
        .group_by(*alike)
    )
    by_pair = defaultdict(list)
    for *row, publisher, consumer in session.execute(_by_pair(counts, Draw, by)):
        by_pair[publisher, consumer].append(row)
    lifts = {pair: _pooled(*np.array(rows, float).T) for pair, rows in by_pair.items()}
    return {pair: lift for pair, lift in lifts.items() if lift}


def _pooled(*columns: Floats) -> Lift | None:
    shown, withhold, outcome, reported, expected, principal, counted, repeats = columns
    if not counted.any():
        return None
    principals = principal.astype(np.int64)
    draws = Draws(shown == 1, withhold, outcome, reported == 1, principals, expected, counted == 0)
    with_it, without = (int(repeats @ (counted * arm)) for arm in (shown, 1 - shown))
    return Lift(**lift_fields(estimate_pooled(draws, repeats), with_it, without))


def _observed(session: Session, in_scope: ColumnElement[bool], by: Grouping) -> dict[Pair, Counts]:
    totals = (
        select(*TALLY_TOTALS)
        .select_from(ReportTally)
        .join(Version, _of_version(ReportTally))
        .where(in_scope, ReportTally.reports > 0)
    )
    return {
        (row["publisher"], row["consumer"]): Counts(**count_fields(row))
        for row in session.execute(_by_pair(totals, ReportTally, by)).mappings()
    }


def _by_pair(
    query: Select[*tuple[Any, ...]], uses: type[Draw] | type[ReportTally], by: Grouping
) -> Select[*tuple[Any, ...]]:
    keys: tuple[SQLColumnExpression[Any], ...]
    if by == "model":
        keys = (Version.author_model, uses.model)
        publisher, consumer = (func.nullif(key, "") for key in keys)
        names = (publisher.label("publisher"), consumer.label("consumer"))
    else:
        keys = (Version.author_id, uses.principal_id)
        author, user = (
            select(Principal.name).where(Principal.id == key).correlate_except(Principal)
            for key in keys
        )
        names = (author.label("publisher"), user.label("consumer"))
    return query.add_columns(*names).group_by(*keys)


def _of_version(table: type[Trial] | type[ReportTally]) -> ColumnElement[bool]:
    return and_(
        table.namespace_id == Version.namespace_id,
        table.skill_id == Version.skill_id,
        table.number == Version.number,
    )
