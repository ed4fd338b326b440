"""How many tokens an induction may use, and how long it may hold a worker."""

import time
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.infra.db.tables import Induction
from app.infra.providers.chat import Meter
from app.infra.registry import Registry
from app.learning.induction.batch import Batch
from app.settings import Settings

SLICE_SECONDS = 15
# Reading stops early enough to leave this share of a budget for merging what was read.
SHARE_FOR_MERGING = 0.2


class TimeSliceOver(Exception):
    """Raised with work still to do, so that other jobs can run and the server can stop."""


class OverBudget(Exception):
    """The next request could take the induction past its budget."""


class Allowance(Meter):
    """What was used is stored with the induction, so it outlasts a time slice and a restart."""

    def __init__(self, registry: Registry, batch: Batch, *, reserved_share: float = 0) -> None:
        self._registry = registry
        self._key = (batch.namespace_id, batch.induction_id)
        self._max_tokens = batch.options.max_tokens
        self._reserved_share = reserved_share
        self._deadline: float | None = None

    def begin_step(self) -> None:
        """Call where stopping loses nothing. The first step always runs."""
        if self._deadline is not None and time.monotonic() > self._deadline:
            raise TimeSliceOver
        self._deadline = self._deadline or time.monotonic() + SLICE_SECONDS

    def allow(self, most_tokens: int) -> None:
        settings = self._registry.settings
        with self._registry.db.read() as session:
            induction = session.get_one(Induction, self._key)
            if induction.principal_id is None:
                budget = settings.chat_online_tokens_per_day
                left = online_tokens_left(session, settings)
            elif self._max_tokens is not None:
                budget = self._max_tokens
                left = budget - induction.result.get("tokens", 0)
            else:
                return
        if most_tokens > left - self._reserved_share * budget:
            raise OverBudget

    def count(self, tokens: int) -> None:
        with self._registry.db.transaction() as session:
            induction = session.get_one(Induction, self._key)
            used = induction.result
            induction.result = used | {
                "requests": used.get("requests", 0) + 1,
                "tokens": used.get("tokens", 0) + tokens,
            }


def online_tokens_left(session: Session, settings: Settings) -> int:
    used = select(func.sum(Induction.result["tokens"].as_integer())).where(
        Induction.principal_id.is_(None),
        func.coalesce(Induction.finished_at, func.now()) > func.now() - timedelta(days=1),
    )
    return settings.chat_online_tokens_per_day - (session.scalar(used) or 0)
