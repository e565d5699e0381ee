"""Every Prometheus metric.

Workers leave their timings in the job store, so the server is the only target to scrape.
"""

from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from gistmark_jobs import presence, queries
from gistmark_jobs.database import Database
from gistmark_jobs.records import Queue
from gistmark_jobs.scheduling import Round
from gistmark_jobs.settings import Settings

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1_800)
_SIZES = tuple(2**power for power in range(10))


class Metrics:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.registry = CollectorRegistry()
        self.registry.register(_StoreGauges(database, settings))
        ProcessCollector(registry=self.registry)
        self.requests = self._counter("requests", "Calls answered.", "method", "code")
        self.request_seconds = self._histogram(
            "request_duration_seconds", "Time to answer a call.", "method", _SECONDS
        )
        self._items = self._counter("items", "Items that reached an outcome.", "outcome")
        self._lost_batches = self._counter("lost_batches", "Batches whose worker failed or died.")
        self._queue_wait = self._histogram(
            "queue_wait_seconds", "Age of a batch's oldest job at its start.", "queue", _SECONDS
        )
        self._inference = self._histogram(
            "inference_duration_seconds", "Time that a model took on a batch.", "model", _SECONDS
        )
        self._batch_size = self._histogram("batch_size_items", "Items in a batch.", "model", _SIZES)
        self._items.labels("scored")

    def count_items(self, outcomes: Mapping[str, int]) -> None:
        for outcome, count in outcomes.items():
            self._items.labels(outcome).inc(count)

    def observe_round(self, done: Round) -> None:
        self._lost_batches.inc(done.lost_batches)
        self.count_items(done.given_up)
        for (model, queue), report in done.reports:
            self.count_items(report.outcomes)
            if report.inference_seconds is not None:
                self._queue_wait.labels(queue).observe(report.waited_seconds)
                self._inference.labels(model).observe(report.inference_seconds)
                self._batch_size.labels(model).observe(report.size)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, namespace="gistmark", registry=self.registry)

    def _histogram(
        self, name: str, meaning: str, label: str, buckets: tuple[float, ...]
    ) -> Histogram:
        return Histogram(
            name, meaning, [label], namespace="gistmark", registry=self.registry, buckets=buckets
        )


class _StoreGauges(Collector):
    """Read at each scrape, so they are right after a restart too."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings

    def collect(self) -> Iterator[GaugeMetricFamily]:
        backlogs = self._database.read(queries.backlogs)
        depth = GaugeMetricFamily(
            "gistmark_queue_depth_items", "Items with no outcome yet.", labels=["queue"]
        )
        age = GaugeMetricFamily(
            "gistmark_oldest_job_age_seconds",
            "Age of the oldest job that has such items.",
            labels=["queue"],
        )
        for queue in Queue:
            backlog = backlogs.get(queue, queries.Backlog())
            depth.add_metric([queue], backlog.items)
            age.add_metric([queue], backlog.oldest_job_seconds)
        workers = self._database.read(presence.live_workers, self._settings.silence_seconds)
        yield depth
        yield age
        yield GaugeMetricFamily("gistmark_live_workers", "Workers that are alive.", len(workers))
