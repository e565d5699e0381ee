"""What every service that takes items does: check them, store them, and perhaps wait."""

import asyncio
import logging
from collections import Counter
from typing import ClassVar, Protocol

from gistmark.errors import Reason
from gistmark.v1 import jobs_pb2, results_pb2
from gistmark_jobs import submissions
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import Failure, Job, Kind, NewItem, NewJob, Queue, Source, outcome_label
from gistmark_server import validation
from gistmark_server.backend import Service
from gistmark_server.messages import JOBS, job_message, result_message
from gistmark_server.validation import LIMITS

logger = logging.getLogger(__name__)

_NO_SOURCE = Source()


class JobRequest(Protocol):
    model: str
    request_id: str


class SubmittingService(Service):
    kind: ClassVar[Kind]

    async def run_one(
        self, request: JobRequest, item: NewItem, source: Source = _NO_SOURCE
    ) -> tuple[results_pb2.ItemResult, str]:
        """Return the item's result and the name of its job."""
        if item.failure:
            raise Refusal(item.failure.reason, item.failure.message)
        job = await self._create(request, Queue.INTERACTIVE, [item], 1, source)
        name, seconds = JOBS + job.id, self.backend.settings.max_wait_seconds
        try:
            async with asyncio.timeout(seconds):
                result = await self.backend.dispatcher.watchers.result_of(job)
        except TimeoutError:
            raise Refusal(
                Reason.WAIT_TIMED_OUT,
                f"No worker answered in {seconds:g} s. The job goes on.",
                job=name,
            ) from None
        if isinstance(result.outcome, Failure):
            raise Refusal(result.outcome.reason, result.outcome.message, job=name)
        return result_message(result), name

    async def create_job(
        self,
        request: JobRequest,
        items: list[NewItem],
        declared_count: int,
        source: Source = _NO_SOURCE,
    ) -> jobs_pb2.Job:
        item_count = declared_count or len(items)
        if item_count > LIMITS.job_items:
            raise validation.over_limit(Reason.TOO_MANY_ITEMS, "A job", LIMITS.job_items, "items")
        if item_count < max(1, len(items)):
            raise Refusal(
                Reason.INVALID_ITEM_COUNT,
                "A job needs at least one item, and item_count must cover those sent.",
            )
        return job_message(await self._create(request, Queue.BULK, items, item_count, source))

    async def add_items(self, name: str, offset: int, items: list[NewItem]) -> jobs_pb2.Job:
        if not items:
            raise Refusal(Reason.INVALID_ITEM_COUNT, "A chunk needs at least one item.")
        quotas = self.backend.admission.quotas
        job, is_new = await self.backend.write(
            submissions.add_items, self.ref(JOBS, name), self.kind, offset, items, quotas
        )
        if is_new:
            self._count_failures(items)
        return job_message(job)

    async def _create(
        self, request: JobRequest, queue: Queue, items: list[NewItem], count: int, source: Source
    ) -> Job:
        model = validation.checked_model(self.backend.settings, self.kind, request.model)
        new = NewJob(
            tenant=self.tenant,
            request_id=validation.checked_id("request_id", request.request_id),
            kind=self.kind,
            model=model if source.assignment_id is None else "",
            queue=queue,
            source=source,
            item_count=count,
            items=items,
        )
        job, is_new = await self.backend.admission.create_job(new)
        self.backend.dispatcher.wake()
        if is_new:
            self._count_failures(items)
            level = logging.INFO if queue == Queue.BULK else logging.DEBUG
            about = {"jobs": [job.id], "tenant": job.tenant}
            logger.log(level, "Accepted %d item(s) for '%s'", count, job.model, extra=about)
        return job

    def _count_failures(self, items: list[NewItem]) -> None:
        failures = Counter(outcome_label(item.failure) for item in items if item.failure)
        self.backend.metrics.count_items(failures)
