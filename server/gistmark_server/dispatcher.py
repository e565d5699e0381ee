"""The server's loop: keep the broker topped up from the store, and report progress."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from sqlalchemy import Connection

from gistmark_jobs import queries, scheduling
from gistmark_jobs.database import Database, StoreUnavailable
from gistmark_jobs.pacing import Pace
from gistmark_jobs.records import ItemResult, Job, Queue
from gistmark_jobs.settings import Settings
from gistmark_server.metrics import Metrics
from gistmark_server.publisher import Publisher
from gistmark_server.watching import Watchers

logger = logging.getLogger(__name__)

# Workers tell the store and nobody else, so it is polled as often as someone needs.
_PAUSE_FOR_WAITING_CALL = 0.005
_PAUSE_WHEN_BUSY = 0.02
_PAUSE_WHEN_IDLE = 0.25
_PAUSE_AFTER_ERROR = 0.5

Sight = tuple[scheduling.Survey, dict[str, Job], dict[str, ItemResult]]


class Dispatcher:
    def __init__(
        self, settings: Settings, database: Database, publisher: Publisher, metrics: Metrics
    ) -> None:
        self.watchers = Watchers()
        self._settings = settings
        self._database = database
        self._publisher = publisher
        self._metrics = metrics
        self._pace = Pace()
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self, on_state: Callable[[dict[str, bool]], Awaitable[None]]) -> None:
        """Run until cancelled, telling `on_state` which of the stack's parts work."""
        while True:
            self._woken.clear()
            try:
                survey = await self._step()
            except StoreUnavailable as error:
                logger.error("Cannot use the job store: %s", error)
                survey = None
            await on_state(
                {
                    "database": survey is not None,
                    "broker": self._publisher.is_connected,
                    "workers": bool(survey and survey.can_serve),
                }
            )
            if survey is None:
                await asyncio.sleep(_PAUSE_AFTER_ERROR)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(self._pause(survey)):
                    await self._woken.wait()

    async def _step(self) -> scheduling.Survey:
        watches = self.watchers.snapshot()
        job_ids = {watch.job_id for watch in watches}
        survey, jobs, results = await asyncio.to_thread(self._database.read, self._look, job_ids)
        self.watchers.show(watches, jobs, results)
        if survey.needs_action:
            done = await asyncio.to_thread(
                self._database.write, scheduling.advance, self._settings, self._pace
            )
            self._publisher.publish(done.to_publish)
            self._metrics.observe_round(done)
            for batch_id, lost_jobs in done.lost.items():
                logger.warning(
                    "Batch %d was lost; trying its items again", batch_id, extra={"jobs": lost_jobs}
                )
        return survey

    def _look(self, connection: Connection, job_ids: set[str]) -> Sight:
        jobs = queries.jobs_by_id(connection, job_ids)
        answered = [job for job in jobs.values() if job.ending and job.queue == Queue.INTERACTIVE]
        results = queries.first_results(connection, answered)
        return scheduling.survey(connection, self._settings), jobs, results

    def _pause(self, survey: scheduling.Survey) -> float:
        if not survey.is_busy:
            return _PAUSE_WHEN_IDLE
        return _PAUSE_FOR_WAITING_CALL if self.watchers.has_waiting_call else _PAUSE_WHEN_BUSY
