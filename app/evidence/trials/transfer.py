"""How the skills that one agent or model published do for the others."""

from collections import defaultdict
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Select, SQLColumnExpression, and_, case, func, select
from sqlalchemy.orm import Session

from app.access import Caller, within_reach
from app.evidence.trials.read import TALLY_TOTALS
from app.evidence.trials.statistics import Sums, estimate_totals
from app.evidence.trials.views import OBSERVED_NOTICE, Counts, Lift, count_fields, lift_fields
from app.infra.db.tables import (
    COUNTS_FOR_SUCCESS,
    NO_SKILL,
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
    weight = case((Draw.shown, Draw.withhold), else_=1 - Draw.withhold)
    totals = (
        select(
            Draw.shown,
            func.count(),
            func.sum(weight),
            func.sum(weight * weight),
            func.sum(case((Draw.success.is_(True), weight), else_=0.0)),
            func.sum(case((Draw.success.is_(None), weight), else_=0.0)),
        )
        .join_from(Draw, Trial)
        .join(Version, _of_version(Trial))
        .where(in_scope, Trial.baseline == NO_SKILL, COUNTS_FOR_SUCCESS)
        .group_by(Draw.shown)
    )
    # For each pair, a row for the withheld arm and one for the shown.
    arms: dict[Pair, Any] = defaultdict(lambda: np.zeros((2, 5)))
    for shown, *sums, publisher, consumer in session.execute(_by_pair(totals, Draw, by)):
        arms[publisher, consumer][int(shown)] = sums
    return {
        pair: Lift(
            **lift_fields(
                estimate_totals(Sums(*shown[1:]), Sums(*withheld[1:])),
                int(shown[0]),
                int(withheld[0]),
            )
        )
        for pair, (withheld, shown) in arms.items()
    }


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
