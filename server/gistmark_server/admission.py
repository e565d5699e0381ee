"""The line in which calls wait to write. Jobs that arrive together are stored together."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from gistmark_jobs import submissions
from gistmark_jobs.database import Database, Result
from gistmark_jobs.records import NewJob, Queue
from gistmark_jobs.settings import Settings
from gistmark_jobs.submissions import Accepted

_ITEMS_AT_ONCE = 1_000


class Admission:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.quotas = {
            Queue.BULK: settings.quota_items,
            Queue.INTERACTIVE: settings.quota_waiting_calls,
        }
        self._database = database
        # One thread, so that writers who wait for the store never use up the readers' threads.
        self._writer = ThreadPoolExecutor(1, "writer")
        self._waiting: deque[tuple[NewJob, asyncio.Future[Accepted]]] = deque()
        self._arrived = asyncio.Event()

    async def in_turn(self, write: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._writer, write)

    async def create_job(self, new: NewJob) -> Accepted:
        answer: asyncio.Future[Accepted] = asyncio.get_running_loop().create_future()
        if new.queue == Queue.INTERACTIVE:
            self._waiting.appendleft((new, answer))
        else:
            self._waiting.append((new, answer))
        self._arrived.set()
        return await answer

    async def run(self) -> None:
        with self._writer:
            while await self._arrived.wait():
                self._arrived.clear()
                while self._waiting:
                    await self._store_some()

    async def _store_some(self) -> None:
        group: list[tuple[NewJob, asyncio.Future[Accepted]]] = []
        room = _ITEMS_AT_ONCE
        while self._waiting and (not group or len(self._waiting[0][0].items) <= room):
            new, answer = self._waiting.popleft()
            if not answer.cancelled():
                group.append((new, answer))
                room -= max(1, len(new.items))
        requests = [new for new, _ in group]
        outcomes: list[Accepted | Exception]
        try:
            outcomes = list(
                await self.in_turn(
                    lambda: self._database.write(submissions.create_jobs, requests, self.quotas)
                )
            )
        except Exception as error:
            outcomes = [error] * len(group)
        for (_, answer), outcome in zip(group, outcomes, strict=True):
            if answer.cancelled():
                continue
            if isinstance(outcome, Exception):
                answer.set_exception(outcome)
            else:
                answer.set_result(outcome)
