"""What every service that takes items does: check them, store them, and perhaps wait."""

import asyncio
from collections import Counter
from typing import ClassVar, Protocol

from gistmark.errors import Reason
from gistmark.v1 import jobs_pb2, results_pb2
from gistmark_jobs import queries, submissions
from gistmark_jobs.errors import Refusal
from gistmark_jobs.records import Failure, Job, Kind, NewItem, NewJob, Queue, Source, outcome_label
from gistmark_jobs.settings import BUILT_IN_MODELS
from gistmark_server import validation
from gistmark_server.backend import Service
from gistmark_server.messages import JOBS, id_in, job_message, result_message
from gistmark_server.validation import LIMITS


class JobRequest(Protocol):
    model: str
    request_id: str


class SubmittingService(Service):
    kind: ClassVar[Kind]

    async def run_one(
        self, request: JobRequest, item: NewItem, source: Source | None = None
    ) -> tuple[results_pb2.ItemResult, str]:
        """Return the item's result and the name of its job."""
        if item.failure:
            raise Refusal(item.failure.reason, item.failure.message)
        job = await self._create(request, Queue.INTERACTIVE, [item], 1, source)
        await self._wait(job)
        [result] = await self.backend.read(queries.list_results, job.id, 0, 1)
        if isinstance(result.outcome, Failure):
            raise Refusal(result.outcome.reason, result.outcome.message, job=JOBS + job.id)
        return result_message(result), JOBS + job.id

    async def create_job(
        self,
        request: JobRequest,
        items: list[NewItem],
        declared_count: int,
        source: Source | None = None,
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
        job, is_new = await self.backend.write(
            submissions.add_items, id_in(JOBS, name), self.kind, offset, items
        )
        if is_new:
            self._count_failures(items)
        return job_message(job)

    async def _create(
        self,
        request: JobRequest,
        queue: Queue,
        items: list[NewItem],
        item_count: int,
        source: Source | None,
    ) -> Job:
        new = NewJob(
            request_id=validation.checked_id("request_id", request.request_id),
            kind=self.kind,
            model=self._model(request.model),
            queue=queue,
            source=source,
            item_count=item_count,
            items=items,
        )
        job, is_new = await self.backend.write(submissions.create_job, new)
        if is_new:
            self._count_failures(items)
        return job

    def _model(self, name: str) -> str:
        settings = self.backend.settings
        # Only a worker can tell a folder's kind, so it has the last word on those.
        names = [
            known
            for known in settings.model_names
            if known in settings.models or BUILT_IN_MODELS[known] == self.kind
        ]
        if name and name not in names:
            raise Refusal(
                Reason.MODEL_NOT_FOUND,
                f"No {self.kind} model has that name. The models are: {', '.join(names)}.",
            )
        return name or settings.default_models[self.kind]

    async def _wait(self, job: Job) -> None:
        seconds = self.backend.settings.max_wait_seconds
        try:
            async with asyncio.timeout(seconds):
                async for _ in self.backend.dispatcher.watchers.follow(job, is_waiting_call=True):
                    pass
        except TimeoutError:
            raise Refusal(
                Reason.WAIT_TIMED_OUT,
                f"No worker answered in {seconds:g} s. The job goes on.",
                job=JOBS + job.id,
            ) from None

    def _count_failures(self, items: list[NewItem]) -> None:
        failures = Counter(outcome_label(item.failure) for item in items if item.failure)
        self.backend.metrics.count_items(failures)
