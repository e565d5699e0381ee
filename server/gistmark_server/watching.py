"""Tell waiting calls and streams when their jobs change, with one query for all of them."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Iterable
from dataclasses import dataclass, field

from gistmark.errors import Reason
from gistmark_jobs import queries
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import Job


@dataclass(eq=False)
class _Watch:
    job_id: str
    is_waiting_call: bool
    latest: Job | Refusal
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def show(self, latest: Job | Refusal) -> None:
        if latest != self.latest:
            self.latest = latest
            self.changed.set()


class Watchers:
    def __init__(self) -> None:
        self._watches: set[_Watch] = set()
        self._draining = False

    @property
    def has_waiting_call(self) -> bool:
        return any(watch.is_waiting_call for watch in self._watches)

    def snapshot(self) -> list[_Watch]:
        """Take this before reading the jobs, so that no watch is shown an older state."""
        return list(self._watches)

    async def follow(self, job: Job, *, is_waiting_call: bool = False) -> AsyncGenerator[Job]:
        """Yield the job and its changes until it ends. A slow reader skips to the newest."""
        watch = _Watch(job.id, is_waiting_call, job)
        self._watches.add(watch)
        try:
            while True:
                watch.changed.clear()
                if isinstance(latest := watch.latest, Refusal):
                    raise latest
                yield latest
                if latest.ending:
                    return
                if self._draining and not is_waiting_call:
                    raise Refusal(Reason.SHUTTING_DOWN, "The server is stopping. Watch again.")
                await watch.changed.wait()
        finally:
            self._watches.remove(watch)

    def show(self, watches: Iterable[_Watch], jobs: Collection[Job]) -> None:
        by_id = {job.id: job for job in jobs}
        for watch in watches:
            watch.show(by_id.get(watch.job_id) or queries.job_not_found())

    def drain(self) -> None:
        """End the streams, which could outlast any grace. Waiting calls get their answers."""
        self._draining = True
        for watch in self._watches:
            watch.changed.set()
