"""The services as a page calls them: in this process, for the tenant in `CALLER`."""

import asyncio
from contextlib import aclosing, suppress
from typing import Any

from gistmark.v1 import jobs_pb2
from gistmark.v1.results_pb2 import ItemResult
from gistmark_server.backend import Backend
from gistmark_server.services.assignments import AssignmentService
from gistmark_server.services.jobs import JobService
from gistmark_server.services.readings import ReadingService
from gistmark_server.services.reviews import ReviewService
from gistmark_server.services.scoring import ScoringService


class LocalServices:
    def __init__(self, backend: Backend) -> None:
        self.assignments = AssignmentService(backend)
        self.jobs = JobService(backend)
        self.readings = ReadingService(backend)
        self.reviews = ReviewService(backend)
        self.scoring = ScoringService(backend)

    async def wait(self, job: str, seconds: float) -> None:
        """Return when the job ends, or the time is up."""
        changes: Any = self.jobs.WatchJob(jobs_pb2.WatchJobRequest(name=job), None)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds), aclosing(changes):
                async for _ in changes:
                    pass

    async def take_result(self, job: jobs_pb2.Job, seconds: float) -> ItemResult:
        """Wait for a job's one result, which may still have no outcome, and delete the job."""
        try:
            await self.wait(job.name, seconds)
            page = await self.jobs.ListResults(jobs_pb2.ListResultsRequest(parent=job.name), None)
            return page.results[0]
        finally:
            await self.delete(job.name)

    async def delete(self, job: str) -> None:
        await self.jobs.DeleteJob(jobs_pb2.DeleteJobRequest(name=job), None)
