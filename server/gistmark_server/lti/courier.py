"""Empty the outbox. Any number of servers can do so at once."""

import asyncio
import logging
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from gistmark_jobs.database import StoreUnavailable
from gistmark_jobs.lti_schema import PassbackState
from gistmark_server.backend import Backend
from gistmark_server.lti import gradebook, keys, outbox, platforms
from gistmark_server.lti.errors import LtiError
from gistmark_server.lti.outbox import Outcome, Parcel

logger = logging.getLogger(__name__)

# A platform that hangs takes up only its own share.
_AT_ONCE, _AT_ONCE_FOR_A_PLATFORM = 16, 4
_POLL_SECONDS = 0.5


class Courier:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._threads = ThreadPoolExecutor(_AT_ONCE, "passback")
        self._tokens: defaultdict[str, gradebook.Tokens] = defaultdict(gradebook.Tokens)
        self._in_flight: Counter[str] = Counter()
        self._has_room = asyncio.Event()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as deliveries:
            while True:
                self._has_room.clear()
                with suppress(StoreUnavailable):
                    while parcel := await self._claim():
                        self._in_flight[parcel.platform_id] += 1
                        deliveries.create_task(self._carry(parcel))
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._has_room.wait(), _POLL_SECONDS)

    async def _claim(self) -> Parcel | None:
        busy = [id_ for id_, count in self._in_flight.items() if count >= _AT_ONCE_FOR_A_PLATFORM]
        if self._in_flight.total() >= _AT_ONCE:
            return None
        due = await self._backend.read(outbox.next_due, busy)  # Looking takes no lock.
        return await self._backend.write(outbox.claim, busy) if due else None

    async def _carry(self, parcel: Parcel) -> None:
        """If the outcome cannot be stored, the lease runs out and the grade is looked at again."""
        with suppress(StoreUnavailable):
            loop = asyncio.get_running_loop()
            outcome = await loop.run_in_executor(self._threads, self._deliver, parcel)
            self._backend.metrics.passbacks.labels(outcome.state).inc()
            if outcome.problem:
                about = {"platform": parcel.platform_id, "activity": parcel.passback.activity_id}
                logger.warning("A grade was not posted. %s", outcome.problem, extra=about)
            await self._backend.write(outbox.settle, parcel.passback, outcome)
        self._in_flight[parcel.platform_id] -= 1
        self._has_room.set()

    def _deliver(self, parcel: Parcel) -> Outcome:
        database, tokens = self._backend.database, self._tokens[parcel.platform_id]
        try:
            platform = database.read(platforms.get, parcel.platform_id)
            registration = database.read(keys.load).registration(platform)
            return gradebook.deliver(self._backend.settings, registration, tokens, parcel)
        except LtiError as error:
            return Outcome(PassbackState.FAILED, str(error))
        except Exception:  # Whatever a platform answers, the other grades must go on.
            logger.exception("A passback failed", extra={"platform": parcel.platform_id})
            return Outcome(PassbackState.PENDING, "The LMS's answer could not be read.")
