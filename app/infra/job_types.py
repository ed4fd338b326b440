"""Every job that can be queued. `app.worker.handlers` says which function runs each.

A queued job is stored under its `name`, with its fields as JSON, and may be run by a later
release. So a released name or field never changes, and a field added later needs a default.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, dataclass_transform

DEFAULT_QUEUE = "default"
PERIODIC_QUEUE = "periodic"
# Withdrawing a harmful skill, and announcing that, must not wait behind jobs that call a model.
URGENT_QUEUE = "urgent"
# Skills' tests have queues of their own, so that a slow test delays no other kind of job.
TESTS_QUEUE = "skill_tests"
DEDICATED_TESTS_QUEUE = "skill_tests_dedicated"


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Job:
    """Each subclass is a frozen dataclass, whose fields are the arguments of its handler."""

    name: ClassVar[str]
    queue: ClassVar[str]

    def __init_subclass__(cls, *, name: str, queue: str = DEFAULT_QUEUE) -> None:
        cls.name, cls.queue = name, queue
        dataclass(frozen=True, kw_only=True)(cls)


class AdvanceCandidates(Job, name="tend_candidates"):
    pass


class AdvanceEval(Job, name="advance_eval"):
    namespace_id: int
    id: str


class AnalyseOutdated(Job, name="analyse_outdated"):
    pass


class ConsolidateLinks(Job, name="consolidate_links"):
    namespace_id: int


class DeliverWebhook(Job, name="deliver_webhook", queue=URGENT_QUEUE):
    webhook_id: str


class DigestFeed(Job, name="digest_feed"):
    namespace_id: int
    feed_id: str


class EmbedMissing(Job, name="embed_missing"):
    pass


class IndexExamples(Job, name="index_examples"):
    namespace_id: int


class InduceOnline(Job, name="induce_online"):
    namespace_id: int


class JudgeTrial(Job, name="judge_trial", queue=URGENT_QUEUE):
    namespace_id: int
    trial_id: int


class MeasureHealth(Job, name="survey_library"):
    namespace_id: int


class ReadStoredEvals(Job, name="read_stored_evals"):
    pass


class RebuildLessons(Job, name="rebuild_lessons"):
    namespace_id: int
    skill_id: int


class RecheckVersions(Job, name="recheck_versions"):
    pass


class RedactLateSecrets(Job, name="redact_run"):
    owner_id: int
    key: str


class RedactStored(Job, name="redact_stored"):
    stage: int = 0
    after: Sequence[int] = ()


class RefreshStanding(Job, name="refresh_standing"):
    namespace_id: int
    skill_id: int
    number: int


class RefreshUtility(Job, name="refresh_utility"):
    namespace_id: int


class RetryWebhook(Job, name="retry_webhook", queue=URGENT_QUEUE):
    webhook_id: str


class RouteVersion(Job, name="route_version"):
    namespace_id: int
    skill_id: int
    number: int


class ProposeRetirements(Job, name="propose_retirements"):
    namespace_id: int


class RunCuration(Job, name="run_curation"):
    namespace_id: int
    run_id: int


class RunInduction(Job, name="run_induction"):
    namespace_id: int


class RunUnpublishedTests(Job, name="test_unpublished", queue=TESTS_QUEUE):
    namespace_id: int
    id: str


class RunVersionTests(Job, name="test_version", queue=TESTS_QUEUE):
    namespace_id: int
    skill_id: int
    number: int
