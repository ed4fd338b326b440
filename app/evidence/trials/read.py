"""What is known about one version's effect, and the trials that need a reviewer."""

import numpy as np
from sqlalchemy import and_, distinct, func, select
from sqlalchemy.orm import Session

from app.access import Caller, within_reach
from app.evidence.experience.lookup import find_subject, subject_version
from app.evidence.experience.model_names import shown_model, shown_model_column
from app.evidence.experience.tallies import COUNTS
from app.evidence.trials.lookup import LoadedDraws, load_draws, versions_on_trial
from app.evidence.trials.policy import verdict_of
from app.evidence.trials.statistics import Draws, estimate
from app.evidence.trials.views import (
    Arm,
    Arms,
    Evidence,
    LiftAtTime,
    ModelCounts,
    ModelLift,
    Observed,
    TrialView,
    count_fields,
    measure,
)
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import NO_SKILL, Namespace, ReportTally, Skill, Trial, Version, VersionKey
from app.infra.registry import Registry
from app.skills.lookup import OF_SKILL, SkillPath
from app.skills.views import VersionRef
from app.wire import Reference

_HISTORY_POINTS = 20

TALLY_TOTALS = (
    *(func.coalesce(func.sum(getattr(ReportTally, name)), 0).label(name) for name in COUNTS),
    func.count(distinct(ReportTally.principal_id))
    .filter(ReportTally.reports > 0)
    .label("reporters"),
)


class AlertsQuery(PageRequest):
    namespace: Reference | None = None


class Alert(TrialView, VersionRef):
    pass


def get_evidence(
    registry: Registry, caller: Caller, path: SkillPath, number: int | None = None
) -> Evidence:
    """For the version with this number, or the one served last."""
    with registry.db.read() as session:
        namespace, skill = find_subject(session, caller, path)
        key = VersionKey(namespace.id, skill.id, subject_version(session, caller, skill, number))
        of_skill = select(Trial).filter_by(namespace_id=namespace.id, skill_id=skill.id)
        own = session.scalars(of_skill.filter_by(number=key.number).order_by(Trial.id.desc()))
        trials = [_view(session, trial) for trial in own.all()]

        candidate = None
        if skill.candidate_version is not None and (pair := versions_on_trial(skill)):
            trial = session.scalar(of_skill.filter_by(number=pair[0], baseline=pair[1]))
            candidate = _view(session, trial or _not_begun(*pair))
        decided = [trial for trial in trials if trial.verdict != "unknown"]
        if headline := decided or trials:
            leading = headline[0]
        elif candidate and candidate.version == key.number:
            leading = candidate
        else:
            leading = _view(session, _not_begun(key.number, NO_SKILL))
        return Evidence(
            **dict(leading),
            namespace=namespace.name,
            name=skill.name,
            trials=trials,
            candidate=candidate if key.number == skill.served_version else None,
            observed=_observed(session, key),
        )


def list_alerts(registry: Registry, caller: Caller, query: AlertsQuery) -> Page[Alert]:
    """Approved versions that seem to hurt, but whose verdict too few principals corroborate."""
    of_version = and_(
        Trial.namespace_id == Version.namespace_id,
        Trial.skill_id == Version.skill_id,
        Trial.number == Version.number,
    )
    with registry.db.read() as session:
        alerts = (
            select(Namespace.name, Skill.name, Trial)
            .join(Skill, Skill.namespace_id == Namespace.id)
            .join(Version, OF_SKILL)
            .join(Trial, of_version)
            .where(Trial.alerted_at.is_not(None), Trial.verdict == "hurts", ~Trial.corroborated)
            .where(Version.status == "approved", Version.decided_at < Trial.alerted_at)
            .where(within_reach(session, caller, Trial.namespace_id, query.namespace))
        )
        caller.require("reviewer")
        return paginate(
            session,
            alerts,
            query,
            by=[Trial.id],
            render=lambda row: Alert(
                **dict(_view(session, row.Trial)), namespace=row[0], name=row[1]
            ),
        )


def _not_begun(number: int, baseline: int) -> Trial:
    return Trial(number=number, baseline=baseline, withhold=0, corroborated=False)


def _view(session: Session, trial: Trial) -> TrialView:
    loaded = load_draws(session, trial)
    draws, models = loaded.draws, np.array(list(map(shown_model, loaded.models)), object)
    return TrialView(
        **measure(draws),
        version=trial.number,
        baseline=trial.baseline or None,
        # A job updates the stored verdict a moment after each outcome, so an open trial's verdict
        # is computed here.
        verdict=trial.verdict if trial.ended_at else verdict_of(estimate(draws)),
        corroborated=trial.corroborated,
        withhold=trial.withhold,
        started_at=trial.started_at,
        ended_at=trial.ended_at,
        arms=Arms(shown=_arm(draws.where(draws.shown)), withheld=_arm(draws.where(~draws.shown))),
        by_model=[
            ModelLift(**measure(draws.where(models == model)), model=model)
            for model in sorted(set(models), key=lambda model: model or "")
        ],
        history=_history(loaded),
    )


def _arm(draws: Draws) -> Arm:
    closed = draws.where(~draws.open)
    return Arm(
        open=len(draws) - len(closed),
        success_rate=round(float(closed.success.mean()), 4) if len(closed) else None,
        unreported=round(1 - float(closed.reported.mean()), 4) if len(closed) else None,
    )


def _history(loaded: LoadedDraws) -> list[LiftAtTime]:
    counts = np.unique(np.linspace(0, len(loaded.draws), _HISTORY_POINTS + 1).astype(int))
    return [
        LiftAtTime(**measure(loaded.draws.where(slice(count))), at=loaded.times[count - 1])
        for count in counts[1:].tolist()
    ]


def _observed(session: Session, key: VersionKey) -> Observed:
    totals = select(*TALLY_TOTALS).select_from(ReportTally).filter_by(**key._asdict())
    model = shown_model_column(func.nullif(ReportTally.model, ""))
    by_model = session.execute(
        totals.add_columns(model.label("model"))
        .where(ReportTally.reports > 0)
        .group_by(model)
        .order_by(model)
    )
    return Observed(
        **count_fields(session.execute(totals).mappings().one()),
        by_model=[ModelCounts(**count_fields(row)) for row in by_model.mappings()],
    )
