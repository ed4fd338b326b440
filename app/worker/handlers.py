"""Every job, by the name under which it is queued. Stored jobs keep the name."""

from collections.abc import Callable

from app.access.idempotency import forget_old_keys
from app.episodes.deletion import expire_episodes
from app.evidence.experience.embedding import embed_lessons
from app.evidence.health.read import survey_library
from app.evidence.trials.deadlines import sweep_trials, tend_candidates
from app.evidence.trials.judging import judge_trial
from app.evidence.trials.ranking_boost import refresh_standing
from app.evidence.utility.jobs import refresh_after_model_change, refresh_utility
from app.infra.jobs import reclaim_tests
from app.infra.registry import Registry
from app.learning.curation.jobs import curate_daily, run_curation
from app.learning.induction.jobs import run_induction
from app.learning.induction.online import induce_online
from app.skills.feeds.read import digest_feed
from app.skills.search_index.backfill import embed_missing
from app.skills.test_runs.unpublished import (
    end_abandoned_runs,
    forget_old_test_runs,
    run_unpublished_tests,
)
from app.skills.test_runs.versions import end_abandoned_tests, run_version_tests
from app.skills.webhooks.delivery import deliver_webhook
from app.tasks.corpus.task_vectors import catch_up, index_examples
from app.tasks.links.consolidation import consolidate_links, sweep_vectors
from app.worker.redact_stored import redact_run, redact_stored


def _embed_missing(registry: Registry) -> None:
    # A change of model queues this job in the transaction that makes the change.
    refresh_after_model_change(registry)
    embed_missing(registry)


def _reclaim_tests(registry: Registry) -> None:
    with registry.db.transaction() as session:
        reclaim_tests(session)


def _end_abandoned_tests(registry: Registry) -> None:
    end_abandoned_tests(registry)
    end_abandoned_runs(registry)


JOBS: dict[str, Callable[..., None]] = {
    "embed_missing": _embed_missing,
    "refresh_utility": refresh_utility,
    "digest_feed": digest_feed,
    "run_induction": run_induction,
    "induce_online": induce_online,
    "consolidate_links": consolidate_links,
    "index_examples": index_examples,
    "judge_trial": judge_trial,
    "refresh_standing": refresh_standing,
    "tend_candidates": tend_candidates,
    "run_curation": run_curation,
    "deliver_webhook": deliver_webhook,
    "survey_library": survey_library,
    "redact_run": redact_run,
    "redact_stored": redact_stored,
}

# These run in the sandbox, and are also handed an event that tells them to stop.
TEST_JOBS: dict[str, Callable[..., None]] = {
    "test_version": run_version_tests,
    "test_unpublished": run_unpublished_tests,
}

# Name, then cron schedule and function.
PERIODIC: dict[str, tuple[str, Callable[[Registry], None]]] = {
    "curate_daily": ("43 3 * * *", curate_daily),
    "forget_old_keys": ("17 * * * *", forget_old_keys),
    "forget_old_test_runs": ("*/5 * * * *", forget_old_test_runs),
    "end_abandoned_tests": ("*/5 * * * *", _end_abandoned_tests),
    "reclaim_tests": ("* * * * *", _reclaim_tests),
    "expire_episodes": ("*/10 * * * *", expire_episodes),
    "sweep_trials": ("* * * * * */10", sweep_trials),
    "sweep_task_vectors": ("29 * * * *", sweep_vectors),
    "embed_tasks": ("* * * * *", catch_up),
    "embed_lessons": ("* * * * *", embed_lessons),
}
