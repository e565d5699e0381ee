"""What a worker's child process does: run batches, and show that it is alive."""

import logging
import threading
import time
from collections.abc import Callable

import psutil
from sqlalchemy import Connection

from gistmark.errors import Reason
from gistmark_jobs import claims, presence
from gistmark_jobs.database import Database, Result, StoreUnavailable
from gistmark_jobs.records import Failure
from gistmark_jobs.settings import Settings
from gistmark_models.batching import Meter
from gistmark_models.devices import device_memory_bytes
from gistmark_models.results import Model
from gistmark_workers.adapters import Adapter
from gistmark_workers.shelf import LoadModel, Shelf

logger = logging.getLogger(__name__)

_BEATS_PER_SILENCE = 5
_RETRY_SECONDS = 0.5


class Runner:
    def __init__(
        self, name: str, settings: Settings, models: list[str], load_model: LoadModel
    ) -> None:
        self._name = name
        self._settings = settings
        self._models = models
        self._database = Database(settings)
        self._shelf = Shelf(settings, load_model, self._beat)
        self._warming = True
        self._running: int | None = None

    def start(self) -> None:
        settings = self._settings
        self._shelf.unfinished_loads = self._insist(
            lambda connection: presence.join(connection, self._name, self._models)
        )
        threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True).start()
        for name in settings.worker_models or sorted({settings.default_model, *settings.models}):
            if name in self._models:
                self._shelf.get(name)
        self._warming = False
        self._beat()

    def run(self, batch_id: int) -> None:
        self._running, claim = batch_id, None
        try:
            if claim := self._insist(lambda store: claims.claim(store, batch_id, self._name)):
                self._run(claim)
        except Exception:  # Even MemoryError, which would block Celery's pool.
            logger.exception("Batch %d failed", batch_id, extra={"jobs": claim and claim.job_ids})
            self._running = None
            self._beat()
        finally:
            self._running = None

    def _run(self, claim: claims.Claim) -> None:
        if not claim.items:
            self._insist(lambda store: claims.finish(store, claim, [], claims.Effort()))
        elif isinstance(adapter := self._shelf.get(claim.model), Failure):
            self._insist(lambda store: self._fail_or_pass_on(store, claim, adapter))
        else:
            self._run_model(claim, adapter)

    def _run_model(self, claim: claims.Claim, adapter: Adapter[Model]) -> None:
        started, tokens_before = time.perf_counter(), Meter.tokens
        results = adapter.run([item for item in claim.items if item.kind == adapter.kind])
        effort = claims.Effort(
            revision=adapter.model.revision,
            seconds=time.perf_counter() - started,
            tokens=Meter.tokens - tokens_before,
            scores=adapter.standard_scores([r for r in results if isinstance(r, dict)]),
        )
        wrong_kind = Failure(Reason.WRONG_KIND, f"'{claim.model}' is a {adapter.kind} model.")
        in_order = iter(results)
        outcomes = [next(in_order) if i.kind == adapter.kind else wrong_kind for i in claim.items]
        self._insist(lambda store: claims.finish(store, claim, outcomes, effort))
        logger.debug("Ran %d item(s)", len(outcomes), extra={"jobs": claim.job_ids})

    def _insist(self, operation: Callable[[Connection], Result]) -> Result:
        """Wait out a store that is down, which is no fault of the batch and costs it no try."""
        while True:
            try:
                return self._database.write(operation)
            except StoreUnavailable as error:
                logger.warning("Waiting for the job store: %s", error)
                time.sleep(_RETRY_SECONDS)

    def _keep_beating(self) -> None:
        while True:
            time.sleep(self._settings.silence_seconds / _BEATS_PER_SILENCE)
            self._beat()

    def _beat(self) -> None:
        try:
            self._database.write(self._write_state)
        except StoreUnavailable as error:
            logger.warning("Cannot reach the job store: %s", error)

    def _write_state(self, connection: Connection) -> None:
        """The state is read inside the transaction, so that no beat writes an outdated one."""
        worker = presence.Worker(
            name=self._name,
            warming=self._warming,
            serves=self._models,
            memory_bytes={"cpu": psutil.Process().memory_info().rss, "cuda": device_memory_bytes()},
            models=self._shelf.descriptions,
            unfinished_loads=self._shelf.unfinished_loads,
        )
        presence.beat(connection, worker, self._running)

    def _fail_or_pass_on(
        self, connection: Connection, claim: claims.Claim, failure: Failure
    ) -> None:
        workers = presence.live_workers(connection, self._settings.silence_seconds)
        able = (w for w in workers if w.warming or w.state_of(claim.model) == presence.MODEL_READY)
        if any(claim.model in worker.serves for worker in able):
            claims.put_back(connection, claim)
        else:
            claims.fail_jobs(connection, claim, failure)
