"""Summing up a run's attempts, and what follows when it ends."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from app.access import audit
from app.evidence.evals import statistics
from app.evidence.evals.statistics import ByCase
from app.evidence.evals.views import Change, Comparison, LeftOutBecause, Summary
from app.infra.db.tables import Arm, EvalAttempt, EvalRun, Skill, Version
from app.skills.gate import EVAL_REQUIRED
from app.skills.holds import held_for
from app.skills.late_approval import judge_again
from app.skills.lookup import is_named, versions_of

# A run is complete only if this share of each arm's attempts was graded. Errors can bias the
# result, since an agent may time out on just the cases that it would fail.
MIN_GRADED_SHARE = 0.8
OPEN = ("waiting", "answered")
_BASELINES: tuple[Arm, ...] = ("without", "served")


def lock_skill(session: Session, namespace_id: int, name: str) -> Skill | None:
    """A purge locks the skill and then deletes runs, so the skill is locked before any run."""
    named = select(Skill).where(Skill.namespace_id == namespace_id, is_named(namespace_id, name))
    return session.scalar(named.with_for_update(key_share=True))


def settle(session: Session, skill: Skill | None, run: EvalRun) -> None:
    """Call after changing attempts. The skill, if there is one, and the run must be locked."""
    texts = (defer(EvalAttempt.output), defer(EvalAttempt.record), defer(EvalAttempt.grades))
    attempts = session.scalars(
        select(EvalAttempt).filter_by(namespace_id=run.namespace_id, run_id=run.id).options(*texts)
    ).all()
    summary = summarise(attempts, run.summary["left_out"])
    run.summary, run.passed = summary.model_dump(mode="json"), _has_passed(summary)
    if run.state != "done" and not any(attempt.state in OPEN for attempt in attempts):
        _finish(session, skill, run)


def summarise(attempts: Sequence[EvalAttempt], left_out: Mapping[LeftOutBecause, int]) -> Summary:
    graded = [attempt for attempt in attempts if attempt.state == "graded"]
    planned, counted = (Counter(attempt.arm for attempt in some) for some in (attempts, graded))
    is_complete = not any(attempt.state in OPEN for attempt in attempts) and all(
        counted[arm] >= MIN_GRADED_SHARE * planned[arm] for arm in planned
    )
    costs = [attempt.spent_usd for attempt in attempts if attempt.spent_usd is not None]
    comparisons = [found for arm in _BASELINES if (found := _compare(graded, arm, is_complete))]
    return Summary(
        comparisons=comparisons,
        attempts=len(attempts),
        graded=len(graded),
        errors=sum(attempt.state == "error" for attempt in attempts),
        is_complete=is_complete and bool(comparisons),
        spent_tokens=sum(attempt.spent_tokens for attempt in attempts),
        spent_usd=sum(costs) if costs else None,
        left_out=dict(left_out),
    )


def _compare(graded: Sequence[EvalAttempt], against: Arm, is_complete: bool) -> Comparison | None:
    def both(field: str) -> tuple[ByCase, ByCase]:
        return _by_case(graded, "with", field), _by_case(graded, against, field)

    if (scores := statistics.compare_scores(*both("score"))) is None:
        return None
    interval = scores.interval
    return Comparison(
        against=against,
        cases=scores.cases,
        score=round(scores.mean, 4),
        baseline=round(scores.baseline, 4),
        lift=round(scores.difference, 4),
        interval=interval and (round(max(interval[0], -1), 4), round(min(interval[1], 1), 4)),
        verdict=statistics.verdict_of(scores) if is_complete else "incomplete",
        regression=is_complete and statistics.is_regression(scores, *both("score")),
        tokens=_change(*both("tokens")),
        seconds=_change(*both("seconds")),
    )


def _by_case(graded: Sequence[EvalAttempt], arm: Arm, field: str) -> ByCase:
    values: dict[object, list[Any]] = defaultdict(list)
    for attempt in graded:
        if attempt.arm == arm and (value := getattr(attempt, field)) is not None:
            values[attempt.case_id, attempt.added_id].append(value)
    return dict(values)


def _change(arm: ByCase, baseline: ByCase) -> Change | None:
    paired = statistics.compare(arm, baseline)
    return Change.model_validate(paired) if paired else None


def _has_passed(summary: Summary) -> bool | None:
    if any(comparison.regression for comparison in summary.comparisons):
        return False
    undecided = ("too_few_cases", "incomplete")
    can_tell = all(comparison.verdict not in undecided for comparison in summary.comparisons)
    return True if summary.is_complete and can_tell else None


def _finish(session: Session, skill: Skill | None, run: EvalRun) -> None:
    run.state, run.stop_reason, run.archive = "done", None, None
    run.finished_at = datetime.now(UTC)
    audit.record(
        session,
        run.principal_id,
        "eval.finish",
        namespace_id=run.namespace_id,
        skill=run.name,
        digest=run.digest,
        source=run.source,
        passed=run.passed,
    )
    if skill is None or not run.passed:
        return
    session.flush()
    waiting = select(Version).where(versions_of(skill)).filter_by(digest=run.digest)
    for version in session.scalars(waiting.filter_by(status="pending")).all():
        if EVAL_REQUIRED.code in held_for(version):
            judge_again(session, skill, version, EVAL_REQUIRED.code)
