"""Every Prometheus metric. No label's values come from a caller, so all are bounded.

Workers leave their figures in the job store, so servers are the only targets to scrape.
"""

from collections.abc import Iterator, Mapping, Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from gistmark.errors import Reason
from gistmark_jobs import presence, queries
from gistmark_jobs.database import Database, StoreUnavailable
from gistmark_jobs.records import Queue
from gistmark_jobs.scheduling import Round
from gistmark_jobs.settings import Settings
from gistmark_server.lti import outbox

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1_800)
_SIZES = tuple(2**power for power in range(11))
_DEVIATIONS = tuple(step / 2 for step in range(-4, 7))


class Metrics:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.registry = CollectorRegistry()
        self.registry.register(_StoreGauges(database, settings))
        ProcessCollector(registry=self.registry)
        self.part_up = Gauge(
            "gistmark_part_up",
            "Whether a part of the stack works.",
            ["part"],
            registry=self.registry,
        )
        self.requests = self._counter("requests", "Calls answered.", "method", "code")
        self.refusals = self._counter("refusals", "Calls that failed.", "reason")
        self.request_seconds = self._histogram(
            "request_duration_seconds", "Time to answer a call.", _SECONDS, "method"
        )
        self.launches = self._counter("lti_launches", "Launches from an LMS.", "outcome")
        self.passbacks = self._counter("passbacks", "Tries to send a grade to an LMS.", "outcome")
        self._items = self._counter("items", "Items that reached an outcome.", "outcome")
        self._retries = self._counter("batch_retries", "Batches sent out again.", "cause")
        self._tokens = self._counter("tokens", "Tokens that encoders read.", "model")
        self._queue_wait = self._histogram(
            "queue_wait_seconds", "Age of a batch's oldest job at its start.", _SECONDS, "queue"
        )
        self._inference = self._histogram(
            "inference_duration_seconds", "Time that a model took on a batch.", _SECONDS, "model"
        )
        self._batch_size = self._histogram("batch_size_items", "Items in a batch.", _SIZES, "model")
        self._scores = self._histogram(
            "score_deviations",
            "Scores, in standard deviations from the training mean.",
            _DEVIATIONS,
            "model",
            "score",
        )
        # A series that starts at 1 shows no increase, so those that alerts watch start at 0.
        self.count_items({"scored": 0, Reason.PROCESSING_FAILED.lower(): 0})
        self.observe_round(Round())
        for reason in Reason:
            self.refusals.labels(reason.lower())

    def count_items(self, outcomes: Mapping[str, int]) -> None:
        for outcome, count in outcomes.items():
            self._items.labels(outcome).inc(count)

    def observe_round(self, done: Round) -> None:
        self._retries.labels("lost").inc(len(done.lost))
        self._retries.labels("unclaimed").inc(done.republished)
        self.count_items(done.given_up)
        for (model, queue), report in done.reports:
            self.count_items(report.outcomes)
            if report.seconds is not None:
                self._queue_wait.labels(queue).observe(report.waited_seconds)
                self._inference.labels(model).observe(report.seconds)
                self._batch_size.labels(model).observe(report.size)
                self._tokens.labels(model).inc(report.tokens)
            for name, scores in report.scores.items():
                histogram = self._scores.labels(model, name)
                for score in scores:
                    histogram.observe(score)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, namespace="gistmark", registry=self.registry)

    def _histogram(
        self, name: str, meaning: str, buckets: Sequence[float], *labels: str
    ) -> Histogram:
        return Histogram(
            name, meaning, labels, namespace="gistmark", registry=self.registry, buckets=buckets
        )


class _StoreGauges(Collector):
    """Read at each scrape, so they are right after a restart too, and the same on every server."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            found = self._database.read(queries.backlogs)
            workers = self._database.read(presence.live_workers, self._settings.silence_seconds)
            grades, oldest_grade_seconds = self._database.read(outbox.backlog)
        except StoreUnavailable:
            return  # The other metrics matter most at this moment.
        wholes = presence.whole_workers(workers)
        backlogs = {queue.value: found.get(queue, queries.Backlog()) for queue in Queue}
        yield GaugeMetricFamily("gistmark_live_workers", "Workers that are alive.", len(wholes))
        yield _gauges(
            "queue_depth_items",
            "Items with no outcome yet.",
            "queue",
            {queue: backlog.items for queue, backlog in backlogs.items()},
        )
        yield _gauges(
            "oldest_job_age_seconds",
            "Age of the oldest job that has such items.",
            "queue",
            {queue: backlog.oldest_job_seconds for queue, backlog in backlogs.items()},
        )
        yield _gauges("outbox_grades", "Released grades that the LMS lacks.", "state", grades)
        yield GaugeMetricFamily(
            "gistmark_oldest_pending_grade_age_seconds",
            "Age of the oldest grade that is on its way to an LMS.",
            oldest_grade_seconds,
        )
        for name, state in ("loaded", presence.MODEL_READY), ("failed", presence.MODEL_FAILED):
            counts = {
                model: sum(worker.state_of(model) == state for worker in workers)
                for model in self._settings.model_names
            }
            yield _gauges(f"models_{name}", f"Workers on which a model {name}.", "model", counts)
        yield _gauges(
            "worker_memory_bytes",
            "The most memory that any one worker holds.",
            "device",
            {
                device: max(
                    (sum(half.memory_bytes.get(device, 0) for half in each) for each in wholes),
                    default=0,
                )
                for device in ("cpu", "cuda")
            },
        )


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"gistmark_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
