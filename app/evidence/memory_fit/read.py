"""A namespace's memory fit, from a sample of its recent episodes."""

import time
from itertools import groupby
from typing import Literal

from pydantic import Field

from app.evidence.memory_fit.queries import COUNT_SAMPLED, SAMPLE_STEPS, SAMPLED_EPISODES
from app.evidence.memory_fit.variation import PastEpisode, PastStep, Variation, measure
from app.infra.registry import Registry
from app.wire import Reply

MemoryKind = Literal["workflows", "rules", "recall"]

MIN_EPISODES = 5
# If every measure is below this share of the steps, no kind of memory is recommended.
_LEAST_VARIATION = 0.1
# This is added to each measure, so that every kind of memory keeps some of the token budget.
_FLOOR = 0.05
_CACHE_SECONDS = 600
_MAX_CACHED = 1000
_GROWTH_TO_MEASURE_AGAIN = 1.2

_REASONS: dict[MemoryKind, str] = {
    "workflows": "repeat a known call with other arguments, copied from the task or a result",
    "rules": "prepare the next step, or have a result that depends on what came before",
    "recall": "pick something that a familiar interface shows and the task does not name",
}


class MemoryFit(Reply):
    suits: MemoryKind | None = Field(description="Null while the episodes do not say.")
    reason: str
    episodes: int = Field(description="How many were examined: finished ones, with steps.")
    arguments: float = Field(description=f"The share of steps that {_REASONS['workflows']}.")
    cause_and_effect: float = Field(description=f"The share of steps that {_REASONS['rules']}.")
    interface_state: float = Field(description=f"The share of steps that {_REASONS['recall']}.")
    shares: dict[MemoryKind, float] = Field(description="How a context divides what they get.")


# This process's cache. For each database and namespace, it holds when the fit was measured, and the
# fit.
_cache: dict[tuple[str, int], tuple[float, MemoryFit]] = {}


def measure_fit(registry: Registry, namespace_id: int) -> MemoryFit:
    with registry.db.driver() as connection:
        rows = connection.execute(SAMPLE_STEPS, {"namespace": namespace_id}).fetchall()
    episodes = [
        PastEpisode(task or "", [PastStep(*row[2:]) for row in steps])
        for (_, task), steps in groupby(rows, key=lambda row: row[:2])
    ]
    fit = judge(measure(episodes), len(episodes))
    if len(_cache) >= _MAX_CACHED:
        _cache.clear()
    _cache[registry.db.conninfo, namespace_id] = time.monotonic(), fit
    return fit


def recent_fit(registry: Registry, namespace_id: int) -> MemoryFit:
    """The cached fit, unless it is old or the namespace has many more episodes by now."""
    measured_at, fit = _cache.get((registry.db.conninfo, namespace_id), (0, None))
    if fit is None or time.monotonic() - measured_at > _CACHE_SECONDS:
        return measure_fit(registry, namespace_id)
    if fit.episodes < SAMPLED_EPISODES:
        with registry.db.driver() as connection:
            ((count,),) = connection.execute(COUNT_SAMPLED, {"namespace": namespace_id})
        if count > _GROWTH_TO_MEASURE_AGAIN * fit.episodes or count == SAMPLED_EPISODES:
            return measure_fit(registry, namespace_id)
    return fit


def judge(variation: Variation, episodes: int) -> MemoryFit:
    measures = dict(zip(_REASONS, variation, strict=True))
    best = max(measures, key=measures.__getitem__)
    suits, weights = None, dict.fromkeys(measures, 1.0)
    if episodes < MIN_EPISODES:
        reason = f"It takes {MIN_EPISODES} finished episodes with steps, and there are {episodes}."
    elif measures[best] < _LEAST_VARIATION:
        reason = f"The steps of {episodes} episodes show no pattern that one kind would serve."
    else:
        suits, weights = best, {kind: share + _FLOOR for kind, share in measures.items()}
        reason = f"In {episodes} episodes, {measures[best]:.0%} of steps {_REASONS[best]}."
    return MemoryFit(
        suits=suits,
        reason=reason,
        episodes=episodes,
        arguments=round(variation.arguments, 3),
        cause_and_effect=round(variation.cause_and_effect, 3),
        interface_state=round(variation.interface_state, 3),
        shares={kind: round(weight / sum(weights.values()), 3) for kind, weight in weights.items()},
    )
