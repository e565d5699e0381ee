"""The server's loop: keep the broker topped up from the store, and report progress."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from celery import Celery
from kombu.exceptions import OperationalError as BrokerError
from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError as StoreError

from gistmark_jobs import queries, scheduling
from gistmark_jobs.celery_app import publish_batch
from gistmark_jobs.database import Database
from gistmark_jobs.pacing import Pace
from gistmark_jobs.records import Job
from gistmark_jobs.settings import Settings
from gistmark_server.metrics import Metrics
from gistmark_server.watching import Watchers

logger = logging.getLogger(__name__)

# Workers tell the store and nobody else, so it is polled as often as someone needs.
_PAUSE_FOR_WAITING_CALL = 0.004
_PAUSE_WHEN_BUSY = 0.04
_PAUSE_WHEN_IDLE = 0.25
_PAUSE_AFTER_ERROR = 1.0


class Dispatcher:
    def __init__(
        self, settings: Settings, database: Database, app: Celery, metrics: Metrics
    ) -> None:
        self.watchers = Watchers()
        self._settings = settings
        self._database = database
        self._app = app
        self._metrics = metrics
        self._pace = Pace()
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self, on_readiness: Callable[[bool], Awaitable[None]]) -> None:
        """Run until cancelled, telling `on_readiness` whether work can be done."""
        await asyncio.to_thread(self._database.write, scheduling.distrust_broker)
        while True:
            self._woken.clear()
            try:
                survey = await self._step()
            except (StoreError, BrokerError) as error:
                logger.error("Cannot dispatch: %s", error)
                await on_readiness(False)
                await asyncio.sleep(_PAUSE_AFTER_ERROR)
                continue
            await on_readiness(survey.can_serve)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._pause(survey)):
                    await self._woken.wait()

    async def _step(self) -> scheduling.Survey:
        watches = self.watchers.snapshot()
        job_ids = {watch.job_id for watch in watches}
        survey, jobs = await asyncio.to_thread(self._database.read, self._look, job_ids)
        self.watchers.show(watches, jobs)
        if survey.needs_action:
            await asyncio.to_thread(self._advance)
        return survey

    def _look(
        self, connection: Connection, job_ids: set[str]
    ) -> tuple[scheduling.Survey, list[Job]]:
        jobs = queries.get_jobs(connection, job_ids) if job_ids else []
        return scheduling.survey(connection, self._settings), jobs

    def _advance(self) -> None:
        done = self._database.write(scheduling.advance, self._settings, self._pace)
        self._metrics.observe_round(done)
        if done.lost_batches:
            logger.warning("Trying the items of %d lost batch(es) again", done.lost_batches)
        for batch_id, queue in done.to_publish:
            publish_batch(self._app, batch_id, queue)

    def _pause(self, survey: scheduling.Survey) -> float:
        if not survey.is_busy:
            return _PAUSE_WHEN_IDLE
        return _PAUSE_FOR_WAITING_CALL if self.watchers.has_waiting_call else _PAUSE_WHEN_BUSY
