"""What Prometheus scrapes: this process's requests, and the state of the whole registry."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from app.infra.db.database import OUTAGE_ERRORS
from app.infra.db.replica import Replica
from app.infra.db.tables import Version
from app.infra.db.tables.search_index import SearchPartition
from app.infra.job_tables import WORKER_IS_ALIVE, count_jobs
from app.infra.registry import Registry
from app.skills.search_index.backfill import count_unembedded

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_GAUGES = {
    "jobs_pending": ("Queued, delayed or running.", count_jobs("todo", "doing")),
    "jobs_failed": ("Out of retries.", count_jobs("failed")),
    "workers": (
        "Workers that gave a sign of life in the last half minute.",
        select(func.count()).where(WORKER_IS_ALIVE).scalar_subquery(),
    ),
    "versions_pending": (
        "Versions that wait for review.",
        select(func.count()).where(Version.status == "pending").scalar_subquery(),
    ),
    "versions_unembedded": ("Versions that search finds by keywords alone.", count_unembedded()),
    "skills_served": (
        "In all namespaces.",
        select(func.coalesce(func.sum(SearchPartition.skills), 0)).scalar_subquery(),
    ),
}


class Metrics:
    def __init__(self, registry: Registry) -> None:
        self.collectors = CollectorRegistry()
        self.requests = Counter(
            "skillyard_requests",
            "Requests answered.",
            ["method", "route", "status"],
            registry=self.collectors,
        )
        self.seconds = Histogram(
            "skillyard_request_seconds",
            "Time to answer.",
            ["method", "route"],
            buckets=_SECONDS,
            registry=self.collectors,
        )
        self.in_flight = Gauge(
            "skillyard_requests_in_flight", "Requests being answered.", registry=self.collectors
        )
        ProcessCollector(registry=self.collectors)
        self.collectors.register(_RegistryState(registry))
        if registry.replica:
            self.collectors.register(_ReplicaUse(registry.replica))


class _ReplicaUse(Collector):
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def collect(self) -> Iterator[CounterMetricFamily]:
        searches = CounterMetricFamily(
            "skillyard_replica_searches", "Ranked on it, or why not.", labels=["outcome"]
        )
        for outcome, count in self._replica.outcomes.copy().items():
            searches.add_metric([outcome], count)
        yield searches


class _RegistryState(Collector):
    def __init__(self, registry: Registry) -> None:
        self._db = registry.db

    def collect(self) -> Iterator[GaugeMetricFamily]:
        statement = select(*(query for _, query in _GAUGES.values()))
        try:
            with self._db.read() as session:
                values = tuple(session.execute(statement).one())
        except OUTAGE_ERRORS:
            values = ()
        yield GaugeMetricFamily("skillyard_database_up", "Whether it answered.", bool(values))
        for (name, (meaning, _)), value in zip(_GAUGES.items(), values, strict=False):
            yield GaugeMetricFamily(f"skillyard_{name}", meaning, value)
