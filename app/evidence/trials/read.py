"""What is known about one version's effect."""

from datetime import UTC, datetime

import numpy as np
from sqlalchemy import distinct, func, select
from sqlalchemy.dialects.postgresql import distinct_on
from sqlalchemy.orm import Session

from app.access import Caller
from app.evidence.experience.lookup import find_subject, known_to, subject_version
from app.evidence.experience.model_names import shown_model, shown_model_column
from app.evidence.experience.tallies import COUNTS
from app.evidence.trials import wording
from app.evidence.trials.loading import Rows, load_trial
from app.evidence.trials.lookup import OF_VERSION, can_draw, latest_round, pairs_on_trial
from app.evidence.trials.policy import verdict_of
from app.evidence.trials.statistics import Draws, Estimate, reports_unevenly
from app.evidence.trials.views import (
    Arm,
    Arms,
    Evidence,
    LiftAtTime,
    ModelCounts,
    ModelLift,
    Observed,
    TrialState,
    TrialView,
    VersionVerdict,
    count_fields,
    measure,
    measure_costs,
)
from app.infra.db.tables import (
    NO_SKILL,
    Namespace,
    Principal,
    ReportTally,
    Skill,
    Trial,
    Version,
    VersionKey,
)
from app.infra.registry import Registry
from app.prompts import estimate_tokens
from app.skill_format import SKILL_MD
from app.skills.lookup import SkillPath, versions_of
from app.skills.storage import load_files

_HISTORY_POINTS = 20

TALLY_TOTALS = (
    *(func.coalesce(func.sum(getattr(ReportTally, name)), 0).label(name) for name in COUNTS),
    func.count(distinct(ReportTally.principal_id))
    .filter(ReportTally.reports > 0)
    .label("reporters"),
)


def get_evidence(
    registry: Registry, caller: Caller, path: SkillPath, number: int | None = None
) -> Evidence:
    """For the version with this number, or the one served last."""
    with registry.db.read() as session:
        namespace, skill = find_subject(session, caller, path)
        key = VersionKey(namespace.id, skill.id, subject_version(session, caller, skill, number))

        def view(trial: Trial) -> TrialView:
            return view_trial(session, namespace, skill, trial)

        own = select(Trial).filter_by(**key._asdict()).order_by(Trial.id.desc())
        trials = [view(trial) for trial in session.scalars(own).all()]
        candidate = None
        if skill.candidate_version is not None and key.number == skill.served_version:
            pair = pairs_on_trial(skill)[-1]
            candidate = view(latest_round(session, skill, *pair) or _not_begun(*pair))
        baseline = skill.served_version if key.number == skill.candidate_version else None
        leading = _leading(trials) or view(_not_begun(key.number, baseline or NO_SKILL))
        texts = [file.content for file in load_files(session, key, only=SKILL_MD)]
        return Evidence(
            **dict(leading),
            namespace=namespace.name,
            name=skill.name,
            trials=trials,
            candidate=candidate,
            other_versions=_other_verdicts(session, caller, skill, key.number),
            trials_on=namespace.trials,
            text_tokens=sum(estimate_tokens(text.decode(errors="replace")) for text in texts),
            observed=_observed(session, key),
        )


def view_trial(session: Session, namespace: Namespace, skill: Skill, trial: Trial) -> TrialView:
    everything = load_trial(session, trial)
    rows = everything.until(trial.ended_at)
    draws, models = rows.draws, np.array(list(map(shown_model, rows.models)), object)
    lift, state = measure(draws), _state(namespace, skill, trial)
    harmed = select(Principal.name).where(Principal.id.in_(trial.harmed_ids or []))
    view = TrialView(
        **lift,
        summary="",
        state=state,
        round=trial.round,
        version=trial.number,
        baseline=trial.baseline or None,
        # A job updates the stored verdict a moment after each outcome, so an open trial's verdict
        # is computed here.
        verdict=trial.verdict if trial.ended_at else verdict_of(Estimate(None, *lift["interval"])),
        corroborated=trial.corroborated,
        uneven_reporting=reports_unevenly(draws),
        scored=int(rows["scored"].sum()),
        # Costs never decide when a trial ends, so the draws after its end count for them too.
        cost=measure_costs(everything, namespace),
        harmed=sorted(session.scalars(harmed)) if trial.harmed_ids else [],
        withhold=trial.withhold if state in ("running", "watching") else 0,
        started_at=trial.started_at,
        ended_at=trial.ended_at,
        arms=view_arms(draws),
        by_model=[
            ModelLift(**measure(draws.where(models == model)), model=model)
            for model in sorted(set(models[~draws.omitted]), key=lambda model: model or "")
        ],
        history=_history(rows),
    )
    view.summary = wording.summarise_trial(view)
    return view


def view_arms(draws: Draws) -> Arms:
    draws = draws.counted
    return Arms(shown=_arm(draws.where(draws.shown)), withheld=_arm(draws.where(~draws.shown)))


def _leading(newest_first: list[TrialView]) -> TrialView | None:
    latest = {trial.baseline: trial for trial in reversed(newest_first)}
    current = [trial for trial in newest_first if trial is latest[trial.baseline]]
    decided = [trial for trial in current if trial.verdict != "unknown"]
    return next(iter(decided or current), None)


def _not_begun(number: int, baseline: int) -> Trial:
    return Trial(number=number, baseline=baseline, round=1, withhold=0, corroborated=False)


def _state(namespace: Namespace, skill: Skill, trial: Trial) -> TrialState:
    if trial.started_at is None:
        return "waiting"
    if trial.ended_at is None:
        return "running" if can_draw(namespace, skill, trial) else "paused"
    return "watching" if trial.withhold and can_draw(namespace, skill, trial) else "ended"


def _other_verdicts(
    session: Session, caller: Caller, skill: Skill, number: int
) -> list[VersionVerdict]:
    latest_rounds = session.execute(
        select(Trial.number.label("version"), Trial.verdict, Trial.corroborated)
        .join_from(Version, Trial, OF_VERSION)
        .where(versions_of(skill), known_to(caller))
        .where(Trial.baseline == NO_SKILL, Trial.number != number)
        .ext(distinct_on(Trial.number))
        .order_by(Trial.number.desc(), Trial.round.desc())
    )
    decided = (row for row in latest_rounds if row.verdict in ("helps", "hurts"))
    return [VersionVerdict.model_validate(row) for row in decided]


def _arm(draws: Draws) -> Arm:
    closed = draws.where(draws.closed)
    return Arm(
        open=len(draws) - len(closed),
        success_rate=round(float(closed.success.mean()), 4) if len(closed) else None,
        unreported=round(1 - float(closed.reported.mean()), 4) if len(closed) else None,
    )


def _history(rows: Rows) -> list[LiftAtTime]:
    ends = np.flatnonzero(~rows.draws.omitted) + 1
    counts = np.unique(np.linspace(0, len(ends), _HISTORY_POINTS + 1).astype(int))
    return [
        LiftAtTime(
            **measure(rows.draws.where(slice(end))),
            at=datetime.fromtimestamp(rows["began"][end - 1], UTC),
        )
        for end in ends[counts[1:] - 1].tolist()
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
