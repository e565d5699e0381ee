"""Tell waiting calls and streams when their jobs change, with one query for all of them."""

import asyncio
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from gistmark.errors import Reason
from gistmark_jobs import queries
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import ItemResult, Job


@dataclass(eq=False)
class _Watch:
    job_id: str
    is_waiting_call: bool
    latest: Job | ItemResult | None
    """None once the job is deleted."""
    changed: asyncio.Event = field(default_factory=asyncio.Event)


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

    async def follow(self, job: Job) -> AsyncGenerator[Job]:
        """Yield the job and its changes until it ends. A slow reader skips to the newest."""
        with self._watching(job, is_waiting_call=False) as watch:
            while isinstance(latest := watch.latest, Job):
                watch.changed.clear()
                yield latest
                if latest.ending:
                    return
                if self._draining:
                    raise Refusal(Reason.SHUTTING_DOWN, "The server is stopping. Watch again.")
                await watch.changed.wait()
        raise queries.job_not_found()

    async def result_of(self, job: Job) -> ItemResult:
        """Wait for the one item of a waiting call's job."""
        with self._watching(job, is_waiting_call=True) as watch:
            await watch.changed.wait()
        if not isinstance(watch.latest, ItemResult):
            raise queries.job_not_found()
        return watch.latest

    def show(
        self, watches: Iterable[_Watch], jobs: Mapping[str, Job], results: Mapping[str, ItemResult]
    ) -> None:
        for watch in watches:
            latest: Job | ItemResult | None = jobs.get(watch.job_id)
            if latest and watch.is_waiting_call:
                latest = results.get(watch.job_id, watch.latest)
            if latest != watch.latest:
                watch.latest = latest
                watch.changed.set()

    def drain(self) -> None:
        """End the streams, which could outlast any grace. Waiting calls get their answers."""
        self._draining = True
        for watch in self._watches:
            if not watch.is_waiting_call:
                watch.changed.set()

    @contextmanager
    def _watching(self, job: Job, *, is_waiting_call: bool) -> Iterator[_Watch]:
        watch = _Watch(job.id, is_waiting_call, job)
        self._watches.add(watch)
        try:
            yield watch
        finally:
            self._watches.remove(watch)
