"""Which function runs each job, and when the periodic jobs run."""

from collections.abc import Callable
from threading import Event
from typing import Concatenate, Generic, ParamSpec, cast

from app.access.idempotency import forget_old_keys
from app.episodes.deletion import expire_episodes
from app.episodes.traces.receive import finish_quiet_traces
from app.episodes.traces.storage import forget_unused_traces
from app.evidence.evals.jobs import advance_eval, forget_old_evals
from app.evidence.evals.routing import route_version
from app.evidence.experience.embedding import embed_lessons
from app.evidence.experience.jobs import rebuild_from_log
from app.evidence.health.read import store_health
from app.evidence.trials.deadlines import advance_candidates, sweep_trials
from app.evidence.trials.judging import judge_trial
from app.evidence.trials.ranking_boost import refresh_standing
from app.evidence.utility.jobs import refresh_after_model_change, refresh_utility
from app.infra.db.tables import VersionKey
from app.infra.job_types import (
    AdvanceCandidates,
    AdvanceEval,
    AnalyseOutdated,
    ConsolidateLinks,
    DeliverWebhook,
    DigestFeed,
    EmbedMissing,
    IndexExamples,
    InduceOnline,
    Job,
    JudgeTrial,
    MeasureHealth,
    ProposeRetirements,
    ReadStoredEvals,
    RebuildLessons,
    RecheckVersions,
    RedactLateSecrets,
    RedactStored,
    RefreshStanding,
    RefreshUtility,
    RetryWebhook,
    RouteVersion,
    RunCuration,
    RunInduction,
    RunUnpublishedTests,
    RunVersionTests,
)
from app.infra.jobs import reclaim_tests
from app.infra.registry import Registry
from app.learning.curation.jobs import curate_daily, propose_retirements, run_curation
from app.learning.induction.jobs import run_induction
from app.learning.induction.online import induce_online
from app.retrieval.search.as_if_served import AsIfServed
from app.retrieval.search.unanswered import unanswered_by_namespace
from app.skills.feeds.read import digest_feed
from app.skills.reanalysis import analyse_outdated, read_stored_evals
from app.skills.recheck import recheck_versions
from app.skills.search_index.backfill import embed_missing
from app.skills.test_runs.unpublished import (
    end_abandoned_runs,
    forget_old_test_runs,
    run_unpublished_tests,
)
from app.skills.test_runs.versions import end_abandoned_tests, run_version_tests
from app.skills.webhooks.delivery import deliver_webhook, run_retry
from app.tasks.corpus.task_vectors import catch_up, index_examples
from app.tasks.links.consolidation import consolidate_links, sweep_vectors
from app.worker.redact_stored import redact_late_secrets, redact_stored

Fields = ParamSpec("Fields")
Handled = tuple[type[Job], Callable[..., None]]


class _Job(Generic[Fields]):
    """Pairs a type of job with its handler, so that mypy checks the fields against the handler."""

    def __init__(self, job_type: Callable[Fields, Job]) -> None:
        self._job_type = cast(type[Job], job_type)

    def run_by(self, handler: Callable[Concatenate[Registry, Fields], None]) -> Handled:
        return self._job_type, handler

    def run_in_sandbox_by(
        self, handler: Callable[Concatenate[Registry, Event, Fields], None]
    ) -> Handled:
        return self._job_type, handler


def _embed_missing(registry: Registry) -> None:
    # A change of the embedding model queues this job, and also makes the utility scores stale.
    refresh_after_model_change(registry)
    embed_missing(registry)


def _store_health(registry: Registry, *, namespace_id: int) -> None:
    store_health(registry, namespace_id, unanswered_by_namespace)


def _route_version(registry: Registry, *, namespace_id: int, skill_id: int, number: int) -> None:
    route_version(registry, VersionKey(namespace_id, skill_id, number), AsIfServed)


def _reclaim_tests(registry: Registry) -> None:
    with registry.db.transaction() as session:
        reclaim_tests(session)


def _end_abandoned_tests(registry: Registry) -> None:
    end_abandoned_tests(registry)
    end_abandoned_runs(registry)


JOBS = dict(
    [
        _Job(EmbedMissing).run_by(_embed_missing),
        _Job(AnalyseOutdated).run_by(analyse_outdated),
        _Job(ReadStoredEvals).run_by(read_stored_evals),
        _Job(RouteVersion).run_by(_route_version),
        _Job(AdvanceEval).run_by(advance_eval),
        _Job(RefreshUtility).run_by(refresh_utility),
        _Job(DigestFeed).run_by(digest_feed),
        _Job(RunInduction).run_by(run_induction),
        _Job(InduceOnline).run_by(induce_online),
        _Job(ConsolidateLinks).run_by(consolidate_links),
        _Job(IndexExamples).run_by(index_examples),
        _Job(JudgeTrial).run_by(judge_trial),
        _Job(RefreshStanding).run_by(refresh_standing),
        _Job(AdvanceCandidates).run_by(advance_candidates),
        _Job(ProposeRetirements).run_by(propose_retirements),
        _Job(RunCuration).run_by(run_curation),
        _Job(DeliverWebhook).run_by(deliver_webhook),
        _Job(RetryWebhook).run_by(run_retry),
        _Job(MeasureHealth).run_by(_store_health),
        _Job(RebuildLessons).run_by(rebuild_from_log),
        _Job(RecheckVersions).run_by(recheck_versions),
        _Job(RedactLateSecrets).run_by(redact_late_secrets),
        _Job(RedactStored).run_by(redact_stored),
    ]
)

# These run in the sandbox, and are also handed an event that tells them to stop.
TEST_JOBS = dict(
    [
        _Job(RunVersionTests).run_in_sandbox_by(run_version_tests),
        _Job(RunUnpublishedTests).run_in_sandbox_by(run_unpublished_tests),
    ]
)

# Each periodic job's name, with its cron schedule and its function.
PERIODIC: dict[str, tuple[str, Callable[[Registry], None]]] = {
    "curate_daily": ("43 3 * * *", curate_daily),
    "forget_old_keys": ("17 * * * *", forget_old_keys),
    "forget_old_evals": ("37 4 * * *", forget_old_evals),
    "forget_old_test_runs": ("*/5 * * * *", forget_old_test_runs),
    "end_abandoned_tests": ("*/5 * * * *", _end_abandoned_tests),
    "reclaim_tests": ("* * * * *", _reclaim_tests),
    "expire_episodes": ("*/10 * * * *", expire_episodes),
    "finish_quiet_traces": ("* * * * * */15", finish_quiet_traces),
    "forget_unused_traces": ("47 * * * *", forget_unused_traces),
    "sweep_trials": ("* * * * * */10", sweep_trials),
    "sweep_task_vectors": ("29 * * * *", sweep_vectors),
    "embed_tasks": ("* * * * *", catch_up),
    "embed_lessons": ("* * * * *", embed_lessons),
}
