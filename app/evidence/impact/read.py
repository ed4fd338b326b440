"""Comparing the episodes that could get skills with those that were held out."""

from datetime import UTC, datetime

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace
from app.evidence.impact import wording
from app.evidence.impact.views import EpisodesNeeded, Impact, ImpactQuery
from app.evidence.trials.interval import Floats, episodes_needed
from app.evidence.trials.loading import Rows, load_latest
from app.evidence.trials.policy import verdict_of
from app.evidence.trials.read import view_arms
from app.evidence.trials.statistics import estimate, reports_unevenly, settled_count
from app.evidence.trials.views import CostEffect, SuccessEffect, lift_fields, measure_costs
from app.infra.db.tables import HOLDOUT, Draw, Episode, Namespace
from app.infra.registry import Registry

# A few episodes give a poor estimate of the variance, so it is blended with this many imaginary
# episodes that have the usual variance below.
_PRIOR_EPISODES = 10
_USUAL_VARIANCE_OF_SUCCESS = 0.25
_USUAL_VARIANCE_OF_LOG_TOKENS = 1.0


def get_impact(registry: Registry, caller: Caller, query: ImpactQuery) -> Impact:
    with registry.db.read() as session:
        return measure_impact(session, find_namespace(session, caller, query.namespace))


def measure_impact(session: Session, namespace: Namespace) -> Impact:
    rows = load_latest(session, namespace.id, HOLDOUT, wording.MOST_EPISODES)
    since = datetime.fromtimestamp(rows["began"][0], UTC) if len(rows) else None
    success, cost = _success(rows), measure_costs(rows, namespace)
    impact = Impact(
        namespace=namespace.name,
        summary="",
        holdout=namespace.holdout,
        since=since,
        shown=int(rows["shown"].sum()),
        withheld=int((rows["shown"] == 0).sum()),
        with_installed=_count_with_installed(session, namespace.id, since) if since else 0,
        success=success,
        cost=cost,
        episodes_needed=EpisodesNeeded(
            success=_needed_for_success(rows, success, namespace),
            tokens=_needed_for_tokens(rows, cost.tokens, namespace),
        ),
    )
    impact.summary = wording.summarise_impact(impact)
    return impact


def _success(rows: Rows) -> SuccessEffect:
    draws = rows.draws.counted
    # The skills change over time, so the interval is not intersected with earlier intervals.
    measured = estimate(rows.draws, since=max(settled_count(draws.open) - 1, 0))
    return SuccessEffect(
        **lift_fields(measured, int(draws.shown.sum()), int((~draws.shown).sum())),
        verdict=verdict_of(measured),
        uneven_reporting=reports_unevenly(draws),
        scored=int(rows["scored"].sum()),
        arms=view_arms(draws),
    )


def _needed_for_success(rows: Rows, effect: SuccessEffect, namespace: Namespace) -> int | None:
    draws = rows.draws.counted
    is_hopeless = not len(draws) or effect.uneven_reporting or effect.is_mostly_silent
    if is_hopeless or effect.verdict != "unknown":
        return None
    errors, (low, high) = _errors(draws.success, draws.expected), effect.interval
    radii = ((high - low) / 2, wording.SUCCESS_RADIUS)
    return _more_needed(errors, _USUAL_VARIANCE_OF_SUCCESS, *radii, namespace.holdout)


def _needed_for_tokens(rows: Rows, effect: CostEffect | None, namespace: Namespace) -> int | None:
    costs = rows.costs("tokens", namespace)
    if not costs or not effect or effect.verdict != "unknown" or effect.uneven_reporting:
        return None
    errors = _errors(costs.log_total, costs.prediction.expected)
    radius = float(np.ptp(np.log1p(effect.interval))) / 2 if effect.interval else np.inf
    wanted = float(np.log1p(wording.TOKENS_RADIUS))
    return _more_needed(errors, _USUAL_VARIANCE_OF_LOG_TOKENS, radius, wanted, namespace.holdout)


def _errors(outcomes: Floats, expected: Floats) -> Floats:
    """How far the known outcomes are from what can be predicted of them.

    The first predictions are guesses, and can be far off. Later ones will do as well as the mean.
    """
    known = ~np.isnan(outcomes)
    if not known.any():
        return outcomes[known]
    of_predictions, of_mean = (outcomes - expected)[known], outcomes[known] - outcomes[known].mean()
    return min(of_predictions, of_mean, key=lambda errors: float(errors @ errors))


def _more_needed(
    errors: Floats, usual_variance: float, radius: float, wanted: float, share: float
) -> int | None:
    """How many more episodes shrink the interval's radius to `wanted`, to two significant digits.

    `share` is the hold-out.
    """
    if not share or radius <= wanted:
        return None
    variance = (errors @ errors + _PRIOR_EPISODES * usual_variance) / (
        len(errors) + _PRIOR_EPISODES
    )
    total = episodes_needed(wanted, float(variance), share)
    # The hold-out may have changed, so the progress so far is inferred from the interval's radius
    # and not only from the number of episodes.
    done = min(len(errors), total * (wanted / radius) ** 2)
    return int(float(f"{max(total - done, 10):.2g}"))


def _count_with_installed(session: Session, namespace_id: int, since: datetime) -> int:
    of_episode = (Episode.namespace_id == Draw.namespace_id) & (Episode.id == Draw.episode_id)
    count = (
        select(func.count())
        .join_from(Draw, Episode, of_episode)
        .where(Draw.namespace_id == namespace_id, Draw.trial_id == HOLDOUT, Draw.drawn_at >= since)
        .where(Episode.installed_skill_ids.is_not(None))
    )
    return session.scalars(count).one()
