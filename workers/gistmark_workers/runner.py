"""What a worker's child process does: run batches, and show that it is alive."""

import logging
import threading
import time
import traceback

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from gistmark.errors import Reason
from gistmark_jobs import claims, presence
from gistmark_jobs.database import Database
from gistmark_jobs.records import Failure
from gistmark_jobs.settings import Settings
from gistmark_workers.shelf import LoadModel, Shelf

logger = logging.getLogger(__name__)

_BEATS_PER_SILENCE = 5


class Runner:
    def __init__(self, name: str, settings: Settings, load_model: LoadModel) -> None:
        self._name = name
        self._settings = settings
        self._database = Database(settings)
        self._shelf = Shelf(settings, load_model, self._beat)
        self._warming = True
        self._running: int | None = None

    def start(self) -> None:
        self._shelf.unfinished_loads = self._database.write(presence.join, self._name)
        threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True).start()
        for name in sorted({self._settings.default_model, *self._settings.models}):
            self._shelf.get(name)
        self._warming = False
        self._beat()

    def run(self, batch_id: int) -> None:
        self._running = batch_id
        try:
            if claim := self._database.write(claims.claim, batch_id, self._name):
                self._run(claim)
        except Exception as error:  # Even MemoryError, which would block Celery's pool.
            # The exception's own message could quote a student, so only its place is logged.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error("Batch %d raised %s\n%s", batch_id, type(error).__name__, frames)
            self._running = None
            self._beat()
        finally:
            self._running = None

    def _run(self, claim: claims.Claim) -> None:
        if not claim.items:
            self._database.write(claims.finish, claim, [], "", None)
            return
        adapter = self._shelf.get(claim.model)
        if isinstance(adapter, Failure):
            self._database.write(self._fail_or_pass_on, claim, adapter)
            return
        started = time.perf_counter()
        results = iter(adapter.run([item for item in claim.items if item.kind == adapter.kind]))
        seconds = time.perf_counter() - started
        wrong_kind = Failure(Reason.WRONG_KIND, f"'{claim.model}' is a {adapter.kind} model.")
        outcomes = [next(results) if i.kind == adapter.kind else wrong_kind for i in claim.items]
        self._database.write(claims.finish, claim, outcomes, adapter.model.revision, seconds)

    def _keep_beating(self) -> None:
        while True:
            time.sleep(self._settings.silence_seconds / _BEATS_PER_SILENCE)
            self._beat()

    def _beat(self) -> None:
        try:
            self._database.write(self._write_state)
        except OperationalError as error:
            logger.warning("Cannot reach the job store: %s", error.orig)

    def _write_state(self, connection: Connection) -> None:
        """The state is read inside the transaction, so that no beat writes an outdated one."""
        worker = presence.Worker(
            name=self._name,
            warming=self._warming,
            models=self._shelf.descriptions,
            unfinished_loads=self._shelf.unfinished_loads,
        )
        presence.beat(connection, worker, self._running)

    def _fail_or_pass_on(
        self, connection: Connection, claim: claims.Claim, failure: Failure
    ) -> None:
        workers = presence.live_workers(connection, self._settings.silence_seconds)
        if any(w.warming or w.state_of(claim.model) == presence.MODEL_READY for w in workers):
            claims.put_back(connection, claim)
        else:
            claims.fail_jobs(connection, claim, failure)
